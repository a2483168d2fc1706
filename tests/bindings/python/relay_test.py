"""The relay, over gloo. On the host it runs between three hosts in network namespaces."""

import contextlib
import importlib.util
import os
import signal
import socket
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest

import cuvis_cuda
import relay_ends
from hosts import INTERFACE, network
from support import DEVICE, PATIENCE, only_on, running

pytestmark = [
    pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch"),
    pytest.mark.timeout(200),
]
RELAY = ["-m", "cuvis_cuda.relay", relay_ends.NAME, f"--device={DEVICE}"]


class Plant:
    """Starts processes on hosts, and kills them at the end."""

    def __init__(self, hosts, processes, port=29500):
        self.hosts, self.processes, self.port = hosts, processes, port

    def start(self, number, *arguments, **variables):
        host = self.hosts[number]
        variables |= getattr(host, "variables", {"GLOO_SOCKET_IFNAME": INTERFACE})
        variables |= {"CUDA_VISIBLE_DEVICES": ""} if DEVICE == "host" else {}
        command = *host.prefix, sys.executable, *arguments
        started = running(*command, environment=variables)
        return self.processes.enter_context(started)

    def ranks(self, *options):
        """Starts the relay with the variables that torchrun would set."""
        first = {"MASTER_ADDR": self.hosts[0].address, "MASTER_PORT": str(self.port)}
        size = len(self.hosts)
        return [
            self.start(rank, *RELAY, *options, RANK=str(rank), WORLD_SIZE=str(size), **first)
            for rank in range(size)
        ]

    def subscriber(self, number, *options):
        process = self.start(number, relay_ends.__file__, "subscriber", *options)
        assert process.stdout.readline() == "waiting\n"
        return process

    def camera(self):
        return self.start(0, relay_ends.__file__, "camera", DEVICE)


@pytest.fixture
def plant():
    with network(3) as hosts, contextlib.ExitStack() as processes:
        yield Plant(hosts, processes)


def tell(camera, *commands):
    for command in commands:
        print(command, file=camera.stdin, flush=True)
        assert camera.stdout.readline() == "done\n", camera.stderr.read()


def next_frame(subscriber):
    """Returns the kind, sequence number, misses and restarts of a frame that was checked."""
    words = subscriber.stdout.readline().split()
    assert words[-1:] == [DEVICE], words or subscriber.stderr.read()
    return words[0], *map(int, words[1:-1])


def frames_up_to(subscriber, last):
    """Also checks that the misses account for every gap."""
    frames = [next_frame(subscriber)]
    while frames[-1][1] < last:
        frames.append(next_frame(subscriber))
        assert frames[-1][2] == frames[-1][1] - frames[-2][1] - 1
    return frames


def check_that_every_loses_none(plant, kinds, *options):
    others = range(1, len(plant.hosts))
    ranks = plant.ranks("--policy=every", *options)
    subscribers = [plant.subscriber(n, "follow", "slow" * (n == 2)) for n in others]
    camera = plant.camera()
    # The camera starts its next run while the relay is still behind with the last.
    for kind, count in kinds.items():
        tell(camera, f"open {kind}", f"publish {count}", "miss 3", "publish 2", "close")
    for restarts, (kind, count) in enumerate(kinds.items()):
        expected = [(kind, n, 0, restarts) for n in range(1, count + 1)]
        expected += [(kind, count + 4, 3, restarts), (kind, count + 5, 0, restarts)]
        for subscriber in subscribers:
            assert frames_up_to(subscriber, count + 5) == expected
    return ranks


@only_on("host")
def test_with_every_all_frames_measurements_and_lines_arrive_beside_a_slow_host(plant):
    kinds = {"frames": 40, "lines": 600, "measurements": 12}
    check_that_every_loses_none(plant, kinds, "--follow", "--wait=1")


@only_on("host")
def test_a_slow_link_gets_lines_in_runs_that_hold_a_window():
    from cuvis_cuda import _relay_sender as sender

    sent = []
    link = SimpleNamespace(send=lambda message: sent.extend(message["lines"]), send_pixels=id)
    outbox, line = sender.Outbox(link, may_lose=True), [np.zeros((1, 1, 1), "uint8")]
    with mock.patch.object(sender, "_BLOCK_BYTES", 30):
        for sequence in range(20_000):
            outbox.put(
                sender._Item({"kind": "lines", "line": sequence}, line), sender._QUEUED_LINES
            )
            if sequence % 60 == 59:  # at half of the camera's rate
                outbox._send_next()
    runs = np.diff(np.flatnonzero(np.diff(sent) != 1), prepend=0)
    assert len(runs) > 1 and runs.min() > 2000


def receiver_of(messages):
    """The half that publishes, on a link that gives it these messages."""
    from cuvis_cuda._relay_receiver import Receiver

    link = SimpleNamespace(receive=iter(messages).__next__, receive_pixels=id, confirm=list)
    return Receiver(relay_ends.NAME, -1, True, 0, link)


@only_on("host")
@pytest.mark.parametrize("options", [{}, {"window": 4096}])
def test_subscribers_see_the_end_of_a_camera_that_sent_no_frame(options):
    with cuvis_cuda.Subscriber(relay_ends.NAME, **options) as subscriber:
        assert receiver_of([{"kind": "end", "has_died": False}]).run()
        with pytest.raises(cuvis_cuda.ClosedError):
            subscriber.receive(PATIENCE)


@only_on("host")
def test_a_key_too_long_to_travel_with_its_frame_is_not_shown_on_the_next():
    keys = {"log": "x" * 40_000}
    form = {"shape": (1, 1, 1), "dtype": "uint8", "metadata": keys}
    messages = [{"kind": "open", "images": {"cube": form}, "lines": False, "slots": None}]
    for sequence, own in (1, keys), (2, {}):
        messages.append({"kind": "frame", "stamp": (sequence, 0, ""), "keys": {"cube": own}})
    with pytest.raises(cuvis_cuda.LimitError, match="frame 2 lacks the key 'log'"):
        (receiver := receiver_of(messages)).run()
    receiver._close()


@only_on("simulated", "gpu")
def test_frames_go_from_gpu_to_gpu_and_all_ranks_end_with_the_camera(tmp_path):
    """Two ranks that share a GPU choose gloo. Each has a folder of channel names to itself."""
    hosts = []
    for name in "ab":
        (tmp_path / name).mkdir()
        variables = {"GLOO_SOCKET_IFNAME": "lo", "CUVIS_CUDA_SOCKET_DIR": str(tmp_path / name)}
        hosts.append(SimpleNamespace(prefix=[], address="127.0.0.1", variables=variables))
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    with contextlib.ExitStack() as processes:
        ranks = check_that_every_loses_none(
            Plant(hosts, processes, port), {"frames": 12}, "--wait=1"
        )
        for rank in ranks:
            output, errors = rank.communicate(timeout=PATIENCE)
            assert rank.returncode == 0 and "by gloo" in output, errors


@only_on("host")
def test_by_default_a_slow_host_loses_frames_alone_and_the_cameras_crash_reaches_all(plant):
    ranks = plant.ranks("--wait=1")
    fast, slow, camera = plant.subscriber(1), plant.subscriber(2), plant.camera()
    tell(camera, "open frames", "publish 1")
    assert next_frame(fast) == next_frame(slow) == ("frames", 1, 0, 0)
    ranks[2].send_signal(signal.SIGSTOP)
    for sequence in range(2, 41):  # four times the channel's slots
        tell(camera, "publish 1")
        assert next_frame(fast) == ("frames", sequence, 0, 0)
    ranks[2].send_signal(signal.SIGCONT)
    assert sum(missed for _, _, missed, _ in frames_up_to(slow, 40)) >= 36
    camera.kill()
    assert fast.stdout.readline() == slow.stdout.readline() == "died\n"
    for rank in ranks:
        assert "the publisher of camera has died" in rank.communicate(timeout=PATIENCE)[1]
        assert rank.returncode == 1


@only_on("host")
def test_by_default_lines_pass_a_stopped_host_and_all_end_with_the_camera(plant):
    ranks = plant.ranks("--wait=1")
    fast, slow, camera = plant.subscriber(1), plant.subscriber(2), plant.camera()
    tell(camera, "open lines", "publish 1")
    assert next_frame(fast) == next_frame(slow) == ("lines", 1, 0, 0)
    ranks[2].send_signal(signal.SIGSTOP)
    for last in range(501, 5502, 500):  # more than the channel's slots and the relay's queue
        tell(camera, "publish 500")
        assert len(frames_up_to(fast, last)) == 500
    tell(camera, "close")
    assert fast.stdout.readline() == "closed\n"
    ranks[2].send_signal(signal.SIGCONT)
    arrived = frames_up_to(slow, 5501)
    # Lines are lost in a few long runs, so that windows fit between the gaps.
    assert len(arrived) < 5500 and sum(missed > 0 for _, _, missed, _ in arrived) <= 2
    assert slow.stdout.readline() == "closed\n"
    assert [rank.wait(PATIENCE) for rank in ranks] == [0, 0, 0]


def worker_of(agent):
    tasks = Path(f"/proc/{agent.pid}/task").glob("*/children")
    return [int(pid) for children in tasks for pid in children.read_text().split()]


@only_on("host")
def test_a_killed_rank_is_a_crash_to_subscribers_and_followers_go_on_after_the_restart(plant):
    torchrun = ["-m", "torch.distributed.run", "--nnodes=3", "--max-restarts=3"]
    torchrun += [f"--master-addr={plant.hosts[0].address}"]
    agents = [plant.start(n, *torchrun, f"--node-rank={n}", *RELAY, "--wait=2") for n in range(3)]
    try:
        plain = [plant.subscriber(n) for n in (1, 2)]
        followers = [plant.subscriber(n, "follow") for n in (1, 2)]
        tell(camera := plant.camera(), "open frames", "publish 1")
        assert {next_frame(each) for each in plain + followers} == {("frames", 1, 0, 0)}
        os.kill(*worker_of(agents[2]), signal.SIGKILL)
        assert [each.stdout.readline() for each in plain] == ["died\n"] * 2
        plain = [plant.subscriber(n) for n in (1, 2)]
        starts = (line for line in agents[0].stdout if "sends camera" in line)
        assert next(starts) and next(starts)
        tell(camera, "await", "publish 20")
        for follower in followers:
            frames = frames_up_to(follower, 21)
            assert frames[0][1] > 1 and frames[-1][3] >= 1
        tell(camera, "close")
        assert [agent.wait(PATIENCE) for agent in agents] == [0, 0, 0]
    finally:
        for agent in agents:  # a worker would outlive an agent that is killed
            agent.terminate()
            agent.wait(PATIENCE)


@only_on("host")
def test_without_torchrun_it_says_how_to_start_it():
    with running(sys.executable, *RELAY) as process:
        assert "start it with torchrun" in process.communicate(timeout=PATIENCE)[1]
