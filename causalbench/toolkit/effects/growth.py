"""Adding one cause's lines and bends to a fit that may have them already."""

from collections.abc import Mapping

from causalbench.toolkit.effects.regression import Fit, Inputs, Kind
from causalbench.toolkit.effects.sample import Sample

FEWEST_SPARE_ROWS = 5
_BENT = 0.01
"""The p-value below which a cause gets its spline. A needless one widens the slope's interval."""


def with_lines(sample: Sample, fit: Fit, source: int, lag: int) -> Fit:
    """The fit with this lag of the source, which may be 0, and with all its others."""
    lacking = _lacking_lags(sample, fit, source, lag)
    return fit.extended(sample.lines([source], lacking)) if lacking else fit


def with_bends(sample: Sample, fit: Fit, source: int, lag: int) -> Fit:
    fit = with_lines(sample, fit, source, lag)
    return (
        fit if len(fit.design.find(sample.columns[source], Kind.BEND, lag)) else fit.extended(sample.bends(source, lag))
    )


def if_bent(sample: Sample, fit: Fit, source: int, lag: int) -> Fit | None:
    """The fit with the source's spline at this lag, if the data call for one."""
    bent = with_bends(sample, fit, source, lag)
    return bent if _is_bent(sample, bent, source, lag) else None


def with_needed_bends(sample: Sample, fit: Fit, lags: Mapping[int, int]) -> Fit:
    """What `if_bent` gives for each source of `lags` in turn, for a fit that has none of their splines yet."""

    def offer(source: int) -> Inputs:
        lag = lags[source]
        return Inputs.joined(
            [sample.lines([source], _lacking_lags(sample, fit, source, lag)), sample.bends(source, lag)]
        )

    grown, taken = fit.remainder(), []
    for source, rest in zip(lags, fit.design.unexplained(map(offer, lags)), strict=True):
        if _is_bent(sample, tried := grown.extended(rest), source, lags[source]):
            grown = tried
            taken.append(source)
    # Making the offers again is cheap, and keeping them all would double the memory.
    return fit.extended(Inputs.joined(list(map(offer, taken)))) if taken else fit


def _lacking_lags(sample: Sample, fit: Fit, source: int, lag: int) -> list[int]:
    held = fit.design.terms[fit.design.find(sample.columns[source][:1], Kind.LINE), 2]
    return sorted({lag, *range(1, sample.depth + 1)} - set(held.tolist()))


def _is_bent(sample: Sample, fit: Fit, source: int, lag: int) -> bool:
    bends = fit.design.find(sample.columns[source], Kind.BEND, lag)
    return fit.freedom >= FEWEST_SPARE_ROWS and fit.p_value(bends) < _BENT
