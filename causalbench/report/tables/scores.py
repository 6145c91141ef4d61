"""Scores against the truth, with the published figures beside ours."""

import dataclasses
from collections.abc import Sequence
from typing import Literal

from causalbench.report.board import SECONDS, Board, Sample
from causalbench.report.intervals import Intervals, excludes_zero, seed_interval
from causalbench.report.labels import Variant, grouped
from causalbench.report.tables import notes
from causalbench.report.tables.table import Cell, Table, bracketed, deviation, number, significant
from causalbench.store.rows import PublishedFigure

NOT_FINISHED = "not finished"
_SHORTFALLS = {"timeout": NOT_FINISHED, "failed": "failed", "skipped": "skipped", "ok": "partly run"}


def overall_table(board: Board, intervals: Intervals, spread: Literal["deviation", "interval", ""]) -> Table:
    """A line for each method. With intervals come the paired gaps to the named or the best method."""
    methods = board.order()
    single = next(iter(board.cases)) if len(board.cases) == 1 else None
    published = _Published(board, [one for metric in board.metrics for one in board.published(metric) if single])
    columns, below = [], [Cell("")] * len(published.others)
    for metric in board.metrics:
        ours = _column(board, intervals, methods, metric, None)
        for place, one in enumerate(methods if spread != "deviation" else ()):
            text = bracketed(intervals.of(one, metric), board.sample(one, metric).mean) if spread else ""
            ours[place] = dataclasses.replace(ours[place], spread=text)
        columns.append(published.beside(ours, methods, metric, single))
    columns.append([_seconds(board, method) for method in methods] + below)
    header = ["method", *(board.heading(metric) for metric in board.metrics), "s/job"]
    note, first = notes.DEVIATION, board.against or board.ranking()[0]
    if spread == "interval":
        note = f"In parentheses: the 95% interval over {intervals.units}."
        gaps = [_gap(board, intervals, method, first) for method in methods]
        if any(cell.text for cell in gaps):
            columns.insert(1, gaps + below)
            header.insert(2, f"gap to\n{board.methods[first]}" if board.against or board.picks else "gap to first")
    title = single.spec if single else f"Mean of {len(board.cases)} cases"
    return _assemble(title, header, [board.methods[one] for one in methods], columns, published, note)


def _gap(board: Board, intervals: Intervals, method: Variant, first: Variant) -> Cell:
    metric = board.metrics[0]
    if method == first or (interval := intervals.between(method, first, metric)) is None:
        return Cell("")
    gap = board.sample(method, metric).mean - board.sample(first, metric).mean
    return Cell(number(gap) + "*" * excludes_zero(interval), bracketed(interval, gap), value=gap)


def case_tables(board: Board, intervals: Intervals) -> list[Table]:
    """Methods by cases, for the leading metric and those with published figures, or for all with many seeds.

    A benchmark may ask for all, and then gets the time as well.
    """
    if len(board.cases) < 2:
        return []
    every = board.many_seeds or board.info.by_case
    metrics = [one for one in board.metrics if one == board.metrics[0] or board.published(one) or every]
    return [_case_table(board, intervals, metric) for metric in metrics] + [_time_table(board)] * board.info.by_case


def choice_tables(board: Board) -> list[Table]:
    """Of the options that tuning chose, if any."""
    lines = []
    for method, label in board.methods.items():
        choices = grouped(board.jobs(method) if method.tuned else (), lambda row: row.chosen)
        for chosen, rows in choices.items():
            where = f" on {', '.join(dict.fromkeys(row.dataset for row in rows))}" * (len(choices) > 1)
            lines.append([Cell(label + where), Cell(chosen.replace(",", ", "))])
    return [Table("Options chosen by tuning", ["method", "options"], lines)] if lines else []


def _time_table(board: Board) -> Table:
    lines = [[Cell(board.methods[one]), *(_seconds(board, one, case) for case in board.cases)] for one in board.order()]
    return Table("seconds by case", ["method", *board.cases.values()], lines)


def _case_table(board: Board, intervals: Intervals, metric: str) -> Table:
    methods = board.order()
    published = _Published(board, board.published(metric))
    columns = [
        published.beside(_column(board, intervals, methods, metric, case), methods, metric, case)
        for case in board.cases
    ]
    header, names = ["method", *board.cases.values()], [board.methods[method] for method in methods]
    note = notes.OVER_SEEDS if board.many_seeds else notes.DEVIATION
    return _assemble(f"{board.heading(metric)} by case", header, names, columns, published, note)


def _assemble(
    title: str, header: list[str], names: list[str], columns: list[list[Cell]], published: "_Published", spread: str
) -> Table:
    lines = [[Cell(name), *cells] for name, *cells in zip([*names, *published.others], *columns, strict=True)]
    cells = [cell for column in columns for cell in column]
    needed = {
        notes.BOLD: any(cell.best for cell in cells),
        spread: any(cell.spread for cell in cells),
        published.note: bool(published.note),
        notes.MISSING: any(notes.MISSING_MARK in cell.remark for cell in cells),
        notes.REFUSED: any(notes.REFUSED_MARK in cell.remark for cell in cells),
        notes.ELSEWHERE: any(notes.ELSEWHERE_MARK in cell.remark for cell in cells),
        notes.LOWER: "↓" in "".join([title, *header]),
        notes.UNDEFINED: any(cell.text == "n/a" for cell in cells),
        notes.GAP: any(name.startswith("gap to") for name in header),
    }
    return Table(title, header, lines, [note for note, wanted in needed.items() if wanted])


def _column(
    board: Board, intervals: Intervals, methods: Sequence[Variant], metric: str, case: Variant | None
) -> list[Cell]:
    samples = [board.sample(method, metric, case) for method in methods]
    contenders = intervals.contenders(metric, case)
    cells = []
    for method, sample in zip(methods, samples, strict=True):
        if not sample.flat:
            cells.append(absent(board, method, case))
            continue
        if not sample.complete and any(row.status == "timeout" for row in board.jobs(method, case)):
            cells.append(Cell(NOT_FINISHED, remark=missing_count(sample)))  # The jobs that ended were the easy ones.
            continue
        if case and board.many_seeds:
            spread = bracketed(seed_interval(sample.flat, metric), sample.mean)
        else:
            spread = deviation(sample.spread, sample.mean)
        value = sample.mean if sample.complete else None
        refusals = board.refusals(method, case) if case or metric == board.metrics[0] else 0
        remark = f"{missing_count(sample)} {f'{refusals} {notes.REFUSED_MARK}' if refusals else ''}".strip()
        cells.append(Cell(number(sample.mean), spread, remark, value, method in contenders))
    return cells


def absent(board: Board, method: Variant, case: Variant | None) -> Cell:
    """Why a cell has no number."""
    return Cell("n/a" if board.finished(method, case) else shortfall(board, method, case))


def shortfall(board: Board, method: Variant, case: Variant | None = None) -> str:
    """Why a method lacks jobs."""
    statuses = {row.status for row in board.jobs(method, case)}
    words = [word for status, word in _SHORTFALLS.items() if status in statuses]
    return words[0] if words else "not run"


def missing_count(sample: Sample) -> str:
    return "" if sample.complete else f"{notes.MISSING_MARK}{len(sample.flat)}/{sample.expected}"


def _seconds(board: Board, method: Variant, case: Variant | None = None) -> Cell:
    sample = board.sample(method, SECONDS, case)
    if not sample.flat:
        return Cell("")
    text = significant(sample.mean, 2) if sample.mean >= 0.01 else "<0.01"
    return Cell(text, remark=notes.ELSEWHERE_MARK * board.timed_elsewhere(method), value=sample.mean)


def _cited(figure: PublishedFigure) -> str:
    return f"{figure.source} ({figure.protocol})" if figure.protocol else figure.source


class _Published:
    """A table's published figures. Those for a method that was not run get lines of their own."""

    def __init__(self, board: Board, figures: Sequence[PublishedFigure]) -> None:
        self._beside = {figure: board.beside(figure) for figure in figures}
        self._figures = grouped(figures, lambda figure: (figure.metric, Variant(figure.dataset, figure.case)))
        sources = list(dict.fromkeys(map(_cited, figures)))
        self._tags = {source: f" #{place}" * (len(sources) > 1) for place, source in enumerate(sources, 1)}
        self.others = grouped(
            (one for one in figures if not self._beside[one]),
            lambda figure: f"{Variant(figure.method, figure.options).spec} (published)",
        )
        cited = "; ".join(f"{tag} {source}".strip() for source, tag in self._tags.items())
        metrics = " and ".join(dict.fromkeys(figure.metric for figure in figures))
        self.note = f"In square brackets, {metrics} as published: {cited}." if sources else ""

    def beside(self, ours: list[Cell], methods: Sequence[Variant], metric: str, case: Variant | None) -> list[Cell]:
        here = self._figures.get((metric, case), []) if case else []
        cells = []
        for cell, method in zip(ours, methods, strict=True):
            theirs = self._text([figure for figure in here if method in self._beside[figure]])
            cells.append(dataclasses.replace(cell, remark=f"{cell.remark} {theirs}".strip()))
        for figures in self.others.values():
            own = [figure for figure in figures if figure in here]
            cells.append(Cell(self._text(own), value=own[0].value if own else None))
        return cells

    def _text(self, figures: Sequence[PublishedFigure]) -> str:
        return " ".join(f"[{number(figure.value)}{self._tags[_cited(figure)]}]" for figure in figures)
