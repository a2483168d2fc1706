"""The scripts of bench/python run. Their figures are not judged here."""

import re
import sys

import pytest

from support import PATIENCE, ROOT, only_on, output_of, running


@only_on("host")
def test_the_benchmark_measures_every_row(torch):
    program = ROOT / "bench/python/handover.py"
    output = output_of(running(sys.executable, program, "--device=host", "--frames=3"), quiet=False)
    assert len(re.findall(r"\| [0-9.]+ µs \| [0-9.]+ µs \|", output)) == 11


@only_on("host")
def test_the_benchmark_of_a_busy_gpu_measures_every_row(torch):
    program = ROOT / "bench/python/busy_gpu.py"
    options = "--device=host", "--seconds=0.1", "--rounds=1", f"--limit={PATIENCE}"
    output = output_of(running(sys.executable, program, *options), quiet=False)
    assert len(re.findall(r"(\| [0-9,.]+ ){3}\|", output)) == 3


@only_on("host")
def test_the_benchmark_of_the_host_measures_its_peer_or_says_why_not():
    program = ROOT / "bench/python/host_handover.py"
    output = output_of(running(sys.executable, program, "--frames=3"), quiet=False)
    rows = re.findall(r"\| [0-9.]+ µs \| [0-9.]+ µs \|", output)
    assert len(rows) == (2 if "iceoryx2 is skipped" in output else 4)


@only_on("host")
def test_the_benchmark_of_spectral_steps_measures_every_row_of_the_host():
    program = ROOT / "bench/python/spectral_steps.py"
    options = "--device=host", "--sizes=9x33x20", "--spectra=50", "--runs=1"
    output = output_of(running(sys.executable, program, *options))
    assert len(re.findall(r"(\| [0-9,.]+ ){5}\|", output)) == 5


@only_on("host")
def test_the_benchmark_of_files_measures_every_row():
    pytest.importorskip("imagecodecs", reason="needs tifffile and imagecodecs")
    options = "--device=host", "--runs=1", "--cube-lines=4", "--scan-lines=64"
    output = output_of(running(sys.executable, ROOT / "bench/python/files.py", *options))
    assert len(re.findall(r"(?m)\| [0-9.]+ \|$", output)) == 15


@only_on("host")
def test_the_benchmark_of_the_loader_measures_every_row(torch):
    program = ROOT / "bench/python/loader.py"
    options = "--device=host", "--shape=20x24x5", "--patch=8", "--files=4", "--workers=1"
    options += "--seconds=0.05", f"--limit={PATIENCE}"
    output = output_of(running(sys.executable, program, *options), quiet=False)
    assert len(re.findall(r"(?m)\| [0-9.]+ \|$", output)) == 5


@only_on("host")
def test_the_benchmark_of_the_relay_measures_its_row(torch):
    program = ROOT / "bench/python/relay.py"
    options = "--device=host", "--shape=20x24x5", "--frames=12", f"--limit={PATIENCE}"
    output = output_of(running(sys.executable, program, *options), quiet=False)
    assert len(re.findall(r"(?m)\| [0-9.]+ \|$", output)) == 1
