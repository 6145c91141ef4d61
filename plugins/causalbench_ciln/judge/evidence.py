"""All that the judge gets to know. None of it depends on the order, names, units or signs of the columns."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from causalbench.toolkit.model.inputs import Inputs
from causalbench.toolkit.model.terms import Shape
from causalbench.toolkit.prepare.columns import mean_of, spread_of, standard
from causalbench_ciln.judge import views
from causalbench_ciln.judge.views import Features, squashed
from causalbench_ciln.plus.same_step import partial_correlations


class Evidence(NamedTuple):
    pairs: np.ndarray
    """(cause, effect, features)."""
    columns: np.ndarray
    """(column, features)."""


def gather(inputs: Inputs, tests: Mapping[str, np.ndarray]) -> Evidence:
    """For the columns that vary. `tests` are those of `examine`, with the cause first, and "same_step"."""
    features, timeline, varies = Features(), inputs.timeline, inputs.prepared.varies
    recorded, scaled, calm = (inputs.shapes[varies, shape] for shape in (Shape.RECORDED, Shape.SCALED, Shape.CALM))
    _add_tests(features, tests)
    views.add_shapes(features, tests["scores"].astype(float))
    views.add_shapes(features, views.add_autoregression(features, calm, timeline, groups=6))
    views.add_shapes(features, views.add_autoregression(features, recorded, timeline, groups=1))
    views.add_autoregression(features, scaled, timeline, groups=5)
    views.add_autoregression(features, calm[:, ::-1], timeline.reversed(), groups=6)
    for stride in (3, 12):
        views.add_autoregression(features, inputs.anomalies[varies], timeline, groups=3, stride=stride)
    views.add_leads(features, scaled, timeline, (1, 2, 5, 12, 30, 80))
    views.add_innovations(features, calm, timeline)
    _add_habits(features, inputs)

    # Signed features are made relative to how the pair moves together. That sign itself counts between skewed columns.
    together = np.sign(np.corrcoef(calm) + np.corrcoef(np.diff(calm))).astype(np.float16)
    leaning = np.tanh(3 * np.mean(recorded**3, axis=1))
    features.add([together * np.outer(leaning, leaning)])
    pairs = np.stack(features.pairs + [together * one for one in features.signed], axis=2)
    pairs[np.arange(len(pairs)), np.arange(len(pairs))] = 0
    return Evidence(np.nan_to_num(pairs, copy=False).clip(-8, 8), np.stack(features.columns, axis=1).clip(-8, 8))


def _add_tests(features: Features, tests: Mapping[str, np.ndarray]) -> None:
    evidence, shares, scores = tests["evidence"], tests["share"], standard(tests["scores"].astype(float))
    rows = scores.shape[1]
    correlations, partial = scores @ scores.T / rows, partial_correlations(scores)
    surprises = [evidence, tests["classical"], tests["same_step"], *np.moveaxis(tests["by_kind"], 2, 0)]
    features.add(squashed(np.array([*surprises, *np.moveaxis(tests["savings"], 2, 0) / 2])))
    features.add([squashed(20 * np.sqrt(shares)), evidence / (evidence.max(axis=0) + 5), squashed(5 * tests["nats"])])
    features.add([np.log(np.maximum(tests["lag"], 1)) / 2], squashed(np.moveaxis(tests["profile"], 2, 0) * rows**0.5))
    features.add(signed=[np.arctanh(0.999 * correlations), 2 * partial, squashed(partial * rows**0.5)])
    features.add(columns=tests["noise"].T)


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
        ]
    )
