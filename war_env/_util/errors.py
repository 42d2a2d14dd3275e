"""The error for a user's mistake, and the checks that word it."""

import difflib
import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

_CLOSE = 0.66  # difflib's ratio for three letters with two of them swapped
_LONGEST_TYPO = 200


class WarError(ValueError):
    """Bad input. The message names the cause and the fix. It is a `ValueError`."""


def unknown(kind: str, value: object, choices: Iterable[str], like: str | None = None) -> WarError:
    """The error for a `value` that is none of `choices`, with one that is close to it, or to `like`."""
    names = list(choices)
    typed = (like or str(value))[:_LONGEST_TYPO].lower()
    nearest = difflib.get_close_matches(typed, names, n=1, cutoff=_CLOSE)
    if not nearest and len(typed) > 2:
        nearest = [name for name in names if name.startswith(typed)]
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return WarError(f"Unknown {kind} {value!r:.200}.{hint} Choose from: {', '.join(names)}.")


def one_of(kind: str, value: object, choices: Iterable[str]) -> str:
    """`value`, if it is one of `choices`."""
    names = list(choices)
    if not isinstance(value, str) or value not in names:
        raise unknown(kind, value, names)
    return names[names.index(value)]  # `value` may be a user's own subclass of str.


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`."""
    if type(value) is int and low <= value <= high:
        return value
    wanted = f"{name} must be a whole number from {low:,} to {high:,}"
    if isinstance(value, bool | np.bool_):
        raise WarError(f"{wanted}, not {value!r}.")
    try:
        number = operator.index(value)
    except TypeError:
        raise WarError(f"{wanted}, not {value!r}.") from None
    if not low <= number <= high:
        given = f"{number:,}" if number.bit_length() <= 128 else "one so large"
        raise WarError(f"{wanted}, not {given}. The nearest is {min(max(number, low), high):,}.")
    return number


def switch(name: str, value: object) -> bool:
    """`value` as a bool, if it is one."""
    if not isinstance(value, bool | np.bool_):
        raise WarError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def is_just(value: object, number: int) -> bool:
    """Whether `value`, which may be anything at all, is this single number."""
    return isinstance(value, int | float | np.number) and value == number
