"""The work of one unit of an ensemble: train a batch of networks, and put every pair through each."""

from collections.abc import Callable

import numpy as np

import causalbench as cb
from causalbench.toolkit.pairs.columns import standardized, thinned, unit_range
from causalbench_mosaic.batches import cause_first
from causalbench_mosaic.distributions import Column
from causalbench_mosaic.networks import Lessons, Network, Shape
from causalbench_mosaic.options import EnsembleOptions
from causalbench_mosaic.rules import SCORED_ROWS, independence, rule_2
from causalbench_mosaic.training import train
from causalbench_mosaic.unmixing import log_cosh_unmixing, unmixing_matrix

LOWEST_RATE, HIGHEST_RATE = 0.005, 0.03
SCALINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "standard": standardized,
    "range": lambda column: unit_range(standardized(column)),
    "ranks": lambda column: standardized(Column.read(column).ranks),
}


def scaled(sample: np.ndarray, scaling: str) -> np.ndarray:
    return np.column_stack([SCALINGS[scaling](column) for column in sample.T])


def train_batch(
    pairs: cb.Pairs, unit: cb.Unit, options: EnsembleOptions, context: cb.Context
) -> list[tuple[Network, np.ndarray]]:
    """For each subset, the restart that tells its pairs apart best, and that network's h of some training points."""
    assert unit.labels is not None
    used, labels, rng = np.flatnonzero(unit.labels.any(axis=0)), np.sign(unit.labels.sum(axis=0)), context.rng
    lessons = Lessons([cause_first(scaled(pairs.samples[index], options.scaling), labels[index]) for index in used])

    def drawn(subset: np.ndarray, asymmetric: bool) -> Network:
        shape = Shape(rng.choice(options.depths), rng.choice(options.widths), asymmetric)
        return Network(shape, lessons, subset, np.exp(rng.uniform(np.log(LOWEST_RATE), np.log(HIGHEST_RATE))), rng)

    rivals = []
    for position, subset in enumerate(unit.trains_on, start=unit.inputs["first"]):
        asymmetric = position % 2 == 1 if options.mlp == "mixed" else options.mlp == "asymmetric"
        rivals.append([drawn(np.searchsorted(used, subset), asymmetric) for _ in range(options.restarts)])
    train([network for restarts in rivals for network in restarts], options.steps, context.device)

    winners = []
    for restarts in rivals:
        accuracies, features = zip(*(network.recall(rng) for network in restarts), strict=True)
        best = np.argmax(accuracies)
        winners.append((restarts[best], features[best]))
    return winners


def judge_batch(pairs: cb.Pairs, unit: cb.Unit, options: EnsembleOptions, context: cb.Context) -> dict[str, np.ndarray]:
    """Each network's margin for each pair, and the larger dindep of the two orders. Both are (networks, pairs)."""
    margins, fits = np.empty((2, len(unit.trains_on), len(pairs)))
    samples = [scaled(thinned(sample, SCORED_ROWS), options.scaling) for sample in pairs.samples]
    unmixing = unmixing_matrix if options.contrast == "moments" else log_cosh_unmixing
    for row, (network, training_features) in enumerate(train_batch(pairs, unit, options, context)):
        learned = unmixing(training_features)
        for index, sample in enumerate(samples):
            features = network.features(sample), network.features(sample[:, ::-1])
            forward, backward = ((unmixing(h) if options.ica == "pair" else learned) @ h for h in features)
            ahead, behind = independence(forward, options.measure), independence(backward, options.measure)
            margins[row, index] = ahead - behind if options.rule == 1 else rule_2(forward, backward, sample)
            fits[row, index] = max(ahead, behind)
    return {"margins": margins, "independence": fits}
