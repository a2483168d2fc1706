"""Frames that are whole measurements, and keys that change with each frame."""

import pickle

import numpy as np
import pytest

import cuvis_cuda
from support import BACKENDS, DEVICE, PATIENCE, Foreign, same, sample


def pan(start=0):
    return sample(start, "uint8", (9, 11, 1))


@pytest.fixture
def camera(name, cube):
    with cuvis_cuda.Publisher.like(name, {"cube": cube, "pan": pan()[..., 0]}) as opened:
        yield opened


@pytest.mark.parametrize(
    "as_given",
    [
        lambda array: array,
        np.asfortranarray,
        lambda array: cuvis_cuda.image(array, "host"),
        lambda array: cuvis_cuda.image(array, DEVICE),
        lambda array: Foreign(cuvis_cuda.image(array, DEVICE)),
    ],
)
@pytest.mark.parametrize("names_a_stream", [False, True])
def test_a_measurement_arrives_whole(name, camera, as_given, names_a_stream):
    subscriber = cuvis_cuda.Subscriber(name, "every")
    stream = cuvis_cuda.Stream(DEVICE) if names_a_stream else None
    for number in (1, 2):
        camera.publish(
            {"pan": as_given(pan(number)), "cube": as_given(sample(number))},
            metadata={"integration time": number / 2, "GPS": [48.4, number]},
            stream=stream,
        )
    for number in (1, 2):
        frame = subscriber.receive(PATIENCE)
        assert list(frame.images) == ["cube", "pan"] and frame.images["cube"] is frame
        assert same(frame, sample(number)) and same(frame.images["pan"], pan(number))
        assert frame.metadata == {
            "sensor type": "Ünal",
            "integration time": str(number / 2),
            "gps": f"{{48.4, {number}}}",
        }
        assert frame.wavelengths.tolist() == [460, 550, 640.5]
    assert (camera.info.images, camera.info.device) == (2, DEVICE)


def test_tensors_make_a_channel_on_their_device_and_are_published(torch, name):
    device = "cpu" if DEVICE == "host" else DEVICE
    tensors = {"cube": torch.rand(5, 7, 3, device=device), "pan": torch.rand(4, 6, device=device).T}
    with cuvis_cuda.Publisher.like(name, tensors, "host" if DEVICE == "host" else None) as camera:
        camera.publish(tensors)
        images = cuvis_cuda.Subscriber(name).receive(PATIENCE).images
    assert torch.equal(images["cube"].torch(), tensors["cube"])
    assert torch.equal(images["pan"].torch()[..., 0], tensors["pan"])


def test_an_array_takes_the_layout_of_its_image_in_the_channel(name):
    model = cuvis_cuda.Measurement()
    model["cube"] = cuvis_cuda.image(sample(), DEVICE, layout="bsq")
    model["rgb"] = cuvis_cuda.image(sample(), DEVICE)
    with cuvis_cuda.Publisher.like(name, model) as camera:
        camera.publish({"cube": sample(1), "rgb": sample(2)})
        images = cuvis_cuda.Subscriber(name).receive(PATIENCE).images
    assert [each.layout for each in images.values()] == ["bsq", "bip"]
    assert same(images["cube"], sample(1)) and same(images["rgb"], sample(2))


def test_a_slots_images_are_filled_in_place(name, camera):
    slot = camera.acquire()
    slot.upload(sample(3))
    slot.images["pan"].upload(pan(4))
    camera.publish(slot, metadata={"gain": 2})
    frame = cuvis_cuda.Subscriber(name).receive(PATIENCE)
    assert same(frame, sample(3)) and same(frame.images["pan"], pan(4))
    assert frame.metadata["gain"] == "2"


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_frames_other_image_is_protected_and_keeps_its_contents(name, cube, backend):
    with cuvis_cuda.Publisher.like(name, {"cube": cube, "pan": pan()}, backend=backend) as camera:
        subscriber = cuvis_cuda.Subscriber(name)
        camera.publish({"cube": cube, "pan": pan(1)})
        with subscriber.receive(PATIENCE) as frame:
            kept = frame.images["pan"]
        for number in range(2, 25):
            camera.publish({"cube": cube, "pan": pan(number)}, timeout=PATIENCE)
            assert same(subscriber.receive(PATIENCE).images["pan"], pan(number))
    with pytest.raises(cuvis_cuda.AccessError):
        kept.fill(9)
    if backend != "vmm":  # where the write would fault
        capsule = kept.__dlpack__()
        cuvis_cuda.wrap(cuvis_cuda._core.describe_capsule(capsule)[0], kept.nbytes, DEVICE).fill(9)
    assert same(kept, pan(1)) and same(pickle.loads(pickle.dumps(kept)), pan(1))


def test_a_frame_is_saved_whole_and_passed_on_with_its_keys(name, camera, tmp_path):
    camera.publish({"cube": sample(1), "pan": pan(2)}, metadata={"gain": 2})
    frame = cuvis_cuda.Subscriber(name).receive(PATIENCE)
    with cuvis_cuda.Publisher.like(f"{name}-on", frame.images) as relay:
        camera.publish({"cube": sample(3), "pan": pan(4)}, metadata={"gain": 3})
        relay.publish(cuvis_cuda.Subscriber(name).receive(PATIENCE).images)
        frame = cuvis_cuda.Subscriber(relay.name).receive(PATIENCE)
    cuvis_cuda.Measurement(frame.images).save(tmp_path / "a.hdr")
    loaded = cuvis_cuda.Measurement.load(tmp_path / "a.hdr", DEVICE)
    assert same(loaded["cube"], sample(3)) and same(loaded["pan"], pan(4))
    assert loaded["cube"].metadata["gain"] == "3"


def test_a_frames_keys_are_its_own_on_any_channel(publisher, subscriber):
    publisher.publish(sample(), metadata={"Gain": 2})
    publisher.publish(sample())
    first, second = subscriber.receive(PATIENCE), subscriber.receive(PATIENCE)
    assert (first.metadata, second.metadata, list(second.images)) == ({"gain": "2"}, {}, ["cube"])


@pytest.mark.parametrize(
    ("data", "metadata", "cause"),
    [
        ({"cube": sample()}, None, "pan"),
        (sample(), None, "pan|measurement"),
        ({"cube": sample(), "pan": pan(), "depth": pan()}, None, "depth"),
        ({"cube": sample(), "pan": pan()[1:]}, None, "pan"),
        ({"cube": sample(), "pan": None}, None, "'pan': a NoneType is no array"),
        ({"cube": sample(), 1: pan()}, None, "the key 1 "),
        ({"cube": sample(), "pan": pan()}, {"note": "x" * 65536}, "65,?536"),
        ({"cube": sample(), "pan": pan()}, "gain = 2", "give a mapping"),
    ],
)
def test_a_bad_measurement_is_refused_and_the_channel_goes_on(name, camera, data, metadata, cause):
    with pytest.raises((cuvis_cuda.ArgumentError, cuvis_cuda.LimitError), match=cause):
        camera.publish(data, metadata=metadata)
    camera.publish({"cube": sample(), "pan": pan()}, metadata={"note": "x" * 65000})
    frame = cuvis_cuda.Subscriber(name).receive(PATIENCE)
    assert (frame.sequence, len(frame.metadata["note"])) == (1, 65000)


def test_a_channel_of_measurements_needs_a_cube(name):
    with pytest.raises(cuvis_cuda.ArgumentError, match="no image 'cube'"):
        cuvis_cuda.Publisher.like(name, {"pan": pan()}, DEVICE)
