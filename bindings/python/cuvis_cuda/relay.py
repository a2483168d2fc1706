"""Carries a channel from the machine of rank 0 to the machines of all other ranks.

Start it on each machine with `torchrun --nproc-per-node 1 ... -m cuvis_cuda.relay NAME`.
torch.distributed neither authenticates nor encrypts: use it only on a network that you trust.
"""

import argparse
import importlib.util
import os
from typing import get_args

from ._subscriber import Policy

_TORCHRUNS_VARIABLES = {"RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"}
_MIN_TIMEOUT = 2


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="cuvis_cuda.relay", description=__doc__)
    add = parser.add_argument
    add("name", help="of the channel")
    add(
        "--policy",
        choices=get_args(Policy),
        default="latest",
        help="with latest, the default, a slow machine loses frames; with every, the camera waits",
    )
    add("--device", help="where this machine publishes: by default its first GPU, or else host")
    add(
        "--backend",
        choices=["gloo", "nccl"],
        help="by default nccl if every rank has a GPU of its own, and else gloo",
    )
    add("--follow", action="store_true", help="go on with the camera's next publisher")
    add("--wait", type=int, default=0, metavar="N", help="publish once N subscribers are there")
    add(
        "--timeout",
        type=float,
        default=60,
        metavar="SECONDS",
        help="how long rank 0 may be silent, or one frame may take; 60 by default",
    )
    options = parser.parse_args()
    if not options.timeout >= _MIN_TIMEOUT or options.wait < 0:
        parser.error(f"--timeout must be at least {_MIN_TIMEOUT}, and --wait at least 0")
    if importlib.util.find_spec("torch") is None:
        parser.error("it needs PyTorch: pip install torch")
    if not os.environ.keys() >= _TORCHRUNS_VARIABLES:
        parser.error("start it with torchrun, on each machine")
    if int(os.environ["WORLD_SIZE"]) < 2:
        parser.error("it needs two machines or more: give torchrun --nnodes")
    return options


def main() -> None:
    """Runs one rank, with the arguments of the command line."""
    options = _options()
    # Only now, so that --help and a mistake in the arguments need no PyTorch.
    from ._relay_rank import run

    run(options)


if __name__ == "__main__":
    main()
