"""The answers to questions about a graph, in words."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from causalbench.data.effect import Response, WhatIf, Why
from causalbench.data.graph import Graph
from causalbench.notices import counted
from causalbench.report.export import wording
from causalbench.report.export.summary import cells, probability_cell, q_value_cell, table_lines, wrapped
from causalbench.toolkit.effects.evidence import ALL_OTHERS, Evidence, Part
from causalbench.toolkit.effects.system import MOST_MEDIATORS

_CLEAR, _TENFOLD = -np.log(0.01), np.log(10)
"""Something took the evidence away if without it the p-value is below 0.01, and below p / 10 and p² of that with it."""
_CORRELATED = 0.3
_CONCERN = 0.01
"""The p-value below which a check of the residuals is mentioned."""
_MOST_ROWS = 41
VERDICTS = {"yes": "asserted", "likely": "likely, but not asserted", "weaker": "a weaker finding", "no": "not asserted"}


def lines_of(answer: Response | WhatIf | Why, width: int = 80) -> list[str]:
    if isinstance(answer, WhatIf):
        return wrapped(what_if_sentences(answer), width)
    return _why_lines(answer, width) if isinstance(answer, Why) else _response_lines(answer, width)


def _verdict(graph: Graph, edge: Mapping[str, Any]) -> list[str]:
    """What the method found of an edge of `edge_records`, by which rule, and how far back it looked."""
    title, pair = f"{edge['cause']} -> {edge['effect']}", wording.place_of(edge, graph)
    if graph.ruled_out[pair]:
        return [f"{title} was ruled out beforehand, so it was not tested."]
    if edge["significant"] is None:
        return [f"{title} has a strength of {edge['score']:.3g}. The method ranks edges but does not test them."]
    if graph.selected is None and graph.p_values is not None and edge["p_value"] is None:
        return [f"{title} could not be tested: one of the two is constant, or adds nothing to the others."]
    sentences = [f"{title} is {VERDICTS[cells(edge)[-1]]}."]
    if graph.selected is not None:
        sentences.append(f"The method's own rule {'selects' if graph.selected[pair] else 'does not select'} it.")
    elif edge["q_value"] is not None:
        sentences.append(
            f"Its p-value is {q_value_cell(edge['p_value'])}. Among all the tests that is a q-value of "
            f"{q_value_cell(edge['q_value'])}, which {'passes' if edge['q_value'] <= graph.fdr else 'fails'} at "
            f"{graph.fdr:g}."
        )
    if edge["probability"] is not None:
        remark = ", so something else is likelier to explain it" if edge["weaker"] else ""
        if edge["significant"] and graph.selected is None and (edge["q_value"] or 0) > graph.fdr:
            remark = ", which is enough on its own"
        sentences.append(f"The probability of a direct edge is {probability_cell(edge['probability'])}{remark}.")
    if reach := wording.reach(graph, wording.legend_of(graph)):
        sentences.append(f"Lags of up to {reach} were searched.")
    return sentences + _links(graph, pair)


def in_brief(graph: Graph, edge: Mapping[str, Any]) -> list[str]:
    """As much of `why` as needs no new fit."""
    sentences = _verdict(graph, edge)
    if edge["slope"] is not None:
        slope = wording.signed([edge["slope"], edge["slope_low"], edge["slope_high"]])
        sentences.append(f"Its slope at lag {edge['lag']} is {slope}, and the data rule out one beyond that interval.")
    return sentences


def _links(graph: Graph, pair: tuple[int, int]) -> list[str]:
    forms = {
        "same-step": "The two also move together within a step, in a direction that the data do not show.",
        "hidden driver": "The two seem to share a hidden driver.",
    }
    return [forms[kind] for kind, strengths in graph.by_link.items() if strengths[pair] > 0]


def why(graph: Graph, edge: Mapping[str, Any], evidence: Evidence | None, through: Sequence[str], test: str) -> Why:
    """`evidence` is that of the `test`, if the pair could be tested. Other edges lead `through` these variables."""
    cause, effect, sentences = edge["cause"], edge["effect"], _verdict(graph, edge)
    if through:
        sentences.append(f"Other edges lead from {cause} to {effect}, through {wording.series_of(through)}.")
    found = evidence or Evidence()
    left_out = np.array([*found.without.values()])
    without = pd.DataFrame({"left_out": list(found.without), "p_value": np.exp(-left_out)})
    without["took_evidence"] = left_out > max(_CLEAR, found.whole + _TENFOLD, 2 * found.whole)
    if evidence and not edge["significant"]:
        sentences += _takers(without[without["took_evidence"]], evidence, edge)
    if found.bound is not None:
        units = wording.legend_of(graph).units
        size = f"{wording.rounded([found.bound], found.bound)[0]} {wording.unit_of_change(effect, units) or ''}".strip()
        lags = wording.series_of(map(str, found.lags), "or")
        unit = wording.unit_of_change(cause, units, plural=False) or "unit"
        sentences.append(f"The data rule out a direct effect beyond ±{size} for one {unit} of {cause}, at lag {lags}.")
    if evidence:
        sentences.append(f"The tables are of {test}, which has a p-value of {q_value_cell(np.exp(-evidence.whole))}.")
    parts = pd.DataFrame(found.parts, columns=Part._fields).astype({"lag": "Int64"})
    return Why(cause, effect, sentences, parts, without, found.bound)


def _takers(takers: pd.DataFrame, evidence: Evidence, edge: Mapping[str, Any]) -> list[str]:
    """What took the evidence away. All other series together are named only if nothing else did."""
    if len(takers) > 1:
        takers = takers[takers["left_out"] != ALL_OTHERS].sort_values("p_value")
    if some := [f"{name} (p = {q_value_cell(p_value)} without)" for name, p_value, _ in takers.to_numpy()]:
        return [f"The evidence was taken away by {wording.series_of(some)}."]
    if evidence.whole > _CLEAR or cells(edge)[-1] == "likely":
        return []
    sentences = ["No other series and no nuisance term took the evidence away."]
    if abs(evidence.correlation) > _CORRELATED:
        sentences.append(
            f"The two have a correlation of {evidence.correlation:.2f}, but {edge['cause']} adds little to what the "
            f"past of {edge['effect']} tells."
        )
    return sentences


def why_tables(why: Why) -> list[list[Sequence[str]]]:
    """Each with its header first."""
    parts = [
        (part["way"], str("-" if part["lag"] is None else part["lag"]), str(part["terms"]), f"{part['share']:.1%}",
         q_value_cell(part["p_value"]))
        for part in wording.plain_records(why.parts)
    ]  # fmt: skip
    without = [(row["left_out"], q_value_cell(row["p_value"])) for row in wording.plain_records(why.without)]
    headers = ("the cause acts as", "lag", "terms", "share", "p-value"), ("the test without", "p-value")
    tables: list[list[Sequence[str]]] = [[headers[0], *parts], [headers[1], *without]]
    return [table for table in tables if len(table) > 1]


def _why_lines(why: Why, width: int) -> list[str]:
    return [*wrapped(why.sentences, width), *(line for table in why_tables(why) for line in ["", *table_lines(table)])]


def response_notes(graph: Graph, cause: int, effect: int, mediators: int) -> list[str]:
    notes = []
    if graph.verdicts()[cause, effect] not in ("yes", None):
        notes.append("The direct edge is not asserted. The response includes it at its estimated size.")
    if mediators > MOST_MEDIATORS:
        notes.append(f"Only the {MOST_MEDIATORS} series on the shortest paths were followed.")
    return notes + [f"{link.rstrip('.')}; the response leaves that out." for link in _links(graph, (cause, effect))]


def what_if_notes(assumed: Sequence[tuple[str, str]], drifting: Sequence[str]) -> list[str]:
    notes = []
    if edges := [f"{cause} -> {effect}" for cause, effect in assumed]:
        verb, them = ("are", "them") if edges[1:] else ("is", "it")
        notes.append(
            f"{wording.series_of(edges)} {verb} not asserted. The estimate assumes {them}, and half of the draws for "
            "the bands do not."
        )
    if drifting:
        notes.append(
            f"The data do not show that {wording.series_of(drifting)} would settle. If not, any bias in the model "
            "adds up from row to row, and only the first rows after a change can be trusted."
        )
    return notes


def response_sentences(response: Response) -> list[str]:
    sentence = wording.response_in_words(response.cause, response.effect, response.summary, response.legend)
    through = [f"It passes through {wording.series_of(response.through)}."] if response.through else []
    return [f"{sentence}.", *through, *response.notes]


def _response_lines(response: Response, width: int) -> list[str]:
    table = response.table.iloc[:: -(-len(response.table) // _MOST_ROWS)]
    sizes = table[["estimate", "low", "high"]].to_numpy()
    numbers = np.reshape(wording.rounded(sizes.ravel(), np.max(sizes[:, 2] - sizes[:, 0]) / 10), sizes.shape)
    rows = [(str(step), *row) for step, row in zip(table["step"], numbers, strict=True)]
    title = "After a unit that lasts:" if response.shape == "step" else "After a unit for one step:"
    return [*wrapped(response_sentences(response), width), "", title, *table_lines([list(table), *rows])]


def what_if_sentences(what_if: WhatIf) -> list[str]:
    held, sentences = wording.series_of(what_if.held), []
    for row in wording.plain_records(what_if.total.query("low != 0 or high != 0")):
        name, rise = row["variable"], row["difference"] >= 0
        unit = wording.unit_of_change(name, what_if.legend.units)
        sizes = wording.amount([row["difference"], row["low"], row["high"]], unit)
        if row["percent"] is not None:
            percents = [row[end] * 100 / row["observed"] for end in ("difference", "low", "high")]
            sizes += f", or {wording.amount(percents, '%')}"
        sentences.append(
            f"Over the {counted(row['rows'], 'row')} from the first change, the sum of "
            f"{what_if.legend.as_analysed(name)} would have been {'higher' if rise else 'lower'} by {sizes}."
        )
    if not what_if.edges:
        return [f"No edge was found that leads out of {held}, so nothing else would have changed.", *what_if.notes]
    edges = wording.series_of(f"{cause} -> {effect}" for cause, effect in what_if.edges)
    sentences = sentences or ["Nothing else would have changed within the recording."]
    return [f"With {what_if.change}:", *sentences, f"This rests on {edges}.", *what_if.notes]


def robustness_table(table: pd.DataFrame) -> list[Sequence[str]]:
    rows = [
        (f"{cause} -> {effect}", *(one or "-" for one in rest)) for cause, effect, *rest in table.to_numpy(na_value="")
    ]
    return [("cause -> effect", *table.columns[2:]), *rows]


def robustness_lines(table: pd.DataFrame, width: int = 80) -> list[str]:
    """The ways are numbered, since their names would not fit side by side."""
    if table.empty:
        return ["No edge is asserted or likely, so there is nothing to check."]
    (first, *ways), *rows = robustness_table(table)
    key = "; ".join(f"{number}: {way}" for number, way in enumerate(ways))
    lines = table_lines([(first, *map(str, range(len(ways)))), *rows])
    return [*wrapped([f"Is the edge asserted? {key}."], width), *lines, *wrapped(table.attrs["notes"], width)]


def residual_table(checks: pd.DataFrame) -> list[Sequence[str]]:
    table: list[Sequence[str]] = [
        ("residuals of", "explained", "autocorrelation", "its p", "changing size p", "outliers")
    ]
    for row in wording.plain_records(checks):
        p_values = q_value_cell(row["autocorrelation_p"]), q_value_cell(row["changing_size_p"])
        sizes = f"{row['explained']:.1%}", f"{row['autocorrelation']:z.2f}"
        table.append((row["variable"], *sizes, *p_values, f"{row['outliers']:,}"))
    return table


def residual_concerns(checks: pd.DataFrame) -> list[str]:
    forms = {
        "autocorrelation_p": "The residuals of {} are correlated over time: something is missing from the model, and "
        "its bands may be too narrow.",
        "changing_size_p": "The noise of {} changes in size more than the model expects.",
    }
    names = {check: checks.loc[checks[check] < _CONCERN, "variable"] for check in forms}
    return [form.format(wording.series_of(names[check])) for check, form in forms.items() if len(names[check])]


def residual_lines(checks: pd.DataFrame, width: int) -> list[str]:
    return [*table_lines(residual_table(checks)), *wrapped(residual_concerns(checks), width)]
