"""`info["bids"]` in the Gymnasium env: a list to programs, and a single value to Minari.

Minari takes a plain list apart, and mistakes any kind of list in a reset's info for its own buffer.
"""

from typing import Any


class Bids(list[int]):
    """A step's bids."""

    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle is a plain list."""
        return list, (list(self),)


class NoBids(tuple[int, ...]):
    """A reset's bids, zeros unless it starts in the middle. They read as a list does."""

    __slots__ = ()
    __hash__ = tuple.__hash__
    __reduce__: Any = Bids.__reduce__

    @property
    def shape(self) -> tuple[int]:
        """What Minari sizes its data set by."""
        return (len(self),)

    def copy(self) -> list[int]:
        """A plain list."""
        return list(self)

    def __getitem__(self, index: Any) -> Any:
        return list(self)[index]

    def __eq__(self, other: object) -> bool:
        return list(self) == (list(other) if isinstance(other, NoBids) else other)

    def __ne__(self, other: object) -> bool:
        return list(self) != (list(other) if isinstance(other, NoBids) else other)

    def __add__(self, other: Any) -> Any:
        return [*self, *other]

    def __radd__(self, other: Any) -> Any:
        return [*other, *self]

    def __repr__(self) -> str:
        return repr(list(self))
