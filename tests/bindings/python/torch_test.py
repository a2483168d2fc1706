import re
import sys
import tempfile
import types

import numpy as np
import pytest

import cuvis_cuda
from loader_support import grid, places, references, slices, write_scenes
from support import (
    DEVICE,
    DTYPES,
    PATIENCE,
    ROOT,
    SHAPE,
    TARGET,
    only_on,
    output_of,
    running,
    same,
    sample,
)

TORCH_DEVICE = "cpu" if DEVICE == "host" else DEVICE
LARGE = (410, 410, 164)
CYCLES = 200_000_000  # about a tenth of a second


class Cubes:
    """A data set whose workers keep no reference to what they give."""

    def __len__(self):
        return 6

    def __getitem__(self, index):
        return cuvis_cuda.image(sample(index), DEVICE)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_tensor_is_the_images_memory_and_keeps_it_alive(torch, dtype):
    with cuvis_cuda.image(sample(dtype=dtype), DEVICE) as image:
        tensor = torch.from_dlpack(image)
        assert tensor.data_ptr() == image.torch().data_ptr() == image.address
    cuvis_cuda.image(sample(50, dtype), DEVICE)
    assert str(tensor.device) == TORCH_DEVICE and tensor.dtype == getattr(torch, dtype)
    assert np.array_equal(tensor.cpu().numpy(), sample(dtype=dtype))


def test_a_tensor_becomes_an_image_without_a_copy(torch):
    tensor = torch.ones(SHAPE, device=TORCH_DEVICE, requires_grad=True)
    image = cuvis_cuda.from_dlpack(tensor)
    assert (image.address, image.device) == (tensor.data_ptr(), DEVICE)
    del tensor
    torch.zeros(SHAPE, device=TORCH_DEVICE)
    assert same(image, np.ones(SHAPE, np.float32))


def test_a_strided_tensor_with_a_gradient_is_published_correctly(torch, name):
    tensor = torch.rand(3, 7, 5, device=TORCH_DEVICE, requires_grad=True).permute(2, 1, 0)
    with cuvis_cuda.Publisher(name, tensor.shape, tensor.dtype, tensor.device) as publisher:
        publisher.publish(tensor)
        frame = cuvis_cuda.Subscriber(name).receive(PATIENCE)
    assert torch.equal(torch.from_dlpack(frame), tensor)


def test_a_tensor_that_cannot_be_published_is_refused_by_name(torch, publisher):
    with pytest.raises(cuvis_cuda.ArgumentError, match="on the device meta"):
        publisher.publish(torch.empty(SHAPE, device="meta"))
    with pytest.raises(cuvis_cuda.ArgumentError, match="'bfloat16' is no element type"):
        publisher.publish(torch.empty(SHAPE, dtype=torch.bfloat16, device=TORCH_DEVICE))


@pytest.mark.parametrize("shortcut", [False, True])
def test_a_tensor_of_a_closed_frame_never_changes(torch, name, publisher, shortcut):
    subscriber = cuvis_cuda.Subscriber(name)
    publisher.publish(sample(1))
    with subscriber.receive(PATIENCE) as frame:
        tensor = frame.torch() if shortcut else torch.from_dlpack(frame)
    for number in range(2, 30):
        publisher.publish(sample(number), timeout=PATIENCE)
        subscriber.receive(PATIENCE).close()
    assert np.array_equal(tensor.cpu().numpy(), sample(1))


def test_tensors_that_were_made_ahead_keep_their_frames(torch, name):
    with cuvis_cuda.Publisher(name, SHAPE, "int16", DEVICE, slots=5) as publisher:
        subscriber = cuvis_cuda.Subscriber(name, "every", quota=3, writable=TARGET == "host")
        kept = {}
        for number in range(40):
            publisher.publish(sample(number, "int16"), timeout=PATIENCE)
            with subscriber.receive(PATIENCE) as frame:
                tensor = frame.torch()
                assert tensor.data_ptr() == frame.address and frame.torch() is not tensor
            assert np.array_equal(tensor.cpu().numpy(), sample(number, "int16"))
            tensor.unsqueeze_(0)  # which must not show in the slot's next tensor
            if number in (20, 25):
                kept[number] = tensor[0]
            del tensor
        publisher.publish(sample(40, "int16"), timeout=PATIENCE)
        last = subscriber.receive(PATIENCE)
        subscriber.close()
    kept[40] = last.torch()
    last.close()
    for number, tensor in kept.items():
        assert np.array_equal(tensor.cpu().numpy(), sample(number, "int16"))


def test_a_known_slots_tensor_is_there_before_its_frame(torch, name, publisher):
    # On the host, a protected frame's tensor has pages of its own.
    subscriber = cuvis_cuda.Subscriber(name, "every", writable=TARGET == "host")

    def tensor_and_calls():
        publisher.publish(sample())
        frame, calls = subscriber.receive(PATIENCE), []
        sys.setprofile(lambda code, *_: calls.append(code.f_code.co_name))
        tensor = frame.torch()
        sys.setprofile(None)
        return tensor.data_ptr(), "from_dlpack" in calls

    seen = set()
    for _ in range(12):
        address, is_made_now = tensor_and_calls()
        assert is_made_now == (address not in seen)
        seen.add(address)


def test_a_producer_computes_straight_into_a_slot(torch, name):
    with cuvis_cuda.Publisher(name, SHAPE, torch.float32, DEVICE) as publisher:
        slot = publisher.acquire()
        torch.mul(torch.ones(SHAPE, device=TORCH_DEVICE), 3, out=slot.torch())
        publisher.publish(slot)
        frame = cuvis_cuda.Subscriber(name).receive(PATIENCE)
    assert same(frame, np.full(SHAPE, 3, np.float32))


def test_a_strided_tensor_is_converted_into_a_batch(torch):
    raw = torch.rand(3, 7, 5, device=TORCH_DEVICE).permute(2, 1, 0)
    white = torch.rand(7, 3, device=TORCH_DEVICE) + 1
    batch = torch.zeros(2, 3, 5, 7, dtype=torch.float16, device=TORCH_DEVICE)
    cuvis_cuda.convert(raw, out=batch[1], white=white, dtype=batch.dtype, layout="bsq")
    expected = (raw.double() / white.double()).permute(2, 0, 1)
    assert (batch[1] - expected).abs().max() < 2.5e-4 and not batch[0].any()


def test_asarray_gives_an_images_own_shape_and_values(torch):
    tensor = torch.asarray(cuvis_cuda.image(sample(dtype="int16"), DEVICE))
    assert np.array_equal(tensor.cpu().numpy(), sample(dtype="int16"))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_images_come_from_a_data_loaders_workers(torch):
    start = "fork" if TARGET == "host" else "spawn"
    loader = torch.utils.data.DataLoader(
        Cubes(), None, num_workers=2, timeout=PATIENCE, multiprocessing_context=start
    )
    images = list(loader)
    assert [image.origin for image in images] == ["imported"] * 6
    assert all(same(image, sample(index)) for index, image in enumerate(images))


def test_the_two_examples_work_together(torch, cube, tmp_path):
    cube.save(tmp_path / "scene.hdr")
    with tempfile.TemporaryDirectory() as sockets:
        variables = {"CUVIS_CUDA_SOCKET_DIR": sockets}
        variables |= {"CUDA_VISIBLE_DEVICES": ""} if TARGET == "host" else {}

        def example(name):
            program = ROOT / "examples/python" / name
            return running(sys.executable, program, cwd=tmp_path, environment=variables)

        with example("consumer.py") as consumer:
            output_of(example("producer.py"), quiet=False)
            output, errors = consumer.communicate(timeout=PATIENCE)
    expected = "tensor(52.)" if TARGET == "host" else "tensor(52., device='cuda:0')"
    assert (consumer.returncode, output.replace("52.0000", "52.")) == (0, expected + "\n"), errors


@pytest.fixture
def late(torch):
    """Enters a side stream whose next work starts late."""
    side = torch.cuda.Stream()
    # The first launch of a kernel may wait for the GPU, which would hide a missing order.
    torch.cuda._sleep(1)
    for value in (0, 7):
        assert torch.zeros(LARGE, dtype=torch.int16, device=DEVICE).fill_(value).max() == value

    def enter():
        with torch.cuda.stream(side):
            torch.cuda._sleep(CYCLES)
        return torch.cuda.stream(side)

    yield enter
    torch.cuda.synchronize()


@pytest.fixture
def large_channel(name):
    with cuvis_cuda.Publisher(name, LARGE, "int16", DEVICE, slots=4) as publisher:
        yield publisher, cuvis_cuda.Subscriber(name, "every")


@only_on("gpu")
@pytest.mark.parametrize("how", ["inside", "afterwards", "named"])
def test_a_tensor_published_from_a_side_stream_arrives_whole(torch, late, large_channel, how):
    publisher, subscriber = large_channel
    tensor = torch.zeros(LARGE, dtype=torch.int16, device=DEVICE)
    torch.cuda.synchronize()
    with late():
        tensor.fill_(7)
        if how != "afterwards":
            publisher.publish(
                tensor, stream=torch.cuda.current_stream() if how == "named" else None
            )
            tensor.fill_(0)
    if how == "afterwards":
        publisher.publish(tensor)
        tensor.fill_(0)
    assert (subscriber.receive(PATIENCE).numpy() == 7).all()


@only_on("gpu")
def test_a_temporary_tensor_lives_until_a_busy_stream_has_copied_it(torch, late, large_channel):
    publisher, subscriber = large_channel
    tensor = torch.full(LARGE, 7, dtype=torch.int16, device=DEVICE)
    assert (tensor * 2).max() == 14
    with late():
        side = torch.cuda.current_stream()
    publisher.publish(tensor * 2, stream=side)
    torch.zeros_like(tensor)  # which PyTorch puts where a dropped tensor was
    assert (subscriber.receive(PATIENCE).numpy() == 14).all()


@only_on("gpu")
def test_a_graph_captures_an_upload_from_a_pinned_tensor(torch):
    image = cuvis_cuda.empty(SHAPE, "int16", DEVICE)
    pinned, graph = torch.zeros(SHAPE, dtype=torch.int16).pin_memory(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        image.upload(pinned, stream=torch.cuda.current_stream())
    pinned.fill_(7)
    graph.replay()
    assert (image.numpy() == 7).all()


@only_on("gpu")
def test_a_slot_written_on_a_side_stream_arrives_whole(torch, late, large_channel):
    publisher, subscriber = large_channel
    slot = publisher.acquire()
    slot.fill(0)
    tensor = torch.from_dlpack(slot)
    with late():
        tensor.fill_(7)
    publisher.publish(slot)
    assert (subscriber.receive(PATIENCE).numpy() == 7).all()


@only_on("gpu")
@pytest.mark.parametrize("read", ["numpy", "tensor"])
def test_what_a_side_stream_wrote_is_seen(torch, late, read):
    image = cuvis_cuda.empty(LARGE, "int16", DEVICE)
    image.fill(0)
    tensor = torch.from_dlpack(image)
    with late():
        tensor.fill_(7)
    assert ((image.numpy() if read == "numpy" else torch.from_dlpack(image).cpu()) == 7).all()


@only_on("gpu")
@pytest.mark.parametrize("named", [False, True])
def test_a_conversion_lies_between_a_side_streams_kernels(torch, late, named):
    raw, out = torch.zeros(2, *LARGE, dtype=torch.int16, device=DEVICE)
    conversion = cuvis_cuda.Conversion(raw, offset=1, dtype="int16")
    torch.cuda.synchronize()
    with late():
        raw.fill_(7)
        conversion(raw, out=out, stream=torch.cuda.current_stream() if named else None)
        raw.fill_(0)
        assert (out == 8).all()


@only_on("gpu")
@pytest.mark.parametrize("how", ["current", "named"])
def test_batches_stay_right_while_a_slow_model_runs_on_a_side_stream(torch, tmp_path, how):
    paths, cubes = write_scenes(tmp_path, [(96, 80)] * 3)
    dark, white = references(np.random.default_rng(0), 96, 80)
    expected = [(cube - dark) / (white - dark) for cube in cubes]
    side, copies, addresses = torch.cuda.Stream(), [], set()
    options = {"patch": 32, "patches_per_file": 64, "layout": "bsq", "labels": [4, 5, 6]}
    options |= {"dark": dark, "white": white, "streams": [side] if how == "named" else []}
    # Allocated first, since an allocation may wait for the model.
    data = torch.empty(24, 8, 6, 32, 32, device=DEVICE)
    labels = torch.empty(24, 8, dtype=torch.int64, device=DEVICE)
    torch.cuda.synchronize()
    for number, batch in enumerate(cuvis_cuda.Loader(paths, 8, DEVICE, shuffle=True, **options)):
        with torch.cuda.stream(side if how == "current" else None):
            inputs, targets = batch.data.torch(), batch.labels.torch()
        with torch.cuda.stream(side):
            torch.cuda._sleep(CYCLES // 10)
            data[number].copy_(inputs), labels[number].copy_(targets)
        copies.append((slices(expected, batch, (32, 32), "bsq"), batch.indices + 4))
        addresses.add(inputs.data_ptr())
    side.synchronize()
    assert len(addresses) < len(copies) == 24
    np.testing.assert_allclose(data.cpu().numpy(), [each for each, _ in copies], atol=1e-6)
    assert np.array_equal(labels.cpu().numpy(), [each for _, each in copies])


@only_on("host")
def test_a_loader_takes_its_share_from_the_process_group(torch, tmp_path):
    fake = pytest.importorskip("torch.testing._internal.distributed.fake_pg")
    paths, cubes = write_scenes(tmp_path, [(9, 8)] * 3)
    found = []
    for rank in range(3):
        loader = cuvis_cuda.Loader(paths, 2, DEVICE, patch=4, shuffle=True)
        torch.distributed.init_process_group(
            "fake", rank=rank, world_size=3, store=fake.FakeStore()
        )
        try:
            assert len(loader) == 2
            found += places(loader)
        finally:
            torch.distributed.destroy_process_group()
    assert sorted(found) == grid(cubes, (4, 4))


@only_on("gpu")
@pytest.mark.parametrize("source", [DEVICE, "host"])
@pytest.mark.parametrize("target", [DEVICE, "host"])
def test_the_relay_hands_nccl_whole_gpu_tensors(torch, monkeypatch, name, source, target):
    """NCCL needs a GPU for each rank, so a copy stands in for its broadcast."""
    from cuvis_cuda import _relay_link

    sent = []

    def broadcast(tensor, rank, group):
        assert (group, tensor.device.type, tensor.dtype) == ("nccl", "cuda", torch.uint8)
        torch.cuda._sleep(CYCLES // 20)
        tensor.copy_(sent.pop()) if sent else sent.append(tensor.clone())

    group = {"get_rank": lambda: 0, "new_group": lambda ranks, limit, backend: backend}
    monkeypatch.setattr(_relay_link, "dist", types.SimpleNamespace(broadcast=broadcast, **group))
    link, image = _relay_link.Link(1, 0, PATIENCE), cuvis_cuda.empty(SHAPE, "uint16", target)
    with cuvis_cuda.Publisher(name, SHAPE, "uint16", source) as publisher:
        publisher.publish(sample(3))
        with cuvis_cuda.Subscriber(name, stream=torch.cuda.Stream()) as subscriber:
            link.send_pixels(subscriber.receive(PATIENCE))
    link.receive_pixels(image)
    assert same(image, sample(3))


@only_on("host")
def test_the_example_trains_on_a_real_cubes_patches_and_its_loss_falls(torch, real_files):
    (cube,) = (path for path in real_files if path.stem == "corn-kernel-hyperspectral")
    program = running(
        sys.executable,
        ROOT / "examples/python/train_patches.py",
        cube,
        environment={"OMP_NUM_THREADS": "1"},
    )
    losses = [float(x) for x in re.findall(r"loss ([0-9.]+)", output_of(program, quiet=False))]
    assert len(losses) == 8 and losses[-1] < losses[0] / 2
