"""Scores against the truth, in the order of their columns in results.csv."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from causalbench.plugin.component import Kind
from causalbench.plugin.hooks import hookimpl
from causalbench.plugin.metric import Comparison, Metric

CALIBRATION_BINS = 10

Measure = Callable[[Comparison], float | None]
_METRICS: list[type[Metric]] = []


def _metric(*kinds: Kind, higher_is_better: bool = True) -> Callable[[Measure], Measure]:
    """Register a function as the metric of its name."""

    def register(measure: Measure) -> Measure:
        declared = {"name": measure.__name__, "kinds": kinds, "higher_is_better": higher_is_better}
        body = declared | {"__doc__": measure.__doc__, "measure": staticmethod(measure)}
        _METRICS.append(type(measure.__name__, (Metric,), body))
        return measure

    return register


def credit(comparison: Comparison) -> np.ndarray:
    return np.where(comparison.scores == 0, 0.5, (comparison.scores > 0) == comparison.truth)


@_metric("pairs")
def accuracy(comparison: Comparison) -> float:
    """Share of pairs oriented correctly. An undecided pair earns half."""
    return float(credit(comparison).mean())


@_metric("pairs")
def weighted_accuracy(comparison: Comparison) -> float:
    """Accuracy with each pair counted by its weight."""
    return float(np.average(credit(comparison), weights=comparison.weights))


def positives(scores: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """True and false positives at each distinct threshold, starting from none."""
    order = (-scores).argsort(kind="stable")
    falling = scores[order]
    last_of_ties = np.concatenate([falling[1:] != falling[:-1], [True]])
    true, false = ((weights * side)[order].cumsum()[last_of_ties] for side in (truth, ~truth))
    return np.concatenate([[0], true]), np.concatenate([[0], false])


def precision_recall(comparison: Comparison) -> tuple[np.ndarray, np.ndarray] | None:
    if comparison.truth.all() or not comparison.truth.any():
        return None
    true, false = positives(comparison.scores, comparison.truth, comparison.weights)
    return np.append(1, true[1:] / (true + false)[1:]), true / true[-1]


@_metric("series", "pairs")
def auroc(comparison: Comparison) -> float | None:
    """Area under the ROC curve; pairs count by their weights. Not defined for an empty or a complete graph."""
    if comparison.truth.all() or not comparison.truth.any():
        return None
    true, false = positives(comparison.scores, comparison.truth, comparison.weights)
    return float(np.trapezoid(true / true[-1], false / false[-1]))


@_metric("series")
def auprc(comparison: Comparison) -> float | None:
    """Area under the precision-recall curve, as average precision."""
    curve = precision_recall(comparison)
    return None if curve is None else float(curve[0][1:] @ np.diff(curve[1]))


@_metric("series")
def auprc_trapezoid(comparison: Comparison) -> float | None:
    """Area under the precision-recall curve by the trapezoid rule, as the CILN authors compute it."""
    curve = precision_recall(comparison)
    return None if curve is None else float(np.trapezoid(*curve))


@_metric("series")
def f1(comparison: Comparison) -> float | None:
    """Harmonic mean of precision and recall of the asserted edges."""
    decided, truth = comparison.decided, comparison.truth
    if decided is None or not (decided | truth).any():
        return None
    return float(2 * (decided & truth).sum() / (decided.sum() + truth.sum()))


@_metric("series", higher_is_better=False)
def fdr(comparison: Comparison) -> float | None:
    """Share of the asserted edges that are false; 0 if none is asserted."""
    decided = comparison.decided
    return None if decided is None else float((decided & ~comparison.truth).sum() / max(decided.sum(), 1))


@_metric("series")
def power(comparison: Comparison) -> float | None:
    """Share of the true edges that are asserted."""
    if comparison.decided is None or not comparison.truth.any():
        return None
    return float(comparison.decided[comparison.truth].mean())


@_metric("series", higher_is_better=False)
def shd(comparison: Comparison) -> float | None:
    """Number of edges missed or wrongly asserted. Both directions can be true, so a reversed edge counts twice."""
    return None if comparison.decided is None else float((comparison.decided != comparison.truth).sum())


@_metric("series")
def best_f1(comparison: Comparison) -> float | None:
    """F1 at the threshold that is best in hindsight, for methods that only rank."""
    if comparison.truth.all() or not comparison.truth.any():
        return None
    true, false = positives(comparison.scores, comparison.truth, comparison.weights)
    return float((2 * true / (true + false + true[-1])).max())


def reverses(comparison: Comparison) -> np.ndarray | None:
    """The entry of each edge's reverse, or the edge's own where the reverse is not scored."""
    causes, effects = comparison.causes, comparison.effects
    if causes is None or effects is None:
        return None
    entries = np.arange(len(causes))
    entry_of = np.empty((max(causes.max(), effects.max()) + 1,) * 2, int)
    entry_of[effects, causes] = entries
    entry_of[causes, effects] = entries
    return entry_of[effects, causes]


def skeleton(comparison: Comparison) -> Comparison | None:
    """One entry a pair of variables, which has the higher score of its directions and is joined if either is.

    A pair with one direction unscored counts only if the other is true, since it is otherwise not known to be apart.
    """
    reverse = reverses(comparison)
    if reverse is None:
        return None
    entries = np.arange(len(reverse))
    kept = (entries < reverse) | ((entries == reverse) & comparison.truth)

    def either(array: np.ndarray) -> np.ndarray:
        return np.maximum(array, array[reverse])[kept]

    decided = comparison.decided
    if decided is not None:
        decided = either(decided if comparison.linked is None else decided | comparison.linked)
    return Comparison(either(comparison.scores), either(comparison.truth), either(comparison.weights), decided)


@_metric("series")
def skeleton_auprc(comparison: Comparison) -> float | None:
    """Average precision over pairs of variables, whatever the direction."""
    pairs = skeleton(comparison)
    return None if pairs is None else auprc(pairs)


@_metric("series")
def skeleton_f1(comparison: Comparison) -> float | None:
    """F1 of the pairs joined by an asserted edge or a same-step link, whatever the direction."""
    pairs = None if comparison.decided is None else skeleton(comparison)
    return None if pairs is None else f1(pairs)


@_metric("series")
def orientation(comparison: Comparison) -> float | None:
    """Share of the true one-way edges that score above their reverse. A tie earns half."""
    reverse = reverses(comparison)
    if reverse is None or not (one_way := comparison.truth & ~comparison.truth[reverse]).any():
        return None
    forward, backward = comparison.scores[one_way], comparison.scores[reverse[one_way]]
    return float(np.mean((forward > backward) + (forward == backward) / 2))


def _share_right(found: np.ndarray | None, true: np.ndarray | None, edges: np.ndarray) -> float | None:
    if found is None or true is None or not (known := edges & ~np.isnan(true)).any():
        return None
    return float(np.mean(found[known].round() == true[known]))


@_metric("series")
def lag_accuracy(comparison: Comparison) -> float | None:
    """Share of the true edges of known lag that the method gives exactly that lag, asserted or not."""
    return _share_right(comparison.lags, comparison.true_lags, comparison.truth)


@_metric("series")
def sign_accuracy(comparison: Comparison) -> float | None:
    """Share of the true edges of known sign that the method gives that sign, asserted or not."""
    signs = None if comparison.signs is None else np.sign(comparison.signs)
    return _share_right(signs, comparison.true_signs, comparison.truth)


def chances_of_truth(comparison: Comparison) -> np.ndarray | None:
    chances = comparison.probabilities
    return None if chances is None else np.where(comparison.truth, chances, 1 - chances)


def _mean_loss(comparison: Comparison, loss: Callable[[np.ndarray], np.ndarray]) -> float | None:
    """Over the entries that have a probability. `loss` gets the one that was given to the truth."""
    if (chances := chances_of_truth(comparison)) is None or not (given := ~np.isnan(chances)).any():
        return None
    return float(np.average(loss(chances[given]), weights=comparison.weights[given]))


@_metric("series", "pairs", higher_is_better=False)
def brier(comparison: Comparison) -> float | None:
    """Weighted mean of the squared probability of the wrong answer. A coin scores 0.25."""
    return _mean_loss(comparison, lambda chances: (1 - chances) ** 2)


@_metric("series", "pairs", higher_is_better=False)
def log_loss(comparison: Comparison) -> float | None:
    """Weighted mean of minus the natural log of the right answer's probability. A coin scores 0.69."""
    # Without a floor, one certain mistake would leave the cell empty, as if there were no probabilities.
    return _mean_loss(comparison, lambda chances: -np.log(np.maximum(chances, np.finfo(float).eps)))


class Bins(NamedTuple):
    """Totals for each of ten equal ranges of probability. A range holds its lower end, and the last also 1."""

    edges: np.ndarray
    stated: np.ndarray
    true: np.ndarray

    @classmethod
    def of(cls, comparison: Comparison) -> "Bins | None":
        if (chances := comparison.probabilities) is None or not (given := ~np.isnan(chances)).any():
            return None
        places = np.minimum(chances[given] * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
        summed = (None, chances[given], comparison.truth[given])
        return cls(*(np.bincount(places, values, CALIBRATION_BINS) for values in summed))

    @property
    def error(self) -> float:
        return float(np.abs(self.stated - self.true).sum() / self.edges.sum())


@_metric("series", higher_is_better=False)
def calibration_error(comparison: Comparison) -> float | None:
    """Gap between the mean probability and the share of true edges, over ten equal-width bins weighted by count."""
    bins = Bins.of(comparison)
    return None if bins is None else bins.error


@hookimpl
def causalbench_metrics() -> list[type[Metric]]:
    return _METRICS
