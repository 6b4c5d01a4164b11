"""The options that put a command's judges on Ray."""

import argparse
from typing import Any

from .options import given

_PASSED_ON = "address workers cpus_per_worker gpus_per_worker"


def add_ray(parser: argparse.ArgumentParser, *workers: str) -> None:
    """`workers` is the command's own flags for their number."""
    add = parser.add_argument_group("on Ray").add_argument
    add("--ray", action="store_true", help="run the judges on Ray's workers")
    add(
        "--ray-address",
        dest="address",
        metavar="HOST:PORT",
        help="a cluster to join, or auto (default: RAY_ADDRESS, else a private local Ray)",
    )
    add(*workers, dest="workers", type=int, metavar="N", help="how many (default: all that fit)")
    add("--cpus-per-worker", type=float, metavar="X", help="reserved for each (default: 1)")
    add("--gpus-per-worker", type=float, metavar="X", help="reserved for each (default: 0)")


def ray_options(args: argparse.Namespace) -> dict[str, Any] | None:
    """None without --ray."""
    from ..judge import SpecError

    options = given(args, _PASSED_ON)
    if options and not args.ray:
        raise SpecError("a Ray address, and the number and size of workers, need --ray")
    return options if args.ray else None
