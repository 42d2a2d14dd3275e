"""Drawing mixes as heat maps, and saving figures."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from war_env._util.errors import one_of
from war_env._util.files import atomic_file, require_same_kind

Opening = Mapping[str, Sequence[float]]
_SIGNATURES: dict[str, bytes | tuple[bytes, ...]] = {".png": b"\x89PNG", ".svg": (b"<?xml", b"<svg"), ".pdf": b"%PDF"}


def check_format(path: Path) -> str:
    """The picture format that `path` asks for. A file that is there must be a picture in that format."""
    suffix = one_of("picture format", path.suffix.lower(), _SIGNATURES)
    require_same_kind(path, "--plot", f"a {suffix} picture", lambda start: start.startswith(_SIGNATURES[suffix]))
    return suffix[1:]


def save(figure: Figure, path: Path) -> None:
    """Write `figure` atomically."""
    picture_format = check_format(path)
    with atomic_file(path) as file:
        figure.savefig(file, format=picture_format, dpi=130)


def draw_opening(axes: Axes, opening: Opening) -> None:
    """Draw the chance of each first bid, in percent, with a row for each first prize."""
    mixes = np.array(list(opening.values()))
    axes.imshow(np.sqrt(mixes), cmap="Greens", vmin=0, vmax=1)
    for (row, column), chance in np.ndenumerate(mixes):
        if chance >= 0.005:
            colour = "white" if chance > 0.4 else "#1d2330"
            axes.text(column, row, f"{100 * chance:.0f}", ha="center", va="center", fontsize=9, color=colour)
    axes.set_xticks(range(mixes.shape[1]), map(str, range(1, mixes.shape[1] + 1)))
    axes.set_yticks(range(len(mixes)), list(opening))
    axes.set(xlabel="bid", ylabel="first prize" if len(mixes) > 1 else "prize")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def opening_figure(opening: Opening, game: str) -> Figure:
    """The equilibrium's opening in `game`."""
    prizes, cards = np.shape(list(opening.values()))
    figure = Figure((6.4, 1.5 + 4.9 * prizes / cards), layout="constrained")
    axes = figure.subplots()
    draw_opening(axes, opening)
    figure.suptitle("The equilibrium's first bid, in percent", fontweight="bold")
    axes.set_title(game, fontsize=10)
    return figure
