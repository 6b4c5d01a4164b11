"""Write docs/reference from the source, and name whatever has no description there."""

import argparse
import json
import sys
from pathlib import Path

from fairturn.judge.spec_schema import spec_schema

from . import commands, python, specs
from .page import ROOT


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.reference", description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare the files, and write none")
    parser.add_argument("--out", type=Path, default=ROOT / "docs/reference", help="their folder")
    args = parser.parse_args()

    schema = spec_schema()
    pages = {"specs.md": specs.page(schema), "commands.md": commands.page()}
    pages["python.md"] = python.page()
    files = {name: page.text() for name, page in pages.items()}
    files["spec.schema.json"] = json.dumps(schema, indent=2) + "\n"

    problems = [
        f"{name}: {what} has no description: give it a docstring or a help text"
        for name, page in pages.items()
        for what in page.undescribed
    ]
    for name, text in files.items():
        path = args.out / name
        if not args.check:
            args.out.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", newline="\n")
        elif not path.exists() or path.read_text(encoding="utf-8") != text:
            problems.append(f"{name} is out of date: run make docs")
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
