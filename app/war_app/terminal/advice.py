"""The coach's hints and review, drawn for a terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from war_app.play.coach import RARE, Advice
from war_app.play.review import RoundReview, lesson

_BAR_WIDTH = 24
_VISIBLE = 0.0005  # Anything smaller prints as 0.0.
# For each source of advice, the title above its table and the key below it.
_CAPTIONS = {
    "perfect": (
        "Expected result: {:.1%} against a perfect rival, where a win is 100% and a draw 50%.",
        "Perfect play draws from this mix. A cost is what a card takes off that expectation.",
    ),
    "equilibrium": (
        "Expected share of the win: {:.1%}, if every seat plays as the coach does.",
        "The coach draws from this mix. A cost is what a card takes off that share; other good rivals would differ.",
    ),
    "expert": ("Expert's suggestion", "This game is too large to solve, so the coach only says what Expert would bid."),
}
_LOST = "The coach assumes perfect opponents, and against those this game is lost. Yours may yet slip."
_WON = "Whichever card you bid now, good play wins this game."


def _percent(fraction: float | None, sign: str = "") -> str:
    if fraction is None or abs(fraction) < _VISIBLE:
        return "·"
    return f"{fraction:{sign}.1%}"


def _bar(fraction: float, width: int) -> Text:
    return Text("█" * round(width * fraction), "cyan")


def _grid(*headers: str) -> Table:
    grid = Table(*headers, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, header_style="dim")
    for column in grid.columns:
        column.justify = "right" if column.header else "left"
    return grid


def hint(advice: Advice) -> Group:
    """The coach's mix over the hand, with the chance and the costs where they are known."""
    if advice.source == "forced":
        return Group(Text("The last card is no choice."))
    if advice.is_decided:
        is_won = round(advice.chance or 0) == 1
        return Group(Text(_WON if is_won else _LOST))

    has_costs = advice.chance is not None
    headers = ["card", "bid it", ""]
    if has_costs:
        headers.append("cost")
    grid = _grid(*headers)
    for option in advice.options:
        how_often = "·" if option.probability < RARE else f"{option.probability:.0%}"
        cells: list[str | Text] = [str(option.card), how_often, _bar(option.probability, _BAR_WIDTH)]
        if has_costs:
            cells.append(_percent(option.cost))
        grid.add_row(*cells)

    title, key = _CAPTIONS[advice.source]
    return Group(Text(title.format(advice.chance), "bold"), grid, Text(key, "dim"))


def bids_beside_advice(bids: Sequence[int], advice: Sequence[Advice]) -> Group:
    """With three or more seats, or hidden bids: each of the human's bids, beside what the coach would have bid."""
    has_costs = advice[0].chance is not None
    headers = ["round", "your bid", "coach bids it", "its likeliest"]
    if has_costs:
        headers.append("cost")
    grid = _grid(*headers)
    for number, (bid, for_round) in enumerate(zip(bids, advice, strict=True), start=1):
        yours = for_round.option_for(bid)
        likeliest = max(for_round.options, key=lambda option: option.probability)
        cells = [str(number), str(bid), f"{yours.probability:.0%}", str(likeliest.card)]
        if has_costs:
            cells.append(_percent(yours.cost))
        grid.add_row(*cells)

    _, key = _CAPTIONS[advice[0].source]
    return Group(grid, Text(key, "dim"))


def review(rounds: Sequence[RoundReview]) -> Group:
    """What each round did to the chance of winning, and why."""
    grid = _grid("round", "stake", "bids", "your bid", "their bid", "luck", "expected", "")
    for number, played in enumerate(rounds, start=1):
        mark = "*" if played.is_never_bid else ""
        grid.add_row(
            str(number),
            str(played.stake),
            f"{played.bids[0]}{mark} v {played.bids[1]}",
            Text(_percent(-played.cost, "+"), "red"),
            Text(_percent(played.gift, "+"), "green"),
            _percent(played.luck, "+"),
            f"{played.after:.0%}",
            _bar(played.after, _BAR_WIDTH // 2),
        )

    cost = sum(played.cost for played in rounds)
    gift = sum(played.gift for played in rounds)
    luck = sum(played.luck for played in rounds)
    summary = f"Your bids cost {cost:.1%}, theirs gave you {gift:.1%}, and luck made {luck:+.1%}."
    return Group(Text("What moved your expected result:", "bold"), grid, *map(Text, lesson(rounds)), Text(summary))
