"""Reliability diagrams: how often the edges that were given a probability are true, and how many those are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from causalbench.plugin.metrics import CALIBRATION_BINS, Bins
from causalbench.report.figures.style import caption, look, styled

MAX_COUNTED = 4
"""With more methods, the bars have no room for their numbers."""


class Pool(NamedTuple):
    label: str
    number: int
    """Picks the look, as for the method's lines in other figures."""
    bins: Bins


@styled
def reliability_figure(title: str, pools: Sequence[Pool]) -> Figure:
    figure = Figure(figsize=(7, 4.8), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    above.plot([0, 1], [0, 1], color="#8A8A8A", linewidth=0.8, dashes=(2, 3))
    width, lines = 0.9 / len(pools), []
    for place, (_, number, bins) in enumerate(pools):
        filled = np.flatnonzero(bins.edges)
        counts, style = bins.edges[filled], look(number)
        lines += above.plot(bins.stated[filled] / counts, bins.true[filled] / counts, **style)
        middles = (filled + 0.05 + (place + 0.5) * width) / CALIBRATION_BINS
        bars = below.bar(middles, counts, width / CALIBRATION_BINS, color=style["color"])
        if len(pools) <= MAX_COUNTED:
            below.bar_label(bars, fmt="{:,.0f}", fontsize=7, padding=1, rotation=90 * (len(pools) > 1))
    above.set(title=caption(title, 44), ylabel="share that is true", xlim=(-0.02, 1.02), axisbelow=True)
    above.grid(True)
    below.set(xlabel="stated probability", ylabel="edges", xticks=np.linspace(0, 1, CALIBRATION_BINS + 1))
    below.margins(y=0.4)
    figure.legend(lines, [f"{caption(one.label)} ({one.bins.error:.3f})" for one in pools], loc="outside right upper")
    return figure
