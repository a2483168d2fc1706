"""Prints the mean of each frame that producer.py publishes. Either may start first."""

import torch

import cuvis_cuda

for frame in cuvis_cuda.Subscriber("camera", policy="every"):  # ends when the publisher closes
    print(torch.from_dlpack(frame).float().mean())
