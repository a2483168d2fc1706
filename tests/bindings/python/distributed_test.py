"""examples/python/distributed.py, with all of its ranks on this machine."""

import contextlib
import sys

import pytest

from support import DEVICE, PATIENCE, ROOT, SHAPE, TARGET, running, sample

FRAMES = 9  # more than the channel has slots, so rank 0 must give each back
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}
VISIBLE = {"CUDA_VISIBLE_DEVICES": ""} if TARGET == "host" else {}


@pytest.fixture
def start_ranks(torch, name, tmp_path):
    program = [sys.executable, ROOT / "examples/python/distributed.py", name]
    program += [f"--init-method=file://{tmp_path}/store"]
    with contextlib.ExitStack() as started:

        def start(count, *options):
            variables = LOOPBACK | VISIBLE | {"WORLD_SIZE": str(count)}
            each = [
                variables | {"RANK": str(rank), "LOCAL_RANK": str(rank)} for rank in range(count)
            ]
            return [started.enter_context(running(*program, *options, environment=e)) for e in each]

        yield start


# nccl wants a GPU for each rank, and gloo lets two ranks share one.
@pytest.mark.parametrize("backend", ["gloo", "nccl"] if TARGET == "gpu" else ["gloo"])
def test_every_rank_gets_every_frame(torch, start_ranks, publisher, backend):
    count = 2 if backend == "gloo" else min(2, torch.cuda.device_count())
    ranks = start_ranks(count, f"--backend={backend}")
    with contextlib.suppress(TimeoutError):  # the ranks' own errors say more
        publisher.wait_for_subscribers(1, PATIENCE)
        for sequence in range(1, FRAMES + 1):
            publisher.publish(sample(1000 * sequence), timeout=PATIENCE)
    publisher.close()

    form = f"{SHAPE} torch.uint16 on {'cpu' if DEVICE == 'host' else 'cuda'}"
    for rank, process in enumerate(ranks):
        output, errors = process.communicate(timeout=PATIENCE)
        assert process.returncode == 0, errors
        assert [line for line in output.splitlines() if line.startswith("rank ")] == [
            f"rank {rank}: frame {sequence}, {form}, mean {sample(1000 * sequence).mean():.2f}"
            for sequence in range(1, FRAMES + 1)
        ]


def test_every_rank_gives_up_when_no_frame_comes(start_ranks):
    ranks = start_ranks(2, "--backend=gloo", "--timeout=0.5")
    errors = [process.communicate(timeout=PATIENCE)[1] for process in ranks]
    assert "has no publisher yet" in errors[0]
    assert all(process.returncode != 0 for process in ranks)
