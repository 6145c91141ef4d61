"""The two inference rules. Each reads the components C(12) and C(21) that the two input orders give."""

import numpy as np

from causalbench_mosaic.unmixing import distance_correlation

SCORED_ROWS = 500


def independence(components: np.ndarray, measure: str = "values") -> float:
    """The poster's dindep, of (2, n) components."""
    if measure == "ranks":
        from scipy.stats import rankdata

        components = rankdata(components, axis=1)
    return 1 - distance_correlation(components[0], components[1])


def rule_1(forward: np.ndarray, backward: np.ndarray) -> float:
    """The order that puts the cause first gives the more independent components."""
    return independence(forward) - independence(backward)


def rule_2(forward: np.ndarray, backward: np.ndarray, sample: np.ndarray) -> float:
    """The cause is the variable most independent of some component, because one of them is the effect's noise."""
    first, second = (
        min(distance_correlation(column, component) for component in (*forward, *backward))
        for column in np.ascontiguousarray(sample.T)
    )
    return second - first
