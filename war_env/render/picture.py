"""The table as a picture, for the `rgb_array` render mode."""

import math
import textwrap
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from war_env._util.arrays import Array
from war_env._util.wording import listed
from war_env.bidding.view import BiddingView, Round
from war_env.classic.view import ClassicView, rank_name
from war_env.render import captions
from war_env.render.captions import View

_FELT = "#14503c"
_SHADE = "#0e3d2d"
_PAPER = "#faf6ea"
_INK = "#1d2330"
_GOLD = "#f2c14e"
_RED = "#e8a09a"
_BACK = "#3b5ba5"
_FAINT = "#a9cbbd"

_WIDTH = 800
_MARGIN = 28
_SEAT_HEIGHT = 72
_NAME_WIDTH = 92
_OVERSAMPLE = 2  # Pillow doesn't smooth shapes, so they are drawn larger and scaled down
_PAIRS_SHOWN = 4
_PILE_LAYERS = 8  # the cards drawn for a pile that holds the whole deck
_SMALLEST_TEXT = {1: 12, 2: 12, 3: 10}  # points, by the number of lines


@cache
def _font(size: float) -> Any:
    return ImageFont.load_default(size * _OVERSAMPLE)


def _wrapped(words: str, size: int, width: float) -> tuple[list[str], int]:
    """The lines and the size at which `words` fit in `width`: smaller if need be, and then on more lines."""
    for most_lines, smallest in _SMALLEST_TEXT.items():
        characters = len(words) if most_lines == 1 else math.ceil(len(words) / most_lines) + 2
        lines = textwrap.wrap(words, max(characters, 1))
        for points in range(size, smallest - 1, -1):
            fits = all(_font(points).getlength(line) <= width * _OVERSAMPLE for line in lines)
            if fits and len(lines) <= most_lines:
                return lines, points
    return lines, smallest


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
        """Write `words` within `width`, with the middle of their lines at `y`."""
        lines, points = _wrapped(words, size, width)
        middle = (len(lines) - 1) / 2
        for number, line in enumerate(lines):
            self.text(x, y + (number - middle) * points * 1.15, line, points, colour, anchor)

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
        canvas.fitted(_WIDTH / 2, 108, _verdict(view.winners, names), 28, _WIDTH - 2 * _MARGIN, _GOLD, "mm")
    else:
        _draw_prizes(canvas, view)

    canvas.text(686, 174, "last bid", 13, _FAINT, "mm")
    canvas.text(_WIDTH - _MARGIN, 174, "score", 13, _FAINT, "rm")
    for seat, hand in enumerate(view.hands):
        y = 186 + _SEAT_HEIGHT * seat
        canvas.seat(y, _SEAT_HEIGHT - 8, names[seat], view.scores[seat], seat in view.winners)
        _draw_hand(canvas, y + 8, hand, view.spec.cards)
        if view.rounds:
            last = view.rounds[-1]
            canvas.card(669, y + 8, 34, last.bids[seat] or "?", _bid_colour(last, seat))
    return canvas


def _verdict(winners: list[int], names: list[str]) -> str:
    if len(winners) == 1:
        return f"{names[winners[0]]} wins"
    who = listed([names[seat] for seat in winners]) if len(winners) < 4 else "Several seats"
    return f"{who} share the win"


def _draw_prizes(canvas: _Canvas, view: BiddingView) -> None:
    canvas.card(_MARGIN, 62, 68, view.prize, _GOLD)
    canvas.text(116, 94, f"Stake {view.prize + view.carry}", 28, _GOLD)
    canvas.text(116, 128, f"prize {view.prize} + carry {view.carry}", 16, _FAINT)
    canvas.text(_WIDTH - _MARGIN, 76, "prizes to come" if view.deck else "the last prize", 15, _FAINT, "rm")
    for place, prize in enumerate(view.deck):
        canvas.card(_WIDTH - _MARGIN + 5 - 37 * (len(view.deck) - place), 94, 32, prize, _BACK, _PAPER)


def _draw_hand(canvas: _Canvas, y: float, hand: list[int], cards: int) -> None:
    """Each card in its own place, dimmed if it is spent; or only their backs, if they are hidden."""
    is_hidden = not all(hand)
    places = len(hand) if is_hidden else cards
    for card in range(1, places + 1):
        x = 86 + 39 * card
        if is_hidden:
            canvas.card(x, y, 34, "", _BACK)
        elif card in hand:
            canvas.card(x, y, 34, card, _PAPER, _INK)
        else:
            canvas.card(x, y, 34, card, _FELT, _SHADE)


def _bid_colour(played: Round, seat: int) -> str:
    if seat == played.taker:
        return _GOLD
    return _RED if seat in played.cancelled else _PAPER


def _classic(view: ClassicView, names: list[str]) -> _Canvas:
    canvas = _Canvas(368)
    for seat, cards in enumerate(view.cards):
        y = 60 + 132 * seat
        canvas.seat(y, 124, names[seat], cards, seat == view.winner)
        for layer in range(math.ceil(_PILE_LAYERS * cards / sum(view.cards))):
            canvas.box(119 + 4 * layer, y + 19, 62, 86, _PAPER)
            canvas.card(120 + 4 * layer, y + 20, 60, "", _BACK)
        if view.last is None:
            continue

        shown = view.last.shown[-_PAIRS_SHOWN:]
        has_higher_card = seat == view.last.taker and view.ending != "war"
        for place, pair in enumerate(shown):
            if place:
                canvas.card(186 + 128 * place, y + 20, 60, "", _BACK)
            colour = _GOLD if has_higher_card and place == len(shown) - 1 else _PAPER
            canvas.card(250 + 128 * place, y + 20, 60, rank_name(pair[seat]), colour)
    return canvas
