"""`mosaic-plus`: causal scores weighed by generated and real pairs, and then by whatever labelled pairs there are."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import Field

import causalbench as cb
from causalbench_mosaic.batches import FEWEST_LABELS, GPU_GAINS_FROM, REQUIRES, collected
from causalbench_mosaic.ensemble import Mosaic

PAIRS_PER_UNIT = 100
STEPS = 400
MOST_LABELS = 2000


class MosaicPlus(cb.PairLearner):
    """Our best for pairs: classical causal models, weighed by what they were worth on generated and on real pairs.

    Small networks read how well additive, location-scale and post-nonlinear noise fit in each direction. They learned
    from 839 real pairs, and from generated ones, some with a common cause. In both, either column may be rounded,
    graded, binary, clipped, counted or on another scale. The score is in log odds, calibrated on held-out sources.
    A pair that it learned from is answered by the networks that never saw its source.

    Labelled pairs of your own correct the score by a ridge-penalised logistic regression with no intercept:

    score = trust · shipped score + v · (fit statistics) + w · (Mosaic networks' margins)

    The trust and the penalties are averaged by how well they explain the labelled pairs, of which it takes 2,000.

    The score compares only the two directions. `common_cause` compares the likelier of them with a common cause.
    """

    name = "mosaic-plus"
    citation = "This project; it builds on Wu and Fukumizu, Causal Mosaic, AISTATS 2020"
    requires = (*REQUIRES, "scipy.special")
    gpu_share = 0.25
    gpu_by_unit = True
    gpu_gains_from = GPU_GAINS_FROM
    refits = True

    class Options(cb.Options):
        networks: int = Field(0, ge=0, le=100_000)
        """Mosaic networks to train if there are 8 labelled pairs, half of them asymmetric. They are slow."""

    def __init__(self, /, **options: Any) -> None:
        super().__init__(**options)
        if not self.options.networks:
            vars(self).update(requires=("scipy.special",), gpu_share=0.0)  # So that torch is never loaded.

    def _ensemble(self) -> Mosaic:
        return Mosaic(networks=self.options.networks, mlp="mixed", steps=STEPS)

    def seen_pairs(self) -> Mapping[str, str]:
        from causalbench_mosaic.prior import shipped_model

        return dict(zip(shipped_model()["digests"].tolist(), shipped_model()["sources"].tolist(), strict=True))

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
        return {"footprints": np.array([read_pair(sample) for sample in samples])}

    def predict(
        self, pairs: cb.Pairs, fold: cb.Fold, stages: Sequence[Sequence[cb.Part]], context: cb.Context
    ) -> cb.Directions:
        from scipy.special import expit

        from causalbench_mosaic.footprints import RECORDING
        from causalbench_mosaic.prior import caution, encoded, log_odds, shipped_model
        from causalbench_mosaic.stacking import stacked

        prints = np.concatenate([part.outputs["footprints"] for part in stages[0]])
        odds, common_cause = log_odds(shipped_model(), prints, fold.forget)
        odds *= caution(prints)
        margins = collected([part for stage in stages[1:] for part in stage], "margins", pairs).T
        blocks = [margins, encoded(shipped_model(), prints)[0][:, RECORDING:]]
        scores = (
            stacked(odds, blocks, fold.labels, pairs.weights, fold.asked) if fold.labels.any() else odds[fold.asked]
        )
        return cb.Directions(
            scores,
            probabilities=expit(scores),
            common_cause=expit(common_cause[fold.asked]),
            details={"labelled": int(np.count_nonzero(fold.labels)), "networks": margins.shape[1]},
        )
