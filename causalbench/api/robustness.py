"""The analysis repeated in other ways, to see which findings depend on a choice."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from causalbench.api.arguments import DEFAULT_METHOD
from causalbench.api.inquiry import Inquiry
from causalbench.data.graph import Graph
from causalbench.errors import InputError, MethodError
from causalbench.toolkit.effects.evidence import without_each_nuisance
from causalbench.toolkit.effects.system import carriers_of
from causalbench.toolkit.prepare.prepared import Prepared
from causalbench.userdata.screening.series import Screened, part_of

RIVALS = ("granger", "var-lingam", DEFAULT_METHOD)
"""The first two that are not the method itself. Each asserts edges, needs no extra, and is quick."""
_LAG_FACTORS = (1, 3, 6)
"""Times the longest lag of a finding. The first two that differ from the lags searched are tried."""


def robustness(inquiry: Inquiry, screened: Screened, prepared: Prepared, graph: Graph) -> pd.DataFrame:
    causes, effects = np.nonzero(carriers_of(graph) >= 0)
    order = np.argsort(-graph.scores[causes, effects], kind="stable")
    edges, names = (causes[order], effects[order]), np.array(graph.names, object)
    table = pd.DataFrame({"cause": names[edges[0]], "effect": names[edges[1]], "as analysed": graph.verdicts()[edges]})
    table.attrs["notes"] = []
    for way, analyse in _ways(inquiry, screened, prepared, graph) if len(table) else ():
        table[way] = None
        try:
            table[way] = analyse().verdicts()[edges]
        except (InputError, MethodError) as error:
            table.attrs["notes"].append(f"Not run, {way}: {error}.")
    if "granger" in table:  # It tests the past alone, so its "no" would say nothing against these.
        table.loc[carriers_of(graph)[edges] == 0, "granger"] = None
    return table


def _ways(
    inquiry: Inquiry, screened: Screened, prepared: Prepared, graph: Graph
) -> Iterator[tuple[str, Callable[[], Graph]]]:
    def under(**changes: object) -> Graph:
        return replace(inquiry, **changes).fit_test_and_judge(screened, prepared)  # type: ignore[arg-type]

    def within(rows: np.ndarray) -> Graph:
        half = inquiry.prepare(screened, part_of(screened.series, rows))
        return without_constants(inquiry.fit_test_and_judge(screened, half), half)

    if hasattr(inquiry.method.options, "lags"):
        longest = max(carriers_of(graph).max(), 1)
        others = [int(factor * longest) for factor in _LAG_FACTORS]
        with contextlib.suppress(ValueError):
            others.remove(graph.details.get("lags_searched", 0))
        yield from ((f"lags={lags}", partial(under, lags=lags)) for lags in others[:2])
    for label, varied in without_each_nuisance(prepared):
        yield f"without {label}", partial(inquiry.fit_test_and_judge, screened, varied)
    early = np.arange(len(prepared.timeline)) < len(prepared.timeline) // 2
    yield "first half", partial(within, early)
    yield "second half", partial(within, ~early)
    # The rivals look as far back as the findings reach, or they could not agree.
    for rival in [name for name in RIVALS if name != inquiry.method.name][:2]:
        yield rival, partial(under, spec=rival, lags=max(inquiry.depth(graph), int(carriers_of(graph).max())))


def without_constants(graph: Graph, part: Prepared) -> Graph:
    """A variable that never moves on its own in a part of the recording has no edges to test there."""
    still = np.bincount(part.series.owners, part.varies) == 0
    return graph.replace(by_edge=graph.by_edge | {"ruled out": graph.ruled_out | still | still[:, None]})
