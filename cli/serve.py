"""Serve judges over HTTP.

Use it when several trainers should share one judge, or when a trainer takes a reward URL. The API
keys that clients must send come from FAIRTURN_API_KEYS, separated by commas. For example:

    fairturn serve --judge answer math=examples/math.yaml --port 8000
"""

import argparse
import os

from .cluster import add_ray, ray_options
from .options import given

_PASSED_ON = """host port max_body_bytes max_rows max_pending_rows rate_limit no_auth log
stuck_seconds grace_seconds idle_seconds"""
_NUMBERS = {
    "--port": (int, "the port to listen on, where 0 picks a free one (default: 8000)"),
    "--rate-limit": (
        float,
        "the rows a minute allowed to each key, or to all callers together if there are no keys "
        "(default: no limit)",
    ),
    "--max-rows": (int, "the most rows in one request (default: 1,024)"),
    "--max-body-bytes": (
        int,
        "the largest body of a request; its JSON may also nest at most 100 levels, hold at most "
        "500,000 lists and objects, and take at most 60 seconds to arrive (default: 32 MiB)",
    ),
    "--max-pending-rows": (
        int,
        "answer 429 once this many rows are in flight, or four times --max-body-bytes "
        "(default: 2,048)",
    ),
    "--stuck-seconds": (
        float,
        "how long a judge may make no progress before /health gives 503 (default: 45)",
    ),
    "--grace-seconds": (
        float,
        "how long the requests in flight may take to finish after SIGTERM (default: 40)",
    ),
    "--idle-seconds": (
        float,
        "close a connection that takes longer than this to read its reply and send the next "
        "request's headers; the first headers must arrive within 30 seconds (default: 75)",
    ),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--judge",
        nargs="+",
        action="extend",
        metavar="[NAME=]SPEC",
        help="the judges to serve, each named by NAME=, or else after its file or its type; "
        "the first answers requests that name no judge (default: answer)",
    )
    add(
        "--host",
        help="the address to listen on; any but loopback needs API keys or --no-auth "
        "(default: 127.0.0.1)",
    )
    add("--no-auth", action="store_true", help="serve anyone who can reach the address")
    for flag, (kind, about) in _NUMBERS.items():
        add(flag, type=kind, metavar="N", help=about)
    add(
        "--log",
        metavar="FILE",
        help="append each row to this JSON Lines file, with its judge, its score, and its group "
        "and GRPO advantage within the request",
    )
    add(
        "--redis",
        metavar="URL",
        help="share the cache and the providers' limits through this Redis; use the variable "
        "instead if the URL has a password (default: FAIRTURN_REDIS_URL)",
    )
    add_ray(parser, "--replicas", "--workers")


def run(args: argparse.Namespace) -> int:
    from ..server import serve

    if args.redis:
        os.environ["FAIRTURN_REDIS_URL"] = args.redis
    serve(args.judge or "answer", ray=ray_options(args), **given(args, _PASSED_ON))
    return 0
