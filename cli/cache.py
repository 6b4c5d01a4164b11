"""Inspect or clear the cache of LLM judges' verdicts.

With FAIRTURN_REDIS_URL set, it works on the shared cache in Redis, and can also show or reset the
spending that counts towards max_cost. For example:

    fairturn cache clear --model openai/my-judge
"""

import argparse
import json
from pathlib import Path

from .terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=("info", "list", "clear", "spent", "reset-spent"),
        default="info",
        help="info counts the entries, list prints each as a JSON line, and clear removes them "
        "(without --model, it also removes a corrupt cache); with FAIRTURN_REDIS_URL, spent prints "
        "the US dollars that count towards max_cost for each model and address, and reset-spent "
        "sets them to 0 (default: info)",
    )
    parser.add_argument(
        "--dir",
        metavar="FOLDER",
        help="the folder that a spec names as its cache "
        "(default: FAIRTURN_CACHE_DIR, or else ~/.cache/fairturn)",
    )
    parser.add_argument(
        "--model", metavar="NAME", help="act only on this model, such as openai/NAME"
    )


def run(args: argparse.Namespace) -> int:
    if args.action in ("spent", "reset-spent"):
        _spending(args)
    else:
        _verdicts(args)
    return 0


def _verdicts(args: argparse.Namespace) -> None:
    from ..judge.redis import upkeep as redis
    from ..judge.redis.client import redis_url
    from ..judge.store import upkeep as disk
    from ..judge.store.cache import usual_folder

    shared, named = redis_url() is not None, None
    if args.dir is not None:  # With Redis, the folder may be on other machines only.
        named = Path(args.dir).expanduser().resolve(strict=not shared)
    folder = named or usual_folder()
    if args.action == "info":
        found = disk.describe(folder, args.model)
        if shared:
            found = redis.describe(named, args.model) | {"disk": found}
        print(json.dumps(found, indent=2))
    elif args.action == "list":
        listed = redis.entries(named, args.model) if shared else disk.entries(folder, args.model)
        for entry in listed:
            print(json.dumps(entry))
    else:
        if shared:
            _say_removed(redis.clear(named, args.model), "Redis")
        if (removed := disk.clear(folder, args.model)) is None:
            say(f"Removed the damaged cache in {folder}.")
        else:
            _say_removed(removed, folder)


def _say_removed(count: int, place: object) -> None:
    say(f"Removed {count:,} {'entry' if count == 1 else 'entries'} from {place}.")


def _spending(args: argparse.Namespace) -> None:
    from ..judge import JudgeError
    from ..judge.redis import upkeep as redis

    if args.dir is not None:
        raise JudgeError(f"--dir does not apply to {args.action}: spending is counted by model")
    if args.action == "spent":
        for account in redis.spent(args.model):
            print(json.dumps(account))
        return
    accounts = redis.reset_spent(args.model)
    for account in accounts:
        place = f" at {account['base_url']}" if account["base_url"] else ""
        say(f"Reset {account['model']}{place} from ${account['spent']:g} to $0.")
    if not accounts:
        say("Nothing to reset.")
