"""Shows that layers.py can fail, on small made-up projects."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOUND = {
    "src/base/a.hpp": "#include <string>",
    "src/os/a.hpp": '#include "base/a.hpp"',
    "src/io/envi/a.hpp": '#include "os/a.hpp"',
    "src/api/a.hpp": '#include "io/envi/a.hpp"',
    "cli/api/a.hpp": '#include "os/a.hpp"',
    "cli/main.cpp": '#include "api/a.hpp"',  # its own
    "bindings/cpp/a.hpp": "",
}
# A file, what it includes, and the complaint.
FAULTS = [
    ("src/base/b.cpp", '"os/a.hpp"', "src/base/b.cpp:1: includes src/os/a.hpp"),
    ("src/io/envi/b.cu", "<api/a.hpp>", "includes src/api/a.hpp"),
    ("src/os/b.hpp", '"../io/envi/a.hpp"', "includes src/io/envi/a.hpp"),
    ("src/api/b.cpp", '"../../cli/api/a.hpp"', "outside the library"),
    ("src/extras/b.cpp", "<string>", "src/extras is not one of the LAYERS"),
    ("bindings/cpp/b.hpp", '"base/a.hpp"', "it may include nothing"),
    ("cli/b.cpp", '"io/envi/a.hpp"', "it may include base, os"),
]


def check(files: dict[str, str]) -> tuple[int, str]:
    with tempfile.TemporaryDirectory() as root:
        for name, text in files.items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(text)
        command = [sys.executable, Path(__file__).with_name("layers.py"), root]
        result = subprocess.run(command, capture_output=True, text=True)
    return result.returncode, result.stderr


class Layers(unittest.TestCase):
    def test_a_sound_project_passes(self):
        self.assertEqual(check(SOUND), (0, ""))

    def test_an_empty_project_fails(self):
        self.assertEqual(check({})[0], 1)

    def test_each_fault_is_named(self):
        for file, included, complaint in FAULTS:
            with self.subTest(file):
                status, errors = check(SOUND | {file: f"#include {included}"})
                self.assertEqual(status, 1)
                self.assertIn(complaint, errors)


if __name__ == "__main__":
    unittest.main()
