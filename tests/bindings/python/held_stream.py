"""GPU work that a user has left on a stream, which the simulated driver holds back."""

import ctypes
import functools
import threading

import cuvis_cuda
from support import DEVICE, Foreign


class Held:
    """A stream whose work does not start before `release`."""

    def __init__(self, is_default=False):
        self.stream = cuvis_cuda.Stream(DEVICE)
        self.libc, self.gate = ctypes.CDLL(None), ctypes.create_string_buffer(64)
        self.libc.sem_init(self.gate, 0, 0)
        launch = functools.partial(driver_call, "cuLaunchHostFunc", 10000)
        if not is_default:
            assert launch(self.stream.address, self.libc.sem_wait, self.gate) == 0
            return
        # The default stream is that of the current context.
        context = ctypes.c_void_p()
        assert driver_call("cuStreamGetCtx", 9020, self.stream.address, ctypes.byref(context)) == 0
        assert driver_call("cuCtxPushCurrent", 4000, context) == 0
        assert launch(None, self.libc.sem_wait, self.gate) == 0
        assert driver_call("cuCtxPopCurrent", 4000, ctypes.byref(context)) == 0

    def write(self, image):
        """Writes as a framework's kernel would: through a tensor, unknown to the image."""
        self.tensor = cuvis_cuda.from_dlpack(Foreign(image))
        self.tensor.fill(9, stream=self.stream)

    def release(self):
        self.libc.sem_post(self.gate)

    def release_soon(self):
        threading.Timer(0.1, self.release).start()


def driver():
    return ctypes.CDLL("libcuda.so.1")


def driver_call(name, version, *pointers):
    call = ctypes.c_void_p()
    driver().cuGetProcAddress_v2(name.encode(), ctypes.byref(call), version, 0, None)
    return ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * len(pointers))(call.value)(*pointers)


def calls_on_the_whole_context():
    return sum(map(driver().simulated_cuda_calls, [b"cuCtxRecordEvent", b"cuCtxSynchronize"]))
