"""`mosaic-plus`: causal scores weighed by generated and real pairs, and then by whatever labelled pairs there are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

import causalbench as cb
from causalbench.toolkit.pairs.digest import pair_digest
from causalbench_mosaic.batches import FEWEST_LABELS, GPU_GAINS_FROM, REQUIRES, collected
from causalbench_mosaic.ensemble import Mosaic

PAIRS_PER_UNIT = 100
STEPS = 400
MOST_LABELS = 2000


@dataclass(frozen=True)
class ByNetworks:
    """A declaration that is lighter on an instance without networks, which then never loads torch."""

    some: Any
    none: Any

    def __get__(self, method: "MosaicPlus | None", kind: type) -> Any:
        return self.some if method is None or method.options.networks else self.none


class MosaicPlus(cb.PairLearner):
    """Our best for pairs: classical causal models, weighed by what they were worth on generated and on real pairs.

    A small network reads how well additive, location-scale and post-nonlinear noise fit in each direction. It learned
    from generated pairs in which either column may be rounded, graded, binary, clipped, counted or on another scale,
    and from pairs with a common cause. A logistic regression on 323 real pairs, `tuebingen` and `textbook-pairs`, says
    how far to trust it, and adds a vote of classical rules, corrected for ties. The score is in log odds.
    On a pair that it learned from, it refits without that source.

    Labelled pairs of your own correct the score by a ridge-penalised logistic regression with no intercept:

    score = trust · shipped score + u · (classical votes) + v · (fit statistics) + w · (networks' margins)

    The trust and the penalties are averaged by how well they explain the labelled pairs, of which it takes 2,000.

    The score compares only the two directions. `common_cause` compares the likelier of them with a common cause.
    """

    name = "mosaic-plus"
    citation = "This project; it builds on Wu and Fukumizu, Causal Mosaic, AISTATS 2020"
    requires: Any = ByNetworks((*REQUIRES, "scipy.special"), ("scipy.special",))  # type: ignore[misc]
    gpu_share: Any = ByNetworks(0.25, 0.0)  # type: ignore[misc]
    gpu_by_unit = True
    gpu_gains_from = GPU_GAINS_FROM
    refits = True

    class Options(cb.Options):
        networks: int = Field(0, ge=0, le=100_000)
        """Mosaic networks to train if there are 8 labelled pairs, half of them asymmetric. They are slow."""

    def _ensemble(self) -> Mosaic:
        return Mosaic(networks=self.options.networks, mlp="mixed", steps=STEPS)

    def seen_pairs(self) -> Mapping[str, str]:
        from causalbench_mosaic.experience import shipped_examples

        examples = shipped_examples()
        return dict(zip(examples["digests"].ravel().tolist(), examples["source"].repeat(2).tolist(), strict=True))

    def decline(self, pairs: cb.Pairs) -> str | None:
        if (count := pairs.labelled.sum()) > MOST_LABELS:
            return f"takes at most {MOST_LABELS:,} labelled pairs, and has {count:,}; give it a random part of them"
        return None

    def split(self, pairs: cb.Pairs, stages: Sequence[Sequence[cb.Part]], context: cb.Context) -> list[cb.Unit]:
        if not stages:
            return [cb.Unit({"start": start}) for start in range(0, len(pairs), PAIRS_PER_UNIT)]
        if len(stages) == 1 and self.options.networks and pairs.labelled.sum() >= FEWEST_LABELS:
            return self._ensemble().split(pairs, [], context)
        return []

    def work(self, pairs: cb.Pairs, unit: cb.Unit, context: cb.Context) -> Mapping[str, np.ndarray]:
        if unit.trains_on:
            return self._ensemble().work(pairs, unit, context)

        from causalbench_mosaic.footprints import read_pair

        samples = pairs.samples[unit.inputs["start"] :][:PAIRS_PER_UNIT]
        digests = np.array([int(pair_digest(sample), 16) for sample in samples], np.uint64)
        return {"footprints": np.array([read_pair(sample) for sample in samples]), "digests": digests}

    def predict(
        self, pairs: cb.Pairs, fold: cb.Fold, stages: Sequence[Sequence[cb.Part]], context: cb.Context
    ) -> cb.Directions:
        from scipy.special import expit

        from causalbench_mosaic.experience import Evidence, fitted_without
        from causalbench_mosaic.footprints import RECORDING
        from causalbench_mosaic.stacking import stacked

        read = {name: np.concatenate([part.outputs[name] for part in stages[0]]) for name in stages[0][0].outputs}
        evidence, weighing = Evidence.of(read["footprints"]), fitted_without(fold.forget)
        odds = weighing.log_odds(evidence)
        margins = collected([part for stage in stages[1:] for part in stage], "margins", pairs).T

        # Labels of the shipped examples have had their say, unless networks bring something new to weigh.
        learned = {int(digest, 16) for digest in self.seen_pairs().keys() - fold.forget}
        labels = fold.labels * [bool(margins.size) or digest not in learned for digest in read["digests"].tolist()]
        if labels.any():
            blocks = [margins, evidence.contrasts[:, RECORDING:], weighing.votes(evidence)]
            scores = stacked(odds, blocks, labels, pairs.weights, fold.asked)
        else:
            scores = odds[fold.asked]
        return cb.Directions(
            scores,
            probabilities=expit(scores),
            common_cause=expit(evidence.common_cause[fold.asked]),
            details={"labelled": int(np.count_nonzero(labels)), "networks": margins.shape[1]},
        )
