"""A report's figures."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import permutations
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, FixedLocator, FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from war_agents.evaluation.figures import Opening, draw_opening
from war_training.reports.cross_play import CrossPlay
from war_training.reports.curves import Curves
from war_training.reports.runs import CLOCKS

# Okabe and Ito's colours, which stay apart for most colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_GREY = "#5b6475"
_STYLE = {
    "text.parse_math": False,  # A dollar sign in a run's name is just that.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "grid.color": "#e4e6eb",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # Journals refuse the default, Type 3.
}
_FIRST_METRICS = ("score_vs_random", "score_vs_opponents", "exploitability", "mean_return")
_FEW_SEEDS = 5  # An interval from no more is so wide that each seed is drawn instead.
_MOST_METRICS = 9
_MOST_STACKED_ROWS = 36
_MOST_PANELS = 12
_LEAST_EXPLOITABILITY = 1e-5  # where a logarithmic axis draws an exact 0


def as_files(draw: Callable[[], Figure]) -> dict[str, bytes]:
    """The figure that `draw` makes, by its file's suffix, whatever the user's matplotlib settings."""
    png = io.BytesIO()
    pdf = io.BytesIO()
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = draw()
        figure.savefig(png, format="png", dpi=130)
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}


def learning(groups: Sequence[Curves]) -> Figure:
    """A panel for each metric, against the steps. Learners whose steps count other things get other panels."""
    shown = []
    for unit in dict.fromkeys(group.step_unit for group in groups):
        metrics = _metrics_to_draw([group for group in groups if group.step_unit == unit])
        shown += [(unit, metric) for metric in metrics]

    figure, panels = _panels(len(shown), 3.7, 2.8, legend_height=0.15 * len(groups) + 0.1)
    for axes, (unit, metric) in zip(panels, shown, strict=True):
        drawn = _ranked_with(metric, groups, unit)
        for rank, group in drawn.items():
            _curve(axes, rank, group, "steps", metric)
        axes.set(title=_label(metric.replace("_", " ")), xlabel=_label(unit))
        _scale_clock(axes, drawn.values(), "steps")

    _legend(figure, dict(enumerate(groups)))
    return figure


def exploitability(groups: Sequence[Curves], of_random: float | None) -> Figure:
    """Exact exploitability beside that of `random`: over the processor time, and over each kind of step."""
    measured = _ranked_with("exploitability", groups)
    timed = {rank: group for rank, group in measured.items() if "cpu_seconds" in group.curves}
    shown = [("cpu_seconds", "CPU seconds of training", timed)] if timed else []
    for unit in dict.fromkeys(group.step_unit for group in measured.values()):
        shown.append(("steps", _label(unit), _ranked_with("exploitability", groups, unit)))
    figure = Figure((1 + 4 * len(shown), 3.8 + 0.12 * len(groups)), layout="constrained")
    panels = figure.subplots(1, len(shown), sharey=True, squeeze=False)[0]

    rows = (row for group in measured.values() for of_seed in group.by_seed for row in of_seed)
    heights = [row["exploitability"] for row in rows if "exploitability" in row]
    if of_random:
        heights.append(of_random)
    bottom = max(min(heights), _LEAST_EXPLOITABILITY) / 1.5
    top = max(*heights, _LEAST_EXPLOITABILITY) * 1.5

    for axes, (clock, label, drawn) in zip(panels, shown, strict=True):
        for rank, group in drawn.items():
            _curve(axes, rank, group, clock, "exploitability", _LEAST_EXPLOITABILITY)
        axes.set(xlabel=label, yscale="log", ylim=(bottom, top))
        _scale_clock(axes, drawn.values(), clock)

    if of_random:
        _mark_random(panels, of_random)
    panels[0].set(ylabel="exploitability (0 is perfect play)")
    _label_logarithmic(panels[0].yaxis)
    panels[0].yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    _legend(figure, measured)
    return figure


def heat_map(cross_play: CrossPlay, players: int) -> Figure:
    """The cross-play table: blue above an even share, and red below."""
    size = len(cross_play.names)
    even = 1 / players
    largest_gap = max(float(np.nanmax(np.abs(cross_play.scores - even))), 0.01)
    figure = Figure((3.6 + 0.78 * size, 1.0 + 0.62 * size), layout="constrained")
    axes = figure.subplots()
    axes.imshow(cross_play.scores, cmap="RdBu", vmin=even - largest_gap, vmax=even + largest_gap, aspect="auto")

    is_level = cross_play.is_level
    for row, column in permutations(range(size), 2):
        score = cross_play.scores[row, column]
        low, high = cross_play.interval(row, column)
        mark = "≈ " if is_level[row, column] else ""
        is_dark = abs(score - even) > 0.6 * largest_gap
        style: dict[str, Any] = {"ha": "center", "va": "center", "color": "white" if is_dark else "#1d2330"}
        axes.text(column, row - 0.14, f"{mark}{score:.2f}", fontsize=9.5, **style)
        axes.text(column, row + 0.2, f"{low:.2f}–{high:.2f}", fontsize=7, **style)

    numbers = [f"#{row + 1}" for row in range(size)]
    row_labels = [f"{_label(name)}  {number}" for name, number in zip(cross_play.names, numbers, strict=True)]
    axes.set_xticks(range(size), numbers)
    axes.set_yticks(range(size), row_labels, fontsize=9)
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure


def most_openings(rows: int) -> int:
    """How many openings of `rows` rows each fit into one figure."""
    return _MOST_STACKED_ROWS if rows == 1 else _MOST_PANELS


def openings(by_name: Mapping[str, Opening]) -> Figure:
    """A heat map for each agent. Openings of a single row are stacked into one."""
    first_opening = next(iter(by_name.values()))
    rows = len(first_opening)
    if rows == 1:
        return _stacked_openings(by_name)

    side = 1.2 + 0.27 * rows
    figure, panels = _panels(len(by_name), side, side + 0.6)
    for axes, (name, opening) in zip(panels, by_name.items(), strict=True):
        draw_opening(axes, opening)
        axes.set_title(_label(name, round(9 * side)))
    return figure


def _stacked_openings(by_name: Mapping[str, Opening]) -> Figure:
    mixes = {name: mix for name, opening in by_name.items() for mix in opening.values()}
    cards = len(next(iter(mixes.values())))
    figure = Figure((3.8 + 0.6 * cards, 0.8 + 0.34 * len(mixes)), layout="constrained")
    axes = figure.subplots()
    draw_opening(axes, mixes)
    axes.set_yticks(range(len(mixes)), [_label(name, 44) for name in mixes], fontsize=9)
    axes.set(ylabel="", aspect="auto")
    return figure


def _metrics_to_draw(groups: Sequence[Curves]) -> list[str]:
    """The usual metrics first, and then the learners' own, as many as fit."""
    logged = {metric for group in groups for metric in group.curves} - {*CLOCKS, "hand_size"}
    usual = [metric for metric in _FIRST_METRICS if metric in logged]
    others = sorted(logged - set(usual))
    return (usual + others)[:_MOST_METRICS]


def _ranked_with(metric: str, groups: Sequence[Curves], unit: str | None = None) -> dict[int, Curves]:
    """The groups that have `metric`, and count steps in `unit` if one is given. Each one's rank picks its colour."""
    return {
        rank: group for rank, group in enumerate(groups) if metric in group.curves and unit in (None, group.step_unit)
    }


def _panels(count: int, width: float, height: float, legend_height: float = 0.0) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels of this size in inches: up to three across, but four as a square."""
    columns = 2 if count == 4 else min(max(count, 1), 3)
    rows = max(math.ceil(count / columns), 1)
    figure = Figure((width * columns, height * rows + legend_height), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, number) for number in range(1, count + 1)]


def _curve(axes: Axes, rank: int, group: Curves, clock: str, metric: str, floor: float = -math.inf) -> None:
    """Draw the mean of `metric` over `clock`, with its interval or with each seed. Nothing is drawn below `floor`."""
    points = group.curves[metric]
    x: list[float] = [point.steps for point in points]
    if clock != "steps":
        by_steps = {point.steps: point.mean for point in group.curves[clock]}
        x = [by_steps.get(point.steps, math.nan) for point in points]
    means = np.maximum([point.mean for point in points], floor)
    line = _line(rank)
    style: dict[str, Any] = {"color": line.get_color(), "linestyle": line.get_linestyle()}
    axes.plot(x, means, marker=".", markersize=3, linewidth=1.8, zorder=3, **style)

    intervals = [point.interval if point.seeds > _FEW_SEEDS else [math.nan, math.nan] for point in points]
    low, high = np.array(intervals).T
    fills_the_page = (low <= floor).any()  # as one that reaches 0 does on a logarithmic axis
    if len(group.by_seed) > _FEW_SEEDS and not fills_the_page:
        axes.fill_between(x, low, high, color=line.get_color(), alpha=0.18, linewidth=0)
    elif len(group.by_seed) > 1:
        for rows in group.by_seed:
            heights = np.maximum([row[metric] for row in rows if metric in row], floor)
            axes.plot([row.get(clock, math.nan) for row in rows if metric in row], heights, lw=0.6, alpha=0.4, **style)
    axes.grid(True)
    axes.set_axisbelow(True)


def _mark_random(panels: Sequence[Axes], height: float) -> None:
    """Draw a dotted line across the panels, and label it to the right of the last."""
    for axes in panels:
        axes.axhline(height, color=_GREY, linestyle=":", linewidth=1.2)
    last = panels[-1]
    where = last.get_yaxis_transform()
    last.text(1.01, height, f"random\n{height:.3f}", transform=where, va="center", color=_GREY, fontsize=9)


def _scale_clock(axes: Axes, groups: Iterable[Curves], clock: str) -> None:
    """Label the steps or seconds as in 2M, on a logarithmic axis if the settings' budgets are far apart."""
    budgets = [max(rows[-1].get(clock, 0) for rows in group.by_seed) for group in groups]
    if max(budgets) > 5 * min(budgets) > 0:
        axes.set_xscale("log")
        _label_logarithmic(axes.xaxis)
    else:
        axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep="") if clock == "steps" else "{x:g}")


def _label_logarithmic(axis: Axis) -> None:
    """Tick a logarithmic axis at the roundest numbers that give it three labels."""
    low, high = axis.get_view_interval()
    for multiples in ((1,), (1, 2, 5), range(1, 10)):
        candidates = LogLocator(subs=multiples, numticks=30).tick_values(low, high)
        ticks = [tick for tick in candidates if low <= tick <= high]
        if len(ticks) >= 3:
            break
    axis.set_major_locator(FixedLocator(ticks) if len(ticks) >= 3 else MaxNLocator(4))
    axis.set_minor_formatter(NullFormatter())


def _line(rank: int) -> Line2D:
    """A group's line. It is dashed once the colours repeat."""
    return Line2D([], [], color=_COLOURS[rank % len(_COLOURS)], linestyle="-" if rank < len(_COLOURS) else "--")


def _legend(figure: Figure, by_rank: Mapping[int, Curves]) -> None:
    labels = []
    for group in by_rank.values():
        seeds = "1 seed" if len(group.by_seed) == 1 else f"{len(group.by_seed)} seeds"
        labels.append(f"{_label(group.name, 70)} ({seeds})")

    # Both widths are in letters, of which about 11 fit in an inch. An entry's line and gaps take 8.
    figure_width = int(11 * figure.get_figwidth())
    entry_width = max(len(label) for label in labels) + 8
    lines = [_line(rank) for rank in by_rank]
    rows = math.ceil(len(labels) / max(figure_width // entry_width, 1))
    figure.legend(lines, labels, loc="outside lower center", ncols=math.ceil(len(labels) / rows))


def _label(name: str, width: int = 36) -> str:
    """`name` on two lines at most, keeping its end, where a sweep's settings differ."""
    name = "".join(letter if letter.isprintable() else "?" for letter in name)
    if len(name) > 2 * width:
        name = "…" + name[1 - 2 * width :]
    return "\n".join(textwrap.wrap(name, width, break_on_hyphens=False))
