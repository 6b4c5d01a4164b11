"""Serve judges over HTTP. API keys come from FAIRTURN_API_KEYS."""

import argparse
import os

from .cluster import add_ray, ray_options
from .options import given

_PASSED_ON = """host port max_body_bytes max_rows max_pending_rows rate_limit no_auth log
stuck_seconds grace_seconds idle_seconds"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--judge",
        nargs="+",
        action="extend",
        metavar="[NAME=]SPEC",
        help="the judges to serve; the first is the default (default: answer)",
    )
    add("--host", help="any but loopback needs API keys or --no-auth (default: 127.0.0.1)")
    add("--port", type=int, metavar="N", help="0 picks a free one (default: 8000)")
    add("--no-auth", action="store_true", help="serve anyone who can reach the address")
    add("--rate-limit", type=float, metavar="N", help="rows a minute for each key (default: none)")
    add("--max-rows", type=int, metavar="N", help="in one request (default: 1,024)")
    add("--max-body-bytes", type=int, metavar="N", help="in one request (default: 32 MiB)")
    add("--max-pending-rows", type=int, metavar="N", help="in flight, before 429 (default: 2,048)")
    add("--stuck-seconds", type=float, metavar="N", help="before /health gives 503 (default: 45)")
    add("--grace-seconds", type=float, metavar="N", help="for requests after SIGTERM (default: 40)")
    add("--idle-seconds", type=float, metavar="N", help="before a connection closes (default: 75)")
    add("--log", metavar="FILE", help="append each rollout and its score, as JSON Lines")
    add(
        "--redis",
        metavar="URL",
        help="share the cache and the providers' limits (default: FAIRTURN_REDIS_URL)",
    )
    add_ray(parser, "--replicas", "--workers")


def run(args: argparse.Namespace) -> int:
    from ..server import serve

    if args.redis:
        os.environ["FAIRTURN_REDIS_URL"] = args.redis
    serve(args.judge or "answer", ray=ray_options(args), **given(args, _PASSED_ON))
    return 0
