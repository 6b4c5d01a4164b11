"""The fenced blocks of a Markdown text, found in one pass."""

import re
import textwrap
from dataclasses import dataclass

# A fence may follow words on its line, as in "Here it is: ```sql".
_OPENER = re.compile(
    r"(?m)(?:(?<!`)(`{3,}+)|^[ \t]*+(~{3,}+))[ \t]*+([\w+#.-]*+)[^`\n]{0,200}+\n"
    r"|(?<!`)```(?!`)(?:(sql|sqlite|json|python|py)\b)?+([^`\n]++)```"
)


@dataclass(frozen=True, slots=True)
class CodeBlock:
    language: str
    """In lower case, and empty if the fence names none."""
    code: str
    start: int
    end: int
    """Where the block lies in the text, with its fences."""
    closed: bool = True


def code_blocks(text: str) -> list[CodeBlock]:
    """Each block in order. The last may never close, and then runs to the end of the text."""
    blocks, position = [], 0
    while opener := _OPENER.search(text, position):
        if opener[5]:
            blocks.append(CodeBlock(opener[4] or "", opener[5].strip(), *opener.span()))
            position = opener.end()
            continue
        fence = opener[1] or opener[2]
        # Only a fence that ends its line closes: a program may hold one in a string.
        closing = re.compile(rf"(?m)(?<!{fence[0]}){fence}{fence[0]}*+[ \t\r]*+(?=$|</)")
        closer = closing.search(text, opener.end())
        stop, position = closer.span() if closer else (len(text), len(text))
        code = textwrap.dedent(text[opener.end() : stop].replace("\r\n", "\n"))
        blocks.append(CodeBlock(opener[3].lower(), code, opener.start(), position, bool(closer)))
    return blocks
