"""The page of `discover --out`: one HTML file with its own styles and images, and no script."""

import base64
from collections.abc import Sequence
from typing import Any

import jinja2
from matplotlib.figure import Figure

from causalbench.data.graph import Graph
from causalbench.errors import InputError
from causalbench.report.export import wording
from causalbench.report.export.account import Background, account
from causalbench.report.export.figures import plot
from causalbench.report.export.responses import effect_figure
from causalbench.report.export.summary import at_most, cells, header, probability_cell, q_value_cell, shown_edges
from causalbench.report.export.traces import MOST_STRIPS, trace_figure
from causalbench.report.figures.style import rendered
from causalbench.text import printable

_MOST_FIGURES = 24
_MOST_DOUBTS = 30
"""Of each kind."""


def _image(figure: Figure) -> str:
    """As SVG, whose text the browser sets in its own fonts, so that names in any script can be read."""
    return f"data:image/svg+xml;base64,{base64.b64encode(rendered(figure, 'svg')).decode()}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("causalbench.report.export"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: printable(value) if type(value) is str else value,
)


def page(graph: Graph, fdr: float, notices: Sequence[str], background: Background) -> str:
    edges, rest = shown_edges(graph, fdr)
    asserted = [edge for edge in edges if edge["significant"]]
    paragraph, works = account(graph, fdr, background)
    recorded = background.recorded
    return _TEMPLATES.get_template("graph.html").render(
        headline=wording.headline(graph, fdr),
        footnote=wording.footnote(graph, fdr),
        traces=recorded and _image(trace_figure(recorded, background.adjusted)),
        more_traces=max(0, recorded.n_columns - MOST_STRIPS) if recorded else 0,
        adjustments=graph.adjustments,
        drawing=_image(plot(graph, None, "graph", fdr)),
        header=header(graph),
        rows=[cells(edge) for edge in edges],
        more_rows=rest,
        cards=[_card(graph, edge, drawn=place < _MOST_FIGURES) for place, edge in enumerate(asserted)],
        doubts=_doubts(graph, fdr, notices),
        paragraph=paragraph,
        works=works,
    )


def _card(graph: Graph, edge: dict[str, Any], drawn: bool) -> dict[str, Any]:
    facts = [f"lag {edge['lag']}"] if edge["lag"] else ["same step"] if edge["lag"] == 0 else []
    facts += [f"q-value {q_value_cell(edge['q_value'])}"] if edge["q_value"] is not None else []
    chance = edge["probability"]
    facts += [f"strength {edge['score']:.3g}" if chance is None else f"probability {probability_cell(chance)}"]
    facts += ["differs between the halves of the recording"] if edge["unstable"] else []
    image, words = None, wording.in_words(edge, graph)
    if drawn and words and graph.estimator:
        try:
            image = _image(effect_figure(graph.effect(edge["cause"], edge["effect"])))
        except InputError as error:
            facts.append(f"no curve: {error}")
    return {"title": f"{edge['cause']} → {edge['effect']}", "words": words, "facts": facts, "image": image}


def _doubts(graph: Graph, fdr: float, notices: Sequence[str]) -> list[str]:
    weaker = graph.edges(fdr).query("weaker.fillna(False)")
    kinds = {
        "hidden driver": wording.hidden_drivers(graph),
        "link": wording.same_step_links(graph),
        "changing edge": wording.unstable_edges(graph, fdr),
        "weaker finding": [
            f"{cause} -> {effect} is a weaker finding." for cause, effect in weaker[["cause", "effect"]].to_numpy()
        ],
        "warning": [f"Warning: {notice}." for notice in notices],
    }
    return [sentence for noun, sentences in kinds.items() for sentence in at_most(sentences, _MOST_DOUBTS, noun)]
