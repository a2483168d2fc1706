import os
import pickle
import time

import numpy as np
import pytest

import cuvis_cuda
from support import (
    DEVICE,
    PATIENCE,
    SHAPE,
    Foreign,
    ForeignGpuArray,
    only_on,
    output_of,
    python,
    same,
    sample,
)


def test_another_process_gets_every_frame_until_the_publisher_closes(name, publisher):
    code = "print([int(f.numpy()[0, 0, 0]) for f in cuvis_cuda.Subscriber(sys.argv[1], 'every')])"
    with python(code, name) as consumer:
        publisher.wait_for_subscribers(1, PATIENCE)
        for number in range(20):
            publisher.publish(sample(number), timeout=PATIENCE)
        publisher.close()
        assert consumer.communicate(timeout=PATIENCE) == (f"{list(range(20))}\n", "")


def test_a_frame_carries_its_numbers_and_the_channels_description(name):
    with cuvis_cuda.Publisher(name, SHAPE, np.uint16, DEVICE, wavelengths=[1, 2, 3]) as publisher:
        subscriber = cuvis_cuda.Subscriber(name)
        publisher.publish(sample())
        first = subscriber.receive(PATIENCE)
        publisher.publish(sample())
        before = time.monotonic_ns()
        publisher.publish(sample(2), timestamp_ns=42, user_data=b"a\0b")
    frame = subscriber.receive(PATIENCE)
    assert (first.sequence, frame.sequence, frame.missed) == (1, 3, 1)
    assert (frame.timestamp_ns, frame.user_data) == (42, b"a\0b")
    assert before <= frame.published_ns <= time.monotonic_ns()
    assert frame.wavelengths.tolist() == [1, 2, 3] and same(frame, sample(2))
    assert repr(frame).startswith("<cuvis_cuda.Frame 3: (5, 7, 3) uint16")
    with pytest.raises(cuvis_cuda.ClosedError):
        subscriber.receive(PATIENCE)


def test_channels_can_be_listed_and_asked_about(name, publisher, subscriber):
    info = cuvis_cuda.channel_info(name)
    assert name in cuvis_cuda.channels() and info == publisher.info
    assert (info.shape, info.dtype, info.device) == (SHAPE, np.uint16, DEVICE)
    assert (info.slots, info.subscribers, info.pid, info.published) == (4, 1, os.getpid(), 0)
    with pytest.raises(cuvis_cuda.InUseError, match=name):
        cuvis_cuda.Publisher(name, SHAPE, "uint8", DEVICE)


def test_a_slot_is_filled_in_place_and_publishing_closes_it(publisher, subscriber):
    with publisher.acquire() as slot:
        cuvis_cuda.from_dlpack(slot).upload(sample(7))
        publisher.publish(slot, user_data=b"x")
        with pytest.raises(cuvis_cuda.HandleError, match="has been published"):
            publisher.publish(slot)
    frame = subscriber.receive(PATIENCE)
    assert same(frame, sample(7)) and frame.user_data == b"x"


def test_a_slot_that_is_closed_goes_back(publisher):
    for _ in range(10):
        publisher.acquire(PATIENCE).close()
    assert publisher.info.published == 0


def test_an_image_is_published_as_a_copy_and_stays_open(cube, publisher, subscriber):
    publisher.publish(cube, timestamp_ns=42, user_data=b"x")
    cube.fill(1)
    frame = subscriber.receive(PATIENCE)
    assert same(frame, sample()) and (frame.timestamp_ns, frame.user_data) == (42, b"x")


@pytest.mark.parametrize(
    "strided",
    [
        np.asfortranarray(sample()),
        sample(shape=(5, 14, 3))[:, ::2],
        sample()[::-1, :, ::-1],
        np.broadcast_to(np.uint16([1, 2, 3]), SHAPE),
        sample().astype(">u2"),
    ],
)
def test_a_strided_or_swapped_array_is_published_correctly(publisher, subscriber, strided):
    publisher.publish(strided)
    assert same(subscriber.receive(PATIENCE), strided.astype(np.uint16))


@only_on("simulated", "gpu")
def test_a_strided_gpu_array_of_any_library_is_published_correctly(publisher, subscriber):
    wide = cuvis_cuda.image(sample(shape=(5, 14, 3)), DEVICE)
    publisher.publish(ForeignGpuArray(wide, 4 * 84, shape=SHAPE, strides=(-84, 12, 2)))
    assert same(subscriber.receive(PATIENCE), sample(shape=(5, 14, 3))[::-1, ::2])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: sample(shape=(7, 5, 3)), r"are \(5, 7, 3\) uint16 bip, and the data is \(7, 5, 3"),
        (lambda: sample(dtype="int16"), r"the data is \(5, 7, 3\) int16"),
        (lambda: sample(dtype="int64"), "'int64' is no element type"),
        (lambda: cuvis_cuda.image(sample(), DEVICE, layout="bsq"), "uint16 bsq"),
        (lambda: "cube", "str is no array of numbers"),
        (lambda: None, "NoneType is no array of numbers"),
        pytest.param(
            lambda: Foreign(cuvis_cuda.image(sample(), "cuda:1")),
            "is on cuda:0, and the data on cuda:1",
            marks=only_on("simulated"),
        ),
    ],
)
def test_data_that_does_not_fit_is_refused_by_name(publisher, make, cause):
    with pytest.raises(cuvis_cuda.ArgumentError, match=cause):
        publisher.publish(make())
    assert publisher.info.published == 0


def test_a_failed_publish_keeps_the_slot(publisher, subscriber):
    slot = publisher.acquire()
    slot.upload(sample(3))
    with pytest.raises(cuvis_cuda.Error, match="512"):
        publisher.publish(slot, user_data=bytes(513))
    publisher.publish(slot, complete=True)
    assert same(subscriber.receive(PATIENCE), sample(3))


def test_closed_ends_say_so(publisher, subscriber):
    publisher.close()
    subscriber.close()
    for use in (lambda: publisher.publish(sample()), publisher.acquire, subscriber.receive):
        with pytest.raises(cuvis_cuda.HandleError, match="(publisher|subscriber) is closed"):
            use()
    assert "closed" in repr(publisher) and "closed" in repr(subscriber)


def test_a_frame_is_read_only_and_its_copy_is_not(publisher, subscriber):
    publisher.publish(sample())
    frame = subscriber.receive(PATIENCE)
    for shared in (frame, frame.slice(0, 2)):
        with pytest.raises(cuvis_cuda.AccessError, match=r"copy\(\)"):
            shared.fill(1)
    frame.copy().fill(1)
    assert same(frame, sample())
    if DEVICE == "host":
        views = frame.numpy(), np.asarray(frame), np.from_dlpack(frame)
        assert not any(view.flags.writeable for view in views)


@pytest.mark.parametrize(
    "view_of",
    [
        lambda frame: cuvis_cuda.from_dlpack(Foreign(frame)),
        pytest.param(lambda f: cuvis_cuda.from_dlpack(np.asarray(f)), marks=only_on("host")),
        pytest.param(
            lambda frame: cuvis_cuda.from_dlpack(ForeignGpuArray(frame)),
            marks=only_on("simulated", "gpu"),
        ),
    ],
)
def test_a_view_of_a_closed_frame_never_changes(name, publisher, view_of):
    subscriber = cuvis_cuda.Subscriber(name)
    publisher.publish(sample(1))
    with subscriber.receive(PATIENCE) as frame:
        view = view_of(frame)
    del frame
    for number in range(2, 30):
        publisher.publish(sample(number), timeout=PATIENCE)
        assert same(subscriber.receive(PATIENCE), sample(number))
    assert same(view, sample(1))


def test_holding_more_than_the_quota_is_an_error_rather_than_a_hang(publisher, subscriber):
    for _ in range(3):
        publisher.publish(sample())
    with pytest.raises(cuvis_cuda.LimitError, match="quota"):
        list(subscriber)


def test_a_publisher_that_is_left_open_at_exit_goes_quietly(name):
    code = """
        publisher = cuvis_cuda.Publisher(sys.argv[1], (2, 2), "uint8", DEVICE)
        subscriber = cuvis_cuda.Subscriber(sys.argv[1])
        publisher.publish(np.ones((2, 2), np.uint8))
        kept = subscriber.receive().__dlpack__(), publisher.acquire()
        print(publisher.info.published)
    """
    assert output_of(python(code, name)) == "1"


def test_float16_passes_through_a_channel_and_a_pickle(name):
    values = sample(-9, "float16") / 8
    with cuvis_cuda.Publisher(name, SHAPE, "float16", DEVICE) as publisher:
        subscriber = cuvis_cuda.Subscriber(name)
        publisher.publish(values)
        assert cuvis_cuda.channel_info(name).dtype == "float16"
        assert same(pickle.loads(pickle.dumps(subscriber.receive(PATIENCE))), values)


def test_a_frame_stays_read_only_in_a_measurement(cube, publisher, subscriber):
    publisher.publish(cube)
    measurement = cuvis_cuda.Measurement({"cube": subscriber.receive(PATIENCE)})
    for image in (measurement["cube"], measurement.sdk_image()):
        with pytest.raises(PermissionError, match="read-only"):
            image.fill(9)
    measurement["cube"] = cube
    assert not measurement["cube"].read_only


@only_on("host")
def test_a_closed_frame_returns_with_the_last_of_numpys_views(cube, publisher, subscriber):
    closed = []
    for _ in range(8):
        publisher.publish(cube, timeout=PATIENCE)
        with subscriber.receive(PATIENCE) as frame:
            view = np.asarray(frame)
        assert not view.flags.writeable and np.array_equal(view, sample())
        closed.append(frame)


def test_a_timestamp_of_zero_is_kept(cube, publisher, subscriber):
    for data in (sample(), cube, publisher.acquire()):
        publisher.publish(data, timestamp_ns=0)
        assert subscriber.receive(PATIENCE).timestamp_ns == 0
    publisher.publish(cube)
    frame = subscriber.receive(PATIENCE)
    assert frame.timestamp_ns == frame.published_ns > 0


@pytest.mark.parametrize("device", sorted({"host", DEVICE}))
@pytest.mark.parametrize("names_a_stream", [False, True])
def test_an_image_of_other_wavelengths_is_refused_naming_both(name, device, names_a_stream):
    def publish(wavelengths):
        image = cuvis_cuda.image(sample(), device, wavelengths=wavelengths)
        publisher.publish(image, stream=cuvis_cuda.Stream(DEVICE) if names_a_stream else None)

    visible = [400, 700, 1000]
    with cuvis_cuda.Publisher(name, SHAPE, "uint16", DEVICE, wavelengths=visible) as publisher:
        with pytest.raises(cuvis_cuda.ArgumentError, match="900 to 1700 nm.*400 to 1000 nm"):
            publish([900, 1300, 1700])
        assert publisher.info.published == 0
        for wavelengths in (None, visible, [470, 700.4, 930]):
            publish(wavelengths)
        assert publisher.info.published == 3


@pytest.mark.parametrize(
    ("key", "stated", "alike", "other"),
    [
        ("data ignore value", "0", "0.0", "65535"),
        ("reflectance scale factor", "10000", "1e4", "100"),
        ("map info", "{UTM, 1, 1, 100, 2, 5, 5}", "{UTM,1,1,1e2,2,5,5}", "{UTM,1,1,700,2,5,5}"),
    ],
)
def test_an_image_that_the_channels_keys_would_mislabel_is_refused(name, key, stated, alike, other):
    def image(value):
        return cuvis_cuda.image(sample(), DEVICE, metadata={key: value} if value else None)

    with cuvis_cuda.Publisher.like(name, image(stated)) as publisher:
        with pytest.raises(cuvis_cuda.ArgumentError, match=f"{key} differs.*{other}.*{stated}"):
            publisher.publish(image(other))
        for value in (None, stated, alike):
            publisher.publish(image(value))
        assert publisher.info.published == 3


def test_a_slot_takes_no_copy_of_an_image_of_other_wavelengths(name):
    visible = cuvis_cuda.image(sample(), DEVICE, wavelengths=[400, 700, 1000], comments="gain 2")
    infrared = cuvis_cuda.image(sample(1), DEVICE, wavelengths=[900, 1300, 1700])
    with cuvis_cuda.Publisher.like(name, visible) as publisher:
        slot = publisher.acquire()
        slot.copy_from(visible)
        with pytest.raises(cuvis_cuda.ArgumentError, match="900 to 1700 nm.*400 to 1000 nm"):
            slot.copy_from(infrared)
        assert same(slot, sample()) and slot.comments == visible.comments != ""
