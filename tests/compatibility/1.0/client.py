"""client.py FRAME.hdr: loads, shares, converts and streams a cube as a program of 1.0 does."""

import os
import sys

import cuvis_cuda

with cuvis_cuda.load(sys.argv[1], device="host") as cube:
    assert cube.shape == (1, 2, 3) and list(cube.wavelengths) == [460, 550, 640.5]
    assert dict(cube.metadata) == {
        "description": "{Ulm, Straße}",
        "sensor type": "X20",
        "frame channel": "recorded",
        "frame sequence": "1",
        "frame timestamp": "7",
        "frame published": "2026-12-26T09:35:27.488465Z",
        "frame user data": "6e6f7465",
    }
    same = cuvis_cuda.open(cube.export())
assert same.numpy().tolist() == [[[1, 2, 3], [400, 500, 600]]]

name = f"client-{os.getpid()}"
conversion = cuvis_cuda.Conversion(same, wavelengths=[640, 460], scale=0.5, layout="bsq")
with cuvis_cuda.Publisher.like(name, conversion) as publisher:
    subscriber = cuvis_cuda.Subscriber(name, policy="every")
    publisher.publish(conversion(same, out=publisher.acquire()))
assert [(frame.sequence, frame.numpy().tolist()) for frame in subscriber] == [
    (1, [[[1.5, 300]], [[0.5, 200]]])
]
