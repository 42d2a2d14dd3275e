"""Keeping what needs open bids out of a game with hidden ones."""

from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from war_env._util.arrays import Array
from war_env._util.errors import WarError
from war_env.bidding.spec import Spec

INSTEAD = "With hidden bids, use a heuristic such as stake, or an agent trained for them, as by the preset goofspiel-5."


class HiddenHandError(WarError):
    """Something asked for a rival's hand."""

    def __init__(self, asker: str = "This", place: str = "") -> None:
        super().__init__(
            f"{asker} asks for a rival's hand{place}, but the bids are hidden. The own hand is positions.legal or "
            "positions.hands[:, 0], and positions.past_takers says who took each round."
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return WarError, self.args


class OwnOnly(NDArrayOperatorsMixin):
    """Stands in for an array by game and seat. The own seat's part can be picked out, and any other use raises.

    It is no subclass of `ndarray`, because `np.asarray` would turn that into rivals with empty hands.
    """

    def __init__(self, values: Array, seats: Array | None = None) -> None:
        self._values = values
        self.shape = values.shape
        self.ndim = values.ndim
        self.dtype = values.dtype
        if seats is None:
            later_axes = (1,) * (values.ndim - 2)
            seats = np.broadcast_to(np.arange(values.shape[1]).reshape(-1, *later_axes), values.shape)
        self._seats = seats  # the seat that each of the values belongs to

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, index: Any) -> Any:
        seats = self._seats[index]
        if not seats.any():
            return self._values[index]
        if seats.all():
            raise HiddenHandError
        return OwnOnly(self._values[index], seats)

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise HiddenHandError

    __array_ufunc__ = __array__

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        raise HiddenHandError

    def __repr__(self) -> str:
        return f"<hands of shape {self.shape}, with the rivals' hidden>"


def require_open_bids(spec: Spec, who: str, instead: str = INSTEAD) -> None:
    """Refuse a game with hidden bids."""
    if spec.hidden_bids:
        raise WarError(f"{who} needs open bids. {instead}")
