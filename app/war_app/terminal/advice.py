"""The coach's hints and review, drawn for a terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from war_app.table.coach import Advice, RoundReview

_BAR = 24
_VISIBLE = 0.0005  # Anything smaller prints as 0.0.


def _points(share: float, sign: str = "") -> str:
    return f"{100 * share:{sign}.1f}" if abs(share) >= _VISIBLE else "·"


def _grid(*headers: str) -> Table:
    grid = Table(*headers, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, header_style="dim")
    for column in grid.columns:
        column.justify = "right" if column.header else "left"
    return grid


def hint(advice: Advice) -> Group:
    """The equilibrium's mix over the hand, and the chance of winning."""
    grid = _grid("card", "bid it", "", "cost")
    for option in advice.options:
        share = f"{option.share:.0%}" if option.share >= 0.005 else "·"
        grid.add_row(str(option.card), share, Text("█" * round(_BAR * option.share), "cyan"), _points(option.cost))
    return Group(
        Text(f"Chance of winning: {advice.chance:.1%}, with perfect play and a draw as half.", "bold"),
        grid,
        Text("Perfect play draws from this mix. A cost is in points of that chance.", "dim"),
    )


def review(rounds: Sequence[RoundReview]) -> Group:
    """What each round did to the chance of winning, and why."""
    grid = _grid("round", "stake", "bids", "your bid", "their bid", "luck", "chance", "")
    for number, played in enumerate(rounds, start=1):
        grid.add_row(
            str(number),
            str(played.stake),
            " v ".join(map(str, played.bids)),
            Text(_points(-played.cost, "+"), "red"),
            Text(_points(played.gift, "+"), "green"),
            _points(played.luck, "+"),
            f"{played.after:.0%}",
            Text("█" * round(_BAR / 2 * played.after), "cyan"),
        )
    cost, gift, luck = (100 * sum(getattr(played, part) for played in rounds) for part in ("cost", "gift", "luck"))
    summary = f"Your bids cost {cost:.1f} points, theirs gave you {gift:.1f}, and luck made {luck:+.1f}."
    return Group(Text("What moved your chance of winning, in points:", "bold"), grid, Text(summary))
