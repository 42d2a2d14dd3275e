"""Putting things into sentences."""

from collections.abc import Sequence


def listed(items: Sequence[str]) -> str:
    """Items in a sentence, as in "A, B and C"."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"
