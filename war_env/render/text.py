"""The table as text, for the `ansi` and `human` render modes and the terminal game."""

import io
from collections.abc import Sequence

from rich.console import Console, Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from war_env.bidding.view import BiddingView
from war_env.classic.view import ClassicView, rank_name
from war_env.render import captions
from war_env.render.captions import View

_BAR = 26


def panel(view: View, names: Sequence[str] | None = None) -> Panel:
    """The table as a rich panel."""
    names = names or captions.seat_names(view)
    labels = [Text(name, "bold") for name in names]
    for seat in captions.winners(view):
        labels[seat].append(" ★", "yellow")
    parts = _bidding(view, labels) if isinstance(view, BiddingView) else _classic(view, labels)
    if news := captions.news(view, names):
        parts += [Text(), Text(news, "italic")]
    return Panel(Group(*parts), title=captions.title(view), border_style="green", expand=False, padding=(0, 2))


def as_string(view: View) -> str:
    """The table without colours."""
    text = io.StringIO()
    Console(file=text, width=90, color_system=None).print(panel(view))
    return text.getvalue()


def show(view: View) -> None:
    """Print the table."""
    Console().print(panel(view))


def _grid(*headers: str) -> Table:
    return Table(*headers, box=None, pad_edge=False, header_style="dim")


def _bidding(view: BiddingView, labels: list[Text]) -> list[RenderableType]:
    seats = _grid("seat", "hand", "last bid", "score")
    seats.columns[2].justify = seats.columns[3].justify = "right"
    for seat, hand in enumerate(view.hands):
        cards = Text(" ").join(
            Text(str(card), "bold cyan") if card in hand else Text("·".rjust(len(str(card))), "dim")
            for card in range(1, view.spec.cards + 1)
        )
        cards = cards if all(hand) else Text(" ".join("░" * len(hand)), "dim")
        bid = Text()
        if view.rounds:
            last = view.rounds[-1]
            style = "bold green" if seat == last.taker else "strike red" if seat in last.cancelled else ""
            bid = Text(str(last.bids[seat] or "?"), style)
        seats.add_row(labels[seat], cards, bid, Text(str(view.scores[seat]), "bold"))
    if view.over:
        return [seats]
    stake = (f" {view.prize + view.carry} ", "bold black on yellow")
    centre = Text.assemble("Prize ", (str(view.prize), "bold yellow"), f"  +  carry {view.carry}  =  stake ", stake)
    return [centre, Text(f"To come: {' '.join(map(str, view.deck)) or 'none'}", "dim"), Text(), seats]


def _classic(view: ClassicView, labels: list[Text]) -> list[RenderableType]:
    seats = _grid("seat", "pile", "", "cards laid")
    seats.columns[1].justify = "right"
    for seat, cards in enumerate(view.cards):
        filled = round(_BAR * cards / sum(view.cards))
        bar = Text.assemble(("█" * filled, "cyan"), ("░" * (_BAR - filled), "dim"))
        laid = Text()
        if view.last:
            shown = (f"[{rank_name(pair[seat]):>2}]" for pair in view.last.shown)
            laid = Text(" [░░] ".join(shown), "bold green" if seat == view.last.taker and view.ending != "war" else "")
        seats.add_row(labels[seat], str(cards), bar, laid)
    return [seats]
