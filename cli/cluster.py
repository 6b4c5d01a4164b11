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
        help="the cluster to join, or auto; a ray:// address does not work "
        "(default: RAY_ADDRESS, or else a private Ray on this machine)",
    )
    add(
        *workers,
        dest="workers",
        type=int,
        metavar="N",
        help="the number of workers, each of which loads the judges once "
        "(default: as many as the cluster's CPUs and GPUs fit)",
    )
    add(
        "--cpus-per-worker",
        type=float,
        metavar="X",
        help="the CPUs reserved for each worker, and its OMP_NUM_THREADS unless that is set "
        "(default: 1)",
    )
    add(
        "--gpus-per-worker",
        type=float,
        metavar="X",
        help="the GPUs reserved for each worker: a fraction of one, or a whole number (default: 0)",
    )


def ray_options(args: argparse.Namespace) -> dict[str, Any] | None:
    """None without --ray."""
    from ..judge import SpecError

    options = given(args, _PASSED_ON)
    if options and not args.ray:
        raise SpecError("a Ray address, and the number and size of workers, need --ray")
    return options if args.ray else None
