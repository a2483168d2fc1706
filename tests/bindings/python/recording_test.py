import csv
import math

import numpy as np
import pytest

import cuvis_cuda
from support import DEVICE, PATIENCE, SHAPE, output_of, python, sample

LINES = np.arange(20 * 3 * 4, dtype="uint16").reshape(20, 3, 4)


def record_belt(name, folder):
    with (
        cuvis_cuda.Publisher(name, (None, 3, 4), "uint16", DEVICE, layout="bil") as belt,
        cuvis_cuda.Recorder(name, folder) as recorder,
    ):
        assert recorder.shape is None and not recorder.wait(0)
        for number, line in enumerate(LINES):
            belt.publish(line, timestamp_ns=100 + number)
    return recorder


def test_closing_a_recorder_writes_all_lines_that_were_published(name, tmp_path):
    recorder = record_belt(name, tmp_path)
    assert recorder.closed and recorder.shape == (None, 3, 4)
    assert recorder.info == (20, 0, 0, LINES.nbytes, tmp_path / "scan.hdr", tmp_path / "scan.hdr")
    scan = cuvis_cuda.load(tmp_path / "scan.hdr", DEVICE).numpy()
    assert np.array_equal(scan, LINES.transpose(0, 2, 1))
    rows = csv.DictReader((tmp_path / "scan.csv").read_text().splitlines()[1:])
    assert [int(row["timestamp_ns"]) for row in rows] == list(range(100, 120))


def test_a_scan_plays_as_lines_also_cropped_and_converted(name, tmp_path):
    record_belt(name, tmp_path)
    options = {"lines": slice(5, 15), "scale": 0.5, "bands": [2]}
    with cuvis_cuda.Player(name, tmp_path, DEVICE, subscribers=1, **options) as player:
        assert player.shape == (None, 1, 4) and player.channel.subscribers == 0
        with cuvis_cuda.Subscriber(name, "every", window=10) as subscriber:
            window = subscriber.receive(PATIENCE)
            assert np.array_equal(window.numpy(), LINES[5:15, 2:] / 2)
            assert window.timestamp_ns == 105
        assert player.wait(PATIENCE) and player.info[:2] == (10, 10)


def test_files_play_through_a_conversion(name, tmp_path, cube):
    cube.save(tmp_path / "a.hdr")
    paths = [tmp_path / "a.hdr", str(tmp_path / "a.raw")]
    with (
        cuvis_cuda.Player(name, paths, DEVICE, rate=math.inf, subscribers=1, count=3, offset=1),
        cuvis_cuda.Subscriber(name, "every") as subscriber,
    ):
        assert [np.array_equal(frame.numpy(), sample() + 1) for frame in subscriber] == [True] * 3


def test_a_failure_is_raised_once_by_wait_or_by_close(name, tmp_path):
    recorder = cuvis_cuda.Recorder(name, tmp_path, timeout=0.01)
    with pytest.raises(cuvis_cuda.TimedOutError, match="no frame came"):
        recorder.wait(PATIENCE)
    recorder.close()
    with cuvis_cuda.Publisher(name, SHAPE, "uint16", DEVICE, metadata={"a": "1\nb = 2"}) as camera:
        recorder = cuvis_cuda.Recorder(name, tmp_path)
        camera.publish(sample())
        with pytest.raises(cuvis_cuda.ArgumentError, match="cannot be saved"):
            recorder.close()
        recorder.close()


@pytest.mark.parametrize("option", [{"rate": 0}, {"rate": -1}, {"count": 0}, {"slots": 0}])
def test_a_player_refuses_a_number_that_means_nothing(name, tmp_path, cube, option):
    cube.save(tmp_path / "a.hdr")
    with pytest.raises(cuvis_cuda.ArgumentError, match=next(iter(option))):
        cuvis_cuda.Player(name, tmp_path / "a.hdr", DEVICE, **option)


def test_a_recorder_that_is_never_closed_finishes_when_python_ends(name, tmp_path):
    code = f"""
        belt = cuvis_cuda.Publisher({name!r}, (None, 4, 3), "uint8", {DEVICE!r})
        recorder = cuvis_cuda.Recorder({name!r}, {str(tmp_path)!r})
        belt.publish(np.ones((500, 4, 3), "uint8"))
    """
    output_of(python(code))
    assert cuvis_cuda.info(tmp_path / "scan.hdr").height == 500
