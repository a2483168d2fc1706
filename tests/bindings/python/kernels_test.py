import numpy as np
import pytest

import cuvis_cuda
from support import DEVICE, ROOT, ForeignGpuArray, only_on

PTX = ROOT / "tests/cuda/kernels.ptx"
with_a_driver = only_on("simulated", "gpu")


@pytest.fixture
def values():
    return cuvis_cuda.image(np.uint32([[1, 2, 3, 4]]), DEVICE)


@only_on("host")
def test_the_host_has_no_modules():
    with pytest.raises(cuvis_cuda.NotAvailableError):
        cuvis_cuda.Module(PTX, DEVICE)


@with_a_driver
@pytest.mark.parametrize("code", [PTX, PTX.read_text(), PTX.read_bytes()], ids=type)
def test_a_module_loads_from_a_path_text_or_bytes(code):
    with cuvis_cuda.Module(code, DEVICE, optimization_level=1, verbose=True) as module:
        assert module.compile_ms >= 0 and isinstance(module.log, str)
        add, bias = module.function("add"), module.variable("bias")
        with pytest.raises(KeyError, match="absent"):
            module.function("absent")
    assert add.attributes.max_threads_per_block >= 32 and bias.nbytes == 12


@with_a_driver
def test_bad_code_raises_the_compilers_log():
    with pytest.raises(cuvis_cuda.CompileError, match="ptxas"):
        cuvis_cuda.Module(PTX.read_text()[:-40], DEVICE)


@with_a_driver
def test_a_launch_checks_its_arguments(values):
    add = cuvis_cuda.Module(PTX, DEVICE).function("add")
    add.launch(values, np.uint32(1), grid=1, block=4)
    for arguments, grid, cause in [
        ((values, 1), 1, "has no size"),
        ((np.ones((2, 2), np.uint32), np.uint32(1)), 1, "on cuda:0"),
        ((values,), 1, "2"),
        ((values, np.uint32(1)), (1, 0), "each at least 1"),
    ]:
        with pytest.raises(cuvis_cuda.ArgumentError, match=cause):
            add.launch(*arguments, grid=grid, block=4)


@with_a_driver
def test_a_texture_refuses_what_it_cannot_hold(values):
    with cuvis_cuda.Module(PTX, DEVICE).texture("samples") as texture:
        texture.bind(values, "uint32")
        with pytest.raises(cuvis_cuda.Error, match="3"):
            texture.bind(values, "uint32", 3)


@only_on("gpu")
def test_kernels_see_their_arguments_globals_and_textures(values):
    module = cuvis_cuda.Module(PTX, DEVICE)
    module.variable("bias").upload(np.uint32([0, 100, 0]))
    with cuvis_cuda.Stream(DEVICE) as stream:
        module.function("add").launch(values, np.uint32(10), grid=1, block=(4, 1), stream=stream)
    assert values.numpy().ravel().tolist() == [111, 112, 113, 114]
    module.texture("samples").bind(cuvis_cuda.allocate_from(np.uint32([9, 8, 7, 6])), "uint32")
    module.function("fetch").launch(ForeignGpuArray(values), grid=1, block=4)
    assert values.numpy().ravel().tolist() == [9, 8, 7, 6]
