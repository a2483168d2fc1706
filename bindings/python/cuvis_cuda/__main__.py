"""Starts the cuvis-cuda program that the wheel carries."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).parent / "bin" / "cuvis-cuda"
    # Python ignores these signals, and the program would inherit that through exec.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [program.name, *sys.argv[1:]])


if __name__ == "__main__":
    main()
