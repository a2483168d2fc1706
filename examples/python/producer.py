"""Loads scene.hdr, shares it, and publishes it once consumer.py has subscribed."""

import torch

import cuvis_cuda

cube = cuvis_cuda.load("scene.hdr")  # .shape, .dtype, .wavelengths, .device
tensor = torch.from_dlpack(cube)  # no copy; keeps the memory alive
payload = cube.export()  # bytes; valid while the cube lives
same = cuvis_cuda.open(payload)  # here, or in any other process

with cuvis_cuda.Publisher("camera", shape=cube.shape, dtype=cube.dtype) as camera:
    camera.wait_for_subscribers(1)
    camera.publish(cube)  # or a NumPy array, or any GPU tensor
