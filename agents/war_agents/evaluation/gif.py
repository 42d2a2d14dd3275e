"""A recorded game as an animated GIF."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from war_env import BiddingBatch, Spec, WarError
from war_env._util.files import atomic_file, require_same_kind
from war_env.bidding.players import each_round

_ROUND_MS = 1800
_END_MS = 4500
_LONGEST_NAME = 36


def seat_names(game: Mapping[str, Any]) -> list[str]:
    """The recorded seats' names, printable and told apart."""
    names = ["".join(letter if letter.isprintable() else "?" for letter in name) or "?" for name in game["seats"]]
    return [f"{name} (seat {seat})" if names.count(name) > 1 else name for seat, name in enumerate(names)]


def check_gif_path(path: Path) -> None:
    """Refuse a path that is not a GIF's."""
    if path.suffix.lower() != ".gif":
        raise WarError(f"The game is drawn as a GIF, so --out must end in .gif, not {path.name!r}.")
    require_same_kind(path, "--out", "a GIF", lambda start: start.startswith(b"GIF8"))


def write_gif(game: Mapping[str, Any], path: Path) -> None:
    """Write a frame for the deal and one for each round of a game that `replay` has checked."""
    from PIL import Image

    from war_env.render import picture

    names = [_shortened(name) for name in seat_names(game)]
    batch = BiddingBatch(Spec.of(**game["rules"]), 1, seed=0)
    batch.reset(options={"prizes": game["prizes"]})
    views = []
    for actions, bids in zip(each_round(batch), game["bids"], strict=True):
        views.append(batch.view())
        actions[0] = np.array(bids) - 1
    views.append(batch.view())
    first, *rest = (Image.fromarray(picture.draw(view, names)) for view in views)
    durations = [_ROUND_MS] * len(rest) + [_END_MS]
    with atomic_file(path) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)


def _shortened(name: str) -> str:
    """A long name is mostly a path, whose end tells most."""
    if len(name) <= _LONGEST_NAME:
        return name
    return "..." + name[-(_LONGEST_NAME - 3) :]
