"""Everything in a report: its sections, and what compares them."""

import re
from collections.abc import Iterator

from joblib import Parallel, cpu_count, delayed
from matplotlib.figure import Figure

from causalbench.report.board import make_boards
from causalbench.report.figures.cases import map_drawings
from causalbench.report.figures.overview import overview_figure
from causalbench.report.figures.style import Drawing, rendered
from causalbench.report.ranks import standings
from causalbench.report.results import Results
from causalbench.report.section import Section
from causalbench.report.tables.across import ahead_table, error_rate_table, rank_table, summary_table
from causalbench.report.tables.table import Table
from causalbench.report.view import WHOLE, View

_FIGURES_A_PROCESS = 8
"""With fewer, starting it would cost more than it saves."""


class Contents:
    def __init__(self, results: Results, view: View = WHOLE) -> None:
        self.sections = [Section(results, board, place) for place, board in enumerate(make_boards(results, view))]
        self.notes = results.notes
        self.intervals = intervals = {
            section.board: section.intervals for section in self.sections if section.board.has_truth
        }
        contests = standings(intervals)
        self.ranks = [rank_table(one) for one in contests if len(one.boards) > 1 and one.ranks.shape[1]]
        self._error_rates = list(filter(None, [error_rate_table(intervals)]))
        self.summaries = [
            *filter(None, [summary_table(intervals), ahead_table(intervals)]),
            *self.ranks,
            *self._error_rates,
        ]
        self.overviews = [
            Drawing(
                f"overview-{standing.kind}" + "-real" * standing.real,
                "Each benchmark's leading metric.",
                overview_figure(standing),
            )
            for standing in contests
            if len(standing.boards) > 1
        ]

    def tables(self) -> list[tuple[str, Table]]:
        """Every table of numbers, under a title that can stand alone."""
        return [(table.title, table) for table in self.ranks + self._error_rates] + [
            (f"{section.board.title}: {table.title}", table)
            for section in self.sections
            for table in filter(None, [section.leaderboard, *section.details])
        ]

    def figures(self) -> Iterator[tuple[str, Drawing]]:
        """Every figure, under a file name that is safe and its own whatever the benchmarks are called."""
        yield from ((drawing.name, drawing) for drawing in self.overviews)
        taken = {drawing.name for drawing in self.overviews}
        for section in self.sections:
            maps = map_drawings(section.results, section.board) if section.illustrated else ()
            for drawing in [*section.drawings, *maps]:
                words = [re.findall("[a-z0-9]+", part.lower()[:60]) for part in (section.board.title, drawing.name)]
                name = "-".join([*(words[0] or ["benchmark"]), *words[1]])
                name = f"{name}_{len(taken)}" if name in taken else name
                taken.add(name)
                yield name, drawing

    def figure_files(self) -> dict[str, bytes]:
        """Rendering takes most of a report's time, so the cores share it."""
        drawings = dict(self.figures())
        processes = Parallel(max(1, min(cpu_count(), len(drawings) // _FIGURES_A_PROCESS)))
        all_files = processes(delayed(_in_each_format)(drawing.figure) for drawing in drawings.values())
        for drawing, files in zip(drawings.values(), all_files, strict=True):
            drawing.files = files
        return {f"{name}.{kind}": file for name, one in drawings.items() for kind, file in one.files.items()}


def _in_each_format(figure: Figure) -> dict[str, bytes]:
    return {extension: rendered(figure, extension) for extension in ("svg", "pdf", "png")}
