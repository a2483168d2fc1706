"""A measurement's further images, which are saved beside its cube."""

import numpy as np
import pytest

import cuvis_cuda
from envi_files import files_in, gdal_info, spectral_envi, write_cube
from support import DEVICE, same, sample

LISTS = "; cuvis_cuda companion image: "


def measurement_of(*keys):
    keys = ("cube", *keys)
    images = {key: cuvis_cuda.image(sample(number), DEVICE) for number, key in enumerate(keys)}
    return cuvis_cuda.Measurement(images)


def check_loads_as(path, *keys):
    loaded = cuvis_cuda.Measurement.load(path, DEVICE)
    assert list(loaded) == ["cube", *keys]
    assert all(same(image, sample(number)) for number, image in enumerate(loaded.values()))


def test_further_images_are_saved_beside_the_cube_and_restored(cube, tmp_path):
    heights = sample(dtype="float32", shape=(2, 9, 4))
    pan = cuvis_cuda.image(heights, DEVICE, layout="bsq", wavelengths=[1, 2], metadata={"a": 1})
    cuvis_cuda.Measurement({"pan": pan, "cube": cube}).save(tmp_path / "x.hdr")
    assert sorted(files_in(tmp_path)) == ["x.hdr", "x.pan.hdr", "x.pan.raw", "x.raw"]

    for name in ("x.hdr", "x.raw"):
        loaded = cuvis_cuda.Measurement.load(tmp_path / name, DEVICE, lines=slice(2))
        assert list(loaded) == ["cube", "pan"] and same(loaded["cube"], sample()[:2])
        assert same(loaded["pan"], heights) and loaded["pan"].layout == "bsq"
        assert loaded["pan"].wavelengths.tolist() == [1, 2]
        assert (loaded["pan"].metadata, loaded["pan"].comments) == ({"a": "1"}, "")
    assert gdal_info(tmp_path / "x.pan.raw")["size"] == [4, 9]
    theirs = spectral_envi().open(str(tmp_path / "x.pan.hdr"))
    assert np.array_equal(theirs.open_memmap(interleave="bsq"), heights)


@pytest.mark.parametrize("name", ["x.hdr", "x.raw.hdr", "x.dat", "x", "scan.2024"])
def test_any_key_stays_in_the_cubes_folder_and_comes_back(name, tmp_path):
    keys = ["../up", "/a/b", "a.b", "..", " padded\u00a0", "white ref", "Pan", "pan", "Cube"]
    keys += ["raw", "HDR", "a\nbands = 9", "{a=", "%41", "A", "wei\u00df", "\udcff", "pan~9"]
    keys += ["k" * 255, "k" * 254, "\u5149" * 85]
    (tmp_path / "in").mkdir()
    for _ in range(2):
        measurement_of(*keys).save(tmp_path / "in" / name)
        check_loads_as(tmp_path / "in" / name, *keys)
    names = {each.lower() for each in files_in(tmp_path)}
    assert len(names) == 2 * (1 + len(keys))
    assert all(each.startswith("in/" + name.split(".")[0]) for each in names)


def test_with_a_key_that_image_alone_is_saved(tmp_path):
    measurement_of("pan").save(tmp_path / "x.hdr", "cube")
    assert sorted(files_in(tmp_path)) == ["x.hdr", "x.raw"]
    check_loads_as(tmp_path / "x.hdr")


def test_saving_again_leaves_and_lists_no_stale_companion(tmp_path, caplog):
    measurement_of("pan", "dark").save(tmp_path / "x.hdr")
    (tmp_path / "x.pan.raw.aux.xml").write_text("statistics")
    measurement_of("dark", "white").save(tmp_path / "x.raw")
    check_loads_as(tmp_path / "x.hdr", "dark", "white")
    assert not list(tmp_path.glob("*pan*")) and f"removed {tmp_path}/x.pan.hdr" in caplog.text
    measurement_of().save(tmp_path / "x.hdr")
    assert sorted(files_in(tmp_path)) == ["x.hdr", "x.raw"]


def test_saving_the_cube_alone_over_its_file_loses_no_companion(tmp_path, caplog):
    path = tmp_path / "x.hdr"
    measurement_of("pan").save(path)
    cuvis_cuda.load(path, DEVICE).save(path)
    check_loads_as(path)
    assert same(cuvis_cuda.load(tmp_path / "x.pan.hdr", DEVICE), sample(1))
    assert f"no longer lists {tmp_path}/x.pan.hdr" in caplog.text
    measurement_of("dark", "pan").save(path)
    check_loads_as(path, "dark", "pan")


def test_a_cube_saved_under_a_companions_name_is_not_removed(cube, tmp_path):
    measurement_of("pan").save(tmp_path / "x.hdr")
    cube.save(tmp_path / "x.pan.hdr")
    measurement_of().save(tmp_path / "x.hdr")
    assert same(cuvis_cuda.load(tmp_path / "x.pan.hdr", DEVICE), sample())


@pytest.mark.parametrize("in_the_way", ["x.pan.hdr", "x.pan.raw", "x.pan"])
def test_a_companion_takes_no_file_that_the_cube_does_not_list(in_the_way, tmp_path):
    measurement_of("dark").save(tmp_path / "x.hdr")
    (tmp_path / in_the_way).write_text("someone's own")
    before = files_in(tmp_path)
    with pytest.raises(cuvis_cuda.ArgumentError, match=in_the_way):
        measurement_of("white", "pan").save(tmp_path / "x.hdr")
    assert files_in(tmp_path) == before


def test_a_refused_or_cancelled_companion_leaves_the_folder_as_it_was(tmp_path):
    measurement_of("dark").save(tmp_path / "x.hdr")
    before = files_in(tmp_path)
    unsavable = measurement_of("white")
    unsavable["pan"] = cuvis_cuda.image(sample(), DEVICE, metadata={"a = b": 1})
    with pytest.raises(cuvis_cuda.ArgumentError, match="a = b"):
        unsavable.save(tmp_path / "x.hdr")
    with pytest.raises(cuvis_cuda.CancelledError, match="after 420 of 420 bytes"):
        measurement_of("white").save(tmp_path / "x.hdr", progress=lambda done, total: done < total)
    with pytest.raises(cuvis_cuda.LimitError, match="256 images .* the limit is 255"):
        measurement_of(*map(str, range(256))).save(tmp_path / "x.hdr")
    assert files_in(tmp_path) == before


def test_the_cube_alone_neither_reads_its_companions_nor_carries_their_list(tmp_path):
    measurement_of("pan").save(tmp_path / "x.hdr")
    (tmp_path / "x.pan.raw").unlink()
    with pytest.raises(cuvis_cuda.MissingFileError, match='x.hdr lists .* "pan": .*x.pan.hdr'):
        cuvis_cuda.Measurement.load(tmp_path / "x.hdr", DEVICE)
    alone = cuvis_cuda.load(tmp_path / "x.hdr", DEVICE)
    assert (alone.metadata, alone.comments) == ({}, "")
    alone.save(tmp_path / "y.hdr")
    check_loads_as(tmp_path / "y.hdr")


@pytest.mark.parametrize("listed", ["/../other.pan", "%2F..%2Fother.pan", "other.pan", "raw", ""])
def test_a_list_reaches_no_file_but_the_cubes_own(listed, tmp_path):
    measurement_of("pan").save(tmp_path / "other.hdr")
    measurement_of("pan").save(tmp_path / "x.other.hdr")
    (tmp_path / "x.").mkdir()
    others = files_in(tmp_path)
    header = write_cube(tmp_path / "x.hdr", f"{LISTS}{listed}\n")
    with pytest.raises((cuvis_cuda.MissingFileError, cuvis_cuda.DamagedError), match="x.hdr lists"):
        cuvis_cuda.Measurement.load(header, DEVICE)
    measurement_of().save(header)
    assert others.items() < files_in(tmp_path).items()


@pytest.mark.parametrize("keys", [["cube"], ["pan", "pan"]])
def test_a_list_that_repeats_a_key_is_refused(keys, tmp_path):
    header = write_cube(tmp_path / "x.hdr", "".join(f"{LISTS}{key}\n" for key in keys))
    with pytest.raises(cuvis_cuda.DamagedError, match="whose key is taken"):
        cuvis_cuda.Measurement.load(header, DEVICE)
