"""commands.md, from argparse's own structures. Its formatter varies by terminal and Python."""

import argparse
from collections import defaultdict
from collections.abc import Iterator

from fairturn.cli.main import _parser

from .page import Page, fenced, first_sentence, item, link, listed, markdown, table

_OPENING = "This page lists every command and flag. `fairturn COMMAND --help` prints the same text."
_SHARED = "reading FILE"
"""The title of the group whose flags most commands have."""


def page() -> Page:
    main = _parser()
    [choice] = [a for a in main._actions if isinstance(a, argparse._SubParsersAction)]
    commands: dict[str, argparse.ArgumentParser] = choice.choices
    out = Page("Command reference")
    groups = {name: dict(_groups(out, name, parser)) for name, parser in commands.items()}
    readers = [name for name in commands if _SHARED in groups[name]]
    first, *others = (groups[name][_SHARED] for name in readers)
    shared = [flag for flag in first if all(flag in flags for flags in others)]

    rows = ((link(name), first_sentence(_text(p.description))) for name, p in commands.items())
    out.add(_OPENING, table(("Command", "What it does"), rows), _text(main.epilog))
    notes = defaultdict(str)
    for name, parser in commands.items():
        out.heading(2, name)
        out.add(fenced(_usage(name, parser), "text"))
        out.add(_text(out.required(name, parser.description)))
        notes |= {group.title: _text(group.description) for group in parser._action_groups}
        for title, flags in groups[name].items():
            own = [flag for flag in flags if flag not in shared]
            if title == _SHARED:
                also = ", and these" if own else ""
                end = ":" if own else "."
                out.add(f"It takes the [flags for reading files](#reading-files){also}{end}")
            elif title:
                out.add(f"**{_capitalised(title)}**", notes[title])
            out.add(*own)
        out.add(_text(parser.epilog))

    out.heading(2, "Reading files")
    out.add(f"The commands {listed(map(link, readers), 'and')} have these flags.")
    out.add(notes[_SHARED], *shared)
    return out


def _groups(
    out: Page, command: str, parser: argparse.ArgumentParser
) -> Iterator[tuple[str, list[str]]]:
    """Each group's title and items. The arguments that are in no group have an empty title."""
    positionals, optionals, *named = parser._action_groups
    groups = [("", positionals._group_actions + optionals._group_actions)]
    for title, actions in groups + [(group.title or "", group._group_actions) for group in named]:
        shown = [a for a in actions if a.dest != "help" and a.help != argparse.SUPPRESS]
        yield title, [_item(out, command, action) for action in shown]


def _item(out: Page, command: str, action: argparse.Action) -> str:
    about = out.required(f"{command} {_spelling(action)}", action.help) % vars(action)
    facts = ["required"] if action.required and action.option_strings else []
    if action.nargs != 0 and action.default not in (None, []) and "default" not in about:
        facts.append(f"default `{action.default}`")
    return item(_spelling(action), facts, _text(about))


def _spelling(action: argparse.Action) -> str:
    choices = "{" + ",".join(map(str, action.choices)) + "}" if action.choices else ""
    name = action.metavar or choices or action.dest.upper()
    if isinstance(name, tuple):
        values = " ".join(name)
    elif isinstance(action.nargs, int):
        values = " ".join([name] * action.nargs)
    else:
        values = {"?": f"[{name}]", "*": f"[{name} ...]", "+": f"{name} ..."}.get(
            action.nargs or ""
        )
    return f"{', '.join(action.option_strings)} {name if values is None else values}".strip()


def _usage(command: str, parser: argparse.ArgumentParser) -> str:
    words = [_spelling(a) for a in parser._actions if not a.option_strings]
    flags = [a for a in parser._actions if a.option_strings and a.dest != "help"]
    words += [_spelling(action) for action in flags if action.required]
    return " ".join(["fairturn", command, *words, "[FLAGS]" * bool(flags)])


def _text(text: str | None) -> str:
    return markdown(text, plain=True, code="sh")


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
