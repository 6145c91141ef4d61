"""From the tests and the judge's answers to a graph."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit, logsumexp

import causalbench as cb
from causalbench.toolkit.model.inputs import Inputs
from causalbench_ciln.judge.evidence import gather
from causalbench_ciln.judge.shipped import answers

_WITHIN_A_STEP = 1 / 3
"""The share of an edge's error rate that goes to the test within a step: that of such edges in `messy-system`."""
_PRESENT = ("same_step", "present")
"""It is shared by the test of what is new in the cause, and that of its value."""
_ONE_WAY = 3
"""A direction is clear at so many times the probability of its reverse. Normal noise shows none, and stays below."""
_CLEAR = 10.0
"""Evidence beyond this, a p-value of 5e-5, says that there is an effect but no longer which lag it has."""
_FALSE_LINKS = 0.02
"""The chance of any link where there is none."""


def as_graph(inputs: Inputs, tests: Mapping[str, np.ndarray]) -> cb.Graph:
    series, varies = inputs.prepared.series, inputs.prepared.varies
    owners, roles, count = series.owners[varies], np.array(series.roles), series.n_variables
    by_column = np.ix_(owners, owners)
    others = owners[:, None] != owners

    def by_variable(values: np.ndarray, merge: np.ufunc = np.maximum) -> np.ndarray:
        merged = np.full((count, count), -np.inf)
        merge.at(merged, by_column, np.where(others, values, -np.inf))
        return merged

    impossible = np.isin(roles, ("exogenous", "control")) | (False if series.forbidden is None else series.forbidden)
    impossible = np.broadcast_to(impossible, (count, count))
    odds, within, driven = np.moveaxis(answers(gather(inputs, tests), impossible[by_column]), 2, 0)
    odds = np.where(impossible[by_column], -np.inf, odds)
    one_way = (expit(odds) > cb.Graph.LEAST_PROBABILITY) & (expit(odds) > _ONE_WAY * expit(odds.T)) & (within > 0)
    # An edge that was not asked for can still be the likelier direction.
    odds = np.where(roles[owners] == "source", -np.inf, odds)

    # Dependence within a step has no direction of its own, so it counts only where the judge finds one likely.
    lagged = tests["evidence"] + np.log(1 - _WITHIN_A_STEP)
    news, level = (np.where(one_way, tests[name] + np.log(_WITHIN_A_STEP / 2), -np.inf) for name in _PRESENT)
    at_once = within + np.minimum(np.maximum(news, level), _CLEAR) > np.minimum(lagged, _CLEAR)
    evidence = logsumexp([lagged, news, level], axis=0)
    leading = evidence == by_variable(evidence)[by_column]
    lags = by_variable(np.where(leading, np.where(at_once, 0, tests["lag"]), -np.inf))
    # Between groups, the harmonic mean over their pairs of columns.
    merged = by_variable(evidence, np.logaddexp) - np.log(np.outer(series.widths, series.widths))

    odds = by_variable(odds)
    tested, likely = np.isfinite(odds), odds > 0
    dependent = by_variable(tests["direct"])
    dependent[dependent < np.log(count**2 / 2 / _FALSE_LINKS)] = 0
    deepest = np.maximum(by_variable(tests["deepest"]), lags)[likely & (merged > _CLEAR)]
    return cb.Graph(
        np.logaddexp(0, odds),
        lags=np.where(tested, lags, np.nan),
        p_values=np.where(tested, np.exp(-np.maximum(merged, 0)), np.nan),
        probabilities=expit(odds),
        by_link=_links(dependent, by_variable((driven + driven.T) / 2), likely & (lags == 0) & (merged > _CLEAR)),
        details={
            "lags": int(deepest.max(initial=inputs.near)),
            "lags_searched": inputs.reach,
            "windows": len(inputs.rows),
        },
    )


def _links(dependent: np.ndarray, driven: np.ndarray, arrows: np.ndarray) -> dict[str, np.ndarray]:
    """`driven` has the log odds of a shared hidden driver. Between two variables alone, that is the same as a link."""
    shared = (driven > 0).astype(int)
    shared = shared * (shared @ shared > 0)
    unexplained = ~(arrows | arrows.T) & (shared == 0)
    return {"same-step": dependent * unexplained, "hidden driver": expit(driven) * shared}
