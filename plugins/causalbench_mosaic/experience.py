"""Weighing a pair's evidence by what it was worth on real pairs of known direction.

P(first is the cause) = t · σ(network / 2) + (1 − t) · σ((a · asinh(network) + b · vote) · (1 + fineness) / 2)

Here t = fineness · P(tidy), so the network decides alone on pairs that look like the tidy generated ones. The vote is
that of the classical rules. They tend to name the coarser column, so the part that the recording explains is taken out.
Some of it remains, which is why the log odds of a coarse pair are halved.
The examples are shipped as footprints, not as fitted weights, so that a benchmark can refit without any.
"""

from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logsumexp

from causalbench_mosaic.footprints import CLASSICAL_MISFITS, HEAPS, RECORDING
from causalbench_mosaic.prior import encoded, log_odds, shipped_model

EXAMPLES = Path(__file__).with_name("examples.npz")
COARSE = (0.25, 0.06, 0.06)
"""A pair's fineness falls from 1 without ties to 0 where so much of a column is its commonest, lowest or highest
value. A heap at an end counts for more, because it also cuts the range short."""
RERECORDED_WEIGHT = 0.25
"""The part of an example's weight that goes to its copies with other ways of recording."""
ODDS_OF_REAL = 4
"""Before it is seen, a user's pair is taken to be real rather than tidy at these odds."""
TRUST_IF_TIDY = 0.5
"""The network's log odds are calibrated on its own generator, and even a tidy pair comes from another."""
# Prior standard deviations of the coefficients. The network's is 1.
VOTE, INTERCEPT, LEVEL = 3.0, 3.0, 0.3
NEWTON_STEPS, TOLERANCE = 30, 1e-4


class Evidence(NamedTuple):
    """One row a pair. A swap of columns negates `network` and `contrasts`, and leaves the rest alone."""

    network: np.ndarray
    common_cause: np.ndarray
    contrasts: np.ndarray
    levels: np.ndarray
    fineness: np.ndarray

    @classmethod
    def of(cls, prints: np.ndarray) -> "Evidence":
        contrasts, levels = encoded(shipped_model(), prints)
        fineness = 1 - np.minimum(prints[:, :, HEAPS] ** 2 / COARSE, 1).max(axis=(1, 2))
        return cls(*log_odds(shipped_model(), contrasts, levels), contrasts, levels, fineness)

    def rows(self, chosen: np.ndarray) -> "Evidence":
        return Evidence(*(array[chosen] for array in self))


@cache
def shipped_examples() -> dict[str, np.ndarray]:
    """Real cause-first pairs, and the footprints of `tidy` generated ones.

    Each real pair has a `source`, a `weight`, `digests` with and without its outliers, and `footprints` as it was
    recorded and then for each copy.
    """
    with np.load(EXAMPLES) as arrays:
        return {name: array.astype(float) if array.dtype.kind == "f" else array for name, array in arrays.items()}


def logistic_fit(design: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The likeliest coefficients under a standard normal prior, if every row's label is +1."""
    coefficients = np.zeros(design.shape[1])
    for _ in range(NEWTON_STEPS):
        missed = expit(-design @ coefficients)
        scaled = design * np.sqrt(weights * missed * (1 - missed))[:, None]
        curvature = scaled.T @ scaled + np.eye(len(coefficients))
        step = np.linalg.solve(curvature, (weights * missed) @ design - coefficients)
        coefficients += step
        if np.abs(step).max() < TOLERANCE:
            break
    return coefficients


def _appearance(levels: np.ndarray) -> np.ndarray:
    return np.column_stack([np.full(len(levels), INTERCEPT), LEVEL * levels])


def _recording(evidence: Evidence) -> np.ndarray:
    """How much coarser the first column is than the second, and roughly whether it is."""
    contrasts = evidence.contrasts[:, :RECORDING]
    return np.hstack([contrasts, np.tanh(2 * contrasts)])


class Weighing:
    """The regressions. `examples` has each real pair as it was recorded, followed by its copies."""

    def __init__(self, examples: Evidence, weights: np.ndarray, tidy: Evidence) -> None:
        copies = len(examples.network) // len(weights) - 1
        originals = examples.rows(np.arange(len(weights)) * (1 + copies))
        self._typical_misfits = np.median(np.abs(originals.contrasts[:, CLASSICAL_MISFITS]), axis=0)
        # The copies' recording has nothing to do with their direction, so what it predicts of their vote is bias.
        rerecorded = examples.rows(np.arange(len(examples.network)) % (1 + copies) > 0)
        self._bias = np.linalg.lstsq(_recording(rerecorded), self.votes(rerecorded).mean(axis=1))[0]
        self._for_realism = logistic_fit(
            np.vstack([_appearance(originals.levels), -_appearance(tidy.levels)]),
            np.append(weights, np.full(len(tidy.levels), weights.sum() / len(tidy.levels))),
        )
        shares = [1 - RERECORDED_WEIGHT, *[RERECORDED_WEIGHT / copies] * copies]
        self._for_direction = logistic_fit(self._design(examples), np.outer(weights, shares).ravel())

    def votes(self, evidence: Evidence) -> np.ndarray:
        """Each classical rule's, on one scale, and bounded so that none can overrule the rest."""
        return -np.tanh(evidence.contrasts[:, CLASSICAL_MISFITS] / self._typical_misfits / 2)

    def _design(self, evidence: Evidence) -> np.ndarray:
        vote = self.votes(evidence).mean(axis=1) - np.vecdot(_recording(evidence), self._bias)
        return np.column_stack([np.arcsinh(evidence.network), VOTE * vote])

    def log_odds(self, evidence: Evidence) -> np.ndarray:
        real = np.vecdot(_appearance(evidence.levels), self._for_realism) + np.log(ODDS_OF_REAL)
        tidy = evidence.fineness * expit(-real)
        taught = np.vecdot(self._design(evidence), self._for_direction) * (1 + evidence.fineness) / 2
        odds = np.array([TRUST_IF_TIDY * evidence.network, taught])
        first, second = (logsumexp(log_expit(sign * odds), axis=0, b=[tidy, 1 - tidy]) for sign in (1, -1))
        return first - second


@cache
def _shipped_evidence() -> tuple[Evidence, Evidence]:
    examples = shipped_examples()
    return Evidence.of(np.concatenate(examples["footprints"])), Evidence.of(examples["tidy"])


@lru_cache(maxsize=256)
def fitted_without(forget: frozenset[str]) -> Weighing:
    """From all shipped examples but those with these digests."""
    examples, (real, tidy) = shipped_examples(), _shipped_evidence()
    kept = ~np.isin(examples["digests"], list(forget)).any(axis=1)
    return Weighing(real.rows(kept.repeat(examples["footprints"].shape[1])), examples["weight"][kept], tidy)
