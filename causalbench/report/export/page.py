"""The page of `discover --out`: one HTML file with its own styles and images, and no script."""

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from matplotlib.figure import Figure

from causalbench.data.graph import Graph
from causalbench.errors import InputError
from causalbench.report.export import explanations, wording
from causalbench.report.export.background import Background
from causalbench.report.export.figures import robustness_figure
from causalbench.report.export.summary import (
    at_most,
    cells,
    header,
    open_edges,
    probability_cell,
    q_value_cell,
    shown_edges,
)
from causalbench.report.export.traces import MOST_STRIPS, trace_figure
from causalbench.report.figures.style import rendered
from causalbench.report.templating import TEMPLATES, data_url

if TYPE_CHECKING:
    import pandas as pd

_MOST_FIGURES = 24
_MOST_CAVEATS = 30
"""Of each kind."""
_MOST_PAIRS, _MOST_CHECKED_VARIABLES = 5000, 100
_MOST_RETESTED, _RETESTED_ROWS = 60, 200_000
"""The strongest pairs are tested again in their parts: so many, and with so many rows in all. That bounds the time."""


def _image(figure: Figure) -> str:
    """As SVG, whose text the browser sets in its own fonts, so that names in any script can be read."""
    return data_url(rendered(figure, "svg"), "svg+xml")


def page(graph: Graph, fdr: float, notices: Sequence[str], background: Background) -> str:
    edges, rest = shown_edges(graph, fdr)
    asserted = [edge for edge in edges if edge["significant"]]
    recorded, what_if, robustness = background.recorded, background.what_if, background.robustness
    has_model = graph.answers is not None and graph.significant() is not None
    checks = graph.residuals() if has_model and len(graph.names) <= _MOST_CHECKED_VARIABLES else None
    pairs, more_pairs = _pairs(graph, has_model)
    paragraph, works = graph.answers.methods() if graph.answers else ("", [])
    return TEMPLATES.get_template("graph.html").render(
        headline=wording.headline(graph, fdr),
        footnote=wording.footnote(graph, fdr),
        drawing=_image(graph.plot(fdr=fdr)),
        edges=[header(graph), *map(cells, edges)],
        more_rows=rest,
        cards=[_card(graph, edge, drawn=has_model and place < _MOST_FIGURES) for place, edge in enumerate(asserted)],
        what_if=what_if and {"sentences": explanations.what_if_sentences(what_if), "image": _image(what_if.plot())},
        pairs=pairs,
        more_pairs=more_pairs,
        robustness=None if robustness is None else _robustness(robustness),
        checks=None if checks is None else explanations.residual_table(checks),
        caveats=_caveats(graph, fdr, notices) + ([] if checks is None else explanations.residual_concerns(checks)),
        adjustments=graph.adjustments,
        traces=recorded and _image(trace_figure(recorded, background.adjusted)),
        more_traces=max(0, recorded.n_columns - MOST_STRIPS) if recorded else 0,
        paragraph=paragraph,
        works=works,
    )


def _card(graph: Graph, edge: dict[str, Any], drawn: bool) -> dict[str, Any]:
    facts = [f"lag {edge['lag']}"] if edge["lag"] else ["same step"] if edge["lag"] == 0 else []
    facts += [f"q-value {q_value_cell(edge['q_value'])}"] if edge["q_value"] is not None else []
    chance = edge["probability"]
    facts += [f"strength {edge['score']:.3g}" if chance is None else f"probability {probability_cell(chance)}"]
    facts += ["differs between the halves of the recording"] if edge["unstable"] else []
    pair, words, response, direct = (edge["cause"], edge["effect"]), wording.in_words(edge, graph), None, None
    if drawn and (summary := wording.summary_of(edge, graph)):
        response = _image(graph.response(*pair, steps=summary.steps_to_show).plot())
    if drawn and words:
        with contextlib.suppress(InputError):  # Too few rows for a curve.
            direct = _image(graph.effect(*pair).plot())
    return {"title": " → ".join(pair), "words": words, "facts": facts, "response": response, "direct": direct}


def _pairs(graph: Graph, has_model: bool) -> tuple[dict[str, list[dict[str, Any]]], int]:
    """For each effect its tested causes, strongest first; and how many pairs are left out."""
    edges = open_edges(graph, graph.fdr)
    shown = wording.plain_records(edges.head(_MOST_PAIRS))
    names = [(edge["cause"], edge["effect"]) for edge in shown]
    affordable = min(_MOST_RETESTED, _RETESTED_ROWS // graph.details.get("rows", 1))
    whys = dict(zip(names, graph.answers.why(names[:affordable]), strict=False)) if graph.answers and has_model else {}
    by_effect: dict[str, list[dict[str, Any]]] = {name: [] for name in graph.names}
    for pair, edge in zip(names, shown, strict=True):
        why = whys.get(pair)
        by_effect[edge["effect"]].append(
            {
                "title": " → ".join(pair),
                "verdict": explanations.VERDICTS.get(cells(edge)[-1], f"strength {edge['score']:.3g}"),
                "sentences": why.sentences if why else explanations.in_brief(graph, edge),
                "tables": explanations.why_tables(why) if why else [],
            }
        )
    return {name: pairs for name, pairs in by_effect.items() if pairs}, len(edges) - len(shown)


def _robustness(table: "pd.DataFrame") -> dict[str, Any]:
    image = _image(robustness_figure(table)) if len(table) else None
    return {"image": image, "table": explanations.robustness_table(table), "notes": table.attrs["notes"]}


def _caveats(graph: Graph, fdr: float, notices: Sequence[str]) -> list[str]:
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
    return [sentence for noun, sentences in kinds.items() for sentence in at_most(sentences, _MOST_CAVEATS, noun)]
