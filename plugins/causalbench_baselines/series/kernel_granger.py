from collections.abc import Callable

import numpy as np
from pydantic import Field

import causalbench as cb
from causalbench.toolkit.shortage import too_short
from causalbench_baselines.series.lagged import Lagged

MOST_FEATURES = 4000
PENALTIES = np.geomspace(1e-7, 10, 25)


class KernelGranger(Lagged):
    """Nonlinear Granger causality from an additive kernel regression.

    risk = min over f of mean (i - Σ_j f_j(past of j))² + λ Σ_j ‖f_j‖²
    score[j, i] = ln(risk without j / risk with j)

    Each f_j is a linear term plus Gaussian bumps on that variable's past: the additive radial-basis model of Ancona
    et al., for any number of variables. Unlike theirs, it has the linear term, takes its centres from random windows,
    chooses each target's λ by generalised cross-validation, and gives a log ratio where they give a difference. For
    a target of several columns the scores are added.

    Assumes that sources act additively and that no common cause is hidden: a pure product of two sources is missed.
    The score is in-sample, so an absent edge scores a little above 0. Features (variables times centres, plus columns
    times lags) may be at most 4,000. No p-values.
    """

    name = "kernel-granger"
    citation = (
        "Ancona, Marinazzo and Stramaglia, Radial basis function approach to nonlinear Granger causality of time "
        "series, Physical Review E 70, 2004"
    )
    requires = ("scipy.spatial",)
    grouped = True
    search_space = {"lags": (1, 2, 3, 5), "width": (0.5, 1, 2)}

    class Options(Lagged.Options):
        centres: int = Field(24, ge=1, le=1000)
        """Gaussian bumps for each variable."""
        width: float = Field(1.0, ge=0.01, le=100)
        """Their standard deviation, as a multiple of the root mean square length of a standardised past."""

    def decline(self, series: cb.Series) -> str | None:
        features = series.n_variables * self.options.centres + series.n_columns * self.options.lags
        if features > MOST_FEATURES:
            return f"{features} features are more than {MOST_FEATURES}; use fewer centres, lags or variables"
        return too_short(series, self.options.lags, max(self.options.centres, self.fewest_windows))

    def run(self, series: cb.Series, context: cb.Context) -> cb.Graph:
        series, lags = series.standardized(), self.options.lags
        windows, cuts = series.count_windows(lags), np.cumsum(series.widths)[:-1]
        chosen = context.rng.choice(windows, self.options.centres, replace=False)
        centres = np.split(_pasts_of(series, lags, chosen), cuts, axis=1)
        expansions = [_expansion(one.reshape(len(one), -1), self.options.width) for one in centres]
        sizes = [self.options.centres + width * lags for width in series.widths]

        count = sum(sizes)
        means, products = np.zeros(count + series.n_columns), np.zeros((count + series.n_columns,) * 2)
        for past, present in _joined(series).iter_windows(lags, rows=4096):
            pasts = (one.reshape(len(one), -1) for one in np.split(past, cuts, axis=1))
            values = np.hstack([*(expand(one) for expand, one in zip(expansions, pasts, strict=True)), present])
            means += values.sum(axis=0) / windows
            products += values.T @ values
        ratios = _log_risk_ratios(products / windows - np.outer(means, means), sizes, windows)
        return cb.Graph(np.add.reduceat(ratios, [0, *cuts], axis=1), details={"lags": lags})


def _joined(series: cb.Series) -> cb.Series:
    """The same windows in one trajectory, so that short trajectories do not make small pieces."""
    gap = np.full((1, series.n_columns), np.nan)
    return cb.Series(np.vstack([piece for one in series.trajectories for piece in (one, gap)]))


def _pasts_of(series: cb.Series, lags: int, chosen: np.ndarray) -> np.ndarray:
    found, start = [], 0
    for past, _ in series.iter_windows(lags):
        found.append(past[chosen[(chosen >= start) & (chosen < start + len(past))] - start])
        start += len(past)
    return np.concatenate(found)


def _expansion(centres: np.ndarray, width: float) -> Callable[[np.ndarray], np.ndarray]:
    """Features whose inner products are the linear kernel plus the Gaussian one as seen from the centres (Nyström)."""
    from scipy.spatial.distance import cdist

    dimensions = centres.shape[1]

    def bumps(points: np.ndarray) -> np.ndarray:
        return np.exp(-cdist(points, centres, "sqeuclidean") / (2 * dimensions * width**2))

    sizes, axes = np.linalg.eigh(bumps(centres))
    whitening = axes / np.sqrt(np.maximum(sizes, 1e-8))
    return lambda points: np.hstack([points / np.sqrt(dimensions), bumps(points) @ whitening])


def _log_risk_ratios(covariance: np.ndarray, sizes: list[int], windows: int) -> np.ndarray:
    """(sources, target columns), from the covariance of the sources' features, in blocks of `sizes`, then targets."""
    count = sum(sizes)
    spectrum, axes = np.linalg.eigh(covariance[:count, :count])
    loadings, variances = axes.T @ covariance[:count, count:], np.diag(covariance)[count:]
    inverses = 1 / (spectrum + PENALTIES[:, None])
    risks = np.maximum(variances - inverses @ loadings**2, 1e-15)
    errors = np.maximum(risks - PENALTIES[:, None] * inverses**2 @ loadings**2, 0)
    freedom = 1 - ((spectrum * inverses).sum(axis=1, keepdims=True) + 1) / windows
    # Near interpolation the criterion is 0 / 0, and its minimum there is luck.
    choices = np.where(freedom > 0.1, errors / np.maximum(freedom, 0.1) ** 2, np.inf).argmin(axis=0)

    ratios = np.zeros((len(sizes), len(variances)))
    for choice in np.unique(choices):
        targets = choices == choice
        for source, block in enumerate(np.split(axes, np.cumsum(sizes)[:-1])):
            scaled = block * inverses[choice]
            weights = scaled @ loadings[:, targets]
            rise = (weights * np.linalg.solve(scaled @ block.T, weights)).sum(axis=0)
            ratios[source, targets] = np.log1p(rise / risks[choice, targets])
    return ratios
