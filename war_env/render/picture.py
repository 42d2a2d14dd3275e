"""The table as a picture, for the `rgb_array` render mode."""

import math
import textwrap
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from war_env._util.arrays import Array
from war_env.bidding.view import BiddingView
from war_env.classic.view import ClassicView, rank_name
from war_env.render import captions
from war_env.render.captions import View

_FELT, _SHADE, _PAPER, _INK = "#14503c", "#0e3d2d", "#faf6ea", "#1d2330"
_GOLD, _RED, _BACK, _FAINT = "#f2c14e", "#e8a09a", "#3b5ba5", "#a9cbbd"
_WIDTH, _MARGIN, _SEAT_HEIGHT = 800, 28, 72
_OVERSAMPLE = 2  # Pillow doesn't smooth shapes, so they are drawn larger and scaled down
_PAIRS_SHOWN = 4
_NAME_WIDTH, _SMALLEST_TEXT = 92, 10


@cache
def _font(size: float) -> Any:
    return ImageFont.load_default(size * _OVERSAMPLE)


class _Canvas:
    def __init__(self, height: int) -> None:
        self.height = height
        self.image = Image.new("RGB", (_WIDTH * _OVERSAMPLE, height * _OVERSAMPLE), _FELT)
        self._pen = ImageDraw.Draw(self.image)

    def text(self, x: float, y: float, words: object, size: float, colour: str = _PAPER, anchor: str = "lm") -> None:
        self._pen.text((x * _OVERSAMPLE, y * _OVERSAMPLE), str(words), colour, _font(size), anchor)

    def fitted(
        self, x: float, y: float, words: str, size: int, width: float, colour: str = _PAPER, anchor: str = "lm"
    ) -> None:
        """Write `words` within `width`: smaller if need be, and then on more lines."""
        for lines, points in ((n, p) for n in (1, 2, 3) for p in range(size, _SMALLEST_TEXT + 2 * (n < 3) - 1, -1)):
            parts = textwrap.wrap(words, math.ceil(len(words) / lines) + 2 * (lines > 1) or 1)
            if len(parts) <= lines and all(_font(points).getlength(p) <= width * _OVERSAMPLE for p in parts):
                break
        for line, part in enumerate(parts):
            self.text(x, y + (line - (len(parts) - 1) / 2) * points * 1.15, part, points, colour, anchor)

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        corners = [edge * _OVERSAMPLE for edge in (x, y, x + width, y + height)]
        self._pen.rounded_rectangle(corners, 6 * _OVERSAMPLE, colour)

    def card(self, x: float, y: float, width: float, face: object, colour: str = _PAPER, ink: str = _INK) -> None:
        self.box(x, y, width, width * 1.4, colour)
        self.text(x + width / 2, y + width * 0.7, face, width * 0.55, ink, "mm")

    def seat(self, y: float, height: float, name: str, number: int, won: bool) -> None:
        self.box(_MARGIN - 12, y, _WIDTH - 2 * _MARGIN + 24, height, _SHADE)
        self.fitted(_MARGIN, y + height / 2, name, 18, _NAME_WIDTH, _GOLD if won else _PAPER)
        self.text(_WIDTH - _MARGIN, y + height / 2, number, 28, _GOLD if won else _PAPER, "rm")


def draw(view: View, names: Sequence[str] | None = None) -> Array:
    """`(height, width, 3)` uint8. The size depends only on the game and its number of seats."""
    names = list(names or captions.seat_names(view))
    canvas = _bidding(view, names) if isinstance(view, BiddingView) else _classic(view, names)
    canvas.text(_MARGIN, 30, captions.title(view), 22)
    canvas.fitted(_WIDTH / 2, canvas.height - 26, captions.news(view, names), 17, _WIDTH - 2 * _MARGIN, anchor="mm")
    return np.array(canvas.image.reduce(_OVERSAMPLE))


def _bidding(view: BiddingView, names: list[str]) -> _Canvas:
    canvas = _Canvas(240 + _SEAT_HEIGHT * len(names))
    if view.over:
        won = " and ".join(names[seat] for seat in view.winners) if len(view.winners) < 4 else "Several seats"
        verdict = f"{won} {'wins' if len(view.winners) == 1 else 'share the win'}"
        canvas.fitted(_WIDTH / 2, 108, verdict, 28, _WIDTH - 2 * _MARGIN, _GOLD, "mm")
    else:
        canvas.card(_MARGIN, 62, 68, view.prize, _GOLD)
        canvas.text(116, 94, f"Stake {view.prize + view.carry}", 28, _GOLD)
        canvas.text(116, 128, f"prize {view.prize} + carry {view.carry}", 16, _FAINT)
        canvas.text(_WIDTH - _MARGIN, 76, "prizes to come" if view.deck else "the last prize", 15, _FAINT, "rm")
        for place, prize in enumerate(view.deck):
            canvas.card(_WIDTH - _MARGIN + 5 - 37 * (len(view.deck) - place), 94, 32, prize, _BACK, _PAPER)
    canvas.text(686, 174, "last bid", 13, _FAINT, "mm")
    canvas.text(_WIDTH - _MARGIN, 174, "score", 13, _FAINT, "rm")
    for seat, hand in enumerate(view.hands):
        y = 186 + _SEAT_HEIGHT * seat
        canvas.seat(y, _SEAT_HEIGHT - 8, names[seat], view.scores[seat], seat in view.winners)
        for card in range(1, view.spec.cards + 1):
            if all(hand):
                canvas.card(86 + 39 * card, y + 8, 34, card, *((_PAPER, _INK) if card in hand else (_FELT, _SHADE)))
            elif card <= len(hand):
                canvas.card(86 + 39 * card, y + 8, 34, "", _BACK)
        if view.rounds:
            last = view.rounds[-1]
            colour = _GOLD if seat == last.taker else _RED if seat in last.cancelled else _PAPER
            canvas.card(669, y + 8, 34, last.bids[seat] or "?", colour)
    return canvas


def _classic(view: ClassicView, names: list[str]) -> _Canvas:
    canvas = _Canvas(368)
    for seat, cards in enumerate(view.cards):
        y = 60 + 132 * seat
        canvas.seat(y, 124, names[seat], cards, seat == view.winner)
        for layer in range(-(-8 * cards // sum(view.cards))):
            canvas.box(119 + 4 * layer, y + 19, 62, 86, _PAPER)
            canvas.card(120 + 4 * layer, y + 20, 60, "", _BACK)
        shown = view.last.shown[-_PAIRS_SHOWN:] if view.last else []
        for place, pair in enumerate(shown):
            if place:
                canvas.card(186 + 128 * place, y + 20, 60, "", _BACK)
            took = view.last is not None and seat == view.last.taker and place == len(shown) - 1 and pair[0] != pair[1]
            canvas.card(250 + 128 * place, y + 20, 60, rank_name(pair[seat]), _GOLD if took else _PAPER)
    return canvas
