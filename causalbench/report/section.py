"""One benchmark's part of a report, worked out once for all formats."""

from functools import cached_property

from causalbench.report.board import Board
from causalbench.report.figures.gallery import score_drawings, strength_drawings
from causalbench.report.figures.style import Drawing
from causalbench.report.intervals import Intervals
from causalbench.report.results import Results
from causalbench.report.strengths import Found, read_strengths
from causalbench.report.tables.scores import case_tables, choice_tables, overall_table
from causalbench.report.tables.strengths import strength_tables
from causalbench.report.tables.table import Table, narrowest

MAX_ILLUSTRATED = 24
"""Drawing takes most of the time, so only this many of a report's sections get figures."""


class Section:
    def __init__(self, results: Results, board: Board, place: int) -> None:
        self.results, self.board = results, board
        self.illustrated = place < MAX_ILLUSTRATED

    @cached_property
    def intervals(self) -> Intervals:
        return Intervals(self.results, self.board)

    @cached_property
    def _strengths(self) -> Found:
        return read_strengths(self.results, self.board)

    @cached_property
    def leaderboard(self) -> Table | None:
        return overall_table(self.board, self.intervals, "interval") if self.board.metrics else None

    @cached_property
    def details(self) -> list[Table]:
        """The scores by case, or the strengths where there is no truth, and what tuning chose."""
        choices = choice_tables(self.board)
        if not self.board.has_truth:
            return strength_tables(self.board, self._strengths) + choices
        return [narrowest(table, "case") for table in case_tables(self.board, self.intervals)] + choices

    @cached_property
    def drawings(self) -> list[Drawing]:
        if not self.illustrated:
            return []
        if self.board.has_truth:
            return list(score_drawings(self.results, self.board, self.intervals))
        return list(strength_drawings(self.board, self._strengths))
