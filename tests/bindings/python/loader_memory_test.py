"""A Loader's threads and memory: the bound, the fences, and every way to leave the loop."""

import gc
import signal
import threading
import time

import numpy as np
import pytest

import cuvis_cuda
from cuvis_cuda import Loader, _loader_plans, _loader_threads
from held_stream import Held, calls_on_the_whole_context
from loader_support import references, slices, write_scenes
from support import DEVICE, PATIENCE, eventually, only_on, python, same

PATCH = (4, 5)
# A batch of two patches is 480 bytes, and a thread needs 512 on the host and 1,024 for a GPU.
FOUR_BATCHES = 4 * 480 + (512 if DEVICE == "host" else 1024)


@pytest.fixture
def scenes(tmp_path):
    return write_scenes(tmp_path, [(24, 20)] * 2)


@pytest.fixture
def loader(scenes):
    with Loader(scenes[0], 2, DEVICE, patch=PATCH, memory=FOUR_BATCHES, threads=1) as made:
        yield made


def threads():
    return [each for each in threading.enumerate() if each.name == "cuvis-load"]


def live_bytes():
    return sum(cuvis_cuda.counters(each).live_bytes for each in {DEVICE, "host"})


def test_the_threads_read_no_further_than_the_bound(loader, monkeypatch):
    filled, fill = [], _loader_threads._Worker.fill
    monkeypatch.setattr(_loader_threads._Worker, "fill", lambda *a: filled.append(fill(*a)))
    batches, kept = iter(loader), []
    for count in 3, 4, 5:
        assert eventually(lambda count=count: len(filled) == count)
        time.sleep(0.05)
        assert len(filled) == count
        kept.append(next(batches))


def test_an_array_that_is_decoded_whole_counts_towards_the_bound(tmp_path):
    cube = np.zeros((100, 100, 10), "uint8")
    np.savez_compressed(path := tmp_path / "cube.npz", cube)
    options = {"patch": PATCH, "threads": 8}
    with pytest.raises(cuvis_cuda.ArgumentError, match=r"a thread need 10\d,\d\d\d"):
        Loader(path, 2, DEVICE, memory=cube.nbytes, **options)
    with Loader(path, 2, DEVICE, memory=5 * cube.nbytes, **options) as bounded:
        batches = iter(bounded)
        assert len(threads()) == 2 and len(next(batches)) == 2


def test_a_loop_reuses_its_memory_and_kept_batches_stay_valid(loader, scenes):
    assert len({batch.data.address for batch in loader}) <= 6 < len(loader)
    kept = list(loader)
    loader.close()
    assert all(same(batch.data, slices(scenes[1], batch, PATCH)) for batch in kept)


def test_a_tensor_alone_keeps_its_batch(loader):
    batches = iter(loader)
    data = next(batches).data
    address, tensor = data.address, data.__dlpack__()
    del data
    assert address not in {batch.data.address for batch in batches}
    del tensor


@pytest.mark.parametrize("way", ["the end", "break", "exception", "bad file", "close"])
def test_every_way_out_ends_the_threads_and_frees_the_memory(scenes, way):
    Loader(scenes[0], 2, DEVICE).close()  # the first loader pins a byte for good
    gc.collect()
    before = live_bytes()
    gc.disable()
    try:
        loader = Loader(scenes[0], 2, DEVICE, patch=PATCH, labels=[0, 1])
        if way == "bad file":
            scenes[0][1].unlink()
        kept = iter(loader) if way == "close" else None
        try:
            for batch in loader:
                # They end as soon as they reach the bad file, or the epoch's last batch.
                assert threads() or way == "bad file" or batch.indices[0] == 1
                if way == "exception":
                    raise KeyError
                if way in ("break", "close"):
                    break
        except (KeyError, FileNotFoundError) as error:
            kept = error
        if way == "close":
            loader.close()
            with pytest.raises(cuvis_cuda.HandleError):
                next(kept)
        assert (way in ("the end", "break")) == (kept is None) and not threads()
        del batch
        assert eventually(lambda: live_bytes() == before)
    finally:
        gc.enable()


@only_on("host")
def test_ctrl_c_ends_a_wait_for_a_batch_and_an_open_pass_does_not_hold_up_the_exit(scenes):
    code = """
        import threading, time
        fill = cuvis_cuda._loader_threads._Worker.fill
        cuvis_cuda._loader_threads._Worker.fill = lambda *a: (time.sleep(0.2), fill(*a))
        loader = cuvis_cuda.Loader(sys.argv[1:], 1, DEVICE, patch=2)
        try:
            for batch in loader:
                print(flush=True)
        except KeyboardInterrupt:
            print(threading.active_count())
        left_open = iter(loader)
        tensor = np.from_dlpack(next(left_open).data)
    """
    with python(code, *scenes[0]) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=PATIENCE)
    assert (process.returncode, output.strip(), errors) == (0, "1", "")


@only_on("simulated")
@pytest.mark.parametrize("use", ["dlpack", "record_stream", "streams", "unrelated"])
def test_memory_waits_for_just_the_streams_that_took_it(scenes, request, use):
    options = {"patch": PATCH, "memory": FOUR_BATCHES, "threads": 1}
    held = request.getfixturevalue("held")
    loader = Loader(scenes[0], 2, DEVICE, streams=[held.stream] * (use == "streams"), **options)
    addresses = []

    def train():
        for batch in loader:
            addresses.append(batch.data.address)
            if use == "dlpack":
                batch.data.__dlpack__(stream=held.stream.address)
            if use == "record_stream":
                batch.record_stream(held.stream)

    (thread := threading.Thread(target=train)).start()
    if use != "unrelated":
        assert eventually(lambda: len(addresses) >= 4)
        thread.join(0.3)
        assert len(set(addresses)) == len(addresses) <= 5
        held.release()
    thread.join(PATIENCE)
    assert len(addresses) == len(loader) > 2 * len(set(addresses))


@only_on("simulated")
def test_a_batch_that_a_held_stream_reads_is_not_overwritten(loader, scenes, request):
    copy = cuvis_cuda.allocate(480, DEVICE)
    held = request.getfixturevalue("held")
    batches = iter(loader)
    first = next(batches)
    expected = slices(scenes[1], first, PATCH)
    view = cuvis_cuda.wrap(first.data.address, 480, DEVICE)
    first.data.__dlpack__(stream=held.stream.address)
    copy.copy_from(view, stream=held.stream)
    del first
    assert sum(1 for _ in batches) == len(loader) - 1
    held.release()
    assert copy.numpy().tobytes() == expected.tobytes()


@only_on("simulated")
@pytest.mark.parametrize("route", ["patches", "large samples", "host", "container"])
def test_an_epoch_neither_fences_the_context_nor_waits_for_the_default_stream(
    scenes, tmp_path, monkeypatch, route
):
    paths, cubes = scenes
    monkeypatch.setattr(_loader_plans, "MAX_PLANS", 0 if route == "host" else 2)
    monkeypatch.setattr(_loader_threads, "TASK_BYTES", 100 if route == "large samples" else 1 << 20)
    if route == "container":
        np.savez(tmp_path / "scene.npz", cubes[0])
        paths = [tmp_path / "scene.npz", paths[1]]
    np.save(mask := tmp_path / "mask.npy", cubes[0][..., 0])
    dark, white = references(np.random.default_rng(0), 24, 20)
    options = {"dark": dark, "white": white, "labels": [mask] * 2, "bands": [3, 0, 1]}
    loader = Loader(paths, 4, DEVICE, patch=(8, 5), **options)
    model = cuvis_cuda.Stream(DEVICE)
    gc.collect()
    default = Held(is_default=True)
    try:
        before = calls_on_the_whole_context()
        for batch in loader:
            (
                batch.data.__dlpack__(stream=model.address),
                batch.labels.__dlpack__(stream=model.address),
            )
            assert batch.data.numpy().shape == (4, 8, 5, 3)
        del batch
        assert calls_on_the_whole_context() == before
    finally:
        default.release()
        cuvis_cuda.synchronize(DEVICE)
