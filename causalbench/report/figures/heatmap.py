"""Labelled heat maps of edge strengths, with the cause in the row."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from causalbench.report.figures.style import caption, styled

COLOURS = matplotlib.colormaps["Blues"].with_extremes(bad="#C4C4C4")
MAX_LABELS = 30
# Beyond this many variables, a grid of maps has room for neither dots nor every name.
MAX_DETAILED = 20
MAX_COLUMNS = 3
_DOT: dict[str, Any] = {"marker": "o", "color": "#E69F00", "markeredgewidth": 0}
_CROSS: dict[str, Any] = {"marker": "x", "color": "#8A8A8A", "markeredgewidth": 0.8}


class Panel(NamedTuple):
    """NaN is drawn grey, as is the diagonal. Edges that are true in `marked` get a dot, in `unscored` a cross."""

    title: str
    scores: np.ndarray
    marked: np.ndarray | None = None
    unscored: np.ndarray | None = None


def shades(scores: np.ndarray) -> tuple[np.ma.MaskedArray, Normalize]:
    """The cells to colour, and a scale from the weakest edge to the strongest."""
    cells = np.ma.masked_invalid(np.where(np.eye(len(scores), dtype=bool), np.nan, scores))
    low, high = (float(cells.min()), float(cells.max())) if cells.count() else (0.0, 1.0)
    if low == high:
        return cells, Normalize(min(low, 0), max(high, 0) or 1)
    # A few strong edges would leave all the others white, so the root of the strength sets their shade.
    skewed = np.ma.median(cells) - low < 0.1 * (high - low)
    return cells, PowerNorm(0.5, low, high) if skewed else Normalize(low, high)


@styled
def heat_maps(panels: Sequence[Panel], names: Sequence[str], truth: np.ndarray | None = None) -> Figure:
    """Each panel on its own scale. A `truth` (NaN where unscored) is drawn first, and is marked in the others."""
    detailed = len(names) <= (MAX_DETAILED if len(panels) > 2 else MAX_LABELS)
    if truth is not None:
        unscored = np.isnan(truth) & ~np.eye(len(truth), dtype=bool)
        marked = [one._replace(marked=truth == 1, unscored=unscored) if detailed else one for one in panels]
        panels = [Panel("truth", truth), *marked]
    columns = 2 if len(panels) == 4 else min(len(panels), MAX_COLUMNS)
    rows = math.ceil(len(panels) / columns)
    step = 1 if detailed else math.ceil(len(names) / 10)
    labels = {place: caption(names[place], 24) for place in range(0, len(names), step)}
    side, margin = max(2.0, 0.125 * len(labels)), 0.35 + 0.07 * max(map(len, labels.values()))
    width = columns * (side + 0.2) + margin + 0.65 * (len(panels) == 1)
    figure = Figure(figsize=(width, rows * (side + 0.5) + 2 * margin), layout="constrained")
    for place, panel in enumerate(panels):
        axes = figure.add_subplot(rows, columns, place + 1)
        _draw(axes, panel, with_range=len(panels) > 1 and (truth is None or place > 0))
        left, bottom = place % columns == 0, place + columns >= len(panels)
        axes.set_yticks(list(labels) * left, list(labels.values()) * left, fontsize=8)
        axes.set_xticks(list(labels) * bottom, list(labels.values()) * bottom, fontsize=8, rotation=90)
        axes.set(ylabel="cause" * left, xlabel="effect" * bottom)
    if len(panels) == 1:
        figure.colorbar(axes.images[0], cax=axes.inset_axes((1.03, 0, 0.04, 1)), ticks=MaxNLocator(3), format="%.3g")
    elif truth is not None:
        marks = "Dots mark the true edges" + ", crosses the unscored" * bool(unscored.any())
        figure.supxlabel(f"{marks}. " * detailed + "Grey in the truth is not scored.", fontsize=8)
    return figure


def _draw(axes: Axes, panel: Panel, with_range: bool) -> None:
    cells, scale = shades(panel.scores)
    axes.imshow(cells, cmap=COLOURS, norm=scale, interpolation="none")
    axes.set_title(caption(panel.title, 32) + f"\n{scale.vmin:.2g} to {scale.vmax:.2g}" * with_range)
    axes.spines[:].set(visible=True, color="#8A8A8A")
    axes.tick_params(length=0)
    size = min(5.0, 70 / len(cells))
    for edges, style in ((panel.marked, _DOT), (panel.unscored, _CROSS)):
        if edges is not None:
            causes, effects = np.nonzero(edges & ~cells.mask)
            axes.plot(effects, causes, linestyle="none", markersize=size, scalex=False, scaley=False, **style)
