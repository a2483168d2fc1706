"""Trains a small network to tell a bright object from its background, on patches of a cube.

    python train_patches.py corn-kernel-hyperspectral.hdr

It needs PyTorch, and uses a GPU if there is one.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import torch

import cuvis_cuda
from cuvis_cuda import steps

EPOCHS = 8

# The brighter half of the pixels stands in for a mask that you would draw.
brightness = cuvis_cuda.load(sys.argv[1]).numpy().mean(axis=2)
folder = tempfile.TemporaryDirectory()
np.save(mask := Path(folder.name) / "mask.npy", brightness > np.median(brightness))

loader = cuvis_cuda.Loader(
    [sys.argv[1]],
    batch_size=16,
    patch=(8, 8),
    patches_per_file=128,
    labels=[mask],
    shuffle=True,
    cache=1 << 30,
    # SNV takes the brightness out, so the network has to learn the spectra's shapes.
    steps=[steps.bin(4), steps.snv()],
    layout="bsq",
)

torch.manual_seed(0)
model = torch.nn.Sequential(
    torch.nn.Conv2d(loader.shape[0], 16, 1),
    torch.nn.BatchNorm2d(16),
    torch.nn.ReLU(),
    torch.nn.Conv2d(16, 2, 3, padding=1),
).to("cpu" if loader.device == "host" else loader.device)
optimizer = torch.optim.Adam(model.parameters(), lr=0.003)

for epoch in range(EPOCHS):
    losses = []
    for batch in loader:
        assert batch.labels is not None
        scores = model(batch.data.torch().nan_to_num())  # a flat spectrum has no SNV
        loss = torch.nn.functional.cross_entropy(scores, batch.labels.torch())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.detach())
    print(f"epoch {epoch}: loss {torch.stack(losses).mean():.4f}")
folder.cleanup()
