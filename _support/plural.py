"""Counts in messages."""


def counted(number: int, noun: str) -> str:
    """Such as "1 row" and "1,200 rows". The noun's plural must be made with an s."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
