"""The table as text, for the `ansi` and `human` render modes and the terminal game."""

import io
from collections.abc import Sequence

from rich.console import Console, Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from war_env.bidding.view import BiddingView, Round
from war_env.classic.view import ClassicView, rank_name
from war_env.render import captions
from war_env.render.captions import View

_BAR_WIDTH = 26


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
        bid = _bid(view.rounds[-1], seat) if view.rounds else Text()
        seats.add_row(labels[seat], _hand(hand, view.spec.cards), bid, Text(str(view.scores[seat]), "bold"))
    if view.over:
        return [seats]

    prize = (str(view.prize), "bold yellow")
    stake = (f" {view.prize + view.carry} ", "bold black on yellow")
    centre = Text.assemble("Prize ", prize, f"  +  carry {view.carry}  =  stake ", stake)
    to_come = " ".join(map(str, view.deck)) if view.deck else "none"
    return [centre, Text(f"To come: {to_come}", "dim"), Text(), seats]


def _hand(hand: list[int], cards: int) -> Text:
    """Each card in its own column, with a dot where one is spent; or only their backs, if they are hidden."""
    if not all(hand):
        return Text(" ".join("░" * len(hand)), "dim")
    columns = []
    for card in range(1, cards + 1):
        face = str(card)
        columns.append(Text(face, "bold cyan") if card in hand else Text("·".rjust(len(face)), "dim"))
    return Text(" ").join(columns)


def _bid(played: Round, seat: int) -> Text:
    face = str(played.bids[seat] or "?")
    if seat == played.taker:
        return Text(face, "bold green")
    if seat in played.cancelled:
        return Text(face, "strike red")
    return Text(face)


def _classic(view: ClassicView, labels: list[Text]) -> list[RenderableType]:
    seats = _grid("seat", "pile", "", "cards laid")
    seats.columns[1].justify = "right"
    for seat, cards in enumerate(view.cards):
        filled = round(_BAR_WIDTH * cards / sum(view.cards))
        bar = Text.assemble(("█" * filled, "cyan"), ("░" * (_BAR_WIDTH - filled), "dim"))
        laid = Text()
        if view.last:
            shown = (f"[{rank_name(pair[seat]):>2}]" for pair in view.last.shown)
            has_higher_card = seat == view.last.taker and view.ending != "war"
            laid = Text(" [░░] ".join(shown), "bold green" if has_higher_card else "")
        seats.add_row(labels[seat], str(cards), bar, laid)
    return [seats]
