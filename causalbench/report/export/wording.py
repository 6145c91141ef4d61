"""A graph's findings as plain sentences, for the terminal, notebooks and the page."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from causalbench.data.effect import ResponseSummary
from causalbench.data.graph import Graph
from causalbench.data.legend import Legend
from causalbench.notices import counted

if TYPE_CHECKING:
    import pandas as pd

_DAY = 86400.0
# Each unit's seconds, and how far a step may lie from a whole number of them. Months and years vary in length.
_TIME_UNITS = {
    "year": (365.25 * _DAY, 0.003),
    "quarter": (91.3125 * _DAY, 0.02),
    "month": (30.4375 * _DAY, 0.03),
    "week": (7 * _DAY, 0.001),
    "day": (_DAY, 0.003),
    "hour": (3600.0, 0.001),
    "minute": (60.0, 0.001),
    "second": (1.0, 0.001),
    "millisecond": (0.001, 0.001),
}
_MOST_UNITS_A_STEP = 100
_SMALL_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_MOST_NAMES = 12


def plain_records(table: "pd.DataFrame") -> list[dict[str, Any]]:
    """The rows as plain values, with None for what is missing."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def edge_records(graph: Graph, fdr: float) -> list[dict[str, Any]]:
    return plain_records(graph.edges(fdr))


def duration(steps: int, step_seconds: float | None) -> str:
    """So many steps as a time, where a step is a whole number of some unit; or else as steps."""
    count, unit = steps, "step"
    for name, (seconds, slack) in _TIME_UNITS.items() if step_seconds else ():
        each = (step_seconds or 0) / seconds
        if 1 <= round(each) < _MOST_UNITS_A_STEP and abs(each - round(each)) <= slack:
            count, unit = steps * round(each), name
            break
    for smaller, larger, ratio in (("second", "minute", 60), ("minute", "hour", 60)):
        if unit == smaller and count % ratio == 0 < count:
            count, unit = count // ratio, larger
    number = _SMALL_NUMBERS[count] if count < len(_SMALL_NUMBERS) else f"{count:,}"
    return f"{number} {unit}{'' if count == 1 else 's'}"


def rounded(numbers: Sequence[float], reach: float) -> list[str]:
    """Numbers to the first digit of their interval's `reach`, with two to five digits in the largest."""
    size = max(map(abs, numbers))
    if not 0 < size < math.inf:
        return [f"{one:g}" for one in numbers]
    first = math.floor(math.log10(size))
    last = min(first - 1, math.floor(math.log10(max(reach, size * 1e-4))))
    if -5 < first < 7:
        return [f"{round(one, -last) + 0.0:.{max(0, -last)}f}" for one in numbers]
    return [f"{one:.{first - last}e}" for one in numbers]


def unit_of_change(name: str, units: Mapping[str, str], *, plural: bool = True) -> str | None:
    """A change of so many % would be read as a relative one."""
    return "percentage point" + "s" * plural if units.get(name) == "%" else units.get(name)


def amount(interval: Sequence[float], unit: str | None = None) -> str:
    """The size of a change, whose direction the sentence gives, and its interval."""
    sign = 1 if interval[0] >= 0 else -1
    low, high = sorted(sign * end for end in interval[1:])
    size, lowest, highest = rounded([abs(interval[0]), low, high], (high - low) / 2)
    return f"{size}{'' if unit in (None, '%') else ' '}{unit or ''} ({lowest} to {highest})"


def signed(interval: Sequence[float]) -> str:
    return "{} ({} to {})".format(*rounded(interval, (interval[2] - interval[1]) / 2))


def place_of(edge: Mapping[str, Any], graph: Graph) -> tuple[int, int]:
    return graph.names.index(edge["cause"]), graph.names.index(edge["effect"])


def legend_of(graph: Graph) -> Legend:
    return Legend(**{one.name: graph.details[one.name] for one in fields(Legend) if one.name in graph.details})


def summary_of(edge: Mapping[str, Any], graph: Graph) -> ResponseSummary | None:
    return ResponseSummary.of(graph.by_edge, *place_of(edge, graph))


def in_words(edge: Mapping[str, Any], graph: Graph) -> str | None:
    """What an edge of `edge_records` does, or None if the method gives no size."""
    if edge["share"] is None:
        return None
    cause, effect, legend = edge["cause"], edge["effect"], legend_of(graph)
    share = f"{edge['share']:.0%}" if edge["share"] >= 0.01 else "under 1%"
    if summary := summary_of(edge, graph):
        return f"{response_in_words(cause, effect, summary, legend)}; share {share}."
    return f"{cause} explains {share} of what is otherwise unexplained in {effect}, {_after(edge['lag'], legend)}."


def response_in_words(cause: str, effect: str, summary: ResponseSummary, legend: Legend) -> str:
    """Without a full stop."""
    units, gain, peak = legend.units, summary.gain, summary.peak
    if summary.turns:
        mean = replace(summary, turns=False, sign=1)
        average = response_in_words(cause, effect, mean, legend).removeprefix("A")
        return f"{effect} both rises and falls with {cause}" + (f". On average, a{average}" if mean.is_clear else "")
    if category := legend.category(cause):
        change = f"A lasting switch of {category[0]} from {category[1]} to {category[2]}"
    else:
        rise = f"1 {unit_of_change(cause, units, plural=False)}" if cause in units else "one unit"
        rise = f"rise of {rise} a step" if legend.differenced else f"lasting rise of {rise}"
        change = f"A {rise} in {_bare(cause, units)}"
    one = legend.category(effect)
    outcome = f"the chance of {one[0]} = {one[2]}" if one else legend.as_analysed(_bare(effect, units))

    def moves(interval: Sequence[float], what: str) -> str:
        size = amount(interval, unit_of_change(effect, units))
        return f"{'raises' if interval[0] >= 0 else 'lowers'} {what} by {size}"

    when = _after(summary.peak_step, legend)
    if gain and summary.half_time is not None:
        soon = f"within {duration(summary.half_time, legend.step_seconds)}" if summary.half_time else "at once"
        if peak.excludes_zero and (peak.low > max(gain.high, 0) or peak.high < min(gain.low, 0)):
            return f"{change} {moves(peak, outcome)} {when}, and {moves(gain, 'it')} in the end"
        swing = ", though at times the other way" * (summary.sign == 0)
        return f"{change} {moves(gain, outcome)} in the end, at least half of it {soon}{swing}"
    end = (
        f"in the end the change is {signed(gain)}" if gain else "the response does not settle, as far as the data show"
    )
    if not peak.excludes_zero:
        return f"{change} moves {outcome} in no clear direction: by {signed(peak)} {when}, and {end}"
    return f"{change} {moves(peak, outcome)} {when}{', and at times the other way' * (summary.sign == 0)}; {end}"


def _after(steps: int, legend: Legend) -> str:
    return f"after {duration(steps, legend.step_seconds)}" if steps else "within the same step"


def _bare(name: str, units: Mapping[str, str]) -> str:
    """The name without the unit that ends it, since the sentence gives that."""
    unit = units.get(name)
    return name.removesuffix(f"({unit})").removesuffix(f"[{unit}]").rstrip() or name


def headline(graph: Graph, fdr: float) -> list[str]:
    """What was analysed, what was found, and how far back the method looked."""
    count, details = len(graph.names), graph.details
    facts = [counted(count, "variable")]
    facts += [counted(int(details["rows"]), "row")] if "rows" in details else []
    ruled_out = int(graph.ruled_out.sum())
    edges = counted(count * (count - 1) - ruled_out, "edge") + (f" ({ruled_out:,} ruled out)" if ruled_out else "")
    significant = graph.significant(fdr)
    if significant is None:
        verdict = "The method ranks edges but does not test them."
    elif graph.selected is not None:
        verdict = f"Selected by the method's own rule: {significant.sum()} of {edges}."
    elif graph.p_values is None:
        verdict = f"More likely than not: {significant.sum()} of {edges}."
    else:
        verdict = f"Significant at a false discovery rate of {fdr:g}: {significant.sum()} of {edges}."
    lines = [f"{details.get('method', 'Graph')}: {', '.join(facts)}.", verdict]
    searched = reach(graph, legend_of(graph))
    return [*lines, f"Looked back {searched}; a slower effect would be missed."] if searched else lines


def reach(graph: Graph, legend: Legend) -> str | None:
    """How far back the method looked, in steps and if possible in time."""
    steps = graph.details.get("lags_searched", graph.details.get("lags"))
    if not isinstance(steps, int | float):
        return None
    time = duration(int(steps), legend.step_seconds)
    return counted(int(steps), "step") + ("" if "step" in time else f" ({time})")


def driven_groups(graph: Graph) -> list[list[str]]:
    """The sets of variables that hidden drivers tie together."""
    from scipy.sparse.csgraph import connected_components

    linked = graph.by_link.get("hidden driver", np.zeros(graph.scores.shape)) > 0
    numbers = connected_components(linked, directed=False)[1]
    return [np.array(graph.names)[numbers == number].tolist() for number in np.unique(numbers[linked.any(axis=0)])]


def hidden_drivers(graph: Graph) -> list[str]:
    return [f"A hidden driver is shared by {series_of(group)}." for group in driven_groups(graph)]


def same_step_links(graph: Graph) -> list[str]:
    links = graph.links()
    return [
        f"{first} -- {second}: linked within a step, in a direction that the data do not show."
        for first, second in links.loc[links["kind"] == "same-step", ["first", "second"]].to_numpy()
    ]


def unstable_edges(graph: Graph, fdr: float) -> list[str]:
    significant = graph.significant(fdr)
    if significant is None or not {"unstable", "change"} <= graph.by_edge.keys():
        return []
    changes = graph.by_edge["change"]
    return [
        f"{graph.names[cause]} -> {graph.names[effect]} differs between the halves of the recording: its slope is "
        f"{abs(changes[cause, effect]):.2g} {'higher' if changes[cause, effect] > 0 else 'lower'} in the second."
        for cause, effect in np.argwhere(significant & (graph.by_edge["unstable"] > 0))
    ]


def what_it_takes(graph: Graph, fdr: float) -> str:
    """To be asserted, where a method gives both p-values and probabilities."""
    return f"a probability over {graph.sufficient_probability(fdr):g}, or over 1/3 with a q-value of at most {fdr:g}"


def footnote(graph: Graph, fdr: float) -> str:
    """What the result assumes, and how to read its numbers."""
    if "hidden driver" in graph.by_link:
        notes = ["A hidden common cause can still look like an edge."]
    elif graph.looks_within_steps:
        notes = ["Assumes no hidden common cause, and stationary series."]
    else:
        notes = ["Assumes no hidden common cause, stationary series, and effects that take at least one step."]
    if graph.probabilities is None:
        notes.append("Strength is on the method's own scale.")
    else:
        notes.append("The probability is that of a direct edge.")
        if graph.p_values is not None and graph.selected is None:
            notes.append(f"A significant edge has {what_it_takes(graph, fdr)}.")
    if (graph.scores[~np.eye(len(graph.names), dtype=bool)] < 0).any():
        notes.append(
            "A negative strength is a weak one, not an opposite effect: estimates near zero can fall below it."
        )
    if np.any(graph.weaker(fdr)):
        notes.append("A weaker finding passes its test, but something else is likelier to explain it.")
    if "share" in graph.by_edge and np.any(graph.significant(fdr)):
        notes.append("Intervals are 95%. A share is of the effect's otherwise unexplained variance.")
    return " ".join(notes)


def series_of(items: Iterable[str], word: str = "and") -> str:
    names = list(items)
    if len(names) > _MOST_NAMES:
        return f"{', '.join(names[:_MOST_NAMES])} and {len(names) - _MOST_NAMES} more"
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
