"""A library of empty functions, made from a copy of the public headers that a test may edit."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "abi"))
import declarations  # noqa: E402


class StandIn:
    def __init__(self, folder):
        self.headers = shutil.copytree(ROOT / "include", Path(folder, "include"))
        self.library = Path(folder, "libcuvis_cuda.so")

    def edit(self, header, old, new):
        path = next(self.headers.rglob(header))
        text = path.read_text()
        assert text.count(old) == 1, f"{header} holds '{old}' {text.count(old)} times"
        path.write_text(text.replace(old, new))

    def swap(self, header, first, second):
        self.edit(header, first, "<swapped>")
        self.edit(header, second, first)
        self.edit(header, "<swapped>", second)

    def build(self, flags=("-g", "-Wl,-z,nodelete"), without=None, extra=""):
        functions = declarations.Headers(self.headers).functions
        bodies = [f"{functions[name]} {{ return {{}}; }}" for name in functions if name != without]
        source = self.library.with_suffix(".cpp")
        source.write_text("\n".join(['#include "cuvis_cuda.h"', *bodies, extra]))
        subprocess.run(
            [
                os.environ.get("CXX", "c++"),
                "-shared",
                "-fPIC",
                f"-I{self.headers}",
                source,
                f"-Wl,--version-script={ROOT}/abi/exports.map",
                *flags,
                "-o",
                self.library,
            ],
            check=True,
        )

    def run(self, tool, *arguments):
        return subprocess.run(
            [
                sys.executable,
                ROOT / "abi" / tool,
                self.library,
                "--headers",
                self.headers,
                *arguments,
            ],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
