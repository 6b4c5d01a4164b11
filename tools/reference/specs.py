"""specs.md, from the same JSON Schema that editors use."""

from fairturn.judge.providers.settings import CallLimits, ModelSettings
from fairturn.judge.spec_schema import LLM_FIELDS, definitions, prose
from fairturn.judge.spec_shorthands import Schema
from fairturn.judge.tools.settings import ToolSettings
from fairturn.parsers.rollouts.families import description as family

from .fields import field_list, own_fields, title_of
from .page import Page, first_sentence, link, listed, markdown, table
from .source import docstring, find

_OPENING = """\
This page lists every type of judge and every field that a spec can hold. To learn how a spec is
written and how judges are combined, read [Specs](../specs.md) first.

A field is optional unless it is marked as required. In Python, the same fields are the keyword
arguments of the judge's class, except that a gate's `if` is `condition`."""

_EDITORS = """\
An editor can complete a spec's fields, show their descriptions when you hover over them, and
underline mistakes. For that it needs the JSON Schema of specs. Save the schema beside your specs:

```sh
fairturn schema > spec.schema.json
```

Then name it on the first line of each spec. The path starts at the spec's own folder.

```yaml
# yaml-language-server: $schema=spec.schema.json
type: cascade
judges: [answer, {type: reference, model: openai/my-judge}]
```

That line is a comment, so fairturn ignores it. It is read by yaml-language-server, which the YAML
extension of VS Code and the YAML support of many other editors use. For a spec in JSON, choose the
schema in the editor's settings, because a spec cannot have a `$schema` field.

The command includes the judge types that your installed packages add. The copy in these docs,
[spec.schema.json](spec.schema.json), has only the built-in types. Both accept any fields for a
type that is written as `file.py:Class` or `module:Class`.

The schema checks each field alone. Only loading the spec checks that its fields agree with each
other and that its files exist. The schema takes a bare lower-case word for a type's name, so write
the folder of a trained model as `./model` rather than `model`."""

_JUDGES = """\
Wherever a field takes a judge, you can write any of these:

- A mapping with a `type` and that type's fields. It may also have a `version`, which must be 1.
- The bare name of a type that has no required field, such as `answer`.
- The path of another spec file, or of a trained model's folder.
- `recorded:COLUMN`, which is short for a [`recorded`](#recorded) judge of that column.

The `type` can also name a class of your own, as `file.py:Class` or `module:Class`."""

_TOOLS = """\
These are the entries of an LLM judge's `tools`, which [Tools](../tools.md) explains. An entry is a
mapping with a `type`, or the bare name of a type that has no required field. `file.py:name` or
`module:name` is short for a `function` tool."""

_FAMILY = """\
This describes a model family that fairturn does not know. It is not part of a judge's spec: you
pass it, or the path of a file that holds it, as `--family` or `family=`.
[Model families](../families.md) has an example."""

_GUIDES = {
    "bench.md#recorded-verdicts": "recorded",
    "budget.md": "budget",
    "calibration.md": "calibrated",
    "checks.md": "gold_calls json_schema sql",
    "code.md": "code",
    "custom_judge.md": "llm",
    "instructions.md": "instructions",
    "llm.md": "panel ranking reference rubric",
    "restraint.md": "restraint",
    "reward_model.md": "reward_model",
    "serving.md#the-remote-judge": "remote",
    "specs.md#combinators": "cascade gate route weighted",
    "specs.md#your-own-function": "function",
    "turns.md": "retrieval tool_calls turns",
    "verifier.md": "answer",
}
_FAMILY_PARTS = {
    family._Description: "family",
    family._Pair: "marker-pair",
    family._Call: "call-marker",
}


def page(schema: Schema) -> Page:
    found: dict[str, Schema] = schema["definitions"]
    judges, tools = _of_kind(found, "judge-"), _of_kind(found, "tool-")
    out = Page("Spec reference")
    summaries = {name: first_sentence(markdown(d["description"])) for name, d in judges.items()}
    out.add(_OPENING, table(("Type", "What it does"), ((link(n), s) for n, s in summaries.items())))
    out.heading(2, "Editor completion")
    out.add(_EDITORS)

    out.heading(2, "Judges")
    out.add(_JUDGES)
    for name, judge in judges.items():
        guides = [page for page, names in _GUIDES.items() if name in names.split()]
        _section(
            out, name, judge, *(f"[The guide](../{page}) shows how to use it." for page in guides)
        )

    out.heading(2, "LLM fields")
    sharing = listed((link(name) for name, judge in judges.items() if _shares(judge)), "and")
    shared = found[LLM_FIELDS]
    out.add(f"The judges {sharing} ask a language model, and they all have these fields.")
    for title, names in _llm_groups(own_fields(shared)).items():
        out.heading(3, title)
        out.add(field_list(out, LLM_FIELDS, shared, names))

    out.heading(2, "Tools")
    out.add(_TOOLS)
    for name, tool in tools.items():
        _section(out, f"Tool: {name}", tool)

    out.heading(2, "Nested settings")
    for key in sorted(found, key=title_of):
        if "properties" in found[key] and not key.startswith(("judge-", "tool-", LLM_FIELDS)):
            _section(out, title_of(key), found[key])
    _families(out)
    return out


def _of_kind(found: dict[str, Schema], prefix: str) -> dict[str, Schema]:
    return {key.removeprefix(prefix): found[key] for key in found if key.startswith(prefix)}


def _llm_groups(names: list[str]) -> dict[str, list[str]]:
    limits, model, tools = (c.model_fields for c in (CallLimits, ModelSettings, ToolSettings))
    return {
        "The model": [name for name in names if name in model and name not in limits],
        "The prompt": [name for name in names if name not in tools],
        "Limits on calls": [name for name in names if name in limits],
        "Use of tools": [name for name in names if name in tools and name not in model],
    }


def _shares(definition: Schema) -> list[str]:
    return [n for n, f in definition["properties"].items() if LLM_FIELDS in f.get("$ref", "")]


def _section(out: Page, title: str, definition: Schema, *notes: str) -> None:
    out.heading(3, title)
    out.add(markdown(out.required(title, definition["description"])))
    if shared := _shares(definition):
        fields = listed((f"`{name}`" for name in shared), "and")
        only_some = f"It takes these of the [LLM fields](#{LLM_FIELDS}): {fields}."
        every = f"It takes all the [LLM fields](#{LLM_FIELDS}), of which `model` is required."
        notes = (every if "type" in definition["properties"] else only_some, *notes)
    out.add(" ".join(notes), field_list(out, title, definition, own_fields(definition)))


def _families(out: Page) -> None:
    found = definitions(_FAMILY_PARTS)
    for cls, key in _FAMILY_PARTS.items():
        # These classes leave their fields' docstrings unread, which keeps their import quick.
        members = find(f"{cls.__module__}.{cls.__name__}").members
        for name, field in found[key]["properties"].items():
            field["description"] = prose(docstring(members[name]))
        if key == "family":
            out.heading(2, "Family")
            out.add(_FAMILY, field_list(out, "Family", found[key], own_fields(found[key])))
        else:
            _section(out, title_of(key), found[key])
