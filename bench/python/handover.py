"""Times a finished 55 MB cube from its publish to a PyTorch tensor in hand in another process."""

import sys

import torch

from pairs import measure, parser_of, print_row
from routes import ROUTES

PEERS = {"queue": "the Queue", "mapped_queue": "the mapped Queue", "ring": "the ring"}


def speed_up(key: str, peer: str, medians: dict[str, float]) -> str:
    if key == peer or peer not in medians:
        return ""
    return f"{medians[peer] / medians[key]:.2f} x"


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("--device", default="cuda:0", help="a GPU, or host")
    options = parser.parse_args()
    print_row("", "median", "99th percentile", *[f"faster than {peer}" for peer in PEERS.values()])
    print_row("---", *["--:"] * (2 + len(PEERS)))

    device = options.device
    medians: dict[str, float] = {}
    for key, timing in measure(ROUTES, options):
        if timing is None:
            print_row(ROUTES[key].label, "failed")
            continue
        medians[key], device = timing.median, timing.device
        ratios = [speed_up(key, peer, medians) for peer in PEERS]
        print_row(ROUTES[key].label, *timing.cells, *ratios)
    print(f"\n{device}, PyTorch {torch.__version__}, {options.frames} frames a row")
    sys.exit(len(medians) < len(ROUTES))


if __name__ == "__main__":
    main()
