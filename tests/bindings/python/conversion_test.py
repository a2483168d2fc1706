import numpy as np
import pytest

import cuvis_cuda
from envi_files import write_cube
from support import (
    DEVICE,
    DTYPES,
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

AXES = {"bip": (0, 1, 2), "bil": (0, 2, 1), "bsq": (2, 0, 1)}
RAW = np.random.default_rng(1).integers(50, 4000, SHAPE, np.uint16)
DARK = np.random.default_rng(2).integers(0, 100, SHAPE, np.uint16)
WHITE = np.random.default_rng(3).integers(3000, 4096, SHAPE, np.uint16)


def laid_out(array, layout):
    return np.ascontiguousarray(array.transpose(AXES[layout]))


def calibrated(raw, dark, white):
    raw, dark, white = (np.asarray(each, np.float64) for each in (raw, dark, white))
    with np.errstate(all="ignore"):
        return np.where(white > dark, (raw - dark) / (white - dark), 0)


def near(image, expected):
    array = image.numpy()
    assert (array.shape, array.dtype) == (expected.shape, np.float32)
    return np.allclose(array, expected, rtol=1e-5, atol=1e-6)


@pytest.fixture
def raw():
    return cuvis_cuda.image(RAW, DEVICE, wavelengths=[460, 550, 640])


@pytest.mark.parametrize("target", AXES)
@pytest.mark.parametrize("source", AXES)
def test_every_layout_becomes_every_other(source, target):
    image = cuvis_cuda.image(laid_out(RAW, source), DEVICE, layout=source)
    result = cuvis_cuda.convert(image, layout=target)
    assert result.layout == target and same(result, laid_out(RAW, target))


@pytest.mark.parametrize("dtype", DTYPES)
def test_all_steps_together_match_float64(raw, dtype):
    scale, offset = [300, -200], [0.25, 150]
    crop = {"lines": slice(1, -1), "columns": slice(2, None), "bands": [2, 0]}
    steps = {"dark": DARK, "white": WHITE, "scale": scale, "offset": offset, "clamp": (10, 240)}
    array = cuvis_cuda.convert(raw, **crop, **steps, dtype=dtype, layout="bsq").numpy()
    expected = (calibrated(RAW, DARK, WHITE)[1:-1, 2:, [2, 0]] * scale + offset).clip(10, 240)
    tolerance = {"float16": 0.063, "float32": 1e-4, "float64": 1e-12}.get(dtype, 0.5001)
    assert (array.dtype, array.shape) == (dtype, (2, 3, 5))
    assert abs(array - laid_out(expected, "bsq")).max() <= tolerance


@pytest.mark.parametrize(
    ("choice", "picked"),
    [
        ({"bands": 1}, [1]),
        ({"bands": [2, 0, 2]}, [2, 0, 2]),
        ({"bands": np.array([-1, 0])}, [2, 0]),
        ({"bands": range(2)}, [0, 1]),
        ({"bands": slice(1, None)}, [1, 2]),
        ({"bands": slice(None, None, -2)}, [2, 0]),
        ({"bands": [True, False, True]}, [0, 2]),
        ({"wavelengths": 555}, [1]),
        ({"wavelengths": np.array([630, 470.5])}, [2, 0]),
        ({"wavelength_range": (460, 550)}, [0, 1]),
        ({"wavelength_range": (500, None)}, [1, 2]),
        ({"wavelength_range": (None, 500)}, [0]),
    ],
)
def test_a_conversion_and_a_load_pick_the_same_bands(raw, tmp_path, choice, picked):
    raw.save(tmp_path / "a.hdr")
    for result in (
        cuvis_cuda.convert(raw, lines=slice(2, 4), **choice),
        cuvis_cuda.load(tmp_path / "a.hdr", DEVICE, lines=slice(2, 4), **choice),
    ):
        assert same(result, RAW[2:4, :, picked])
        assert np.array_equal(result.wavelengths, raw.wavelengths[picked])


def test_a_files_lines_are_counted_from_either_end(raw, tmp_path):
    raw.save(path := tmp_path / "a.hdr")
    assert same(cuvis_cuda.load(path, DEVICE, lines=slice(3, None)), RAW[3:])
    assert same(cuvis_cuda.load(path, DEVICE, lines=slice(2)), RAW[:2])
    assert same(cuvis_cuda.load(path, DEVICE, lines=slice(-2, None)), RAW[-2:])


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"bands": [3]}, "band 3 .* bands 0 to 2"),
        ({"bands": [-4]}, "band -4 .* has 3 bands"),
        ({"bands": slice(0, 4)}, r"slice\(0, 4, None\), and the image has 3 bands"),
        ({"bands": slice(2, 2)}, "picks none"),
        ({"bands": []}, "picks none"),
        ({"bands": [True, False]}, "mask of 2, and the image has 3"),
        ({"bands": [550.0]}, "nanometres as wavelengths="),
        ({"bands": [0], "wavelengths": [550]}, "not by two"),
        ({"wavelengths": []}, "wavelengths is empty"),
        ({"wavelengths": [2000]}, "2000 nm .* 460 to 640"),
        ({"wavelength_range": (700, 800)}, "no band lies from 700 to 800"),
        ({"wavelength_range": 700}, r"give \(low, high\)"),
        ({"lines": slice(2, 2)}, "which is empty"),
        ({"lines": slice(0)}, "which is empty"),
        ({"lines": slice(0, 4, 2)}, "without a step"),
        ({"lines": (0, 4)}, "give a slice"),
        ({"lines": slice(0, 6)}, "6.* (5 lines|lines 0 to 4)"),
    ],
)
def test_a_bad_choice_is_refused_by_both(raw, tmp_path, choice, message):
    raw.save(tmp_path / "a.hdr")
    with pytest.raises(cuvis_cuda.ArgumentError, match=message):
        cuvis_cuda.Conversion(raw, **choice)
    with pytest.raises(cuvis_cuda.ArgumentError, match=message):
        cuvis_cuda.load(tmp_path / "a.hdr", DEVICE, **choice)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"white": WHITE[:, :4]}, "white reference is 4 x 5 x 3 .* 7 x 5 x 3"),
        ({"dark": [1, 2]}, "dark reference is 1 x 1 x 2 .* 7 x 5 x 3"),
        ({"white": WHITE[None]}, "4 axes"),
        ({"white": object()}, "no array of numbers"),
        ({"dark": WHITE, "white": DARK}, "in only 0 of 105 values.* swapped"),
        ({"white": WHITE, "dtype": "uint16", "clamp": (0, 1)}, "100% is 10000"),
        ({"scale": [1, 2]}, "2 numbers, and the result 3 bands"),
        ({"offset": []}, "offset is empty"),
        ({"clamp": (1, 0)}, "minimum 1 to the maximum 0"),
        ({"columns": slice(8)}, "has 7 columns"),
        ({"dtype": "int64"}, "'int64' is no element type"),
        ({"layout": "chw"}, "'chw' is no layout"),
    ],
)
def test_a_bad_option_is_refused_by_name(raw, options, message):
    with pytest.raises(cuvis_cuda.ArgumentError, match=message):
        cuvis_cuda.Conversion(raw, **options)


@pytest.mark.parametrize("layout", AXES)
def test_an_array_is_a_cube_a_line_or_a_spectrum_in_the_sources_layout(layout):
    image = cuvis_cuda.image(laid_out(RAW, layout), DEVICE, layout=layout)
    for given, meant in [
        (laid_out(WHITE, layout), WHITE),
        (laid_out(WHITE[:3], layout), WHITE[:3].mean(axis=0)),
        (WHITE[0] if layout == "bip" else WHITE[0].T, WHITE[0]),
        (WHITE[0, 0] / 2, WHITE[0, 0] / 2),
        ([4000, 10, 3000], [4000, 10, 3000]),
        (4095, 4095),
    ]:
        result = cuvis_cuda.convert(image, dark=20, white=given, layout="bip")
        assert near(result, calibrated(RAW, 20, meant))


def test_the_reference_of_one_band_may_have_two_axes_as_its_source_does():
    for white in (WHITE[..., 0], WHITE[0, :, :1]):
        result = cuvis_cuda.convert(RAW[..., 0], DEVICE, white=white)
        assert near(result, calibrated(RAW[..., :1], 0, white.reshape(-1, 7, 1)))


def test_references_are_files_images_or_tensors_and_are_copied(raw, tmp_path):
    white = cuvis_cuda.image(WHITE, DEVICE)
    white.save(path := tmp_path / "white.hdr")
    given = [path, str(path), white, white.copy("host"), Foreign(white)]
    conversions = [cuvis_cuda.Conversion(raw, white=each) for each in given]
    white.fill(0)
    assert all(near(conversion(raw), calibrated(RAW, 0, WHITE)) for conversion in conversions)


def test_a_full_size_reference_is_averaged_on_request(raw):
    result = cuvis_cuda.convert(raw, white=WHITE, average_references=True)
    assert near(result, calibrated(RAW, 0, WHITE.mean(axis=0)))


def test_a_conversion_describes_its_result(cube):
    with cuvis_cuda.Conversion(cube, bands=[2, 1], scale=2, layout="bsq") as conversion:
        result = conversion(cube)
        for each in (conversion, result):
            assert (each.shape, each.dtype, each.layout) == ((2, 5, 7), "float32", "bsq")
            assert (each.device, each.wavelengths.tolist()) == (DEVICE, [640.5, 550])
            assert each.metadata == {"sensor type": "Ünal"}
        forms = "(5, 7, 3) uint16 bip to (2, 5, 7) float32 bsq"
        assert repr(conversion) == f"<cuvis_cuda.Conversion {forms} on {DEVICE}>"
    assert repr(conversion) == "<cuvis_cuda.Conversion closed>"
    with pytest.raises(cuvis_cuda.HandleError, match="the conversion is closed"):
        conversion(cube)
    assert near(result, laid_out(sample()[..., [2, 1]] * 2, "bsq"))


def test_a_source_is_an_image_an_array_with_any_strides_or_a_tensor(raw):
    conversion = cuvis_cuda.Conversion(RAW, DEVICE, layout="bsq")
    for source in (raw, raw.copy("host"), RAW, np.asfortranarray(RAW), Foreign(raw)):
        result = conversion(source)
        assert result.device == DEVICE and same(result, laid_out(RAW, "bsq"))


@only_on("simulated", "gpu")
def test_a_gpu_array_with_gaps_is_a_source_and_no_target(raw):
    gapped = ForeignGpuArray(raw, shape=(5, 4, 3), strides=(42, 12, 2))
    assert same(cuvis_cuda.convert(gapped, layout="bsq"), laid_out(RAW[:, ::2], "bsq"))
    with pytest.raises(cuvis_cuda.ArgumentError, match="out has gaps"):
        cuvis_cuda.convert(RAW[:, ::2], out=gapped)


@only_on("simulated", "gpu")
def test_an_operand_on_another_device_is_refused(raw):
    for source in (raw, Foreign(raw)):
        with pytest.raises(cuvis_cuda.ArgumentError, match="source is on .*0, and the conv.*host"):
            cuvis_cuda.Conversion(raw, "host")(source)
    with pytest.raises(cuvis_cuda.ArgumentError, match="target is on .*host.*, and the conv.*0"):
        cuvis_cuda.Conversion(raw)(raw, out=np.empty_like(RAW))


def test_out_is_written_and_returned(raw):
    conversion = cuvis_cuda.Conversion(raw, layout="bsq")
    for as_given in (lambda image: image, np.asarray if DEVICE == "host" else Foreign):
        image = cuvis_cuda.image(np.zeros((3, 5, 7), np.uint16), DEVICE, layout="bsq")
        out = as_given(image)
        assert conversion(raw, out=out) is out and same(image, laid_out(RAW, "bsq"))


def test_one_conversion_runs_where_out_is():
    batch = np.zeros((2, 3, 5, 7), np.uint16)
    cuvis_cuda.convert(RAW, out=batch[1], layout="bsq")
    assert np.array_equal(batch[1], laid_out(RAW, "bsq")) and not batch[0].any()


def test_an_operand_that_does_not_fit_is_refused_and_nothing_is_written():
    conversion = cuvis_cuda.Conversion(RAW, "host")
    wide = np.zeros((5, 14, 3), np.uint16)
    for source, out, message in [
        (RAW[1:], None, "source is 7 x 4 x 3 .* planned for 7 x 5 x 3"),
        (RAW.astype("int16"), None, "int16 .* uint16"),
        (RAW, wide, "target is 14 x 5 x 3 .* planned for 7 x 5 x 3"),
        (RAW, wide[:, ::2], "out has gaps"),
        (RAW, RAW.tolist(), "out is a list"),
        (RAW, RAW, "overlaps the source"),
    ]:
        with pytest.raises(cuvis_cuda.ArgumentError, match=message):
            conversion(source, out=out)
    with pytest.raises(PermissionError, match="read-only"):
        conversion(RAW, out=np.frombuffer(bytes(210), np.uint16).reshape(SHAPE))
    assert not wide.any()


def test_a_received_frame_is_no_target(raw, publisher, subscriber):
    publisher.publish(sample())
    frame = subscriber.receive(PATIENCE)
    with pytest.raises(PermissionError, match="read-only"):
        cuvis_cuda.convert(raw, out=frame)
    assert same(frame, sample())


def test_frames_are_converted_into_the_slots_of_a_channel_like_the_result(cube, name):
    conversion = cuvis_cuda.Conversion(cube, white=200, bands=[2], layout="bsq")
    with (
        cuvis_cuda.Publisher.like(name, cube) as camera,
        cuvis_cuda.Publisher.like(name + "-out", conversion, slots=4) as channel,
    ):
        frames, results = (cuvis_cuda.Subscriber(each.name) for each in (camera, channel))
        for number in range(6):
            camera.publish(sample(number))
            channel.publish(conversion(frames.receive(PATIENCE), out=channel.acquire(PATIENCE)))
            with results.receive(PATIENCE) as result:
                assert near(result, sample(number)[None, ..., 2] / 200)
                assert result.wavelengths.tolist() == [640.5]
                assert result.metadata == cube.metadata | {"reflectance scale factor": "1"}
        assert channel.info.slots == 4


def test_a_conversion_planned_for_one_file_gives_another_its_own_place_and_time(tmp_path):
    def scene(name, east, time):
        place = f"{{UTM, 1, 1, {east}, 4000000, 5, 5, 12, North, WGS-84}}"
        keys = f"map info = {place}\nacquisition time = {time}\n"
        return cuvis_cuda.load(write_cube(tmp_path / name, keys), DEVICE)

    first, second = scene("a.hdr", 500000, "noon"), scene("b.hdr", 700000, "dusk")
    conversion = cuvis_cuda.Conversion(first, scale=2)
    for source in (second, first):
        assert conversion(source).metadata == source.metadata


def test_a_result_is_described_by_its_source_and_an_array_by_the_plan():
    def scene(time, **more):
        metadata = {"acquisition time": time, "data ignore value": RAW[0, 0, 0]}
        return cuvis_cuda.image(RAW, DEVICE, metadata=metadata, comments=f"{time}\n", **more)

    conversion = cuvis_cuda.Conversion(scene("noon", wavelengths=[460, 550, 640]), scale=2)
    assert conversion(scene("dusk")).metadata["acquisition time"] == "dusk"
    assert (conversion.comments, conversion(scene("dusk")).comments) == ("noon\n", "dusk\n")
    result = conversion(RAW)
    assert result.metadata == {"data ignore value": "nan"} and np.isnan(result.numpy()[0, 0, 0])
    assert result.wavelengths.tolist() == [460, 550, 640]
    with pytest.raises(cuvis_cuda.ArgumentError, match="900 to 1700 nm.* 460 to 640 nm"):
        conversion(scene("dusk", wavelengths=[900, 1300, 1700]))


def test_a_reference_file_with_other_wavelengths_is_refused(raw, tmp_path):
    cuvis_cuda.image(WHITE, DEVICE, wavelengths=[900, 1300, 1700]).save(tmp_path / "white.hdr")
    with pytest.raises(cuvis_cuda.ArgumentError, match="900 to 1700 nm.* 460 to 640 nm"):
        cuvis_cuda.convert(raw, white=tmp_path / "white.hdr")


def test_reflectance_as_integers_has_10000_as_white(raw):
    result = cuvis_cuda.convert(raw, white=WHITE, dtype="uint16")
    assert abs(result.numpy() - 10000 * calibrated(RAW, 0, WHITE)).max() < 0.51
    assert result.metadata == {"reflectance scale factor": "10000"}


def test_an_array_takes_any_result_and_an_image_only_one_that_it_describes():
    source = cuvis_cuda.image(RAW, "host", metadata={"data ignore value": RAW[0, 0, 0]})
    out = np.zeros(SHAPE, np.uint8)
    assert cuvis_cuda.convert(source, out=out, dtype="uint8")[0, 0, 0] == 255
    with pytest.raises(cuvis_cuda.ArgumentError, match='result has "255", and the target has none'):
        cuvis_cuda.convert(source, out=cuvis_cuda.image(out, "host"), dtype="uint8")


@only_on("host")
def test_ctrl_c_ends_a_conversion_on_the_host_before_it_is_complete():
    # The target's pages exist only once they are written.
    code = """
        import os, signal, threading, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        source = np.ones((2048, 1024, 1), np.uint8)
        out = np.zeros((2048, 1024, 1024), np.float16)

        def interrupt():
            while out[0, 0, 0] == 0:
                time.sleep(0.001)
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt).start()
        try:
            cuvis_cuda.convert(source, out=out, bands=[0] * 1024, dtype="float16")
        except KeyboardInterrupt:
            print(out[0, 0, 0], out[-1, -1, -1])
    """
    assert output_of(python(code)) == "1.0 0.0"


def test_a_file_is_converted_as_its_loaded_cube_is(tmp_path):
    path = write_cube(tmp_path / "a.hdr", "acquisition time = noon\n")
    options = {"lines": slice(1, 3), "bands": [2, 0], "scale": 2, "layout": "bsq"}
    expected = cuvis_cuda.convert(cuvis_cuda.load(path, DEVICE), **options)
    conversion = cuvis_cuda.Conversion(path, DEVICE, **options)
    out = cuvis_cuda.empty(conversion.shape, conversion.dtype, DEVICE, layout="bsq")
    assert conversion(path, out=out) is out
    for result in (cuvis_cuda.convert(path, DEVICE, **options), out):
        assert np.array_equal(result.copy("host").numpy(), expected.copy("host").numpy())
    described = conversion.info(path)
    assert described.layout == "bsq"
    assert cuvis_cuda.Conversion(cuvis_cuda.info(path), DEVICE, **options).shape == out.shape
    assert (described.shape, described.metadata) == (expected.shape, expected.metadata)


def test_a_choice_of_bands_resolves_to_indices():
    cube = cuvis_cuda.image(np.zeros((1, 1, 3), np.uint8), DEVICE, wavelengths=[400, 500, 600])
    assert cuvis_cuda.band_indices(cube, wavelengths=[590, 410]) == [2, 0]
    assert cuvis_cuda.band_indices(cube, wavelength_range=(450, None)) == [1, 2]
    assert cuvis_cuda.band_indices(cube, -1) == [2]
