"""What the nearest-neighbour estimators share: their options and the points that they measure between."""

import numpy as np
from pydantic import Field

import causalbench as cb
from causalbench.toolkit.shortage import too_short
from causalbench_baselines.series.lagged import Lagged

JITTER = 1e-9


class ByNeighbours(Lagged):
    class Options(Lagged.Options):
        neighbours: int = Field(3, ge=1, le=200)
        """The k of the k-th nearest neighbour. More gives less variance and more bias."""

    def decline(self, series: cb.Series) -> str | None:
        return too_short(series, self.options.lags, 4 * (self.options.neighbours + 1))


def jittered_windows(series: cb.Series, lags: int, seed: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Each variable's past and present as (windows, coordinates), with unit variance and no ties."""
    rng = np.random.default_rng(seed)

    def points(values: np.ndarray) -> np.ndarray:
        values = values.reshape(len(values), -1)
        spread = values.std(axis=0)
        scaled = (values - values.mean(axis=0)) / np.where(spread > JITTER, spread, 1)
        return scaled + JITTER * rng.standard_normal(values.shape)

    cuts = np.cumsum(series.widths)[:-1]
    past, present = (np.split(values, cuts, axis=1) for values in series.standardized().windows(lags))
    return [points(one) for one in past], [points(one) for one in present]
