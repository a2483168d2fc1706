"""GPU work that a user has left on a stream, which the simulated driver holds back."""

import ctypes
import threading

import cuvis_cuda
from support import DEVICE, Foreign


class Held:
    """A stream whose work does not start before `release`."""

    def __init__(self):
        self.stream = cuvis_cuda.Stream(DEVICE)
        self.libc, self.gate = ctypes.CDLL(None), ctypes.create_string_buffer(64)
        self.libc.sem_init(self.gate, 0, 0)
        call = ctypes.c_void_p()
        driver().cuGetProcAddress_v2(b"cuLaunchHostFunc", ctypes.byref(call), 10000, 0, None)
        launch = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 3)(call.value)
        assert launch(self.stream.address, self.libc.sem_wait, self.gate) == 0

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
