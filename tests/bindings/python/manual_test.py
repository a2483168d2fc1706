"""The manual's own text. tests/bindings/examples runs the README's C example."""

import re
import shlex

import numpy as np

import cuvis_cuda
from support import (
    PATIENCE,
    ROOT,
    SHAPE,
    TARGET,
    built,
    only_on,
    output_of,
    python,
    running,
    sample,
)


def readme_blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / "README.md").read_text())


def test_the_readmes_python_runs_beside_the_command_in_its_comment(torch, tmp_path):
    cubes = {"dark": np.full(SHAPE, 2, "uint16"), "scene": sample(2), "white": sample(130)}
    for stem, cube in cubes.items():
        cuvis_cuda.image(cube, "host").save(tmp_path / f"{stem}.hdr")
    variables = {"CUVIS_CUDA_SOCKET_DIR": str(tmp_path)}
    variables |= {"CUDA_VISIBLE_DEVICES": ""} if TARGET == "host" else {}
    place = {"cwd": tmp_path, "environment": variables}

    (code,) = readme_blocks("python")
    (arguments,) = re.findall(r"#.* cuvis-cuda (.*)", code)
    command = f"exec {shlex.quote(str(built('bin/cuvis-cuda')))} {arguments}"
    code += "np.savez('results', tensor.cpu().numpy(), same.numpy(), model_input.numpy())"
    with running("sh", "-c", command, **place) as publisher:
        output = output_of(python(code, **place), quiet=False)
        assert publisher.wait(PATIENCE) == 0

    means = [float(mean) for mean in re.findall(r"tensor\(([0-9.]+)", output)]
    np.testing.assert_allclose(means, [cubes["scene"].mean()], rtol=1e-5)
    tensor, opened, model_input = np.load(tmp_path / "results.npz").values()
    assert np.array_equal(tensor, cubes["scene"]) and np.array_equal(opened, cubes["scene"])
    reflectance = (cubes["scene"] - cubes["dark"]) / (cubes["white"] - cubes["dark"])
    np.testing.assert_allclose(model_input, reflectance.transpose(2, 0, 1), rtol=1e-5)


@only_on("host")
def test_each_shell_command_of_the_readme_has_its_counterpart_in_ci():
    """They install and build, which is too much for a test."""
    steps, installer = (ROOT / ".ci/run").read_text(), (ROOT / "scripts/common.sh").read_text()
    for line in "".join(readme_blocks("sh")).splitlines():
        match shlex.split(line, comments=True):
            case ["sudo", "apt-get", "install", *packages]:
                assert set(packages) <= set(re.findall(r"\bneed (\S+)", installer))
            case ["pip", "install", "."]:
                assert "tests/bindings/python/install" in steps
            case [script, *_]:
                assert script.startswith("scripts/") and f" {script}" in steps


@only_on("host")
def test_the_messages_that_troubleshooting_quotes_are_the_librarys():
    files = [*(ROOT / "src").rglob("*.cpp"), *(ROOT / "bindings/python").rglob("*.py")]
    source = re.sub(r'"\s*\n\s*f?"', "", "".join(file.read_text() for file in files))
    quoted = re.findall(
        r"(?m)^\| `([a-z][^`]* [^`]*)` \|", (ROOT / "docs/troubleshooting.md").read_text()
    )
    parts = [part.strip() for message in quoted for part in message.split("...")]
    assert parts and [part for part in parts if part not in source] == []
