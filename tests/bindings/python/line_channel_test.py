import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cuvis_cuda
from support import BACKENDS, DEVICE, LINE, PATIENCE, Foreign, lines, only_on, same, sample

RAW = {"shape": (None, *LINE), "dtype": "uint16", "layout": "bil", "wavelengths": [500, 600, 700]}


def checked(windows):
    """Checks every byte of each window against its number, and gives the numbers."""
    found = []
    for window in windows:
        assert same(window, lines(window.sequence, window.height))
        found.append((window.sequence, window.height, window.missed))
    return found


def test_a_line_channel_says_what_it_is(name, belt_of):
    belt = belt_of(live=True)
    belt.publish(lines(1, 3))
    info = cuvis_cuda.channel_info(name)
    assert (info.shape, info.layout, info.slots) == ((None, *LINE), "bil", 2560)
    assert (info.live, info.images, info.published) == (True, 1, 3)
    assert "(None, 3, 5000) uint16 bil" in repr(belt)


@pytest.mark.parametrize(
    ("options", "starts", "height", "counters"),
    [
        ({}, range(1, 11), 1, (10, 0, 0)),
        ({"window": 4}, [1, 5], 4, (8, 0, 2)),
        ({"window": 4, "step": 3}, [1, 4, 7], 4, (10, 0, 0)),
        ({"window": 2, "step": 4}, [1, 5, 9], 2, (6, 4, 0)),
    ],
)
def test_each_subscriber_chooses_its_windows(name, belt_of, options, starts, height, counters):
    belt = belt_of()
    with cuvis_cuda.Subscriber(name, "every", **options) as subscriber:
        belt.publish(lines(1, 1)[0])
        belt.publish(lines(2, 9))
        belt.close()
        assert checked(subscriber) == [(start, height, 0) for start in starts]
    assert subscriber.counters == (*counters, 0)


@pytest.mark.parametrize(
    "as_given",
    [
        np.asfortranarray,
        lambda block: block.astype(">u2"),
        lambda block: np.asfortranarray(block[0]),
        lambda block: Foreign(cuvis_cuda.image(block, DEVICE)),
        lambda block: cuvis_cuda.image(block, DEVICE, layout="bil"),
        lambda block: cuvis_cuda.image(block, "host", layout="bil"),
    ],
)
def test_lines_may_have_any_strides_and_be_on_any_device(name, belt_of, as_given):
    belt, data = belt_of(), as_given(lines(1, 2))
    count = 1 if getattr(data, "ndim", 3) == 2 else 2
    subscriber = cuvis_cuda.Subscriber(name, "every", window=count)
    belt.publish(data, timestamp_ns=[7, 8][:count])
    window = subscriber.receive(PATIENCE)
    assert same(window, lines(1, count)) and window.timestamps_ns.tolist() == [7, 8][:count]


def test_a_line_is_computed_in_a_slot_which_a_timeout_leaves_open(name, belt_of):
    belt, subscriber = belt_of(slots=8), cuvis_cuda.Subscriber(name, "every")
    belt.publish(lines(1, 8))
    slot = belt.acquire()
    slot.upload(lines(9, 1))
    with pytest.raises(cuvis_cuda.TimedOutError):
        belt.publish(slot, timeout=0.01)
    assert [next(subscriber).sequence for _ in range(8)] == list(range(1, 9))
    belt.publish(slot)
    assert slot.closed and checked([subscriber.receive(PATIENCE)]) == [(9, 1, 0)]


def test_a_line_of_one_band_needs_no_axis_for_it(name):
    with cuvis_cuda.Publisher(name, (None, 4), "uint8", DEVICE) as belt:
        subscriber = cuvis_cuda.Subscriber(name, "every", window=3)
        values = sample(0, "uint8", (3, 4))
        belt.publish(values[0])
        belt.publish(values[1:])
        assert same(subscriber.receive(PATIENCE), values[..., None])


def test_publishing_a_numpy_line_runs_no_python_code(belt_of):
    belt, line, calls = belt_of(), lines(1, 1)[0], []
    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code.co_name))
    belt.publish(line, timestamp_ns=np.uint64(5), missed=1)
    natively = calls.copy()
    belt.publish(line[::-1])
    sys.setprofile(None)
    assert natively == [] and "_publish_copy" in calls


def test_each_line_keeps_its_timestamp_and_user_data(name, belt_of):
    belt, subscriber = belt_of(), cuvis_cuda.Subscriber(name, "every", window=6)
    belt.publish(lines(1, 1)[0], timestamp_ns=0, user_data=b"first")
    belt.publish(lines(2, 2), timestamp_ns=np.array(20))
    belt.publish(lines(4, 2), timestamp_ns=np.array([40, 2**64 - 1], np.uint64))
    before = time.monotonic_ns()
    belt.publish(lines(6, 1), user_data=b"last")
    window = subscriber.receive(PATIENCE)
    *given, by_default = window.timestamps_ns.tolist()
    assert given == [0, 20, 20, 40, 2**64 - 1] and before <= by_default <= time.monotonic_ns()
    assert (window.timestamp_ns, window.user_data) == (0, b"first")
    assert window.line_info(-1) == (6, by_default, by_default, b"last")
    with pytest.raises(cuvis_cuda.ArgumentError, match="there are 6 lines"):
        window.line_info(6)


@pytest.mark.parametrize(
    ("partial", "windows", "missed"),
    [
        (False, [(1, 4, 0), (10, 4, 5)], 6),
        (True, [(1, 4, 0), (5, 2, 0), (10, 4, 3), (14, 1, 0)], 3),
    ],
)
def test_no_window_spans_lines_that_the_camera_lost(name, belt_of, partial, windows, missed):
    belt, subscriber = belt_of(), cuvis_cuda.Subscriber(name, "every", window=4, partial=partial)
    belt.publish(lines(1, 6))
    belt.publish(lines(10, 5), missed=3)
    belt.close()
    assert checked(subscriber) == windows
    assert subscriber.counters == (14 - missed, 0, missed, 0)


def test_a_block_longer_than_the_ring_is_published_once_across_slow_waits(name, belt_of):
    belt = belt_of(slots=16)
    subscriber = cuvis_cuda.Subscriber(name, "every", window=4)
    total = 4 * belt.info.slots

    def publish():
        with belt:
            belt.publish(lines(3, total), timestamp_ns=range(3, total + 3), missed=2)

    with ThreadPoolExecutor() as pool, subscriber:
        publishing, starts = pool.submit(publish), []
        for window in subscriber:
            assert same(window, lines(window.sequence, 4))
            assert window.timestamps_ns.tolist() == [window.sequence + n for n in range(4)]
            starts.append(window.sequence)
            if len(starts) < 3:
                time.sleep(0.12)  # longer than one attempt of the publisher's wait
        publishing.result(PATIENCE)
    assert starts == list(range(3, total + 3, 4))


def test_with_a_timeout_a_block_is_published_whole_or_not_at_all(name, belt_of):
    belt = belt_of(slots=16)
    subscriber = cuvis_cuda.Subscriber(name, "every", window=4)
    belt.publish(lines(1, 12))
    with pytest.raises(cuvis_cuda.TimedOutError):
        belt.publish(lines(0, 5), timeout=0.12)
    with pytest.raises(cuvis_cuda.LimitError):
        belt.publish(lines(0, 17), timeout=PATIENCE)
    assert belt.info.published == 12
    assert checked([subscriber.receive(PATIENCE)]) == [(1, 4, 0)]


def test_a_live_publisher_never_waits_and_a_held_window_stays_intact(name, belt_of):
    belt = belt_of(slots=32, live=True)
    subscriber = cuvis_cuda.Subscriber(name, "every", quota=3, window=4, partial=True)
    belt.publish(lines(1, 4))
    held, total = subscriber.receive(PATIENCE), 4 + 3 * belt.info.slots
    for number in range(5, total + 1):
        belt.publish(lines(number, 1), timeout=PATIENCE)
    belt.close()
    missed = sum(window[2] for window in checked(subscriber))
    assert same(held, lines(1, 4))
    assert missed > 0 and subscriber.counters == (total - missed, 0, missed, 0)


def test_a_live_frame_channel_drops_the_oldest_frames(name, cube):
    with cuvis_cuda.Publisher.like(name, cube, slots=4, live=True) as camera:
        subscriber = cuvis_cuda.Subscriber(name, "every")
        for number in range(1, 21):
            camera.publish(sample(number), timeout=PATIENCE)
    frames = [(f.sequence, f.missed) for f in subscriber if same(f, sample(f.sequence))]
    first = frames[0][0]
    assert first > 1 and frames == [(first, first - 1), *((n, 0) for n in range(first + 1, 21))]


def tensors_of_all_windows(name, belt, take, **options):
    """Gives each window's lines and tensor, across the ring's end and up to a short last one."""
    subscriber = cuvis_cuda.Subscriber(name, "every", window=7, step=5, partial=True, **options)
    belt.publish(lines(1, 2))
    for first in range(1, 3 * belt.info.slots, 5):
        belt.publish(lines(first + 2, 5), timeout=PATIENCE)
        with subscriber.receive(PATIENCE) as window:
            yield lines(first, 7), take(window)
    belt.publish(lines(first + 7, 1))
    belt.close()
    with subscriber.receive(PATIENCE) as window:
        assert window.height < 7
        yield lines(window.sequence, window.height), take(window)


@pytest.mark.parametrize("backend", BACKENDS)
def test_dlpack_gives_each_window_its_own_lines_and_shape(name, belt_of, backend):
    belt = belt_of(slots=32, backend=backend)
    for expected, array in tensors_of_all_windows(
        name, belt, lambda window: cuvis_cuda.from_dlpack(Foreign(window))
    ):
        assert same(array, expected)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("writable", [False, True])
def test_torch_gives_each_window_its_own_lines_and_shape(torch, name, belt_of, backend, writable):
    belt = belt_of(slots=32, backend=backend)
    for expected, tensor in tensors_of_all_windows(
        name, belt, lambda window: window.torch(), writable=writable
    ):
        assert tensor.is_contiguous() and np.array_equal(tensor.cpu().numpy(), expected)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_write_to_one_window_never_shows_in_another(name, belt_of, backend):
    belt = belt_of(slots=32, backend=backend)
    writer, reader = (cuvis_cuda.Subscriber(name, "every", window=7, step=2) for _ in range(2))
    belt.publish(lines(1, 5))
    for first in range(1, 3 * belt.info.slots, 2):
        belt.publish(lines(first + 5, 2), timeout=PATIENCE)
        with writer.receive(PATIENCE) as window:
            capsule = window.__dlpack__()
            address = cuvis_cuda._core.describe_capsule(capsule)[0]
            with cuvis_cuda.wrap(address, window.nbytes, DEVICE) as tensor:
                assert tensor.numpy().tobytes() == lines(first, 7).tobytes()
                if address == window.address:
                    assert window.write_protected and DEVICE != "host"  # a write would fault
                else:
                    tensor.fill(9)
            assert same(window, lines(first, 7))
        assert same(reader.receive(PATIENCE), lines(first, 7))


def test_a_publisher_calibrates_its_lines(name):
    dark, white = np.full(LINE, 10, np.uint16), sample(2000, shape=(2, *LINE))
    with cuvis_cuda.Conversion(
        RAW, DEVICE, dark=dark, white=white, wavelengths=[700, 500], layout="bip"
    ) as reflectance:
        assert reflectance.shape == (None, 5000, 2)
        assert f"{RAW['shape']} uint16 bil to (None, 5000, 2) float32 bip" in repr(reflectance)
        belt = cuvis_cuda.Publisher(name, **RAW, conversion=reflectance)
    with belt:
        subscriber = cuvis_cuda.Subscriber(name, "every", window=5)
        belt.publish(lines(1, 1)[0])
        belt.publish(lines(2, 4))
        window = subscriber.receive(PATIENCE)
        assert (belt.info.shape, belt.info.dtype) == ((None, 5000, 2), np.float32)
    expected = (lines(1, 5) - 10.0) / (white.mean(0) - 10)
    np.testing.assert_allclose(window.numpy(), expected[:, [2, 0]].transpose(0, 2, 1), rtol=1e-5)
    assert window.wavelengths.tolist() == [700, 500]


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (
            lines(1, 1)[0].T,
            {},
            r"each line .* is \(3, 5000\) uint16 bil, and the data is \(5000, 3\)",
        ),
        (lines(1, 2)[..., 1:], {}, r"the data is \(2, 3, 4999\)"),
        (lines(1, 2).ravel(), {}, r"the data is \(30000,\)"),
        (lines(1, 1).astype("int16"), {}, r"the data is \(1, 3, 5000\) int16"),
        (lines(1, 2), {"timestamp_ns": [1, 2, 3]}, "3 timestamps for 2 lines"),
        (lines(1, 2), {"timestamp_ns": []}, "0 timestamps for 2 lines"),
        (lines(1, 2), {"timestamp_ns": [1, -2]}, "a timestamp is -2"),
        (lines(1, 2), {"timestamp_ns": 1.5}, "timestamp_ns is 1.5"),
        (lines(1, 2), {"missed": -1}, "missed is -1"),
        (lines(1, 2), {"metadata": {"gain": 2}}, "[Ll]ine"),
    ],
)
def test_bad_lines_are_refused_and_the_channel_goes_on(name, belt_of, data, options, cause):
    belt, subscriber = belt_of(), cuvis_cuda.Subscriber(name, "every")
    with pytest.raises(cuvis_cuda.ArgumentError, match=cause):
        belt.publish(data, **options)
    belt.publish(lines(1, 1))
    assert checked([subscriber.receive(PATIENCE)]) == [(1, 1, 0)]


def test_an_image_of_another_layout_is_no_block_of_lines(belt_of):
    with pytest.raises(cuvis_cuda.ArgumentError, match="bip"):
        belt_of().publish(cuvis_cuda.image(lines(1, 2), DEVICE))


def test_a_frame_has_one_timestamp(publisher, subscriber):
    with pytest.raises(cuvis_cuda.ArgumentError, match="5 timestamps for a frame"):
        publisher.publish(sample(), timestamp_ns=range(5))
    publisher.publish(sample(), timestamp_ns=9)
    assert subscriber.receive(PATIENCE).timestamps_ns.tolist() == [9] * 5


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"layout": "bsq"}, "choose 'bil' or 'bip'"),
        ({"shape": (3, None, 5000), "layout": "bsq"}, "choose 'bil' or 'bip'"),
        ({"shape": (3, None, 5000)}, "only its first extent may be None"),
        ({"shape": (0, 3, 5000)}, "for lines, give None"),
        ({"conversion": {"scale": 2}}, "give a Conversion"),
    ],
)
def test_a_senseless_line_channel_is_refused(name, changes, cause):
    with pytest.raises(cuvis_cuda.ArgumentError, match=cause):
        cuvis_cuda.Publisher(name, **RAW | changes, device=DEVICE)


def test_a_conversion_for_other_lines_is_refused(name):
    other = cuvis_cuda.Conversion(RAW | {"dtype": "uint8"}, DEVICE, scale=2)
    with pytest.raises(cuvis_cuda.ArgumentError, match="uint8"):
        cuvis_cuda.Publisher(name, **RAW, conversion=other)


@pytest.mark.parametrize("option", ["window", "step"])
@pytest.mark.parametrize("count", [0, -1])
def test_a_window_or_step_without_lines_is_refused(name, option, count):
    with pytest.raises(cuvis_cuda.ArgumentError, match=f"{option} is {count}; give 1 line or more"):
        cuvis_cuda.Subscriber(name, **{option: count})


def test_a_window_that_cannot_fit_is_told_the_slots_that_it_needs(name, belt_of):
    belt = belt_of()
    with pytest.raises(cuvis_cuda.LimitError, match=r"needs 4,?\d{3}"):
        cuvis_cuda.Subscriber(name, window=2000)
    subscribers = [cuvis_cuda.Subscriber(name, window=256) for _ in range(4)]
    assert belt.info.subscribers == len(subscribers)


@only_on("simulated")
def test_a_numpy_line_arrives_while_other_gpu_work_runs(name, belt_of, request):
    belt, subscriber = belt_of(), cuvis_cuda.Subscriber(name, "every")
    request.getfixturevalue("held")
    for number in range(1, 40):
        belt.publish(lines(number, 1)[0])
        with subscriber.receive(PATIENCE) as line:
            line.__dlpack__()
            assert line.sequence == number
