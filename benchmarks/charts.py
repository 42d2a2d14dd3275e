"""The docs' charts, drawn from the recorded figures."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from reading import Reader, times
from recording import Figures
from tables import agents_in
from war_agents.bots.heuristics import HEURISTICS
from war_agents.evaluation.figures import save

_COLOURS = {"heuristics": "#7a8190", "trained presets": "#d9730d", "nash and expert": "#2563b0", "adaptive": "#188a4c"}
_LINE = 0.022  # the least distance between two labels, in units of the score
_CROWDED = 0.8  # Agents that are more exploitable than this are labelled in the margin.
# Of the labels that can't go below their points.
_OFFSETS = {
    "nash": (0, 9),
    "blitz-nash-policy": (0, 10),
    "blitz-self-play": (-4, -13),
    "magnetic_learner": (44, 0),
    "tactic-quick": (32, 0),
}


def points(reader, game):
    """Each agent's name, kind, exploitability and mean score. `nash` stands at 0."""
    for agent in agents_in(reader, game):
        row = f"{agent} in {game}"
        kind = "heuristics" if agent in HEURISTICS else "trained presets"
        if agent == "nash" or reader.has("exploitability", row, "value"):
            gain = 0.0 if agent == "nash" else reader.get("exploitability", row, "value")
            yield (
                agent,
                "nash and expert" if agent in ("nash", "expert") else kind,
                gain,
                reader.get("scores", row, "mean"),
            )


def panel(axes, reader, game):
    """One game's agents, and `adaptive`'s curve by budget."""
    curve = {float(budget): reader.get("adaptive_single", budget, game) for budget in reader.names("adaptive_single")}
    colour, below = _COLOURS["adaptive"], 0
    axes.plot(*zip(*curve.items(), strict=True), "o-", color=colour, label="adaptive, by its budget")
    for budget, score in curve.items():
        offset = (-2 if budget < 0.05 else 8, 7)
        axes.annotate(
            f"{budget:g}", (budget, score), offset, textcoords="offset points", color=colour, ha="right", size=8.5
        )
    for name, kind, x, y in sorted(points(reader, game), key=lambda point: point[3]):
        axes.plot(x, y, "o", color=_COLOURS[kind], label=kind)
        style = {"color": _COLOURS[kind], "fontsize": 8.5, "va": "center"}
        if x > _CROWDED:
            below = max(y, below + _LINE)
            line = {"arrowstyle": "-", "lw": 0.3, "relpos": (0, 0.5)}
            axes.annotate(name, (x, y), (1.2, below), arrowprops=line, **style)
        else:
            axes.annotate(name, (x, y), _OFFSETS.get(name, (0, -10)), textcoords="offset points", ha="center", **style)
    axes.set_xscale("function", functions=(lambda x: np.sign(x) * np.sqrt(np.abs(x)), lambda x: np.sign(x) * x**2))
    axes.set_xticks(ticks := (0, 0.02, 0.1, 0.2, 0.5, 1), [f"{tick:g}" for tick in ticks])
    axes.set(title=f"{game.title()} War", xlabel="exploitability (square-root scale)")
    axes.set(xlim=(-0.008, 2.0), ylim=(0.25, 1.02))
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines["bottom"].set_bounds(-0.008, 1)


def tradeoff(reader):
    """Each two-player agent's score against the heuristics, over its exploitability."""
    figure = Figure((10.5, 5.4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, game in zip(panels, ("tactic", "blitz"), strict=True):
        panel(axes, reader, game)
    panels[0].set_ylabel("mean score against the seven heuristics")
    handles, labels = panels[0].get_legend_handles_labels()
    by_label = dict(zip(labels, handles, strict=True))
    figure.legend(by_label.values(), by_label, loc="outside lower center", ncols=4, frameon=False)
    figure.suptitle("Higher wins more from weak opponents, and further left is harder to exploit", fontweight="bold")
    return figure


def speed(reader):
    """Each ratio of the speed table, as a bar from 1."""
    rows = reader.names("speed")
    names = [
        f"{reader.get('speed', row, 'ours')}  vs  {reader.get('speed', row, 'beside')}".replace("`", "") for row in rows
    ]
    ratios = np.array([reader.get("speed", row, "ratio") for row in rows])
    figure = Figure((9, 0.9 + 0.34 * len(rows)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(names, ratios - 1, left=1, color=np.where(ratios < 1, "#7a8190", "#2e8b67"), height=0.62)
    axes.bar_label(bars, [times(ratio) for ratio in ratios], padding=4)
    axes.axvline(1, color="#1d2330", linewidth=0.8)
    axes.set(xscale="log", xlim=(min(ratios.min(), 1) / 15, 15 * ratios.max()))
    axes.set(xlabel="our speed as a multiple of theirs (log scale)", ylim=(len(rows) - 0.4, -0.6))
    axes.locator_params(axis="x", numticks=5)  # A label at every power of ten would touch the next.
    axes.xaxis.set_major_formatter("{x:,g}×")
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def draw(figures: Figures, folder: Path) -> None:
    """Write each chart into `folder`."""
    for chart in (tradeoff, speed):
        save(chart(Reader(figures)), folder / f"{chart.__name__}.png")
