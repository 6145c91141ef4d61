"""Columns that were computed from others: copies in other units, totals and moving means.

Such a column equals its formula up to the rounding of the numbers. It would hide its ingredients' edges, and a centred
mean would seem to cause its own ingredient.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causalbench.notices import listed
from causalbench.toolkit.least_squares import NEGLIGIBLE, Regression
from causalbench.toolkit.prepare.columns import mean_of, resolution, standard

_FINEST_ROUNDING = 1e-4
"""In standard deviations: what six significant digits keep of a column that lies well away from zero."""
_FEWEST_LEVELS = 5
"""A column with fewer values is a switch or a grade, whose steps are no rounding."""
_SLACK, _FARTHEST_MISS = 2.0, 5.0
"""A formula may leave this many times the variance that rounding explains, and miss by so many of its deviations."""
_MOST_LEFT = 0.2
"""Of the variance of a column and of its changes. Coarse columns with little in common stay within rounding too."""
_FEWEST_SPARE_ROWS = 5
"""With fewer, any columns look dependent."""
_WIDEST_MEAN, _MATCHED_ROWS = 100, 300
"""These bound the time."""


@dataclass(frozen=True)
class Derived:
    column: int
    ingredients: tuple[int, ...]
    width: int = 0
    """The rows of a moving mean."""

    def relation(self, names: Sequence[str]) -> str:
        ingredients = sorted(names[one] for one in self.ingredients)
        if self.width:
            return f"a moving mean of {ingredients[0]!r} over {self.width} rows"
        if not ingredients:
            return "constant in the rows that have no missing value"
        if len(ingredients) == 1:
            return f"a duplicate of {ingredients[0]!r} up to its units, so either may be behind that one's edges"
        return f"collinear with {listed(ingredients)}, so it may be behind their edges"


def find_derived(columns: np.ndarray, names: Sequence[str]) -> list[Derived]:
    """`columns` are standardised and not constant. Of two exact copies, the last by name is the derived one."""
    steps = [resolution(one[:100_000]) * (len(np.unique(one[:10_000])) >= _FEWEST_LEVELS) for one in columns]
    roundings = np.maximum(steps, _FINEST_ROUNDING) ** 2 / 12
    changes = np.minimum([mean_of(np.diff(one) ** 2)[0] for one in columns], 1)
    found = _combinations(columns, roundings, _MOST_LEFT * changes, names)
    left = np.setdiff1d(np.arange(len(columns)), [one.column for one in found])
    means = _moving_means(columns[left], roundings[left])
    return found + [Derived(int(left[column]), (int(left[source]),), width) for column, source, width in means]


def _combinations(columns: np.ndarray, roundings: np.ndarray, most: np.ndarray, names: Sequence[str]) -> list[Derived]:
    complete = columns.compress(~np.isnan(columns).any(axis=0), axis=1)
    spare = complete.shape[1] - len(columns)
    if spare < _FEWEST_SPARE_ROWS:
        return []
    centred = np.subtract(complete, mean_of(complete), out=complete)
    covariance, kept, found = centred @ centred.T / complete.shape[1], np.arange(len(columns)), []
    while len(kept):
        precision = np.linalg.inv(covariance[np.ix_(kept, kept)] + NEGLIGIBLE * np.eye(len(kept)))
        left = complete.shape[1] / spare / np.diag(precision)
        weights = precision / np.diag(precision)[:, None]
        exact = (left <= _SLACK * weights**2 @ roundings[kept]) & (left <= most[kept])
        if not exact.any():
            break
        # Rounding also bounds every single miss, which the error of a close fit to a measurement does not.
        misses = np.abs(weights[exact] @ centred[kept]).max(axis=1, initial=0)
        exact[exact] = misses <= _FARTHEST_MISS * np.sqrt(weights[exact] ** 2 @ roundings[kept])
        if not exact.any():
            break
        # A total is explained better than any of its terms. Of equals, the more coarsely rounded goes.
        equals = np.flatnonzero(exact & (left < 1.01 * left[exact].min())).tolist()
        place = max(equals, key=lambda one: (round(np.log(roundings[kept[one]]), 1), names[int(kept[one])]))
        needed = weights[place] ** 2 > max(25 * left[place] / spare, 1e-5)
        found.append(Derived(int(kept[place]), tuple(set(kept[needed].tolist()) - {kept[place]})))
        kept = np.delete(kept, place)
    return found


def _moving_means(columns: np.ndarray, roundings: np.ndarray) -> list[tuple[int, int, int]]:
    """A moving mean changes by the value that enters less the one that leaves. The best such match is then checked."""
    count, length = columns.shape
    widest = min(_WIDEST_MEAN, length // 4)
    rows = np.arange(widest, length - widest // 2 - 1)
    rows = rows[max(len(rows) - _MATCHED_ROWS, 0) // 2 :][:_MATCHED_ROWS]
    changes = np.nan_to_num(standard(columns[:, rows] - columns[:, rows - 1]))
    best, formulas = np.zeros(count), np.zeros((count, 3), int)
    for width in range(2, widest + 1):
        for ahead in {0, (width - 1) // 2, width // 2}:
            turnover = columns[:, rows + ahead] - columns[:, rows + ahead - width]
            turnover[np.isnan(turnover)] = 0
            matches = np.abs(changes @ turnover.T) / np.sqrt(np.vecdot(turnover, turnover) + NEGLIGIBLE)
            np.fill_diagonal(matches, 0)
            better = matches.max(axis=1) > best
            formulas[better, 0], formulas[better, 1:] = matches.argmax(axis=1)[better], (width, ahead)
            best[better] = matches.max(axis=1)[better]

    found = []
    for column in np.flatnonzero(best**2 > (1 - _MOST_LEFT) * len(rows) / 2).tolist():
        source, width, ahead = formulas[column].tolist()
        means = np.mean(columns[source, rows + ahead - np.arange(width)[:, None]], axis=0)
        seen = ~np.isnan(means + columns[column, rows])
        if seen.sum() < _FEWEST_SPARE_ROWS:
            continue
        regression, values = Regression(np.vstack([means[seen], np.ones(seen.sum())])), columns[column, rows][seen]
        rounding = roundings[column] + regression.coefficients(values)[0] ** 2 * roundings[source] / width
        # By the median, since a mean that runs across the end of a trial or a gap misses there.
        left = np.median(regression.residuals(values) ** 2)
        if left <= min(_SLACK * rounding, _MOST_LEFT**2 * np.median(np.diff(values) ** 2) - NEGLIGIBLE):
            found.append((column, source, width))
    return found
