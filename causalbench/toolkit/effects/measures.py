"""The slope, sign, share and stability of the edges into one variable, read from its fits."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from causalbench.toolkit.effects.curves import Curve
from causalbench.toolkit.effects.growth import FEWEST_SPARE_ROWS, if_bent, with_lines
from causalbench.toolkit.effects.regression import Fit, Kind, share
from causalbench.toolkit.effects.sample import Sample
from causalbench.toolkit.effects.stability import Halves

MEASURES = ("slope", "slope_low", "slope_high", "sign", "share", "change", "change_p_value")


class Measurer:
    """`lags`, `found` and `asserted` are (sources, targets). Found edges get a checked sign, asserted ones a change."""

    def __init__(
        self, sample: Sample, lags: np.ndarray, found: np.ndarray, asserted: np.ndarray, *, robust: bool
    ) -> None:
        self._sample, self._lags, self._found, self._robust = sample, lags, found, robust
        self._curve, self._halves = cache(partial(Curve, sample)), Halves(sample)
        self._compared = asserted & self._halves.exist

    def measure(self, fits: Sequence[Fit], sources: Sequence[int], target: int) -> dict[int, dict[str, float]]:
        """By source, those of the `MEASURES` that its edge has. `fits` has one for each of the target's columns."""
        sample, first = self._sample, fits[0]
        if self._robust and len(fits) == 1:
            # The design keeps these. One product for all sources is several times faster than one for each.
            first.design.influence(first.design.find(np.concatenate([sample.columns[one] for one in sources])))
        measured: dict[int, dict[str, float]] = {}
        together = []
        for source in sources:
            own = [with_lines(sample, fit, source, self._lags[source, target]) for fit in fits]
            if min(fit.freedom for fit in own) < 1:
                continue
            measured[source] = {"share": share(own, sample.columns[source])}
            if len(own) > 1 or len(sample.columns[source]) > 1:
                continue
            (fit,) = own
            measured[source] |= self._slope(fit, source, target)
            if not self._found[source, target] or fit.freedom < FEWEST_SPARE_ROWS:
                continue
            bent = if_bent(sample, fit, source, self._lags[source, target])
            if self._has_no_sign(fit, bent, measured[source]["slope"], source, target):
                measured[source]["sign"] = 0
            if self._compared[source, target] and (bent or fit) is first:
                together.append(source)
            elif self._compared[source, target]:
                measured[source] |= self._changes(bent or fit, [source], target)[source]
        for source, change in self._changes(first, together, target).items():
            measured[source] |= change
        return measured

    def _line(self, fit: Fit, source: int, target: int) -> np.ndarray:
        return fit.design.find(self._sample.columns[source], Kind.LINE, self._lags[source, target])

    def _units(self, source: int, target: int) -> float:
        sample = self._sample
        return sample.scales[sample.columns[target][0]] / sample.scales[sample.columns[source][0]]

    def _slope(self, fit: Fit, source: int, target: int) -> dict[str, float]:
        standard = fit.intervals(self._line(fit, source, target), np.ones((1, 1)), self._robust)[:, 0]
        slope, low, high = standard * self._units(source, target)
        return {"slope": slope, "slope_low": low, "slope_high": high, "sign": np.sign(slope)}

    def _has_no_sign(self, fit: Fit, bent: Fit | None, slope: float, source: int, target: int) -> bool:
        # Beside a slow effect's own past, a cause's lags alternate in sign, and the clearest may be the wrong one.
        (column,) = self._sample.columns[source]
        lines = fit.design.find([column], Kind.LINE)
        summed = fit.intervals(lines, np.ones((1, len(lines))), self._robust)[1:, 0]
        if (summed * slope < 0).all():
            return True
        return bent is not None and self._curve(column, self._lags[source, target]).turns(bent)

    def _changes(self, fit: Fit, sources: Sequence[int], target: int) -> dict[int, dict[str, float]]:
        if not sources:
            return {}
        lines = np.concatenate([self._line(fit, source, target) for source in sources])
        return {
            source: {"change": change * self._units(source, target), "change_p_value": p_value}
            for source, (change, p_value) in zip(sources, self._halves.changes(fit, lines), strict=True)
        }
