"""Figures of an effect's lags and curve, of a response over time, and of a what-if."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from causalbench.data.effect import Effect, Response, WhatIf
from causalbench.data.legend import Legend
from causalbench.report.export.wording import duration
from causalbench.report.figures.style import MAX_LINES, caption, look, styled

if TYPE_CHECKING:
    import pandas as pd

_MOST_SEPARATE_POINTS, _MOST_STRIPS, _MOST_POINTS = 12, 8, 2000
_SPREAD = 0.5
"""The width over which the points of several columns at one lag or category are set apart."""


@styled
def figure_of(answer: Effect | Response | WhatIf) -> Figure:
    if isinstance(answer, Effect):
        return _effect_figure(answer)
    return _response_figure(answer) if isinstance(answer, Response) else _what_if_figure(answer)


def _response_figure(response: Response) -> Figure:
    # A page has dozens of these, and fitting the margins to the labels would double their cost.
    figure, table, legend = Figure(figsize=(5, 2.9)), response.table, response.legend
    axes = figure.add_axes((0.22, 0.16, 0.76, 0.74))
    axes.axhline(0, color="#8A8A8A", linewidth=0.7)
    _band(axes, table["step"], table, "estimate, with its 95% band")
    if response.gain and response.shape == "step":
        axes.axhline(response.gain.estimate, color=look(1)["color"], linestyle="--", linewidth=1, label="long-run gain")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    step = duration(1, legend.step_seconds)
    change = "A lasting unit" if response.shape == "step" else "A pulse of one unit"
    axes.set(
        title=f"{change} of {_with_unit(response.cause, legend)}",
        xlabel="steps" if "step" in step else f"steps of {step}",
        ylabel=f"change in\n{_with_unit(response.effect, legend)}",
    )
    axes.legend(fontsize=7.5)
    return figure


def _what_if_figure(what_if: WhatIf) -> Figure:
    """A strip for each of the first series that change, or for the first series if none does."""
    changed = what_if.total.query("low != 0 or high != 0")
    names = (changed if len(changed) else what_if.total.head(1))["variable"].head(_MOST_STRIPS)
    figure = Figure(figsize=(6.5, 1.1 + 1.5 * len(names)), layout="constrained")
    for name, axes in zip(names, figure.subplots(len(names), sharex=True, squeeze=False)[:, 0], strict=True):
        table = what_if.table[what_if.table["variable"] == name].reset_index(drop=True)
        table = table.iloc[:: -(-len(table) // _MOST_POINTS)]
        times = table.index if "trial" in table else table["time"]
        _band(axes, times, table, "as it would have been, with its 95% band")
        axes.plot(times, table["observed"], color="#333333", linewidth=0.8, label="as observed")
        axes.set_ylabel(_with_unit(name, what_if.legend))
        if times.dtype.kind == "M":
            axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
    axes.set_xlabel("row" if "trial" in table else "time")
    figure.suptitle(f"With {caption(what_if.change, 60)}", fontsize=10)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2, fontsize=8)
    return figure


def _band(axes: Axes, places: "pd.Series | pd.Index", table: "pd.DataFrame", label: str) -> None:
    axes.fill_between(places, table["low"], table["high"], color=look(0)["color"], alpha=0.2, linewidth=0)
    axes.plot(places, table["estimate"], color=look(0)["color"], linewidth=1.2, label=label)


def _effect_figure(effect: Effect) -> Figure:
    figure = Figure(figsize=(7.5, 3.6 if "cause" in effect.by_lag else 2.9))
    figure.subplots_adjust(left=0.15, bottom=0.16, right=0.98, top=0.9, wspace=0.46)
    if "cause" in effect.by_lag:  # Its legends and categories need more room.
        figure.set_layout_engine("constrained")
    lags, curve = figure.subplots(1, 2)
    cause, outcome = _with_unit(effect.cause, effect.legend), _with_unit(effect.effect, effect.legend)
    for axes in (lags, curve):
        axes.axhline(0, color="#8A8A8A", linewidth=0.7)
    for number, label, shift, table in _parts(effect.by_lag):
        _points(lags, table["lag"] + shift, table, "slope", number, label)
    lags.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    lags.set(title="Slope at each lag", xlabel="lag (steps)", ylabel=f"{outcome}\nper unit of {cause}")
    for number, label, shift, table in _parts(effect.curve):
        _curve(curve, table, number, label, shift)
    curve.set(title=f"Curve at lag {effect.lag}", xlabel=cause, ylabel=f"{outcome}\nagainst its mean")
    for axes in (lags, curve):
        if len(axes.get_legend_handles_labels()[0]) > 1:
            axes.legend(fontsize=7, loc="upper center", bbox_to_anchor=(0.5, -0.25), ncols=2)
    return figure


def _with_unit(name: str, legend: Legend) -> str:
    unit = legend.units.get(name)
    return caption(f"{name} ({unit})" if unit and unit not in name else name, 28)


def _parts(table: "pd.DataFrame") -> "Iterator[tuple[int, str, float, pd.DataFrame]]":
    """For each pair of columns in the table: its number, label, sideways shift and rows."""
    parts = list(table.groupby(["cause", "effect"], sort=False))[:MAX_LINES] if "cause" in table else [((), table)]
    for number, (names, rows) in enumerate(parts):
        shift = _SPREAD * ((number + 0.5) / len(parts) - 0.5)
        # A legend leaves out a label that starts with an underscore.
        yield number, " " + " → ".join(caption(name, 20) for name in names), shift, rows


def _points(
    axes: Axes, places: "pd.Series | np.ndarray", table: "pd.DataFrame", of: str, number: int, label: str
) -> None:
    reach = [table[of] - table[f"{of}_low"], table[f"{of}_high"] - table[of]]
    axes.errorbar(
        places, table[of], reach, fmt=look(number)["marker"], color=look(number)["color"], label=label, elinewidth=1
    )


def _curve(axes: Axes, table: "pd.DataFrame", number: int, label: str, shift: float) -> None:
    values, colour = table["value"], look(number)["color"]
    if values.dtype.kind != "f":
        _points(axes, np.arange(len(values)) + shift, table, "response", number, label)
        axes.set_xticks(range(len(values)), [caption(value, 12) for value in values], rotation=45 * (len(values) > 5))
    elif len(values) <= _MOST_SEPARATE_POINTS:
        _points(axes, values, table, "response", number, label)
    else:
        axes.fill_between(values, table["response_low"], table["response_high"], color=colour, alpha=0.2, linewidth=0)
        axes.plot(values, table["response"], color=colour, label=label)
