"""`mosaic`: the poster's ensemble."""

from collections.abc import Mapping, Sequence

import numpy as np

import causalbench as cb
from causalbench_mosaic.batches import (
    CITATION,
    FEWEST_LABELS,
    GPU_GAINS_FROM,
    REQUIRES,
    collected,
    plan,
    too_few_labels,
)
from causalbench_mosaic.options import EnsembleOptions


class Mosaic(cb.PairLearner):
    """Causal Mosaic: a vote among nonlinear ICA networks, each trained on a few labelled pairs.

    Network n learns as in `mosaic-tcl` from a random subset T_n of 4 to 32 pairs. It votes if it orients more than
    `training_threshold` of T_n correctly, and more than `validation_threshold` of the other labelled pairs.

    score_s = Σ_n w_n · w_ns · direction_ns

    Here w_ns is how independent network n makes the components of pair s, and w_n is its mean over T_n. A pair with no
    voters is undecided. Assumes that a new pair's mechanism resembles those of some labelled pairs. Needs 8 labelled
    pairs and does poorly with so few. Negating a variable can change the answer.

    The poster gives no thresholds, sizes or training settings, so the defaults are ours. The asymmetric network became
    the default after trials on the Tübingen pairs.
    """

    name = "mosaic"
    citation = CITATION
    requires = REQUIRES
    gpu_share = 0.25
    gpu_by_unit = True
    gpu_gains_from = GPU_GAINS_FROM

    class Options(EnsembleOptions):
        pass

    def decline(self, pairs: cb.Pairs) -> str | None:
        return too_few_labels(pairs.labelled.sum(), FEWEST_LABELS)

    def split(self, pairs: cb.Pairs, stages: Sequence[Sequence[cb.Part]], context: cb.Context) -> list[cb.Unit]:
        options = self.options
        return [] if stages else plan(pairs, options.networks, options.restarts, options.largest_subset, context.rng)

    def work(self, pairs: cb.Pairs, unit: cb.Unit, context: cb.Context) -> Mapping[str, np.ndarray]:
        from causalbench_mosaic.members import judge_batch

        return judge_batch(pairs, unit, self.options, context)

    def predict(
        self, pairs: cb.Pairs, fold: cb.Fold, stages: Sequence[Sequence[cb.Part]], context: cb.Context
    ) -> cb.Directions:
        (parts,) = stages
        directions = np.sign(collected(parts, "margins", pairs))
        independence = collected(parts, "independence", pairs) if self.options.weighted else np.ones(directions.shape)
        trained = np.zeros(directions.shape, bool)
        for row, subset in zip(trained, (subset for part in parts for subset in part.trains_on), strict=True):
            row[list(subset)] = True
        validating = ~trained & (fold.labels != 0)

        right = directions * fold.labels > 0
        voting = (right & trained).sum(axis=1) > self.options.training_threshold * trained.sum(axis=1)
        voting &= (right & validating).sum(axis=1) > self.options.validation_threshold * validating.sum(axis=1)
        network_weights = (independence * trained).sum(axis=1) / trained.sum(axis=1)
        votes = network_weights[:, None] * (independence * directions)[:, fold.asked]
        return cb.Directions(votes[voting].sum(axis=0), details={"voters": int(voting.sum())})
