import re
import subprocess

import cuvis_cuda
from cuvis_cuda._errors import BY_KIND
from support import BUILD, ROOT, built, only_on, output_of, python

LIBRARY_HEADER = (ROOT / "include/cuvis_cuda/library.h").read_text()


def symbols(*arguments):
    return set(subprocess.check_output(["nm", "-j", *arguments], text=True).split())


def test_importing_and_using_the_host_starts_no_cuda_and_needs_numpy_alone():
    code = """
        cuvis_cuda.image(np.ones((2, 2)), "host").export()
        frameworks = {"torch", "cupy", "jax"} & {*sys.modules}
        print("libcuda" in open("/proc/self/maps").read(), frameworks)
    """
    assert output_of(python(code)) == "False set()"


def test_without_a_gpu_the_host_is_chosen_and_that_is_said_once():
    code = "print(cuvis_cuda.allocate(1).device, cuvis_cuda.allocate(1).device)"
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    with python(code, environment=hidden) as process:
        output, errors = process.communicate()
    assert output == "host host\n" and errors.count("uses the host device") == 1


@only_on("simulated", "gpu")
def test_with_a_gpu_that_is_chosen():
    assert cuvis_cuda.allocate(1).device == "cuda:0"


def test_each_kind_of_error_has_an_exception_of_its_own():
    kinds = {int(number) for number in re.findall(r"CUVIS_CUDA_ERROR_\w+ = (\d+)", LIBRARY_HEADER)}
    assert set(BY_KIND) == kinds and len(set(BY_KIND.values())) == len(kinds)
    assert all(getattr(cuvis_cuda, kind.__name__) is kind for kind in BY_KIND.values())


def test_the_version_is_the_librarys():
    assert cuvis_cuda.__version__ == ".".join(re.findall(r"VERSION_\w+ = (\d+)", LIBRARY_HEADER))


def test_all_that_is_public_has_a_docstring():
    public = [getattr(cuvis_cuda, name) for name in cuvis_cuda.__all__]
    for kind in [each for each in public if isinstance(each, type)]:
        if not issubclass(kind, Exception | tuple):
            public += [getattr(kind, name) for name in dir(kind) if not name.startswith("_")]
    assert [each for each in public if not each.__doc__] == []


@only_on("host")
def test_the_extension_calls_every_function_of_the_library_that_python_has_a_use_for():
    folder = built("bindings/python/CMakeFiles/cuvis_cuda_python.dir")
    exported = symbols("--dynamic", "--defined-only", BUILD / "lib/libcuvis_cuda.so")
    unused = exported - symbols("--undefined-only", *folder.rglob("*.o"))
    assert unused == {
        "cuvis_cuda_image_get_metadata",  # `metadata` is a dict of all the keys
        "cuvis_cuda_layout_get_name",  # the names are a Literal type
        "cuvis_cuda_measurement_set_resolver",
    }


@only_on("host")
def test_the_extension_exports_nothing_but_its_entry():
    assert symbols("--dynamic", "--defined-only", cuvis_cuda._core.__file__) == {"PyInit__core"}
