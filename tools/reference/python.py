"""python.md, from the signatures and docstrings of the public names."""

import re
from collections.abc import Iterator
from contextlib import suppress

import griffe

from fairturn.judge.imports import import_object
from fairturn.judge.spec_schema import definitions
from fairturn.judge.types import BUILT_IN

from .fields import field_list, own_fields
from .page import ROOT, Page, anchor, fenced, item, markdown, table
from .source import docstring, exports, find, module_docstring

_OPENING = """\
This page lists every public name, under the module that you import it from. Any other module or
name may change between releases. The fields of the judges are in the [spec reference](specs.md).

In a signature, `Spec` is anything that [`load`](#load) takes, and `Source` is anything that
[`read_rollouts`](#read_rollouts) takes as its `path`."""

_PACKAGES = "parsers judge judge.providers training benchmarks calibration server cli".split()
_NOT_ADAPTERS = {"__init__", "advantages"}
_OF_SEVERAL_TRAINERS = {"advantages", "compute_score", "reward_function"}
_IN_SPECS = {path.replace(":", "."): name for name, path in BUILT_IN.items()} | {
    "fairturn.judge.combinators.weighted.Part": "part",
    "fairturn.judge.llm.base.LLMJudge": "llm-fields",
    "fairturn.judge.providers.settings.ModelSettings": "llm-fields",
}
_KEYWORDS = {
    "fairturn.server.launch.create_app": ("options", "fairturn.server.options:ServerOptions"),
    "fairturn.server.launch.serve": ("ray", "fairturn.server.ray.options:RayOptions"),
}
"""A function's argument whose keys are the fields of a class."""
_INTERNAL = {
    "ColumnError": "message",
    "Gold": "with_cases",
    "RewardFunction": "family finish read report rewards rollouts",
    "Summary": "add",
    "TurnScoring": "config rollout_config tokenizer",
}
"""Members that only fairturn or a trainer uses, although their names have no underscore."""
_WIDTH = 88


def page() -> Page:
    modules = {f"fairturn.{package}": "" for package in _PACKAGES} | dict(_adapters())
    titles: dict[str, dict[str, griffe.Object]] = {}
    seen = set()
    for module, prefix in modules.items():
        titles[module] = {}
        for name in sorted(exports(module), key=lambda name: (name[0].isupper(), name.lower())):
            if (thing := find(f"{module}.{name}")).path not in seen:
                seen.add(thing.path)
                titles[module][prefix * (name in _OF_SEVERAL_TRAINERS) + name] = thing

    out = Page("Python reference")
    rows = (
        (f"[`{module}`](#{anchor(module)})", ", ".join(map(_link, things)))
        for module, things in titles.items()
    )
    out.add(_OPENING, table(("Module", "Names"), rows))
    for module, things in titles.items():
        out.heading(2, module)
        if modules[module]:
            out.add(*_described(out.required(module, module_docstring(module))))
        for title, thing in things.items():
            _entry(out, title, thing)
    return out


def _adapters() -> Iterator[tuple[str, str]]:
    """The modules of `training` that export names of their own, each for a trainer."""
    folder = ROOT / "training"
    files = {file.stem: file for file in folder.glob("*.py")}
    files |= {file.parent.name: file for file in folder.glob("*/__init__.py")}
    for name in sorted(files.keys() - _NOT_ADAPTERS):
        if "\n__all__ = " in files[name].read_text(encoding="utf-8"):
            yield f"fairturn.training.{name}", f"{name}."


def _link(title: str) -> str:
    return f"[`{title.rpartition('.')[2]}`](#{anchor(title)})"


def _entry(out: Page, title: str, thing: griffe.Object) -> None:
    out.heading(3, title)
    about = out.required(title, docstring(thing))
    if signature := _signature(thing):
        out.add(fenced(signature, "python"))
    out.add(*_described(about))
    if thing.path in _KEYWORDS:
        argument, path = _KEYWORDS[thing.path]
        keys = definitions({import_object(path): argument})[argument]
        out.add(f"**The keys of `{argument}`**", field_list(out, title, keys, own_fields(keys)))
    if place := _IN_SPECS.get(thing.path):
        out.add(f"Its fields are in the spec reference, under [`{place}`](specs.md#{place}).")
    elif isinstance(thing, griffe.Class):
        _members(out, title, thing)


def _members(out: Page, title: str, cls: griffe.Class) -> None:
    """Its fields and properties, and the methods that have a docstring."""
    private_bases = [base for base in cls.mro() if base.name.startswith("_")]
    found = {name: m for owner in [*private_bases, cls] for name, m in owner.members.items()}
    internal = _INTERNAL.get(title, "").split()
    members = [m for name, m in found.items() if name[0] != "_" and name not in internal]
    shown = [
        m for m in members if isinstance(m, griffe.Attribute) and (m.annotation or m.docstring)
    ]
    attributes = [
        item(
            attribute.name,
            [f"`{_code(attribute.annotation)}`"] if attribute.annotation else [],
            markdown(out.required(f"{title}.{attribute.name}", docstring(attribute))),
        )
        for attribute in shown
    ]
    if attributes:
        out.add("**Attributes**", *attributes)
    for method in members:
        if isinstance(method, griffe.Function) and method.docstring:
            out.heading(4, f"{title}.{method.name}")
            out.add(fenced(_signature(method), "python"), *_described(docstring(method)))


def _signature(thing: griffe.Object) -> str:
    if isinstance(thing, griffe.Function):
        start = "async " * ("async" in thing.labels) + thing.name
        return _call(start, thing, f" -> {_code(thing.returns)}")
    if not isinstance(thing, griffe.Class) or thing.path in _IN_SPECS:
        return ""
    own = thing.members.get("__init__")
    if isinstance(own, griffe.Function) and "Args:" in docstring(thing):  # Else we make it.
        return _call(thing.name, own, "")
    bases = [str(base) for base in thing.bases if str(base).endswith("Error")]
    return f"class {thing.name}({', '.join(bases)})" if bases else ""


def _call(start: str, function: griffe.Function, end: str) -> str:
    words: list[str] = []
    for parameter in function.parameters:
        kind, word = parameter.kind, parameter.name
        stars = {griffe.ParameterKind.var_positional: "*", griffe.ParameterKind.var_keyword: "**"}
        if word in ("self", "cls"):
            continue
        if kind is griffe.ParameterKind.keyword_only and not any(w[0] == "*" for w in words):
            words.append("*")
        if parameter.annotation:
            word += f": {_code(parameter.annotation)}"
        if kind and kind in stars:
            word = stars[kind] + word
        elif parameter.default is not None:
            word += f" = {_code(parameter.default)}"
        words.append(word)
    if len(line := f"{start}({', '.join(words)}){end}") <= _WIDTH:
        return line
    return f"{start}(\n" + "".join(f"    {word},\n" for word in words) + f"){end}"


def _code(expression: str | griffe.Expr | None) -> str:
    """With constants and lists of choices spelt out, since the reader cannot import their names."""
    if not isinstance(expression, griffe.Expr):
        return str(expression)
    return "".join(map(_spelt_out, expression.iterate(flat=True)))


def _spelt_out(word: str | griffe.Expr) -> str:
    if isinstance(word, griffe.ExprName) and word.canonical_path.startswith("fairturn."):
        with suppress(KeyError):  # A class's own name for something.
            value = getattr(find(word.canonical_path), "value", None)
            if isinstance(value, str) or str(value).startswith("Literal["):
                return str(value)
    return str(word)


def _described(text: str) -> Iterator[str]:
    """A docstring in Google's style."""
    for section in griffe.Docstring(text).parse("google", warnings=False):
        if isinstance(section, griffe.DocstringSectionText):
            yield from _with_examples(section.value)
        elif isinstance(section, griffe.DocstringSectionAdmonition):
            yield from (f"{section.title}:", markdown(section.value.description))
        elif isinstance(section, griffe.DocstringSectionReturns | griffe.DocstringSectionYields):
            lines = [f"{v.name}: " * bool(v.name) + v.description for v in section.value]
            yield f"**{section.kind.value.capitalize()}:** " + markdown("\n".join(lines))
        else:
            kind = section.kind.value.replace("parameters", "arguments")
            names = [getattr(entry, "name", None) or entry.annotation for entry in section.value]
            texts = [markdown(entry.description) for entry in section.value]
            yield f"**{kind.capitalize()}**"
            yield from (item(str(n), [], text) for n, text in zip(names, texts, strict=True))


def _with_examples(text: str) -> Iterator[str]:
    for index, piece in enumerate(re.split(r"(?m)(^>>>.*(?:\n.+|\n(?=\n>>>))*)", text)):
        yield fenced(piece, "pycon") if index % 2 else markdown(piece)
