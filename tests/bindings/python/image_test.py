import copy

import numpy as np
import pytest

import cuvis_cuda
from support import DEVICE, DTYPES, SHAPE, TARGET, ForeignGpuArray, only_on, same, sample


@pytest.mark.parametrize("dtype", DTYPES)
def test_an_image_keeps_its_values_and_its_type(dtype):
    image = cuvis_cuda.image(sample(dtype=dtype), DEVICE)
    assert (image.shape, image.dtype, image.device) == (SHAPE, np.dtype(dtype), DEVICE)
    assert same(image, sample(dtype=dtype))


@pytest.mark.parametrize(
    ("layout", "extents"), [("bip", (5, 7, 3)), ("bil", (5, 3, 7)), ("bsq", (7, 3, 5))]
)
def test_the_shape_is_in_the_order_of_the_memory(layout, extents):
    image = cuvis_cuda.image(sample(), DEVICE, layout=layout)
    assert (image.height, image.width, image.channels) == extents
    assert (image.shape, image.layout) == (SHAPE, layout)
    assert same(image, sample())


def test_an_image_describes_itself(cube):
    assert cube.wavelengths.tolist() == [460, 550, 640.5]
    assert cube.metadata == {"sensor type": "Ünal"}
    assert (cube.origin, cube.backend) == ("allocated", "host" if TARGET == "host" else "vmm")
    assert repr(cube) == f"<cuvis_cuda.Image (5, 7, 3) uint16 bip on {DEVICE}, 460 to 640.5 nm>"


def test_two_axes_are_one_band():
    assert cuvis_cuda.image(sample()[..., 0], DEVICE).shape == (5, 7, 1)


@pytest.mark.parametrize("duplicate", [cuvis_cuda.Image.copy, copy.copy, copy.deepcopy])
def test_a_copy_is_private_and_keeps_the_description(cube, duplicate):
    other = duplicate(cube)
    cube.fill(9)
    assert same(other, sample())
    assert (other.wavelengths.tolist(), other.metadata) == ([460, 550, 640.5], cube.metadata)


def test_a_copy_can_go_to_another_device(cube):
    assert np.array_equal(np.asarray(cube.copy("host")), sample())


@pytest.mark.parametrize("make", [cuvis_cuda.from_dlpack, lambda it: cuvis_cuda.image(it, DEVICE)])
def test_an_image_made_of_an_image_keeps_its_description(cube, make):
    planar = make(cuvis_cuda.convert(cube, layout="bsq"))
    assert (planar.layout, (planar.height, planar.width, planar.channels)) == ("bsq", SHAPE)
    assert (list(planar.wavelengths), planar.metadata) == (list(cube.wavelengths), cube.metadata)


def test_lists_in_metadata_are_spelled_as_in_a_header_and_follow_the_bands():
    metadata = {
        "fwhm": np.array([5, 6.5, 7]),
        "band names": ["a", "b", "c"],
        "gain": np.float32(0.1),
    }
    image = cuvis_cuda.image(sample(), DEVICE, metadata=metadata)
    assert image.metadata == {"fwhm": "{5.0, 6.5, 7.0}", "band names": "{a, b, c}", "gain": "0.1"}
    assert cuvis_cuda.convert(image, bands=[1]).metadata["band names"] == "{b}"


@only_on("host")
def test_numpy_sees_host_memory_without_a_copy(cube):
    for view in (cube.numpy(), np.asarray(cube), np.from_dlpack(cube), cube.__array__()):
        assert (view.ctypes.data, view.shape, view.dtype) == (cube.address, SHAPE, np.uint16)
    assert np.array(cube).ctypes.data != cube.address
    assert cube.__array_interface__["data"] == (cube.address, False)
    assert not hasattr(cube, "__cuda_array_interface__")


@only_on("simulated", "gpu")
def test_gpu_memory_never_passes_for_host_memory(cube):
    with pytest.raises(cuvis_cuda.ArgumentError, match=r"call numpy\(\)"):
        np.asarray(cube)
    assert not hasattr(cube, "__array_interface__")


@only_on("simulated", "gpu")
def test_the_cuda_array_interface_goes_both_ways(cube):
    interface = cube.__cuda_array_interface__
    assert (interface["shape"], interface["typestr"]) == (SHAPE, "<u2")
    assert interface["data"] == (cube.address, False)
    assert cuvis_cuda.from_dlpack(ForeignGpuArray(cube)).address == cube.address


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"shape": (1, 2, 3, 4)}, "4 axes"),
        ({"shape": (1, -2, 3)}, "-2"),
        ({"shape": (1, 0, 3)}, "0"),
        ({"dtype": "int8"}, "'int8' is no element type"),
        ({"dtype": None}, "'None' is no element type"),
        ({"layout": "planar"}, "'planar' is no layout"),
        ({"device": "tpu"}, "'tpu' is no device"),
        ({"backend": "fast"}, "'fast' is no backend"),
        ({"wavelengths": [1]}, "1 wavelengths for 3 channels"),
        ({"metadata": {"a\0b": "c"}}, "NUL"),
        ({"metadata": {"band names": ["a,b", "c"]}}, "'a,b' in the list 'band names'"),
    ],
)
def test_a_bad_description_is_refused_by_name(arguments, cause):
    with pytest.raises(cuvis_cuda.ArgumentError, match=cause):
        cuvis_cuda.empty(**{"shape": SHAPE, "dtype": "uint8", "device": DEVICE} | arguments)


@pytest.mark.parametrize(
    "use",
    [
        lambda image: image.shape,
        lambda image: image.numpy(),
        lambda image: image.export(),
        lambda image: image.copy(),
        lambda image: image.fill(1),
        lambda image: image.__dlpack__(),
        np.asarray,
    ],
)
def test_a_closed_image_says_so(cube, use):
    cube.close()
    cube.close()
    with pytest.raises(cuvis_cuda.HandleError, match="is closed"):
        use(cube)
    assert cube.closed and repr(cube) == "<cuvis_cuda.Image closed>"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_an_image_that_was_never_made_raises_rather_than_crashes():
    blank = cuvis_cuda.Image.__new__(cuvis_cuda.Image)
    with pytest.raises(TypeError):
        blank.numpy()
    with pytest.raises(TypeError):
        np.asarray(blank)
