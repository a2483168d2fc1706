"""A Loader's batches equal NumPy's slices, over formats, conversions, ranks and resumed runs."""

import gc
import itertools
import json
import os

import numpy as np
import pytest

import cuvis_cuda
from cuvis_cuda import Loader, _loader_plans, _loader_threads, steps
from loader_support import BANDS, WAVELENGTHS, grid, places, references, slices, write_scenes
from support import DEVICE, only_on, same
from windows import write_envi

SIZES = [(21, 17), (9, 17), (14, 17), (21, 17)]
PATCH = (4, 5)


@pytest.fixture
def scenes(tmp_path):
    return write_scenes(tmp_path, SIZES)


def check(loader, expected, size=PATCH, layout="bip", tolerance=0):
    batches = list(loader)
    assert len(batches) == len(loader)
    for batch in batches:
        wanted, found = slices(expected, batch, size, layout), batch.data.numpy()
        assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype)
        np.testing.assert_allclose(found, wanted, tolerance, tolerance)
    return batches


@pytest.mark.parametrize(("layout", "stride"), [("bip", None), ("bil", (3, 7)), ("bsq", (6, 2))])
def test_a_grid_holds_each_patch_and_its_mask_once(scenes, tmp_path, layout, stride):
    paths, cubes = scenes
    masks = [(cube[..., 0] % 7).astype("uint8") for cube in cubes]
    mask_paths = [tmp_path / f"mask{n}.npy" for n in range(len(masks))]
    for path, mask in zip(mask_paths, masks, strict=True):
        np.save(path, mask)
    options = {"patch": PATCH, "stride": stride, "labels": mask_paths, "layout": layout}
    loader = Loader(paths, 7, DEVICE, shuffle=True, **options)
    batches = check(loader, cubes, layout=layout)
    assert sorted(places(batches)) == grid(cubes, PATCH, stride) != places(batches)
    assert {len(batch) for batch in batches[:-1]} == {7}
    for batch in batches:
        assert same(batch.labels, slices(masks, batch, PATCH).astype("int64"))
        assert batch.data.device == batch.labels.device == loader.device == DEVICE
        assert batch.indices.dtype == batch.origins.dtype == np.int64


@pytest.mark.parametrize("cache", [0, 3000, 1 << 20])
def test_files_of_all_formats_share_a_batch(tmp_path, cache):
    h5py, scipy_io = pytest.importorskip("h5py"), pytest.importorskip("scipy.io")
    cubes = list(np.random.default_rng(1).integers(0, 60000, (8, 10, 11, BANDS), np.uint16))
    paths = [tmp_path / name for name in ("a.hdr", "b.npy", "c.npy", "d.npz", "e.mat", "f.h5")]
    paths += [tmp_path / "g.tif", tmp_path / "h.tif"]
    write_envi(paths[0], cubes[0], "bil", ">", offset=3, more=WAVELENGTHS)
    np.save(paths[1], cubes[1])
    np.save(paths[2], np.asfortranarray(cubes[2]))
    np.savez_compressed(paths[3], cube=cubes[3])
    scipy_io.savemat(paths[4], {"cube": cubes[4]})
    with h5py.File(paths[5], "w") as file:
        file["cube"] = cubes[5]
    cuvis_cuda.image(cubes[6], "host").save(paths[6])
    cuvis_cuda.convert(cubes[7], "host", layout="bsq").save(paths[7], compression="deflate")
    check(Loader(paths, 5, DEVICE, patch=PATCH, shuffle=True, cache=cache), cubes)
    check(Loader(paths, 4, DEVICE, layout="bsq", cache=cache), cubes, (10, 11), "bsq")


def test_a_cube_and_its_mask_may_be_arrays_of_one_file(tmp_path):
    cube = np.random.default_rng(2).normal(size=(BANDS, 8, 10)).astype("float32")
    mask = np.arange(80.0).reshape(8, 10)
    np.savez(path := tmp_path / "all.npz", x=cube, other=cube + 1, y=mask)
    options = {"key": "x", "axes": "chw", "labels": path, "label_key": "y", "patch": PATCH}
    (batch,) = check(Loader(path, 4, DEVICE, **options), [cube.transpose(1, 2, 0)])
    assert same(batch.labels, slices([mask], batch, PATCH).astype("float32"))
    (batch,) = Loader(path, 4, DEVICE, label_dtype="int64", **options)
    assert same(batch.labels, slices([mask], batch, PATCH).astype("int64"))


@pytest.mark.parametrize("is_large", [False, True])
def test_whole_cubes_come_with_their_numbers(tmp_path, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr(_loader_threads, "TASK_BYTES", 100)
    paths, cubes = write_scenes(tmp_path, [(9, 8)] * 5)
    dark, white = references(np.random.default_rng(3), 9, 8)
    options = {"dark": dark, "white": white, "layout": "bsq", "dtype": "float16"}
    expected = [((cube - dark) / (white - dark)).astype("float16") for cube in cubes]
    loader = Loader(paths, 2, DEVICE, labels=[5, 6, 7, 8, 9], shuffle=True, **options)
    batches = check(loader, expected, (9, 8), "bsq", 1e-3)
    assert [len(batch) for batch in batches] == [2, 2, 1]
    assert all(same(batch.labels, batch.indices + 5) for batch in batches)
    assert (loader.shape, loader.dtype) == ((BANDS, 9, 8), "float16")
    assert [len(batch) for batch in Loader(paths, 2, DEVICE, drop_last=True)] == [2, 2]


def test_random_patches_reach_every_place_of_the_region_and_no_other(scenes):
    paths, cubes = scenes
    region = {"lines": slice(2, 8), "columns": slice(-7, None)}
    loader = Loader(paths, 64, DEVICE, patch=PATCH, patches_per_file=60, seed=4, **region)
    first, second = places(check(loader, cubes)), places(loader)
    assert first != second and np.bincount(np.array(first)[:, 0]).tolist() == [60] * 4
    assert {place[1:] for place in first} == set(itertools.product(range(2, 5), range(10, 13)))


# Each of the two files needs a plan, and the host converts the patches of those that get none.
@pytest.mark.parametrize("plans", [2, 1, 0])
@pytest.mark.parametrize("kind", ["pixels", "columns", "mixed", "spectrum", "for each file"])
def test_references_lie_under_each_patch_as_in_a_conversion(tmp_path, monkeypatch, plans, kind):
    monkeypatch.setattr(_loader_plans, "MAX_PLANS", plans)
    random = np.random.default_rng(5)
    paths, _ = write_scenes(tmp_path, [(13, 17)] * 2, ["bsq", "bil"])
    # Four lines, as tall as a patch: they must be averaged, and not taken pixel by pixel.
    sizes = {"pixels": [(13, 17)] * 2, "mixed": [(4, 17), (13, 17)], "spectrum": [(3, 1)] * 2}
    sizes = sizes.get(kind, [(4, 17)] * 2)
    own = [
        {
            "dark": write_envi(tmp_path / f"dark{n}.hdr", references(random, *sizes[0])[0], "bil"),
            "white": references(random, *sizes[1])[1],
            "exposure_ratio": [0.5 + n],
        }
        for n in range(2)
    ]
    given = own[0]
    if kind == "for each file":
        given = {name: [each[name] for each in own] for name in given}
    else:
        own[1] = own[0]
    options = {"bands": [4, 0, 1], "white_reflectance": 0.9, "scale": 2, "offset": [1, 2, 3]}
    expected = [
        cuvis_cuda.convert(path, "host", **each, **options).numpy()
        for path, each in zip(paths, own, strict=True)
    ]
    for placing, layout in ({"patches_per_file": 12}, "bsq"), ({"stride": 3}, "bip"):
        loader = Loader(paths, 8, DEVICE, patch=PATCH, layout=layout, **placing, **given, **options)
        check(loader, expected, layout=layout, tolerance=1e-5)
        assert loader.wavelengths.tolist() == [600, 400, 450]


@pytest.mark.parametrize("plans", [2, 0])
@pytest.mark.parametrize("lines", [21, 2])
def test_a_masked_border_and_no_data_come_out_as_in_a_conversion(
    tmp_path, monkeypatch, lines, plans
):
    monkeypatch.setattr(_loader_plans, "MAX_PLANS", plans)
    paths, cubes = write_scenes(tmp_path, [(21, 17)] * 2)
    cubes[1][::3, ::2] = 7
    write_envi(paths[1], cubes[1], more=WAVELENGTHS + "data ignore value = 7\n")
    dark, white = references(np.random.default_rng(6), lines, 17)
    white[:, :6], dark[0, 9] = dark[:, :6], 999
    dark = write_envi(tmp_path / "dark.hdr", dark, more="data ignore value = 999\n")
    options = {"dark": dark, "white": white, "clamp": (0, 0.9)}
    expected = [cuvis_cuda.convert(path, "host", **options).numpy() for path in paths]
    assert np.isnan(expected[1]).any() and not expected[0][:, :6].any()
    check(Loader(paths, 6, DEVICE, patch=PATCH, **options), expected, tolerance=1e-5)


def test_steps_and_averaged_references_apply_to_patches(scenes):
    paths, _ = scenes
    dark, white = references(np.random.default_rng(7), 21, 17)
    options = {"dark": dark, "white": white, "average_references": True}
    options["steps"] = [steps.bin(2), steps.snv()]
    expected = [cuvis_cuda.convert(path, "host", **options).numpy() for path in paths]
    check(Loader(paths, 16, DEVICE, patch=PATCH, **options), expected, tolerance=2e-3)


def test_steps_may_come_from_an_iterator(scenes):
    paths, chain = scenes[0], [steps.savitzky_golay(3, 1), steps.snv()]
    expected = [cuvis_cuda.convert(path, "host", steps=chain).numpy() for path in paths]
    for given in iter(chain), [chain[0], iter(chain[1:])]:
        check(Loader(paths, 16, DEVICE, patch=PATCH, steps=given), expected, tolerance=2e-3)


def test_references_may_be_arrays_in_containers(tmp_path):
    paths, cubes = write_scenes(tmp_path, [(9, 11)])
    dark, white = references(np.random.default_rng(9), 9, 11)
    np.savez(tmp_path / "dark.npz", dark[0]), np.savez(tmp_path / "white.npz", white)
    options = {"dark": tmp_path / "dark.npz", "white": tmp_path / "white.npz"}
    expected = ((cubes[0] - dark[0]) / (white - dark[0])).astype("float32")
    check(Loader(paths, 3, DEVICE, patch=PATCH, **options), [expected], tolerance=1e-5)


def test_the_seed_and_the_epoch_fix_the_order(scenes):
    def loader(**options):
        return Loader(scenes[0], 8, DEVICE, patch=PATCH, shuffle=True, **options)

    one, again = loader(seed=1), loader(seed=1, threads=1)
    epochs = [places(one), places(one)]
    assert epochs[0] != epochs[1] and epochs[0] != places(loader(seed=2)) and one.epoch == 2
    again.set_epoch(1)
    assert places(again) == epochs[1]
    again.set_epoch(0)
    next(iter(again))
    assert places(again) == epochs[1]


@pytest.mark.parametrize("placing", [{}, {"patches_per_file": 9}])
def test_a_saved_state_resumes_at_the_next_batch(scenes, placing):
    def loader(**options):
        return Loader(scenes[0], 8, DEVICE, patch=PATCH, shuffle=True, **placing, **options)

    run, states, batches = loader(), [], []
    for batch in itertools.chain(run, run):
        states.append(json.loads(json.dumps(run.state_dict())))
        batches.append(batch)
    for done in 2, len(run), len(run) + 1:
        resumed, rest = loader(), []
        resumed.load_state_dict(states[done - 1])
        for epoch in range(resumed.epoch, 2):
            resumed.set_epoch(epoch)
            rest += resumed
        assert places(rest) == places(batches[done:])
        assert all(same(each.data, slices(scenes[1], each, PATCH)) for each in rest)
    with pytest.raises(cuvis_cuda.ArgumentError, match="seed=0, and the loader has 1"):
        loader(seed=1).load_state_dict(states[0])
    with pytest.raises(cuvis_cuda.ArgumentError, match="other files"):
        Loader(scenes[0][::-1], 8, DEVICE, patch=PATCH).load_state_dict(states[0])


def test_a_state_tells_files_of_one_name_apart_and_fits_a_moved_data_set(tmp_path):
    def loader(folder, captures):
        return Loader([tmp_path / folder / each / "raw.npy" for each in captures], 1, DEVICE)

    for capture in "ab":
        (tmp_path / "old" / capture).mkdir(parents=True)
        np.save(tmp_path / "old" / capture / "raw.npy", np.zeros((2, 3, 4), "uint8"))
    next(iter(first := loader("old", "ab")))
    state = first.state_dict()
    (tmp_path / "old").rename(tmp_path / "new")
    with pytest.raises(cuvis_cuda.ArgumentError, match="another order"):
        loader("new", "ba").load_state_dict(state)
    (moved := loader("new", "ab")).load_state_dict(state)
    assert [batch.indices.tolist() for batch in moved] == [[1]]


@pytest.mark.parametrize(("ranks", "batch_size"), [(2, 22), (2, 2), (4, 11), (4, 5), (3, 1)])
def test_ranks_get_disjoint_shares_in_as_many_batches(scenes, ranks, batch_size):
    paths, cubes = scenes
    options = {"patch": PATCH, "shuffle": True, "world_size": ranks}
    shares = [
        check(Loader(paths, batch_size, DEVICE, rank=r, **options), cubes) for r in range(ranks)
    ]
    assert len(set(map(len, shares))) == 1
    assert all(0 < len(batch) <= batch_size for share in shares for batch in share)
    assert sorted(places(itertools.chain(*shares))) == grid(cubes, PATCH)


def test_what_ranks_cannot_share_in_batches_of_one_is_reported(scenes, caplog):
    loaders = [Loader(scenes[0], 1, DEVICE, patch=PATCH, rank=r, world_size=2) for r in (0, 1)]
    assert len(set(places(itertools.chain(*loaders)))) == 44
    assert "1 of 45 samples are left out" in caplog.text


def test_a_cached_file_is_read_once_and_the_cache_keeps_its_size(scenes):
    paths, cubes = scenes
    options = {"patch": PATCH, "threads": 1}
    all_fit = Loader(paths, 8, DEVICE, cache=sum(cube.nbytes for cube in cubes), **options)
    one_fits = Loader(paths, 8, DEVICE, cache=cubes[0].nbytes, **options)
    check(all_fit, cubes), check(one_fits, cubes)
    for path in paths:
        os.truncate(path.with_suffix(".raw"), 0)
    check(all_fit, cubes)
    with pytest.raises(cuvis_cuda.Error, match="scene1"):
        list(one_fits)


@only_on("host")
def test_more_files_than_may_be_open_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr(cuvis_cuda._loader_cubes, "_MAX_OPEN_FILES", 3)
    paths, cubes = write_scenes(tmp_path, [(8, 10)] * 20)
    gc.collect()
    before = len(os.listdir("/proc/self/fd"))
    with Loader(paths, 8, DEVICE, patch=PATCH, shuffle=True, threads=1) as loader:
        check(loader, cubes)
        assert len(os.listdir("/proc/self/fd")) == before + 3
    assert len(os.listdir("/proc/self/fd")) == before


BAD_FILES = {
    "missing": (lambda path, cube: path.unlink(), "scene2"),
    "cut short": (lambda path, cube: os.truncate(path.with_suffix(".raw"), 9), "scene2.*short"),
    "bands": (lambda path, cube: write_envi(path, cube[..., :5]), "scene2.hdr has 5 bands"),
    "wavelengths": (
        lambda path, cube: write_envi(path, cube, more=WAVELENGTHS.replace("500", "520")),
        "scene2.hdr.*wavelengths differ",
    ),
    "small": (lambda path, cube: write_envi(path, cube[:3]), "scene2.hdr gives 3 x 17 pixels"),
    "type": (lambda path, cube: write_envi(path, cube.astype("int16")), "scene2.hdr gives int16"),
}


@pytest.mark.parametrize("fault", BAD_FILES)
def test_a_bad_file_is_named_before_the_first_batch(scenes, fault):
    spoil, message = BAD_FILES[fault]
    spoil(scenes[0][2], scenes[1][2])
    with pytest.raises(cuvis_cuda.Error, match=message):
        Loader(scenes[0], 4, DEVICE, patch=PATCH)


def test_bad_labels_references_and_options_are_refused_at_once(scenes, tmp_path):
    paths, cubes = scenes
    np.save(mask := tmp_path / "mask.npy", cubes[0][..., 0])
    dark, white = references(np.random.default_rng(8), 2, 17)
    exposed = write_envi(tmp_path / "white.hdr", white, more="tint = 5\n")
    write_envi(paths[3], cubes[3], more=WAVELENGTHS + "tint = 20\n")
    for options, message in [
        ({"labels": [mask] * 4}, "mask.npy is 21 x 17 x 1, and for .*scene1.hdr it must be 9 x 17"),
        ({"labels": [1, 2]}, "2 labels for 4 files"),
        ({"labels": dict.fromkeys(range(4), 7)}, "labels is a dict"),
        ({"labels": {1, 2, 3, 4}}, "labels is a set"),
        ({"labels": [1, 2, None, 4]}, "label of .*scene2.hdr is a NoneType"),
        ({"labels": [1, 2, 3, 300], "label_dtype": "uint8"}, "scene3.hdr holds 300"),
        ({"dark": white, "white": dark}, "scene0.hdr.*swapped"),
        ({"white": exposed}, "scene3.hdr.*white.hdr.*exposures differ"),
        ({"white": white[:, :16]}, "scene0.hdr is 17 pixels wide"),
        ({"white": [white] * 3}, "3 entries, and there are 4 files"),
        ({"patch": None}, "scene1.hdr gives 9 x 17 pixels, and the first file"),
        ({"lines": slice(12)}, "scene1.hdr: lines"),
        ({"patch": 0}, "patch is 0"),
        ({"stride": 2, "patches_per_file": 2}, "not both"),
        ({"memory": 1000}, "two batches and a thread need"),
        ({"rank": 0, "world_size": 46}, "less than a sample for each of 46 ranks"),
    ]:
        with pytest.raises(cuvis_cuda.ArgumentError, match=message):
            Loader(paths, 4, DEVICE, **{"patch": PATCH} | options)
    with pytest.raises(cuvis_cuda.ArgumentError, match="paths is a set"):
        Loader(set(paths), 4, DEVICE, patch=PATCH)
    with pytest.raises(TypeError, match="num_workers"):
        Loader(paths, 4, DEVICE, num_workers=8)


def test_a_file_that_goes_bad_later_is_named_at_its_batch(scenes):
    paths, cubes = scenes
    loader, seen = Loader(paths, 3, DEVICE, patch=PATCH), []
    write_envi(paths[2], cubes[2][:, :16])
    with pytest.raises(cuvis_cuda.DamagedError, match="scene2.hdr has changed"):
        for batch in loader:
            seen.append(batch)
    assert places(seen) == grid(cubes[:2], PATCH)


def test_a_line_in_a_npy_file_serves_as_a_reference(tmp_path):
    paths, cubes = write_scenes(tmp_path, [(9, 11)])
    np.save(tmp_path / "white.npy", white := references(np.random.default_rng(10), 11)[1])
    loader = Loader(paths, 3, DEVICE, patch=PATCH, white=tmp_path / "white.npy")
    check(loader, [(cubes[0] / white).astype("float32")], tolerance=1e-5)


@only_on("host")
@pytest.mark.parametrize("save", [np.save, np.savez])
def test_a_thread_opens_one_file_at_a_time_and_loaders_share_those_kept_open(
    tmp_path, monkeypatch, save
):
    cubes = list(np.random.default_rng(11).integers(0, 999, (20, *PATCH, BANDS), np.uint16))
    for number, cube in enumerate(cubes):
        save(tmp_path / f"{number:02}", cube)
    counts, open_cube = [], cuvis_cuda._loader_cubes.Cube.open

    def counting(cube):
        counts.append(len(os.listdir("/proc/self/fd")))
        return open_cube(cube)

    monkeypatch.setattr(cuvis_cuda._loader_cubes, "_MAX_OPEN_FILES", 3)
    monkeypatch.setattr(cuvis_cuda._loader_cubes.Cube, "open", counting)
    loaders = [Loader(sorted(tmp_path.glob("*.np?")), 20, DEVICE, threads=1) for _ in range(3)]
    gc.collect()
    for loader in loaders:
        check(loader, cubes)
    assert max(counts) - min(counts) <= 3


def test_files_with_different_scale_factors_do_not_share_a_batch(scenes):
    paths, cubes = scenes
    for number, scale in enumerate(["10000", "10000.0", "1000"]):
        write_envi(paths[number], cubes[number], more=f"reflectance scale factor = {scale}\n")
    check(Loader(paths[:2], 4, DEVICE, patch=PATCH), cubes)
    with pytest.raises(cuvis_cuda.ArgumentError, match="scene0.hdr 10000 and .*scene2.hdr 1000;"):
        Loader(paths, 4, DEVICE, patch=PATCH)


def test_files_with_different_gains_share_a_batch_only_with_whites_of_their_own(scenes):
    paths, cubes = scenes
    for number, last in enumerate(["2", "2.0", "0.5"]):
        gains = f"data gain values = {{1, 1, 1, 1, 1, {last}}}\n"
        write_envi(paths[number], cubes[number], more=gains)
    check(Loader(paths[:2], 4, DEVICE, patch=PATCH), cubes)
    whites = [np.full(BANDS, 4096.0) for _ in paths]
    expected = [(cube / 4096).astype("float32") for cube in cubes]
    check(Loader(paths, 4, DEVICE, patch=PATCH, white=whites), expected)
    for options in {}, {"dtype": "float16"}, {"offset": 1}, {"white": whites[0]}:
        with pytest.raises(cuvis_cuda.ArgumentError, match="scene0.hdr 2 and .*scene2.hdr 0.5;"):
            Loader(paths, 4, DEVICE, patch=PATCH, **options)
