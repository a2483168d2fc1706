import ctypes
import threading
import weakref

import numpy as np
import pytest

import cuvis_cuda
from support import (
    DEVICE,
    DTYPES,
    PATIENCE,
    Foreign,
    eventually,
    only_on,
    output_of,
    python,
    same,
    sample,
)

READ_ONLY, IS_COPY = 1, 2
VERSIONED = b"dltensor_versioned"
USED = ctypes.c_char_p(b"used_dltensor_versioned")


class Header(ctypes.Structure):
    _fields_ = [
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
    ]


def header_of(capsule):
    get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    return Header.from_address(get(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, VERSIONED))


def watched_image():
    """An image, and a function that says whether its memory has been let go."""
    owner = cuvis_cuda.image(sample(), DEVICE)
    alive = weakref.ref(owner)
    buffer = cuvis_cuda.wrap(owner.address, owner.nbytes, DEVICE, owner=owner)
    return cuvis_cuda.as_image(buffer, owner.shape, owner.dtype), lambda: alive() is None


def test_the_capsule_is_versioned_only_for_those_who_ask(cube):
    assert '"dltensor"' in repr(cube.__dlpack__())
    assert '"dltensor"' in repr(cube.__dlpack__(max_version=(0, 8)))
    capsule = cube.__dlpack__(max_version=(1, 3))
    header = header_of(capsule)
    assert (header.major, header.flags, header.data) == (1, 0, cube.address)
    assert cube.__dlpack_device__() == (header.device_type, 0) == (1 if DEVICE == "host" else 2, 0)


def test_frames_and_read_only_imports_carry_the_flag(cube, publisher, subscriber):
    publisher.publish(cube)
    for image in (subscriber.receive(), cuvis_cuda.open(cube.export(), read_only=True)):
        capsule = image.__dlpack__(max_version=(1, 0))
        assert header_of(capsule).flags == READ_ONLY
        assert cuvis_cuda.from_dlpack(image).read_only


def test_a_copy_is_made_when_asked_for(cube):
    capsule = cube.__dlpack__(max_version=(1, 0), copy=True)
    assert header_of(capsule).flags == IS_COPY and header_of(capsule).data != cube.address
    assert np.array_equal(np.from_dlpack(cube, device="cpu"), sample())


@only_on("simulated", "gpu")
def test_another_device_is_refused_where_copying_is(cube):
    with pytest.raises(BufferError, match="copy is False"):
        cube.__dlpack__(dl_device=(1, 0), copy=False)


@pytest.mark.parametrize("dl_device", [(2, 99), (2, -1), (1, 5), (4, 0)])
def test_a_device_that_is_not_there_is_a_buffer_error(cube, dl_device):
    with pytest.raises(BufferError, match="dl_device"):
        cube.__dlpack__(dl_device=dl_device)


@only_on("host")
def test_a_gpu_is_a_buffer_error_where_there_is_none():
    code = """
        try:
            cuvis_cuda.empty((2, 2), "uint8", "host").__dlpack__(dl_device=(2, 0))
        except BufferError as error:
            print(error)
    """
    assert "GPU 0" in output_of(python(code, environment={"CUDA_VISIBLE_DEVICES": ""}))


@only_on("simulated", "gpu")
@pytest.mark.parametrize("step", [1, 2])
def test_mapped_host_memory_is_taken_through_the_cuda_array_interface(publisher, subscriber, step):
    class Mapped:
        pinned = cuvis_cuda.allocate_pinned(2 * sample().nbytes, DEVICE)
        view = pinned.numpy().view(np.uint16).reshape(10, 7, 3)[: 5 * step : step]
        __cuda_array_interface__ = view.__array_interface__ | {"stream": 1}

    Mapped.view[:] = sample()
    publisher.publish(Mapped())
    assert same(subscriber.receive(PATIENCE), sample())
    assert same(cuvis_cuda.image(Mapped(), DEVICE), sample())
    assert same(cuvis_cuda.convert(Mapped(), scale=2), sample(dtype="float32") * 2)


@only_on("simulated", "gpu")
def test_pageable_memory_behind_the_cuda_array_interface_is_refused():
    class Pageable:
        array = sample()
        __cuda_array_interface__ = array.__array_interface__

    with pytest.raises(cuvis_cuda.ArgumentError, match="not memory of any GPU, nor pinned"):
        cuvis_cuda.image(Pageable(), DEVICE)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_foreign_tensor_is_taken_without_a_copy(dtype):
    original = cuvis_cuda.image(sample(dtype=dtype), DEVICE)
    taken = cuvis_cuda.from_dlpack(Foreign(original))
    assert taken.address == original.address
    original.close()
    assert same(taken, sample(dtype=dtype))


def test_an_array_with_gaps_cannot_be_taken_without_a_copy():
    with pytest.raises(cuvis_cuda.ArgumentError, match="has gaps"):
        cuvis_cuda.from_dlpack(sample()[:, ::2])


def test_a_read_only_array_stays_so():
    array = sample()
    array.flags.writeable = False
    with pytest.raises(PermissionError, match="read-only"):
        cuvis_cuda.from_dlpack(array).fill(0)


@pytest.mark.parametrize("max_version", [None, (1, 0)])
def test_a_capsule_that_is_never_consumed_holds_the_memory_and_then_frees_it(max_version):
    image, is_freed = watched_image()
    capsule = image.__dlpack__(max_version=max_version)
    image.close()
    cuvis_cuda.trim(DEVICE)
    assert not is_freed()
    del capsule
    assert eventually(is_freed)


def test_a_deleter_may_run_on_a_foreign_thread_while_another_holds_the_gil():
    image, is_freed = watched_image()
    capsule = image.__dlpack__(max_version=(1, 0))
    header = header_of(capsule)
    ctypes.pythonapi.PyCapsule_SetName(ctypes.py_object(capsule), USED)
    image.close()
    libc, thread = ctypes.PyDLL(None), ctypes.c_ulong()  # its calls keep the GIL
    start = ctypes.c_void_p(header.deleter)
    assert libc.pthread_create(ctypes.byref(thread), None, start, ctypes.byref(header)) == 0
    assert libc.pthread_join(thread, None) == 0
    assert eventually(is_freed)


def test_owners_are_let_go_while_the_main_thread_is_blocked():
    outcome = []

    def work():
        image, is_freed = watched_image()
        image.close()
        outcome.append(eventually(lambda: cuvis_cuda.device_count() >= 0 and is_freed()))

    worker = threading.Thread(target=work)
    worker.start()
    worker.join()
    assert outcome == [True]


def test_deleters_may_run_during_and_after_the_interpreters_shutdown():
    code = """
        import ctypes
        get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        owner = cuvis_cuda.allocate(64, DEVICE)
        wrapped = cuvis_cuda.wrap(owner.address, 64, DEVICE, owner=owner)
        cycle = [owner.__dlpack__(), cuvis_cuda.from_dlpack(np.ones((2, 2)))]
        cycle.append(cycle)

        late = wrapped.__dlpack__(max_version=(1, 0))
        tensor = get(("PyCapsule_GetPointer", ctypes.pythonapi))(late, b"dltensor_versioned")
        ctypes.pythonapi.PyCapsule_SetName(ctypes.py_object(late), None)
        deleter = ctypes.c_void_p.from_address(tensor + 16)
        print(ctypes.CDLL(None).__cxa_atexit(deleter, ctypes.c_void_p(tensor), None))
    """
    assert output_of(python(code)) == "0"
