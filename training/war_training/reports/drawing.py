"""A report's figures."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, NullFormatter

from war_agents.analysis.figures import Opening, draw_opening
from war_training.reports.play import CrossPlay
from war_training.reports.runs import CLOCKS, Group

# Okabe and Ito's colours, which stay apart for most colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_STYLE = {
    "text.parse_math": False,  # A dollar sign in a run's name is just that.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "grid.color": "#e4e6eb",
    "legend.frameon": False,
}
_FIRST_METRICS = ("score_vs_random", "exploitability", "mean_return")
_MOST_METRICS = 9
_MOST_STACKED_ROWS, _MOST_PANELS = 36, 12
_LEAST_EXPLOITABILITY = 1e-5  # where a logarithmic axis draws an exact 0


def as_png(draw: Callable[[], Figure]) -> bytes:
    """The figure that `draw` makes, whatever the user's matplotlib settings."""
    image = io.BytesIO()
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw().savefig(image, format="png", dpi=130)
    return image.getvalue()


def learning(groups: Sequence[Group]) -> Figure:
    """A panel for each metric, against the steps."""
    logged = {metric for group in groups for metric in group.curves} - {*CLOCKS, "hand_size"}
    metrics = [*(m for m in _FIRST_METRICS if m in logged), *sorted(logged - set(_FIRST_METRICS))][:_MOST_METRICS]
    figure, panels = _panels(len(metrics), 3.7, 2.8, extra=0.25 * len(groups))
    budgets = [group.runs[0].config.steps for group in groups]
    for axes, metric in zip(panels, metrics, strict=True):
        for place, group in enumerate(groups):
            _curve(axes, group, place, metric, [point.steps for point in group.curves.get(metric, ())])
        axes.set(title=_label(metric.replace("_", " ")), xlabel="steps")
        axes.set_xscale("log" if max(budgets) > 20 * min(budgets) else "linear")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.xaxis.set_minor_formatter(NullFormatter())
    _legend(figure, groups)
    return figure


def exploitability(groups: Sequence[Group]) -> Figure:
    """Exact exploitability against the processor time spent on training."""
    figure = Figure((8, 4.6 + 0.2 * len(groups)), layout="constrained")
    axes = figure.subplots()
    means = []
    for place, group in enumerate(groups):
        times = {point.steps: point.mean for point in group.curves.get("cpu_seconds", ())}
        points = group.curves.get("exploitability", ())
        along = [times.get(point.steps, math.nan) for point in points]
        _curve(axes, group, place, "exploitability", along, _LEAST_EXPLOITABILITY)
        means += [max(point.mean, _LEAST_EXPLOITABILITY) for point in points]
    axes.set(xlabel="CPU seconds of training", ylabel="exploitability (0 is perfect play)", yscale="log")
    axes.set(xlim=(0, None), ylim=(min(means) / 2, max(means) * 1.5))
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if max(means) < 1000 * min(means) else (1,)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    _legend(figure, groups)
    return figure


def heat_map(table: CrossPlay, players: int) -> Figure:
    """The cross-play table: blue above an even share, and red below."""
    size, even = len(table.names), 1 / players
    scores = np.array(table.scores, np.float64)
    reach = max(float(np.nanmax(np.abs(scores - even))), 0.01)
    figure = Figure((3.6 + 0.62 * size, 1.0 + 0.55 * size), layout="constrained")
    axes = figure.subplots()
    axes.imshow(scores, cmap="RdBu", vmin=even - reach, vmax=even + reach, aspect="auto")
    for (row, column), score in np.ndenumerate(scores):
        if row != column:
            colour = "white" if abs(score - even) > 0.6 * reach else "#1d2330"
            axes.text(column, row, f"{score:.2f}", ha="center", va="center", fontsize=9, color=colour)
    axes.set_xticks(range(size), [f"#{number + 1}" for number in range(size)])
    axes.set_yticks(range(size), [f"{_label(name)}  #{n + 1}" for n, name in enumerate(table.names)], fontsize=9)
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure


def most_openings(rows: int) -> int:
    """How many openings of `rows` rows each fit into one figure."""
    return _MOST_STACKED_ROWS if rows == 1 else _MOST_PANELS


def openings(by_name: Mapping[str, Opening]) -> Figure:
    """A heat map for each agent. Openings of a single row are stacked into one."""
    rows = list(next(iter(by_name.values())).values())
    if len(rows) == 1:
        figure = Figure((3.8 + 0.6 * len(rows[0]), 0.8 + 0.34 * len(by_name)), layout="constrained")
        axes = figure.subplots()
        draw_opening(axes, {name: mix for name, opening in by_name.items() for mix in opening.values()})
        axes.set_yticks(range(len(by_name)), [_label(name, 44) for name in by_name], fontsize=9)
        axes.set(ylabel="", aspect="auto")
        return figure
    side = 1.2 + 0.27 * len(rows)
    figure, panels = _panels(len(by_name), side, side + 0.6)
    for axes, (name, opening) in zip(panels, by_name.items(), strict=True):
        draw_opening(axes, opening)
        axes.set_title(_label(name, round(9 * side)))
    return figure


def _panels(count: int, width: float, height: float, extra: float = 0.0) -> tuple[Figure, list[Axes]]:
    columns = 2 if count == 4 else min(max(count, 1), 3)
    rows = max(math.ceil(count / columns), 1)
    figure = Figure((width * columns, height * rows + extra), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def _curve(axes: Axes, group: Group, place: int, metric: str, along: Sequence[float], floor: float = -math.inf) -> None:
    if points := group.curves.get(metric):
        means = np.maximum([point.mean for point in points], floor)
        low, high = np.maximum([point.interval or [math.nan] * 2 for point in points], floor).T
        line = _line(place)
        axes.plot(along, means, color=line.get_color(), linestyle=line.get_linestyle(), marker=".", markersize=3)
        axes.fill_between(along, low, high, color=line.get_color(), alpha=0.18, linewidth=0)
        axes.grid(True)
        axes.set_axisbelow(True)


def _line(place: int) -> Line2D:
    return Line2D([], [], color=_COLOURS[place % len(_COLOURS)], linestyle="-" if place < len(_COLOURS) else "--")


def _legend(figure: Figure, groups: Sequence[Group]) -> None:
    labels = [f"{_label(g.name, 70)} ({len(g.runs)} seed{'s' * (len(g.runs) > 1)})" for g in groups]
    columns = max(int(11 * figure.get_figwidth()) // (max(map(len, labels)) + 8), 1)
    figure.legend([_line(place) for place in range(len(groups))], labels, loc="outside lower center", ncols=columns)


def _label(name: str, width: int = 36) -> str:
    """`name` on two lines at most, keeping its end, where a sweep's settings differ."""
    name = "".join(letter if letter.isprintable() else "?" for letter in name)
    name = name if len(name) <= 2 * width else "…" + name[1 - 2 * width :]
    return "\n".join(textwrap.wrap(name, width, break_on_hyphens=False))
