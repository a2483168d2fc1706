"""Files that are converted into files a few lines at a time, and paths of any format elsewhere."""

import itertools
import sys

import numpy as np
import pytest

import cuvis_cuda
from cuvis_cuda import steps
from envi_files import files_in
from support import DEVICE, built, only_on, output_of, running, same, sample
from windows import write_envi

SUFFIXES = [".hdr", ".tif", ".npy"]


def saved(path, cube):
    cuvis_cuda.image(cube, "host").save(path)
    return path


@pytest.mark.parametrize("source, target", list(itertools.product(SUFFIXES, SUFFIXES)))
def test_any_format_becomes_any_other_with_calibration_and_steps(source, target, tmp_path):
    raw = np.random.default_rng(0).integers(100, 400, (5, 7, 3), "uint16")
    options = {
        "dark": saved(tmp_path / f"dark{source}", sample()[:2]),
        "white": saved(tmp_path / f"white{target}", sample(500)),
        "steps": [steps.absorbance(), steps.snv()],
        "columns": slice(1, 6),
        "layout": "bsq",
    }
    path = saved(tmp_path / f"scene{source}", raw)
    cuvis_cuda.convert_file(path, out := tmp_path / f"out{target}", DEVICE, **options)
    dark = sample()[:2].mean(0)
    absorbance = -np.log10((raw - dark) / (sample(500) - dark))[:, 1:6]
    expected = (absorbance - absorbance.mean(2, keepdims=True)) / absorbance.std(2, ddof=1)[
        ..., None
    ]
    assert np.allclose(cuvis_cuda.load(out, DEVICE).numpy(), expected, atol=1e-3)


@only_on("host", "gpu")
@pytest.mark.parametrize(
    "stored, target, options",
    [
        ("bil", "out.hdr", {"layout": "bsq", "flags": True, "saturation": 4000}),
        ("bsq", "out.npy", {"layout": "bil", "target_axes": "chw", "steps": [steps.l2()]}),
        ("bip", "out.tif", {"layout": "bsq", "compression": "deflate", "dtype": "float16"}),
        ("bip", "out.hdr", {"dtype": "float16"}),
    ],
)
def test_many_slabs_give_what_one_run_gives(stored, target, options, tmp_path):
    random = np.random.default_rng(0)
    raw, white = (random.integers(low, 4096, (80, 8000, 20), "uint16") for low in (0, 2000))
    saving = {
        name: options[name] for name in options.keys() & {"flags", "target_axes", "compression"}
    }
    planning = {name: options[name] for name in options.keys() - saving}
    planning |= {"white": white, "dark": 7, "lines": slice(3, 78)}
    reports = []
    path = write_envi(tmp_path / "scene.hdr", raw, stored)
    cuvis_cuda.convert_file(
        path,
        tmp_path / target,
        DEVICE,
        progress=lambda *report: reports.append(report),
        **saving,
        **planning,
    )

    conversion = cuvis_cuda.Conversion(raw, DEVICE, **planning | {"layout": "bip"})
    expected = conversion(raw).numpy()
    result = cuvis_cuda.Measurement.load(tmp_path / target, DEVICE, axes=options.get("target_axes"))
    assert np.array_equal(result["cube"].numpy(), expected)
    if "flags" in options:
        assert same(result["cube_info_layer"], conversion.flags(raw).numpy())
    assert reports == sorted(reports) and len(set(reports)) > 2
    assert (reports[0], reports[-1]) == ((0, expected.nbytes), (expected.nbytes, expected.nbytes))


@only_on("host")
@pytest.mark.parametrize("target", ["out.tif", "out.npy"])
def test_the_program_converts_a_scan_that_is_larger_than_its_memory(target, tmp_path):
    cap, shape = 200 << 20, (1000, 1024, 128)
    header = write_envi(tmp_path / "scan.hdr", sample(shape=(1, *shape[1:])), "bil")
    header.write_text(header.read_text().replace("lines = 1", f"lines = {shape[0]}"))
    scan = np.memmap(tmp_path / "scan.raw", "uint16", "w+", shape=(shape[0], shape[2], shape[1]))
    scan[:, 5, 1000] = np.arange(shape[0])
    assert scan.nbytes > cap
    # Threads' stacks count as data, so the program gets two cores on any machine.
    capped = f"""if True:
        import os, resource, sys
        resource.setrlimit(resource.RLIMIT_DATA, ({cap}, {cap}))
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
        os.execv(sys.argv[1], sys.argv[1:])"""
    white = saved(tmp_path / "white.npy", np.full((1, *shape[1:]), 2, "uint16"))
    command = ["convert", header, tmp_path / target, "--device=host", "--white", white]
    options = ["--format=uint16", "--scale=4"]
    output_of(
        running(sys.executable, "-c", capped, built("bin/cuvis-cuda"), *command, *options),
        quiet=False,
    )
    column = cuvis_cuda.load(tmp_path / target, DEVICE, columns=slice(1000, 1001), bands=[5])
    assert np.array_equal(column.numpy().ravel(), 2 * np.arange(shape[0]))
    (tmp_path / target).unlink()


def test_a_refused_or_cancelled_conversion_leaves_the_folder_as_it_was(tmp_path):
    scene, white = saved(tmp_path / "a.npy", sample()), saved(tmp_path / "w.npy", sample(9))
    out = saved(tmp_path / "out.npy", sample(3))
    (tmp_path / "link.npy").symlink_to(scene)
    before = files_in(tmp_path)
    for target, options, words in [
        (tmp_path / "link.npy", {}, "could replace the input"),
        (white, {"white": white}, "could replace the white"),
        (out, {"flags": True}, "holds one image"),
    ]:
        with pytest.raises(cuvis_cuda.ArgumentError, match=words):
            cuvis_cuda.convert_file(scene, target, DEVICE, **options)
    with pytest.raises(cuvis_cuda.CancelledError):
        cuvis_cuda.convert_file(scene, out, DEVICE, progress=lambda done, total: done < total)
    assert files_in(tmp_path) == before


def test_a_source_that_is_cut_short_meanwhile_gives_an_error_and_no_file(tmp_path):
    scene = saved(tmp_path / "a.npy", sample())
    with pytest.raises(cuvis_cuda.DamagedError, match="a.npy ends before"):
        cuvis_cuda.convert_file(
            scene, tmp_path / "b.hdr", DEVICE, progress=lambda *_: scene.write_bytes(b"")
        )
    assert list(files_in(tmp_path)) == ["a.npy"]


def test_a_container_serves_as_scene_and_reference(tmp_path):
    np.savez(scene := tmp_path / "scene.npz", cube=sample(), wavelengths=[460, 550, 640])
    np.savez(white := tmp_path / "white.npz", cube=np.full((2, 7, 3), 128, "uint16"))
    expected = (sample()[:, :, 1:2] / 128).astype("float32")
    conversion = cuvis_cuda.Conversion(scene, DEVICE, white=white, wavelengths=[550])
    assert same(conversion(scene), expected) and conversion.info(scene).shape == expected.shape
    cuvis_cuda.convert_file(scene, tmp_path / "out.hdr", DEVICE, white=white, wavelengths=[550])
    result = cuvis_cuda.load(tmp_path / "out.hdr", DEVICE)
    assert same(result, expected) and result.wavelengths.tolist() == [550]
    assert cuvis_cuda.would_replace(scene, scene) and not cuvis_cuda.would_replace(white, scene)


@pytest.mark.parametrize("as_lines", [False, True])
def test_a_player_takes_every_format(as_lines, name, tmp_path):
    np.savez(tmp_path / "c.npz", cube=sample(2))
    paths = [saved(tmp_path / "a.tif", sample()), saved(tmp_path / "b.npy", sample(1))]
    window = {"window": 5} if as_lines else {}
    with (
        cuvis_cuda.Player(
            name, [*paths, tmp_path / "c.npz"], DEVICE, as_lines=as_lines, subscribers=1
        ),
        cuvis_cuda.Subscriber(name, "every", **window) as frames,
    ):
        assert [same(frame, sample(index)) for index, frame in enumerate(frames)] == [True] * 3


@pytest.mark.parametrize("shape", [(7, 3), (3,)])
def test_a_line_or_a_spectrum_in_a_file_serves_as_a_reference(shape, tmp_path):
    white = sample(1, shape=shape)
    np.save(tmp_path / "white.npy", white)
    np.savez(tmp_path / "white.npz", white=white)
    for name in ["white.npy", "white.npz"][: len(shape)]:
        result = cuvis_cuda.convert(sample(), DEVICE, white=tmp_path / name)
        assert np.allclose(result.numpy(), sample() / white)
