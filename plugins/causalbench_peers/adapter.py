"""What the adapters to tigramite share."""

from bisect import bisect_left
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

import causalbench as cb

if TYPE_CHECKING:
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.independence_tests_base import CondIndTest
    from tigramite.pcmci import PCMCI

FEWEST_WINDOWS = 10
MISSING = 1e30
"""tigramite wants a number for a missing value. No standardised value is this large."""


class SearchOptions(cb.Options):
    lags: int = Field(3, ge=1, le=100)
    """Steps of the past to use. A window takes twice as many, for the parents of the oldest source."""
    test: Literal["parcorr", "robust-parcorr", "cmiknn"] = "parcorr"
    """The test of conditional independence: partial correlation, the same on normal scores, or nearest-neighbour
    mutual information with a shuffle test, which sees any dependence and can take hours."""


class TigramiteMethod(cb.SeriesMethod):
    requires: ClassVar[tuple[str, ...]] = ("tigramite.pcmci", "tigramite.independence_tests.parcorr")
    install = 'pip install ".[peers]"'

    def decline(self, series: cb.Series) -> str | None:
        lags = self.options.lags
        if (found := _count_windows(series, lags)) >= FEWEST_WINDOWS:
            return None
        usable = bisect_left(range(1, lags), True, key=lambda fewer: _count_windows(series, fewer) < FEWEST_WINDOWS)
        return (
            f"too few rows: lags={lags} needs {FEWEST_WINDOWS} windows ({FEWEST_WINDOWS + 2 * lags} rows "
            f"without a gap) and there are {found}; "
            + (f"the largest usable lag is {usable}" if usable else "no lag is usable, so give more rows")
        )

    def _search(self, series: cb.Series, context: cb.Context) -> "PCMCI":
        from tigramite.pcmci import PCMCI

        return PCMCI(*self._data_and_test(series, context))

    def _data_and_test(self, series: cb.Series, context: cb.Context) -> tuple["DataFrame", "CondIndTest"]:
        from tigramite.data_processing import DataFrame

        series, depth = series.standardized(), 2 * self.options.lags
        values = np.vstack(series.trajectories)
        # A step is tested only if its past lies in its own trajectory. Each test then leaves out its own holes.
        rows = np.flatnonzero(np.concatenate([np.arange(len(one)) >= depth for one in series.trajectories]))
        frame = DataFrame(np.where(np.isnan(values), MISSING, values), missing_flag=MISSING, reference_points=rows)
        if self.options.test == "cmiknn":
            from causalbench_peers.neighbour_information import NeighbourInformation

            return frame, NeighbourInformation(values, rows, FEWEST_WINDOWS, seed=int(context.rng.integers(2**32)))
        from causalbench_peers.partial_correlation import PartialCorrelation

        return frame, PartialCorrelation(values, rows, depth, self.options.test == "robust-parcorr")


def _count_windows(series: cb.Series, lags: int) -> int:
    """The most windows that any one variable has complete. A hole elsewhere costs only the tests that touch it."""
    width, counts = 2 * lags + 1, np.zeros(series.n_columns, dtype=int)
    for trajectory in series.trajectories:
        if len(trajectory) >= width:
            counts += sliding_window_view(~np.isnan(trajectory), width, axis=0).all(axis=2).sum(axis=0)
    return int(counts.max())
