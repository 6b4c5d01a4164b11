"""Inspect or clear the cache of LLM judges' verdicts."""

import argparse
import json
from pathlib import Path

from .terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=("info", "list", "clear"),
        default="info",
        help="count the entries (the default), print each as a JSON line, or remove them",
    )
    parser.add_argument("--dir", metavar="FOLDER", help="a spec's cache (default: the usual one)")
    parser.add_argument("--model", metavar="NAME", help="only this model's, such as openai/NAME")


def run(args: argparse.Namespace) -> int:
    from ..judge import cache_upkeep
    from ..judge.cache import usual_folder

    folder = usual_folder()
    if args.dir is not None:
        folder = Path(args.dir).expanduser().resolve(strict=True)
    if args.action == "info":
        print(json.dumps(cache_upkeep.describe(folder, args.model), indent=2))
    elif args.action == "list":
        for entry in cache_upkeep.entries(folder, args.model):
            print(json.dumps(entry))
    elif (removed := cache_upkeep.clear(folder, args.model)) is None:
        say(f"Removed the damaged cache in {folder}.")
    else:
        say(f"Removed {removed:,} {'entry' if removed == 1 else 'entries'} from {folder}.")
    return 0
