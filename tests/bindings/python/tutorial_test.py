"""Follows docs/tutorial.md as a reader would. manual_test.py checks the commands that install."""

import contextlib
import re
import shlex
import signal
import site
import struct
import sys
import zlib

import numpy as np

from support import PATIENCE, ROOT, TARGET, built, output_of, running

# A fenced block, with the file name that the text before it gives and the output shown after it.
STEP = re.compile(
    r"(?ms)(?:^Save this as `(?P<file>[^`]+)`[^`]*)?"
    r"^```(?P<language>sh|python)\n(?P<code>.*?)^```\n"
    r"(?:\n```text\n(?P<output>.*?)^```\n)?"
)


def pixels_of(path):
    """Decodes an 8-bit RGB PNG, whose compressed bytes depend on the version of zlib."""
    png, position, compressed = path.read_bytes(), 8, b""
    width, height = struct.unpack(">II", png[16:24])
    while position < len(png):
        size, kind = struct.unpack_from(">I4s", png, position)
        compressed += png[position + 8 : position + 8 + size] if kind == b"IDAT" else b""
        position += size + 12
    rows = [[0] * (3 * width + 3)]
    for method, *values in np.frombuffer(zlib.decompress(compressed), "u1").reshape(height, -1):
        row = [0, 0, 0]
        for value, corner, up in zip(values, rows[-1], rows[-1][3:], strict=False):
            left = row[-3]
            estimate = left + up - corner
            _, _, paeth = min((abs(estimate - v), i, v) for i, v in enumerate((left, up, corner)))
            row.append((int(value) + (0, left, up, (left + up) // 2, paeth)[method]) % 256)
        rows.append(row)
    return np.array(rows)[1:, 3:]


def stand_in_for_the_installation(venv):
    (venv / "bin").mkdir(parents=True)
    (venv / "bin/activate").write_text(f"PATH={shlex.quote(str(venv / 'bin'))}:$PATH\n")
    (venv / "bin/cuvis-cuda").symlink_to(built("bin/cuvis-cuda"))
    (venv / "bin/python").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    (venv / "bin/python").chmod(0o755)


def hear_ctrl_c():
    """Tests that a script has started in the background would pass on an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def as_on_this_target(output):
    if TARGET != "host":
        return output
    return output.replace("uint16 on cuda:0", "uint16 on host").replace("on cuda:0", "on cpu")


def test_the_tutorial_prints_and_draws_what_its_page_shows(torch, tmp_path):
    page = (ROOT / "docs/tutorial.md").read_text()
    steps = list(STEP.finditer(page))
    assert sum(bool(step["output"]) for step in steps) == page.count("```text")
    _, first, *_ = steps

    folder = tmp_path / "cuvis-tutorial"
    stand_in_for_the_installation(folder / "venv")
    variables = {"HOME": str(tmp_path), "CUVIS_CUDA_SOCKET_DIR": str(tmp_path)}
    variables |= {"PYTHONUSERBASE": site.getuserbase()}
    variables |= {"CUDA_VISIBLE_DEVICES": ""} if TARGET == "host" else {}

    def terminal(commands, cwd=folder):
        script = f"source ~/cuvis-tutorial/venv/bin/activate\n{commands}"
        return running(
            "bash", "-ec", script, cwd=cwd, environment=variables, preexec_fn=hear_ctrl_c
        )

    with contextlib.ExitStack() as processes:
        for step in steps[1:]:
            if step["language"] == "python":
                (folder / step["file"]).write_text(step["code"])
            elif "leave this running" in step["code"]:
                camera = processes.enter_context(terminal(f"exec {step['code']}"))
            else:
                started = terminal(step["code"], ROOT if step is first else folder)
                assert output_of(started, quiet=False) == as_on_this_target(step["output"]).strip()
        camera.send_signal(signal.SIGINT)
        assert camera.wait(PATIENCE) == 0

    drawn, shown = pixels_of(folder / "tutorial.png"), pixels_of(ROOT / "docs/tutorial.png")
    np.testing.assert_allclose(drawn, shown, atol=2)  # a GPU may round the last bit differently
