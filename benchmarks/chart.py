"""Draw docs/images/tradeoff.png from the tables in docs/results.md and docs/adaptive.md."""

import re
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from war_agents.analysis.figures import save
from war_agents.heuristics import HEURISTICS

DOCS = Path(__file__).parents[1] / "docs"
_COLOURS = {"heuristics": "#7a8190", "trained presets": "#d9730d", "nash and expert": "#2563b0", "adaptive": "#188a4c"}
_LINE = 0.022  # the least distance between two labels, in units of the score
_CROWDED = 0.8  # Agents that are more exploitable than this are labelled in the margin.
_OFFSETS = {"nash": (0, 9), "blitz-nash-policy": (0, 10), "magnetic": (27, 0)}  # of labels that can't go below


def table(page, heading):
    """The cells of the first table under `heading`, without its head."""
    lines = re.search(rf"# {heading}\n.*?\n((?:\|[^\n]*\n)+)", (DOCS / page).read_text("utf-8"), re.DOTALL)[1]
    return [[cell.strip(" *≥") for cell in line.split("|")[1:-1]] for line in lines.splitlines()[2:]]


def points(game):
    """Each agent's name, kind, exploitability and mean score."""
    for label, exploitability, _, *scores in table("results.md", f"{game} War"):
        names = re.findall("`(.+?)`", label)
        if names[0] in ("nash", "expert"):
            name, kind = names[0], "nash and expert"
        else:
            name, kind = ", ".join(names), "heuristics" if names[0] in HEURISTICS else "trained presets"
        yield name, kind, 0.0 if name == "nash" else float(exploitability), np.mean([*map(float, scores)])


def draw(axes, game, curve):
    """One game's panel. `curve` has `adaptive`'s scores by budget."""
    colour, below = _COLOURS["adaptive"], 0
    axes.plot(*zip(*curve.items(), strict=True), "o-", color=colour, label="adaptive, by its budget")
    for budget, score in curve.items():
        axes.annotate(
            f"{budget:g}", (budget, score), (0, 7), textcoords="offset points", color=colour, ha="right", size=8.5
        )
    for name, kind, x, y in sorted(points(game), key=lambda point: point[3]):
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
    axes.set(title=f"{game} War", xlabel="exploitability (square-root scale)", xlim=(-0.008, 2.0), ylim=(0.25, 1.02))
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines["bottom"].set_bounds(-0.008, 1)


def main():
    """Write the picture."""
    figure, rows = Figure((10.5, 5.4), layout="constrained"), table("adaptive.md", "Against the heuristics")
    panels = figure.subplots(1, 2, sharey=True)
    for column, (axes, game) in enumerate(zip(panels, ("Tactic", "Blitz"), strict=True), start=1):
        draw(axes, game, {float(row[0]): float(row[column]) for row in rows})
    panels[0].set_ylabel("mean score against the seven heuristics")
    handles, labels = panels[0].get_legend_handles_labels()
    by_label = dict(zip(labels, handles, strict=True))
    figure.legend(by_label.values(), by_label, loc="outside lower center", ncols=4, frameon=False)
    figure.suptitle("Sharp and safe is at the top left", fontweight="bold")
    save(figure, DOCS / "images/tradeoff.png")


if __name__ == "__main__":
    main()
