"""A graph in brief, for a terminal or a notebook, and in full as JSON."""

import html
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.cells import cell_len

from causalbench.data.effect import SUMMARY_MEASURES
from causalbench.data.graph import EVEN_ODDS, Graph
from causalbench.notices import counted
from causalbench.report.export import wording
from causalbench.report.export.wording import edge_records
from causalbench.text import printable

if TYPE_CHECKING:
    import pandas as pd

_MOST_SIGNIFICANT = 100
_MOST_LIKELY = _MOST_WEAKER = _MOST_OTHERS = 10
_MOST_SENTENCES = 20


def as_record(graph: Graph, fdr: float) -> dict[str, Any]:
    """What `discover --json` prints."""
    return {
        "edges": edge_records(graph, fdr),
        "gains": gain_records(graph),
        "links": graph.links().to_dict("records"),
        "adjustments": graph.adjustments,
        "lags_searched": graph.details.get("lags_searched"),
    }


def gain_records(graph: Graph) -> list[dict[str, Any]]:
    """The long run of each edge that has a response."""
    followed = np.argwhere(~np.isnan(graph.by_edge.get("peak", np.full(graph.scores.shape, np.nan))))
    return [
        {"cause": graph.names[cause], "effect": graph.names[effect]}
        | {
            name: None if np.isnan(size := graph.by_edge[name][cause, effect]) else size
            for name in SUMMARY_MEASURES[:4]
        }
        for cause, effect in followed
    ]


def as_lines(graph: Graph, fdr: float, width: int = 80, for_all: str = "--json and --out give all") -> list[str]:
    edges, rest = shown_edges(graph, fdr)
    lines = wrapped([*wording.headline(graph, fdr), *graph.adjustments], width)
    lines += ["", *edge_table([header(graph), *map(cells, edges)], width)]
    lines += [f"... and {counted(rest, 'more edge')}; {for_all}"] if rest else []
    for paragraph in _paragraphs(graph, fdr, edges):
        lines += ["", *wrapped(paragraph, width)]
    return [*lines, "", *textwrap.wrap(wording.footnote(graph, fdr), width)]


def wrapped(sentences: Iterable[str], width: int) -> list[str]:
    """Each sentence starts a line, and is indented where it runs on."""
    wrapper = textwrap.TextWrapper(width, subsequent_indent="  ", break_on_hyphens=False)
    return [line for sentence in sentences for line in wrapper.wrap(printable(sentence))]


def edge_table(table: Sequence[Sequence[str]], width: int) -> list[str]:
    """Rows of cause, arrow, effect and numbers."""
    return table_lines([(f"{cause} -> {effect}", *numbers) for cause, _, effect, *numbers in table], width)


def table_lines(table: Sequence[Sequence[str]], width: int = sys.maxsize) -> list[str]:
    """Rows with a name on the left, and then numbers, which follow on the next line if the name is too long."""
    names, *columns = zip(*([printable(cell) for cell in row] for row in table), strict=True)
    widths = [2 + max(map(cell_len, column)) for column in columns]
    room = min(max(map(cell_len, names)), max(width - sum(widths), len(names[0])))
    lines = []
    for name, *row in zip(names, *columns, strict=True):
        numbers, spare = "".join(map(str.rjust, row, widths)), room - cell_len(name)
        lines += [name + " " * spare + numbers] if spare >= 0 else [name, " " * room + numbers]
    return lines


def as_html(graph: Graph) -> str:
    fdr = graph.fdr
    edges, rest = shown_edges(graph, fdr)
    headings = "".join(f"<th>{cell}</th>" for cell in header(graph))
    body = "".join(f"<tr>{''.join(f'<td>{html.escape(cell)}</td>' for cell in cells(one))}</tr>" for one in edges)
    more = f"<p>... and {counted(rest, 'more edge')}; <code>edges()</code> gives all.</p>" if rest else ""
    paragraphs = [[*wording.headline(graph, fdr), *graph.adjustments], *_paragraphs(graph, fdr, edges)]
    top, *below = (f"<p>{'<br>'.join(map(html.escape, sentences))}</p>" for sentences in paragraphs)
    # The classes keep a notebook from reading dollar signs in names as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{top}<table><thead><tr>{headings}</tr></thead>'
        f"<tbody>{body}</tbody></table>{more}{''.join(below)}<p>{wording.footnote(graph, fdr)}</p></div>"
    )


def open_edges(graph: Graph, fdr: float) -> "pd.DataFrame":
    """Those that the user has not ruled out."""
    edges, places = graph.edges(fdr), {name: place for place, name in enumerate(graph.names)}
    return edges[~graph.ruled_out[edges["cause"].map(places), edges["effect"].map(places)]]


def shown_edges(graph: Graph, fdr: float) -> tuple[list[dict[str, Any]], int]:
    """The significant edges, then the likely ones, weaker findings and others, and how many open edges are left."""
    edges = open_edges(graph, fdr)
    significant, weaker = edges["significant"].fillna(False), edges["weaker"].fillna(False)
    likely = (edges["probability"] > EVEN_ODDS) & ~significant & ~weaker
    others = ~(significant | likely | weaker)
    kinds = ((significant, _MOST_SIGNIFICANT), (likely, _MOST_LIKELY), (weaker, _MOST_WEAKER), (others, _MOST_OTHERS))
    shown = edges.loc[[index for marked, most in kinds for index in edges.index[marked][:most]]]
    return wording.plain_records(shown), len(edges) - len(shown)


def header(graph: Graph) -> tuple[str, ...]:
    measure = "strength" if graph.probabilities is None else "probability"
    return ("cause", "", "effect", "lag", measure, "q-value", "significant")


def cells(edge: Mapping[str, Any]) -> tuple[str, ...]:
    """The edge under `header`."""
    chance = edge["probability"]
    unasserted = "weaker" if edge["weaker"] else "likely" if (chance or 0) > EVEN_ODDS else "no"
    return (
        edge["cause"],
        "→",
        edge["effect"],
        {None: "-", 0: "0 (same step)"}.get(edge["lag"], str(edge["lag"])),
        f"{edge['score']:.3g}" if chance is None else probability_cell(chance),
        q_value_cell(edge["q_value"]),
        {True: "yes", False: unasserted, None: "-"}[edge["significant"]],
    )


def probability_cell(chance: float) -> str:
    """Never a round 0 or 1, which no recording can show."""
    return "<0.01" if chance < 0.005 else ">0.99" if chance >= 0.995 else f"{chance:.2f}"


def q_value_cell(q_value: float | None) -> str:
    return "-" if q_value is None else f"{q_value:.2g}" if q_value else "<1e-300"


def _paragraphs(graph: Graph, fdr: float, edges: Sequence[dict[str, Any]]) -> list[list[str]]:
    kinds = {
        "edge": [words for edge in edges if edge["significant"] and (words := wording.in_words(edge, graph))],
        "link": wording.same_step_links(graph),
        "hidden driver": wording.hidden_drivers(graph),
        "changing edge": wording.unstable_edges(graph, fdr),
    }
    return [at_most(sentences, _MOST_SENTENCES, noun) for noun, sentences in kinds.items() if sentences]


def at_most(sentences: list[str], most: int, noun: str) -> list[str]:
    rest = len(sentences) - most
    return [*sentences[:most], f"... and {counted(rest, f'more {noun}')}."] if rest > 0 else sentences
