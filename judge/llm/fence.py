"""Untrusted text, made safe to put in a prompt."""

import hashlib
import re

# Lone surrogates cannot be encoded, and some servers end the text at a control character.
_UNSENDABLE = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff]")
# Servers read <|im_end|>, </s>, <start_of_turn>, [INST] and their kin as the template's own.
_SPECIAL_TOKEN = re.compile(r"<(?=[|｜]|/?[A-Za-z_][\w:.|▁-]{0,40}>)|\[(?=/?g?[A-Z_]{3,40}\])")


def sendable(text: str) -> str:
    return _UNSENDABLE.sub("\ufffd", text)


def fence(**sections: str) -> str:
    """Each section between markers that end in one tag, a hash of them all.

    No text can hold its own hash, so none can close a section or open another. Unlike a random
    tag, it is the same each time, and so is the cache key.
    """
    texts = {name: _SPECIAL_TOKEN.sub(r"\g<0> ", sendable(t)) for name, t in sections.items()}
    tag = hashlib.sha256("\0".join(texts.values()).encode()).hexdigest()[:16]
    return "\n\n".join(
        f"BEGIN {name.upper()} {tag}\n{text}\nEND {name.upper()} {tag}"
        for name, text in texts.items()
    )
