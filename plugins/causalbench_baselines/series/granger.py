from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field

import causalbench as cb
from causalbench.toolkit.shortage import too_short

if TYPE_CHECKING:
    from causalbench_baselines.series.autoregression import Autoregression

MOST_INPUTS = 4000


class Granger(cb.SeriesMethod):
    """Conditional linear Granger causality, with F-test p-values.

    score[j, i] = ln(RSS of i on the past of all but j / RSS of i on the past of all)

    The p-value is that of the F-test that all lags of j are zero, and the lag is the one whose removal costs most.
    For a target of several columns the score is the log ratio of the residual determinants, tested by Rao's F.
    One QR factorisation, streamed over the rows, gives every edge.

    Assumes linear effects, no hidden common cause, stationary series and enough lags. The p-values also assume
    uncorrelated residuals of constant variance. A source that adds nothing to the others (a constant, a copy, a sum
    of others) scores 0 and has no p-value. Columns times lags may be at most 4,000.
    """

    name = "granger"
    citation = (
        "Granger, Investigating causal relations by econometric models and cross-spectral methods, Econometrica 37, "
        "1969; Ding, Chen and Bressler, Granger causality: basic theory and application to neuroscience, 2006"
    )
    account = (
        "Each series was regressed on the past of all series, and an edge was tested by the F-test that all lags of "
        "its cause have coefficients of zero."
    )
    requires = ("scipy.linalg", "scipy.special")
    grouped = True
    p_values = True
    effects = "linear"
    search_space = {"lags": ("auto", 1, 2, 3, 5)}

    class Options(cb.Options):
        lags: Annotated[int, Field(ge=1, le=1000)] | Literal["auto"] = "auto"
        """Steps of the past to use. `auto` takes the order with the least BIC, or the deepest lag at which a single
        coefficient passes the extended BIC if that is larger."""
        max_lags: int = Field(10, ge=1, le=100)
        """The largest order that `auto` tries. It tries fewer on short data."""

    def decline(self, series: cb.Series) -> str | None:
        lags = 1 if self.options.lags == "auto" else self.options.lags
        if shortage := too_short(series, lags, lambda lags: series.n_columns * lags + max(series.widths) + 1):
            return shortage
        if series.n_columns * lags > MOST_INPUTS:
            return f"{series.n_columns} columns at lags={lags} are more than {MOST_INPUTS} inputs; use fewer of either"
        return None

    def run(self, series: cb.Series, context: cb.Context) -> cb.Graph:
        from causalbench_baselines.series.autoregression import Autoregression, affordable_lags, choose_lags, factorise

        series = series.standardized()
        lags = searched = self.options.lags
        if lags == "auto":
            searched = affordable_lags(series, min(self.options.max_lags, MOST_INPUTS // series.n_columns))
            lags = choose_lags(series, searched)
        windows = series.count_windows(lags)
        fit = Autoregression(factorise(series, lags), windows, series.n_columns, lags)
        targets = _Targets(fit, series)
        scores, dominant, tested = np.zeros((3, series.n_variables, series.n_variables))
        for source in range(series.n_variables):
            inputs = np.arange(lags)[:, None] * series.n_columns + np.flatnonzero(series.owners == source)
            lost = fit.lost_without(inputs.ravel())
            scores[source], tested[source] = targets.log_ratios(lost), len(lost)
            dominant[source] = 1 + np.argmax([targets.log_ratios(fit.lost_without(one)) for one in inputs], axis=0)
        p_values = _rao_test(scores, tested, targets.dimensions, fit.freedom)
        dominant[np.isnan(p_values)] = np.nan
        details = {"lags": lags, "lags_searched": searched, "windows": windows}
        return cb.Graph(scores, lags=dominant, p_values=p_values, details=details)


class _Targets:
    """The residuals of each variable, against which a loss of fit is measured. Equal widths share a batch."""

    def __init__(self, fit: "Autoregression", series: cb.Series) -> None:
        widths = np.array(series.widths)
        self.dimensions = np.zeros(len(widths))
        self._batches = []
        for width in set(series.widths):
            variables = np.flatnonzero(widths == width)
            columns = (np.cumsum(widths) - widths)[variables, None] + np.arange(width)
            whole = np.vstack([fit.fitted, fit.residuals])[:, columns].swapaxes(0, 1)
            self.dimensions[variables] = (np.linalg.svdvals(whole) > fit.floor).sum(axis=1)
            _, spread, axes = np.linalg.svd(fit.residuals[:, columns].swapaxes(0, 1), full_matrices=False)
            self._batches.append((variables, columns, axes.mT / np.maximum(spread, fit.floor)[:, None]))

    def log_ratios(self, lost: np.ndarray) -> np.ndarray:
        ratios = np.zeros(len(self.dimensions))
        for variables, columns, whitening in self._batches:
            relative = lost[:, columns].swapaxes(0, 1) @ whitening
            ratios[variables] = np.log1p(np.linalg.svdvals(relative) ** 2).sum(axis=1)
        return ratios


def _rao_test(log_ratios: np.ndarray, inputs: np.ndarray, outputs: np.ndarray, freedom: int) -> np.ndarray:
    """P-values of Wilks' ratio. Exact for one or two outputs, and the ordinary F-test for one."""
    from scipy.special import fdtrc

    tested = np.where(inputs * outputs > 0, inputs * outputs, np.nan)
    squares = inputs**2 + outputs**2
    root = np.sqrt(np.divide(tested**2 - 4, squares - 5, out=np.ones_like(tested), where=squares > 5))
    remaining = root * (freedom - (outputs - inputs + 1) / 2) - (tested - 2) / 2
    return fdtrc(tested, remaining, np.expm1(log_ratios / root) * remaining / tested)
