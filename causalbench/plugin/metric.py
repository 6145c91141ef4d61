"""The base class of metrics."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from causalbench.plugin.component import Kind

IDENTITY = ("benchmark", "dataset", "case", "method", "options", "protocol", "seed")
COLUMNS = (*IDENTITY, "status", "reason", "seconds")
"""The columns of results.csv that come before the metrics, whose names no metric may take."""
LAST_COLUMNS = ("details", "tuning", "chosen", "transform", "code")
"""Those that follow the metrics, each in a table where some row has it."""


@dataclass(frozen=True)
class Comparison:
    """A result beside the truth, as flat arrays with one entry for each scored edge or pair."""

    scores: np.ndarray
    truth: np.ndarray
    """True for an edge that exists, or a pair whose first column is the cause."""
    weights: np.ndarray
    decided: np.ndarray | None = None
    """The edges that the method asserts at a false discovery rate of 0.05, if it decides edges."""
    causes: np.ndarray | None = None
    """With `effects`, the two variables of each edge, by position."""
    effects: np.ndarray | None = None
    linked: np.ndarray | None = None
    """Whether the method links the edge's two variables within a step, without an arrow."""
    lags: np.ndarray | None = None
    """The method's lag for each edge, and in `true_lags` the truth's. NaN where an edge has none."""
    true_lags: np.ndarray | None = None
    signs: np.ndarray | None = None
    """The method's `by_edge["sign"]`, and in `true_signs` the truth's."""
    true_signs: np.ndarray | None = None
    probabilities: np.ndarray | None = None
    """The method's chance that each pair's first column is the cause, or that each edge exists; NaN if it has none."""


class Metric:
    """A number that says how good a result is."""

    name: ClassVar[str]
    kinds: ClassVar[tuple[Kind, ...]] = ("series",)
    higher_is_better: ClassVar[bool] = True

    def measure(self, comparison: Comparison, /) -> float | None:
        """The value, or None where it is not defined."""
        raise NotImplementedError(f"{type(self).__name__} must define measure")
