"""Any window of a file, by `load` and by `open_file`."""

import mmap
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cuvis_cuda
from support import DEVICE, only_on, output_of, python, same, sample
from windows import (
    ENVI_CODES,
    ORDERS,
    check_windows,
    random_cube,
    random_window,
    sliced,
    write_envi,
)

PLACE = "map info = {UTM, 1, 1, 500000, 4000000, 2, 2, 33, North, WGS-84}\n"


@pytest.mark.parametrize("seed", range(36))
def test_windows_of_envi_equal_numpys_slices(seed, tmp_path):
    random = np.random.default_rng(seed)
    cube = random_cube(random, list(ENVI_CODES)[seed % 6])
    layout, order = list(ORDERS)[seed // 6 % 3], "<>"[seed // 18]
    path = write_envi(tmp_path / "a.hdr", cube, layout, order, int(random.choice([0, 3, 128])))
    check_windows(random, path, cube)


@pytest.mark.parametrize("layout", ORDERS)
def test_narrow_windows_of_long_lines_equal_numpys_slices(layout, tmp_path):
    cube = sample(shape=(5, 3000, 9))
    path = write_envi(tmp_path / "a.hdr", cube, layout)
    for columns in slice(7, 9), slice(100, 1000), slice(1, 2999):
        assert same(cuvis_cuda.load(path, DEVICE, columns=columns), cube[:, columns])


@only_on("host", "gpu")
@pytest.mark.parametrize("stored", ORDERS)
def test_a_window_of_several_slabs_arrives_in_every_layout(stored, tmp_path):
    cube = np.arange(9 * 220_000 * 5, dtype="float64").reshape(9, 220_000, 5)
    with cuvis_cuda.open_file(write_envi(tmp_path / "a.hdr", cube, stored), DEVICE) as file:
        for layout in ORDERS:
            window = {"lines": slice(1, 9), "columns": slice(3, None), "layout": layout}
            assert same(file.read(**window), sliced(cube, window))


def test_many_threads_read_one_file(tmp_path):
    cube = sample(shape=(60, 70, 24))
    windows = [random_window(np.random.default_rng(seed), cube.shape) for seed in range(100)]
    path = write_envi(tmp_path / "a.hdr", cube, "bil")
    with cuvis_cuda.open_file(path, DEVICE) as file, ThreadPoolExecutor(8) as threads:
        assert all(threads.map(lambda one: same(file.read(**one), sliced(cube, one)), windows))


def test_a_window_has_its_own_wavelengths_and_place(tmp_path):
    path = write_envi(tmp_path / "a.hdr", sample(), more=PLACE + "wavelength = {460, 550, 640}")
    window = {"lines": slice(1, 3), "columns": slice(-3, None), "wavelengths": [640, 460]}
    for part in cuvis_cuda.load(path, DEVICE, **window), cuvis_cuda.open_file(path).read(**window):
        assert part.wavelengths.tolist() == [640, 460]
        assert part.metadata == cuvis_cuda.convert(path, DEVICE, **window).metadata
        assert part.metadata["map info"] != cuvis_cuda.info(path).metadata["map info"]


def test_a_window_goes_into_an_array_in_the_given_layout(tmp_path):
    batch = np.zeros((2, 3, 2, 7), "uint16")
    with cuvis_cuda.open_file(write_envi(tmp_path / "a.hdr", sample(), more=PLACE)) as file:
        file.read(lines=slice(1, 3), layout="bsq", out=batch[1])
    assert np.array_equal(batch[1], sample()[1:3].transpose(2, 0, 1)) and not batch[0].any()


def test_a_target_that_would_give_the_window_another_meaning_is_refused(tmp_path):
    path = write_envi(tmp_path / "a.hdr", sample(), more=PLACE + "wavelength = {460, 550, 640}")
    file = cuvis_cuda.open_file(path, DEVICE)
    first = file.read(lines=slice(2), bands=[0])
    for window, words in [
        ({"lines": slice(3), "bands": [0]}, "7 x 3 x 1 uint16 .* 7 x 2 x 1 uint16"),
        ({"lines": slice(2), "bands": [2]}, "640.*460"),
        ({"lines": slice(2, 4), "bands": [0]}, "map info differs"),
        ({"lines": slice(2), "bands": [0], "layout": "bsq"}, "bsq .* bip"),
    ]:
        with pytest.raises(cuvis_cuda.ArgumentError, match=words):
            file.read(out=first, **window)
    assert same(first, sample()[:2, :, :1])


def test_a_window_past_the_edge_names_the_file_and_its_size(tmp_path):
    path = write_envi(tmp_path / "a.hdr", sample())
    for read in cuvis_cuda.open_file(path).read, lambda **window: cuvis_cuda.load(path, **window):
        with pytest.raises(cuvis_cuda.ArgumentError, match="a.hdr.*columns 0 to 6"):
            read(columns=slice(5, 8))


def test_a_file_that_was_cut_short_is_an_error_and_no_crash(tmp_path):
    file = cuvis_cuda.open_file(write_envi(tmp_path / "a.hdr", sample(shape=(50, 70, 30))), DEVICE)
    file.read(lines=slice(40, 50))
    os.truncate(tmp_path / "a.raw", 100)
    with pytest.raises(cuvis_cuda.SystemCallError, match="a.raw changed"):
        file.read(lines=slice(40, 50))


def test_a_file_that_a_save_has_replaced_stays_as_it_was_opened(tmp_path):
    cuvis_cuda.image(sample(), DEVICE).save(path := tmp_path / "a.hdr")
    with cuvis_cuda.open_file(path, DEVICE) as file:
        cuvis_cuda.image(sample(1), DEVICE).save(path)
        assert same(file.read(), sample())
    with pytest.raises(cuvis_cuda.HandleError, match="closed"):
        file.read()


@only_on("host")
@pytest.mark.parametrize("layout", ORDERS)
def test_a_window_brings_only_its_own_pages_from_the_disk(layout, tmp_path):
    def cached_bytes():
        command = ["fincore", "--bytes", "--noheadings", "--output=RES", tmp_path / "a.raw"]
        return int(subprocess.check_output(command))

    cube = sample(shape=(64, 16384, 8))
    file = cuvis_cuda.open_file(write_envi(tmp_path / "a.hdr", cube, layout), DEVICE)
    with open(tmp_path / "a.raw") as data:
        os.fsync(data.fileno())
        os.posix_fadvise(data.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    if not shutil.which("fincore") or cached_bytes() > 0:
        pytest.skip("needs fincore, and a folder whose files can leave the page cache")
    assert same(file.read(lines=slice(8, 12), columns=slice(16, 32)), cube[8:12, 16:32])
    assert 0 < cached_bytes() <= 4 * 8 * mmap.PAGESIZE


@only_on("host")
def test_windows_are_read_where_the_file_is_too_large_to_be_mapped(tmp_path):
    with open(tmp_path / "a.raw", "wb") as data:
        data.seek((1 << 36) - 2)
        data.write(b"\1\2")
    sizes = "samples = 65536\nlines = 1048576\nbands = 1\ndata type = 1\n"
    (tmp_path / "a.hdr").write_text("ENVI\n" + sizes)
    code = """
        import resource
        resource.setrlimit(resource.RLIMIT_AS, (1 << 34, 1 << 34))
        file = cuvis_cuda.open_file(sys.argv[1], DEVICE)
        print(file.read(lines=slice(-1, None), columns=slice(-3, None)).numpy().ravel())
    """
    assert output_of(python(code, tmp_path / "a.hdr")) == "[0 1 2]"


@only_on("host")
def test_an_open_file_reads_in_a_forked_child_and_after_pickling(tmp_path):
    code = """
        import os, pickle
        file = cuvis_cuda.open_file(sys.argv[1], DEVICE)
        file.read()
        if os.fork() == 0:
            print(file.read(lines=slice(4, 5)).numpy().max())
            os._exit(0)
        os.wait()
        print(pickle.loads(pickle.dumps(file)).read().numpy().max())
    """
    assert output_of(python(code, write_envi(tmp_path / "a.hdr", sample()))) == "104\n104"
