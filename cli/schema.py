"""Print the JSON Schema of specs, which gives an editor completion and hover text.

The schema includes the judge types that your installed packages add. Save it beside your specs:

    fairturn schema > spec.schema.json

Then start each YAML spec with this line:

    # yaml-language-server: $schema=spec.schema.json
"""

import argparse
import json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command has no options."""


def run(args: argparse.Namespace) -> int:
    from ..judge.spec_schema import spec_schema
    from ..judge.types import known_types

    print(json.dumps(spec_schema(known_types()), indent=2))
    return 0
