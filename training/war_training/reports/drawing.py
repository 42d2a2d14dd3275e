"""A report's figures."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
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
from war_training.reports.runs import CLOCKS, Group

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
_MOST_METRICS = 9
_MOST_STACKED_ROWS, _MOST_PANELS = 36, 12
_LEAST_EXPLOITABILITY = 1e-5  # where a logarithmic axis draws an exact 0


def as_files(draw: Callable[[], Figure]) -> dict[str, bytes]:
    """The figure that `draw` makes, by its file's suffix, whatever the user's matplotlib settings."""
    png, pdf = io.BytesIO(), io.BytesIO()
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        (figure := draw()).savefig(png, format="png", dpi=130)
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}


def learning(groups: Sequence[Group]) -> Figure:
    """A panel for each metric, against the steps. Learners whose steps count other things get other panels."""
    shown = []
    for unit in dict.fromkeys(group.step_unit for group in groups):
        logged = {m for group in groups if group.step_unit == unit for m in group.curves} - {*CLOCKS, "hand_size"}
        metrics = [*(m for m in _FIRST_METRICS if m in logged), *sorted(logged - set(_FIRST_METRICS))]
        shown += [(unit, metric) for metric in metrics[:_MOST_METRICS]]
    figure, panels = _panels(len(shown), 3.7, 2.8, extra=0.15 * len(groups) + 0.1)
    for axes, (unit, metric) in zip(panels, shown, strict=True):
        own = {place: g for place, g in enumerate(groups) if g.step_unit == unit and metric in g.curves}
        for place, group in own.items():
            _curve(axes, group, place, metric, [point.steps for point in group.curves[metric]])
        axes.set(title=_label(metric.replace("_", " ")), xlabel=_label(unit))
        _scale_steps(axes, own.values())
    _legend(figure, groups)
    return figure


def exploitability(groups: Sequence[Group], of_random: float | None) -> Figure:
    """Exact exploitability beside that of `random`: over the processor time, and over each kind of step."""
    measured = {place: group for place, group in enumerate(groups) if "exploitability" in group.curves}
    units = [None, *dict.fromkeys(group.step_unit for group in measured.values())]
    figure = Figure((1 + 4 * len(units), 4.2 + 0.2 * len(groups)), layout="constrained")
    panels = figure.subplots(1, len(units), sharey=True)
    means = [point.mean for group in measured.values() for point in group.curves["exploitability"]]
    levels = np.maximum(means + [of_random] * bool(of_random), _LEAST_EXPLOITABILITY)
    for axes, unit in zip(panels, units, strict=True):
        own = {place: group for place, group in measured.items() if unit in (None, group.step_unit)}
        for place, group in own.items():
            times = {point.steps: point.mean for point in group.curves.get("cpu_seconds", ())}
            along = [p.steps if unit else times.get(p.steps, math.nan) for p in group.curves["exploitability"]]
            _curve(axes, group, place, "exploitability", along, _LEAST_EXPLOITABILITY)
        axes.set(
            xlabel=_label(unit or "CPU seconds of training"), yscale="log", ylim=(min(levels) / 2, max(levels) * 1.5)
        )
        if unit:
            _scale_steps(axes, own.values())
        if of_random:
            axes.axhline(of_random, color=_GREY, linestyle=":", linewidth=1.2)
    if of_random:
        where = axes.get_yaxis_transform()
        axes.text(1.01, of_random, f"random\n{of_random:.3f}", transform=where, va="center", color=_GREY, fontsize=9)
    panels[0].set(ylabel="exploitability (0 is perfect play)", xlim=(0, None))
    _label_logarithmic(panels[0].yaxis)
    panels[0].yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    _legend(figure, groups, "exploitability")
    return figure


def heat_map(cross_play: CrossPlay, players: int) -> Figure:
    """The cross-play table: blue above an even share, and red below."""
    size, even = len(cross_play.names), 1 / players
    scores, is_level = cross_play.scores, cross_play.is_level
    reach = max(float(np.nanmax(np.abs(scores - even))), 0.01)
    figure = Figure((3.6 + 0.78 * size, 1.0 + 0.62 * size), layout="constrained")
    axes = figure.subplots()
    axes.imshow(scores, cmap="RdBu", vmin=even - reach, vmax=even + reach, aspect="auto")
    for (row, column), score in np.ndenumerate(scores):
        if row != column:
            colour = "white" if abs(score - even) > 0.6 * reach else "#1d2330"
            style: dict[str, Any] = {"ha": "center", "va": "center", "color": colour}
            axes.text(column, row - 0.14, f"{'≈ ' * int(is_level[row, column])}{score:.2f}", fontsize=9.5, **style)
            axes.text(column, row + 0.2, "{:.2f}–{:.2f}".format(*cross_play.interval(row, column)), fontsize=7, **style)
    axes.set_xticks(range(size), [f"#{number + 1}" for number in range(size)])
    axes.set_yticks(range(size), [f"{_label(name)}  #{n + 1}" for n, name in enumerate(cross_play.names)], fontsize=9)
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


def _scale_steps(axes: Axes, groups: Iterable[Group]) -> None:
    budgets = [group.runs[0].config.steps for group in groups]
    if max(budgets) > 20 * min(budgets):
        axes.set_xscale("log")
        _label_logarithmic(axes.xaxis)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _label_logarithmic(axis: Axis) -> None:
    """Tick a logarithmic axis at the roundest numbers that give it three labels."""
    low, high = axis.get_view_interval()
    for multiples in ((1,), (1, 2, 5), range(1, 10)):
        ticks = [tick for tick in LogLocator(subs=multiples, numticks=30).tick_values(low, high) if low <= tick <= high]
        if len(ticks) >= 3:
            break
    axis.set_major_locator(FixedLocator(ticks) if len(ticks) >= 3 else MaxNLocator(4))
    axis.set_minor_formatter(NullFormatter())


def _line(place: int) -> Line2D:
    return Line2D([], [], color=_COLOURS[place % len(_COLOURS)], linestyle="-" if place < len(_COLOURS) else "--")


def _legend(figure: Figure, groups: Sequence[Group], metric: str | None = None) -> None:
    """Name every group, or only those that have `metric`."""
    drawn = {place: group for place, group in enumerate(groups) if metric is None or metric in group.curves}
    labels = [f"{_label(g.name, 70)} ({len(g.runs)} seed{'s' * (len(g.runs) > 1)})" for g in drawn.values()]
    columns = max(int(11 * figure.get_figwidth()) // (max(map(len, labels)) + 8), 1)
    figure.legend(list(map(_line, drawn)), labels, loc="outside lower center", ncols=columns)


def _label(name: str, width: int = 36) -> str:
    """`name` on two lines at most, keeping its end, where a sweep's settings differ."""
    name = "".join(letter if letter.isprintable() else "?" for letter in name)
    name = name if len(name) <= 2 * width else "…" + name[1 - 2 * width :]
    return "\n".join(textwrap.wrap(name, width, break_on_hyphens=False))
