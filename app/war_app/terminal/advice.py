"""The coach's hints and review, drawn for a terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from war_app.play.coach import Advice
from war_app.play.review import RoundReview, lesson

_BAR = 24
_VISIBLE = 0.0005  # Anything smaller prints as 0.0.
_CAPTIONS = {
    "perfect": (
        "Expected result: {:.1%} against a perfect rival, where a win is 100% and a draw 50%.",
        "Perfect play draws from this mix. A cost is what a card takes off that expectation.",
    ),
    "equilibrium": (
        "Expected share of the win: {:.1%}, if every seat plays well.",
        "Good play draws from this mix. A cost is what a card takes off that share.",
    ),
    "expert": ("Expert's suggestion", "This game is too large to solve, so the coach only says what Expert would bid."),
}
_LOST = "The coach assumes perfect opponents, and against those this game is lost. Yours may yet slip."
_WON = "Whichever card you bid now, good play wins this game."


def _percent(share: float | None, sign: str = "") -> str:
    return f"{share:{sign}.1%}" if share and abs(share) >= _VISIBLE else "·"


def _grid(*headers: str) -> Table:
    grid = Table(*headers, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, header_style="dim")
    for column in grid.columns:
        column.justify = "right" if column.header else "left"
    return grid


def hint(advice: Advice) -> Group:
    """The coach's mix over the hand, with the chance and the costs where they are known."""
    if advice.is_decided:
        return Group(Text(_WON if round(advice.chance or 0) else _LOST))
    grid = _grid("card", "bid it", "", *["cost"] * (advice.chance is not None))
    for option in advice.options:
        share = "·" if option.is_never_bid else f"{option.share:.0%}"
        cells = str(option.card), share, Text("█" * round(_BAR * option.share), "cyan"), _percent(option.cost)
        grid.add_row(*cells[: len(grid.columns)])
    title, key = _CAPTIONS[advice.source]
    return Group(Text(title.format(advice.chance), "bold"), grid, Text(key, "dim"))


def bids_beside_advice(bids: Sequence[int], advice: Sequence[Advice]) -> Group:
    """With three or more seats: each of the human's bids, beside what the coach would have bid."""
    grid = _grid("round", "your bid", "coach bids it", "its likeliest", *["cost"] * (advice[0].chance is not None))
    for number, (bid, given) in enumerate(zip(bids, advice, strict=True), start=1):
        shares = {option.card: option.share for option in given.options}
        cells = number, bid, f"{shares[bid]:.0%}", max(shares, key=shares.__getitem__), _percent(given.cost_of(bid))
        grid.add_row(*map(str, cells[: len(grid.columns)]))
    return Group(grid, Text(_CAPTIONS[advice[0].source][1], "dim"))


def review(rounds: Sequence[RoundReview]) -> Group:
    """What each round did to the chance of winning, and why."""
    grid = _grid("round", "stake", "bids", "your bid", "their bid", "luck", "expected", "")
    for number, played in enumerate(rounds, start=1):
        grid.add_row(
            str(number),
            str(played.stake),
            f"{played.bids[0]}{'*' * played.is_never_bid} v {played.bids[1]}",
            Text(_percent(-played.cost, "+"), "red"),
            Text(_percent(played.gift, "+"), "green"),
            _percent(played.luck, "+"),
            f"{played.after:.0%}",
            Text("█" * round(_BAR / 2 * played.after), "cyan"),
        )
    cost, gift, luck = (sum(getattr(played, part) for played in rounds) for part in ("cost", "gift", "luck"))
    summary = f"Your bids cost {cost:.1%}, theirs gave you {gift:.1%}, and luck made {luck:+.1%}."
    return Group(Text("What moved your expected result:", "bold"), grid, *map(Text, lesson(rounds)), Text(summary))
