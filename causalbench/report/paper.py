"""One LaTeX table for a paper: methods by metrics, with paired tests that are corrected for their number."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from causalbench.report.board import Board
from causalbench.report.intervals import Intervals
from causalbench.report.labels import Variant, by_name, family_name, short_labels
from causalbench.report.latex import comments, escaped, floated
from causalbench.report.tables.scores import absent, shortfall
from causalbench.report.view import View

LEVEL = 0.05
MAX_WITH_ERRORS = 4
"""More columns leave no room on a page for standard errors."""


class Column(NamedTuple):
    board: Board
    metric: str

    @property
    def best(self) -> Variant | None:
        means = self.board.signed_means(self.metric)
        return max(means, key=means.__getitem__, default=None)


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Holm's adjustment: the k-th smallest of m is multiplied by m - k + 1, and none falls below an earlier one."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(p_values), 0, -1))
    return adjusted.clip(max=1)


class PaperTable:
    """With a method to test against, the family is its gap to each other one in each column.

    Without, marks are against the best. The data picked that one, so the family is every pair in each column.
    """

    def __init__(self, intervals: Mapping[Board, Intervals], view: View) -> None:
        self._intervals, self._view = intervals, view
        self._names = _names([board for board in intervals if board.metrics])
        most = None if view.metrics or len(self._names) == 1 else 1
        self._columns = [Column(board, metric) for board in self._names for metric in board.metrics[:most]]
        p_values = {
            (column, frozenset(pair)): p_value
            for column in self._columns
            for pair in itertools.combinations(column.board.methods, 2)
            if view.against is None or column.board.against in pair
            if (p_value := intervals[column.board].p_value(*pair, column.metric)) is not None
        }
        self.adjusted = dict(zip(p_values, holm(list(p_values.values())).tolist(), strict=True))

    def document(self, remarks: Sequence[str]) -> str:
        """The comments above the table hold the `remarks` and the adjusted p-values."""
        names = dict.fromkeys(name for own in self._names.values() for name in own)
        tests = [
            f"{column.board.title}, {column.metric}, {name}: adjusted p = {p_value:.3g}"
            for column in self._columns
            for name, method in self._names[column.board].items()
            if (p_value := self._p_value(column, method)) is not None
        ]
        lines = [[self._text(name), *(self._cell(column, name) for column in self._columns)] for name in names]
        size = r"\small" if self._with_errors else r"\footnotesize\setlength{\tabcolsep}{3pt}"
        table = floated(self._caption(), "results", size, "l" * (len(self._columns) + 1), self._header(), lines)
        return comments([*remarks, *tests]) + "\n" + f"{table}\n" * bool(lines)

    @property
    def _with_errors(self) -> bool:
        return len(self._columns) <= MAX_WITH_ERRORS

    def _text(self, text: str) -> str:
        return escaped(text, self._view.latex)

    def _title(self, board: Board) -> str:
        return self._text(self._view.heading(board.info.name) + board.title.removeprefix(board.info.name))

    def _header(self) -> list[list[str]]:
        lines = [[self._text(self._view.heading(one) + " ↓" * (board.sign(one) < 0)) for board, one in self._columns]]
        if len(self._names) > 1:
            spans = {board: sum(column.board is board for column in self._columns) for board in self._names}
            lines.insert(0, [rf"\multicolumn{{{span}}}{{c}}{{{self._title(board)}}}" for board, span in spans.items()])
        return [["", *line] for line in lines]

    def _reference(self, column: Column) -> Variant | None:
        return column.board.against if self._view.against else column.best

    def _p_value(self, column: Column, method: Variant) -> float | None:
        return self.adjusted.get((column, frozenset(filter(None, [method, self._reference(column)]))))

    def _cell(self, column: Column, name: str) -> str:
        (board, metric), digits = column, self._view.digits
        if (method := self._names[board].get(name)) is None:
            return "not run"
        if method not in (means := board.signed_means(metric)):
            return shortfall(board, method) if board.has(method, metric) else absent(board, method, None).text
        text = f"{board.sample(method, metric).mean:.{digits}f}"
        text = rf"\mathbf{{{text}}}" if means[method] == max(means.values()) else text
        reference, p_value = self._reference(column), self._p_value(column, method)
        if reference and p_value is not None and p_value <= LEVEL:
            text += "^{+}" if means[method] > means[reference] else "^{-}"
        if self._with_errors and (error := self._intervals[board].standard_error(method, metric)) is not None:
            text += rf"{{\scriptstyle\,\pm{error:.{digits}f}}}"
        return f"${text}$"

    def _caption(self) -> str:
        units = "; ".join(dict.fromkeys(self._intervals[board].units for board in self._names))
        sentences = [
            "Means"
            + "".join(f" on {self._title(board)}" for board in self._names if len(self._names) == 1)
            + rf" $\pm$ standard errors over {units}" * self._with_errors,
            "Bold is the best mean",
        ]
        if self.adjusted:
            against = (name for board, own in self._names.items() for name in own if own[name] == board.against)
            marks = "$^{+}$ and $^{-}$ mark those significantly better and worse than " + self._text(next(against, ""))
            sentences.append(
                (marks if self._view.against else "$^{-}$ marks those significantly worse than the best")
                + rf" (paired $t$ tests at {100 * LEVEL:g}\%, with Holm's correction for all {len(self.adjusted)})"
            )
        tuned = dict.fromkeys(name for own in self._names.values() for name, method in own.items() if method.tuned)
        if tuned:
            sentences.append(f"Tuned on separate data: {self._text('; '.join(tuned))}")
        return ". ".join(sentences) + "."


def _names(boards: Sequence[Board]) -> dict[Board, dict[str, Variant]]:
    """One name is one row. So a method that has several variants anywhere is named by its options everywhere."""
    varied = {name for board in boards for name, own in by_name(board.methods, family_name).items() if len(own) > 1}
    spelled = short_labels(one for board in boards for one in board.methods if family_name(one) in varied)

    def name(board: Board, method: Variant) -> str:
        if method in spelled and not (method in board.picks and board.picks[method].label):
            return spelled[method]
        # The caption says which were tuned, so a name does only where that tells two rows apart.
        alone = len(by_name(board.methods, board.entrant)[board.entrant(method)]) == 1
        return board.methods[method].removesuffix(" (tuned)" * alone)

    return {board: {name(board, method): method for method in board.order()} for board in boards}
