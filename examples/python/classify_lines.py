"""Trains a classifier on a cube, and runs it on that cube's lines as a live camera sends them.

    python classify_lines.py corn-kernel-hyperspectral.hdr results

It needs scikit-learn. The folder gets the chain (sorter.json), the class map (classes.hdr), and
pictures of the scene and its classes.
"""

import os
import sys
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline

import cuvis_cuda
from cuvis_cuda import steps

LINES_PER_SECOND = 200

cube = cuvis_cuda.load(sys.argv[1])
folder = Path(sys.argv[2] if len(sys.argv) > 2 else ".")
folder.mkdir(parents=True, exist_ok=True)

# The model is trained on the results of the very steps that will run before it. With references,
# add dark= and white= to both conversions.
preparation = [steps.savitzky_golay(15, 3), steps.bin(4), steps.snv()]
prepared = cuvis_cuda.convert(cube, steps=preparation).numpy()
is_valid = np.isfinite(prepared).all(axis=2)
training = prepared[::2][is_valid[::2]].astype("float64")
# Three clusters stand in for the labels that you would draw.
labels = [f"material {n + 1}" for n in KMeans(3, n_init=3, random_state=0).fit_predict(training)]
model = make_pipeline(PCA(8, random_state=0), LinearDiscriminantAnalysis()).fit(training, labels)
steps.save([preparation, steps.from_sklearn(model)], folder / "sorter.json")

# The camera's side, which would be a process of its own. Its subscribers get classes.
name = f"belt-{os.getpid()}"
raw: dict[str, Any] = {
    "shape": (None, cube.width, cube.channels),
    "dtype": cube.dtype,
    "wavelengths": cube.wavelengths,
}
classifier = cuvis_cuda.Conversion(raw, steps=folder / "sorter.json")
belt = cuvis_cuda.Publisher(name, **raw, live=True, conversion=classifier)


def scan() -> None:
    with belt:
        for line in cube.numpy():
            belt.publish(line)
            time.sleep(1 / LINES_PER_SECOND)


# The sorter's side.
windows = []
with cuvis_cuda.Subscriber(name, "every", window=8, partial=True) as sorter:
    threading.Thread(target=scan).start()
    for window in sorter:
        windows.append(window.numpy().copy())
        keys = window.metadata
        counts = np.bincount(windows[-1].ravel(), minlength=3)[:3]
        print(f"from line {window.sequence}: {counts.tolist()} pixels of each material")

classes = cuvis_cuda.image(np.concatenate(windows), metadata=keys)
classes.save(folder / "classes.hdr")
for stem, image in {"scene": cube, "classes": classes}.items():
    (folder / f"{stem}.png").write_bytes(image._repr_png_() or b"")

expected = np.searchsorted(model.classes_, model.predict(prepared[is_valid].astype("float64")))
agreement = np.mean(classes.numpy()[is_valid][:, 0] == expected)
print(f"{agreement:.1%} of {len(expected)} pixels have the class that scikit-learn gives")
