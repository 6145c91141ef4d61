"""All that the judge gets to know. None of it depends on the order, names or units of the columns.

A column's sign matters only to where the networks start, and so to what they happen to learn.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from causalbench.toolkit.model.inputs import Inputs
from causalbench.toolkit.model.same_step import partial_correlations
from causalbench.toolkit.model.terms import Shape
from causalbench.toolkit.prepare.columns import mean_of, spread_of, standard
from causalbench_ciln.judge import shapes, views
from causalbench_ciln.judge.views import Features, squashed


class Evidence(NamedTuple):
    pairs: np.ndarray
    """(cause, effect, features)."""
    columns: np.ndarray
    """(column, features)."""


def gather(inputs: Inputs, tests: Mapping[str, np.ndarray]) -> Evidence:
    """For the columns that vary: the views, and after them the `tests`, which are those of `findings.collect`."""
    return _stacked(inputs, _viewed(inputs), _tested(tests))


def glance(inputs: Inputs) -> Evidence:
    """The views alone, which are far quicker than the tests."""
    return _stacked(inputs, _viewed(inputs))


def _viewed(inputs: Inputs) -> Features:
    features, timeline, varies = Features(), inputs.timeline, inputs.prepared.varies
    recorded, scaled, calm = (inputs.shapes[varies, shape] for shape in (Shape.RECORDED, Shape.SCALED, Shape.CALM))
    residuals = views.add_autoregression(features, calm, timeline, groups=6)
    views.add_autoregression(features, views.less_common_shock(calm, residuals, timeline), timeline, groups=3)
    shapes.add_moments(features, residuals)
    shapes.add_moments(features, views.add_autoregression(features, recorded, timeline, groups=1))
    views.add_autoregression(features, scaled, timeline, groups=5)
    views.add_autoregression(features, calm[:, ::-1], timeline.reversed(), groups=6)
    for stride in (3, 12):
        views.add_autoregression(features, inputs.anomalies[varies], timeline, groups=3, stride=stride)
    views.add_leads(features, scaled, timeline, (1, 2, 5, 12, 30, 80))
    views.add_innovations(features, calm, timeline)
    views.add_spectra(features, calm, timeline)
    shapes.add_curves(features, recorded, timeline)
    _add_habits(features, inputs)
    return features


def _tested(tests: Mapping[str, np.ndarray]) -> Features:
    features, evidence, scores = Features(), tests["evidence"], standard(tests["scores"].astype(float))
    rows, nats = scores.shape[1], tests["nats"]
    correlations, partial = scores @ scores.T / rows, partial_correlations(scores)
    surprises = [tests[name] for name in ("evidence", "classical", "same_step", "present")]
    features.add(squashed(np.array([*surprises, *np.moveaxis(tests["by_kind"], 2, 0)])))
    features.add(squashed(np.moveaxis(tests["savings"], 2, 0) / 2))
    features.add(squashed(20 * np.sqrt([tests["share"], *np.moveaxis(tests["present_shares"], 2, 0)])))
    features.add(
        [evidence / (evidence.max(axis=0) + 5), squashed(300 * nats), np.sqrt(nats / (nats.max(axis=0) + 0.02))]
    )
    features.add([np.log(np.maximum(tests["lag"], 1)) / 2], squashed(np.moveaxis(tests["profile"], 2, 0) * rows**0.5))
    features.add(signed=[np.arctanh(0.999 * correlations), 2 * partial, squashed(partial * rows**0.5)])
    features.add(columns=[*tests["noise"].T, tests["noise"].any(axis=1)])
    shapes.add_moments(features, scores)
    return features


def _stacked(inputs: Inputs, *parts: Features) -> Evidence:
    """Signed features are made relative to how the pair moves together."""
    together = _together(inputs)
    for part in parts:
        for one in part.signed:
            one *= together
    pairs = np.stack([one for part in parts for one in part.pairs + part.signed], axis=2)
    pairs[np.arange(len(pairs)), np.arange(len(pairs))] = 0
    columns = np.stack([one for part in parts for one in part.columns], axis=1)
    return Evidence(pairs, columns)


def _together(inputs: Inputs) -> np.ndarray:
    calm = inputs.shapes[inputs.prepared.varies, Shape.CALM]
    return np.sign(np.nan_to_num(np.corrcoef(calm) + np.corrcoef(np.diff(calm)))).astype(np.float16)


def _add_habits(features: Features, inputs: Inputs) -> None:
    """What kind of series each is, and what kind of recording."""
    prepared, timeline, varies = inputs.prepared, inputs.timeline, inputs.prepared.varies
    recorded, scaled = prepared.recorded[varies], inputs.shapes[varies, Shape.SCALED]
    changes = np.diff(scaled) * (timeline.depth[1:] > 0)
    standard_changes, skews = standard(changes), mean_of(recorded**3)[:, 0]
    levels = np.array([len(np.unique(column[~np.isnan(column)])) for column in recorded])
    whole = [
        np.log(len(inputs.rows) / 600) / 2,
        np.log(timeline.usual_length / 600) / 2,
        np.log(min(len(scaled), 100) / 8),
    ]
    features.add(
        # Between skewed columns, the sign of the dependence itself counts.
        signed=[np.outer(np.tanh(3 * skews), np.tanh(3 * skews))],
        columns=[
            squashed(np.abs(skews)),
            np.log(mean_of(recorded**4)[:, 0] / 3),
            squashed(np.mean(standard_changes**3, axis=1) * np.sign(skews)),
            np.log(np.mean(standard_changes**4, axis=1) / 3 + 0.1),
            np.mean(standard_changes[:, 1:] * standard_changes[:, :-1], axis=1),
            np.mean(np.abs(changes) < 1e-9, axis=1),
            np.log(levels / len(timeline)) / 4,
            np.isnan(recorded).mean(axis=1),
            np.log(spread_of(prepared.anomalies[varies])[:, 0] + 0.01),
            np.array([scale.width != 0 for scale in prepared.scales])[varies],
            *np.outer(whole, np.ones(len(scaled))),
        ],
    )
