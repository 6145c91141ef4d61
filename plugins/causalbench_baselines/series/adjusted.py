from collections.abc import Mapping, Sequence
from typing import Any

import causalbench as cb
from causalbench_baselines.series.lagged import Stages


class Adjusted(cb.SeriesMethod):
    """Any series method, on the data less the nuisance that `ciln-plus` allows for: cycles, trends and levels.

    Write `adjusted:method=granger`, or with the method's own options `adjusted:method="ciln:lags=2,restarts=3"`.
    The method keeps its stages and units. The data are adjusted once, as this `adjust` says, whatever its own says.
    """

    name = "adjusted"

    class Options(cb.AdjustOptions):
        method: str = "granger"
        """The SPEC of the method."""

    def uses(self) -> list[str]:
        return [self.options.method]

    @property
    def inner(self) -> Any:
        return self.used(self.options.method)

    @property
    def grouped(self) -> bool:  # type: ignore[override]
        return bool(getattr(self.inner, "grouped", False))

    @property
    def p_values(self) -> bool:  # type: ignore[override]
        return bool(getattr(self.inner, "p_values", False))

    @property
    def effects(self) -> Any:  # type: ignore[override]
        return getattr(self.inner, "effects", None)

    @property
    def takes_terms(self) -> bool:  # type: ignore[override]
        return bool(getattr(self.inner, "takes_terms", False))

    def decline(self, series: cb.Series) -> str | None:
        return self.inner.decline(series) if self.inner.kind == self.kind else f"{self.inner.name} is for pairs"

    def run(self, series: cb.Series, context: cb.Context) -> cb.Graph:
        return self.inner.run(series, context)

    def split(self, series: cb.Series, stages: Stages, context: cb.Context) -> Sequence[cb.Unit]:
        return self.inner.split(series, stages, context)

    def work(self, series: cb.Series, unit: cb.Unit, context: cb.Context) -> Mapping[str, Any]:
        return self.inner.work(series, unit, context)

    def combine(self, series: cb.Series, stages: Stages, context: cb.Context) -> cb.Graph:
        return self.inner.combine(series, stages, context)
