"""Whether what an equation leaves unexplained looks like noise."""

import numpy as np
from scipy.special import chdtrc

from causalbench.toolkit.effects.equation import Equation
from causalbench.toolkit.least_squares import NEGLIGIBLE

_MOST_LAGS, _ROWS_PER_LAG = 10, 5
"""The usual choice for a portmanteau test."""
_OUTLYING = 4.0
"""In standard deviations. Normal noise passes it once in 16,000 rows."""
CHECKS = ("rows", "explained", "autocorrelation", "autocorrelation_p", "changing_size_p", "outliers")


def check_residuals(equation: Equation) -> dict[str, float]:
    """The `CHECKS`. The tests are of the weighted residuals: Ljung and Box's, and McLeod and Li's of their squares."""
    used, rows = equation.roots > 0, equation.design.rows
    values, left = equation.recorded[used], (equation.recorded - equation.fitted())[used]
    residuals, places, timeline = equation.residuals[used], rows.rows[used], rows.timeline
    lags = np.arange(1, max(min(_MOST_LAGS, len(places) // _ROWS_PER_LAG, timeline.usual_length - 1), 1) + 1)

    def portmanteau(series: np.ndarray, bias: float = 0) -> tuple[float, float]:
        whole = np.full(len(timeline), np.nan)
        whole[places] = (series - series.mean()) / (series.std() + NEGLIGIBLE)
        earlier = np.where(
            timeline.depth[places] >= lags[:, None], whole[timeline.before(places, lags[:, None])], np.nan
        )
        pairs = np.count_nonzero(~np.isnan(earlier), axis=1)
        correlations = (np.nansum(earlier * whole[places], axis=1) - bias * pairs) / len(places)
        statistic = len(places) * (len(places) + 2) * np.sum(correlations**2 / np.maximum(pairs, 1))
        return correlations[0], chdtrc(max(np.count_nonzero(pairs), 1), statistic)

    # Taking out each trial's level leaves its residuals slightly opposed.
    levels = len(places) - rows.freedom(equation.column, used) if equation.levelled else 0
    correlation, correlation_p = portmanteau(residuals, -levels / max(len(places) - levels, 1))
    outlying = np.abs(left * equation.roots[used]) > _OUTLYING * (residuals.std() + NEGLIGIBLE**0.5)
    explained = 1 - left.var() / (values.var() + NEGLIGIBLE)
    checks = (len(places), explained, correlation, correlation_p, portmanteau(residuals**2)[1], int(outlying.sum()))
    return dict(zip(CHECKS, checks, strict=True))
