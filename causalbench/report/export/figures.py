"""A result as a figure, and a graph as a drawing or a heat map."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from causalbench.data.effect import Effect, Response, WhatIf
from causalbench.data.graph import Graph
from causalbench.errors import InputError, unknown
from causalbench.report.export import responses
from causalbench.report.export.wording import driven_groups, summary_of
from causalbench.report.figures.heatmap import Panel, heat_maps
from causalbench.report.figures.style import caption, look, rendered, styled
from causalbench.store.records import replacing

if TYPE_CHECKING:
    import pandas as pd

_MOST_ARROWS = 40
_MOST_LABELLED_ARROWS = 12
_MOST_NODES = 30
_MOST_WEAKER_ARROWS = 10
_BEND = 0.14
_LAGGED, _SAME_STEP, _WEAKER = "lagged arrow", "same-step arrow", "weaker finding"
_LINK, _HIDDEN = "same-step link, no direction", "hidden driver"
_STROKES: dict[str, dict[str, Any]] = {
    _LAGGED: {"color": look(0)["color"]},
    _SAME_STEP: {"color": look(1)["color"]},
    _WEAKER: {"color": "#BBBBBB"},
    _LINK: {"color": look(2)["color"], "linestyle": "--"},
    _HIDDEN: {"color": look(3)["color"], "linestyle": ":"},
}
_SIGNS = {1: "+ ", -1: "− ", 0: "± "}
_MARKS: dict[str, tuple[str, dict[str, Any]]] = {
    "yes": ("asserted", {"marker": "o", "color": look(0)["color"]}),
    "likely": ("likely", {"marker": "o", "color": look(0)["color"], "markerfacecolor": "white"}),
    "weaker": ("weaker finding", {"marker": "s", "color": "#BBBBBB"}),
    "no": ("not found", {"marker": "x", "color": look(1)["color"]}),
}


def plot(result: Graph | Effect | Response | WhatIf, path: str | Path | None, **options: Any) -> Figure:
    """The figure, saved if a path is given, and ready to show in a notebook. A graph takes `kind` and `fdr`."""
    if path is not None and Path(path).suffix.lower() not in (".pdf", ".png", ".svg"):
        raise InputError(f"cannot save a figure as {path}; end the name in .pdf, .png or .svg")
    figure = _graph_figure(result, **options) if isinstance(result, Graph) else responses.figure_of(result)
    if path is not None:
        with replacing(Path(path)) as temporary:
            temporary.write_bytes(rendered(figure, Path(path).suffix.lower().removeprefix(".")))
    # A notebook shows a figure made without pyplot only through this.
    vars(figure)["_repr_png_"] = functools.partial(rendered, figure, "png")
    return figure


def _graph_figure(graph: Graph, kind: str, fdr: float) -> Figure:
    if kind == "robustness":
        return robustness_figure(graph.robustness())
    if kind not in ("graph", "heatmap"):
        raise unknown("kind of plot", kind, ("graph", "heatmap", "robustness"))
    return _drawing(graph, fdr) if kind == "graph" else _heat_map(graph, fdr)


@styled
def robustness_figure(table: "pd.DataFrame") -> Figure:
    """A mark for each edge and each way to analyse the data."""
    edges, ways = table.head(_MOST_ARROWS), table.columns[2:]
    figure = Figure(figsize=(3.5 + 0.35 * len(ways), 2 + 0.28 * len(edges)), layout="constrained")
    axes = figure.add_subplot(xlim=(-0.5, len(ways) - 0.5), ylim=(max(len(edges), 1) - 0.5, -0.5))
    for verdict, (label, style) in _MARKS.items():
        rows, columns = np.nonzero(edges[ways].to_numpy() == verdict)
        axes.plot(columns, rows, linestyle="", markersize=8, label=label, **style)
    axes.set_xticks(range(len(ways)), ways, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(edges)), [f"{caption(a, 16)} → {caption(b, 16)}" for a, b, *_ in edges.to_numpy()])
    axes.grid(axis="y")
    figure.legend(loc="outside upper center", ncols=len(_MARKS), fontsize=8, handletextpad=0.1)
    return figure


def _heat_map(graph: Graph, fdr: float) -> Figure:
    significant = graph.significant(fdr)
    title = "strength" if significant is None else "strength (dot: significant)"
    return heat_maps([Panel(title, graph.scores, significant)], graph.names)


@styled
def _drawing(graph: Graph, fdr: float) -> Figure:
    edges, title = _drawn_edges(graph, fdr)
    links = graph.links().query("kind == 'same-step'").head(_MOST_ARROWS)
    groups = driven_groups(graph)
    linked = {*edges["cause"], *edges["effect"], *links["first"], *links["second"]}.union(*groups)
    names = [name for name in graph.names if len(graph.names) <= _MOST_NODES or name in linked]

    side = 4.5 + 0.07 * len(names)
    # Two variables lie side by side, and more on a circle that starts at the top.
    angles = (np.pi if len(names) == 2 else np.pi / 2) - 2 * np.pi * np.arange(len(names)) / max(len(names), 1)
    low, high = np.sin(angles).min(initial=0) - 0.35, np.sin(angles).max(initial=0) + 0.35
    figure = Figure(figsize=(side + 1.5, 1 + (side - 0.6) * (high - low) / 2.7), layout="constrained")
    axes = figure.add_subplot(aspect="equal", xlim=(-1.75, 1.75), ylim=(low, high))
    axes.set_axis_off()
    figure.suptitle(title, fontsize=10)
    places = {name: np.array([np.cos(angle), np.sin(angle)]) for name, angle in zip(names, angles, strict=True)}
    for name, place in places.items():
        _node(axes, name, place, crowded=len(names) > 16)

    used = set()
    widths = (edges["score"] / edges["score"].abs().max()).fillna(1).clip(0, 1)
    labelled = (~edges["weaker"].fillna(False)).sum() <= _MOST_LABELLED_ARROWS
    for edge, width in zip(edges.astype(object).where(edges.notna(), None).itertuples(), widths, strict=True):
        used.add(stroke := _WEAKER if edge.weaker else _SAME_STEP if edge.lag == 0 else _LAGGED)
        summary = summary_of(edge._asdict(), graph)
        sign = _SIGNS[summary.sign] if summary and summary.is_clear else ""
        label = f"{sign}lag {edge.lag}" if edge.lag is not None and labelled else ""
        _arrow(axes, places[edge.cause], places[edge.effect], stroke, *((0, "") if edge.weaker else (width, label)))
    for first, second in links[["first", "second"]].to_numpy():
        used.add(_LINK)
        axes.plot(*np.transpose([places[first], places[second]]), zorder=0, **_STROKES[_LINK])
    for number, group in enumerate(groups):
        used.add(_HIDDEN)
        _hidden_driver(axes, [places[name] for name in group], number)
    handles = [Line2D([], [], label=stroke, **style) for stroke, style in _STROKES.items() if stroke in used]
    note = "Arrows run from cause to effect. A thicker arrow is stronger."
    note += "\n+ raises, − lowers, ± both." if labelled and edges["sign"].notna().any() else ""
    figure.legend(handles=handles, loc="outside lower center", ncols=3, fontsize=8, title=note, title_fontsize=8)
    return figure


def _drawn_edges(graph: Graph, fdr: float) -> "tuple[pd.DataFrame, str]":
    """The edges to draw, with weaker findings first so that they lie beneath, and the title."""
    edges = graph.edges(fdr)
    if graph.significant(fdr) is None:
        edges = edges[edges["significant"].isna()].head(min(len(graph.names), _MOST_ARROWS))
        return edges, f"The {len(edges)} strongest edges, untested"
    asserted, weaker = edges.index[edges["significant"]], edges.index[edges["weaker"]][:_MOST_WEAKER_ARROWS]
    tested = graph.selected is None and graph.p_values is not None
    title = f"Significant edges (false discovery rate {fdr:g})" if tested else "Selected edges"
    title += f": the strongest {_MOST_ARROWS} of {len(asserted)}" if len(asserted) > _MOST_ARROWS else ""
    title += ": none" if asserted.empty else ""
    return edges.loc[[*weaker, *asserted[:_MOST_ARROWS]]], title


def _hidden_driver(axes: Axes, places: list[np.ndarray], number: int) -> None:
    """A hollow node inside the circle, nearer to the variables that it drives."""
    middle = 0.55 * np.mean(places, axis=0) + (0.05 * number, -0.22)
    for place in places:
        axes.plot(*np.transpose([middle, place]), zorder=0, **_STROKES[_HIDDEN])
    circle = {"boxstyle": "circle", "fc": "white", "ec": look(3)["color"]}
    axes.text(middle[0], middle[1], "?", ha="center", va="center", bbox=circle)


def _node(axes: Axes, name: str, place: np.ndarray, crowded: bool) -> None:
    x, y = place
    axes.plot(x, y, "o", color="#333333", markersize=7)
    if crowded:
        turn = np.degrees(np.arctan2(y, x)) + (180 if x < 0 else 0)
        style = {"ha": "right" if x < 0 else "left", "rotation": turn, "rotation_mode": "anchor", "fontsize": 7.5}
    else:
        style = {"ha": "center" if abs(x) < 0.1 else "right" if x < 0 else "left"}
    axes.text(1.09 * x, 1.09 * y, caption(name, 24), style, va="center")


def _arrow(axes: Axes, start: np.ndarray, end: np.ndarray, stroke: str, share: float, label: str) -> None:
    arrow = FancyArrowPatch(
        (start[0], start[1]),
        (end[0], end[1]),
        connectionstyle=f"arc3,rad={_BEND}",
        arrowstyle="-|>",
        mutation_scale=12 + 6 * share,
        linewidth=0.7 + 3.3 * share,
        shrinkA=8,
        shrinkB=8,
        **_STROKES[stroke],
    )
    axes.add_patch(arrow)
    # Off the middle, where the arrows between opposite nodes would cross.
    along, (right, up) = 0.36, end - start
    x, y = start + along * (end - start) + 2 * along * (1 - along) * _BEND * np.array([up, -right])
    if label:
        axes.text(x, y, label, ha="center", va="center", fontsize=7.5, bbox={"color": "white", "pad": 1})
