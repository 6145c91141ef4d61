"""The summary that `run` prints. It imports nothing heavy, so that a cached run stays quick."""

import dataclasses
from collections.abc import Mapping, Sequence

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from causalbench.report.board import Board, make_boards
from causalbench.report.intervals import Intervals
from causalbench.report.results import Results
from causalbench.report.strengths import read_strengths
from causalbench.report.tables.across import summary_table
from causalbench.report.tables.scores import case_tables, choice_tables, overall_table
from causalbench.report.tables.strengths import strength_tables
from causalbench.report.tables.table import Cell, Table, column_groups
from causalbench.report.tables.unfinished import unfinished_table
from causalbench.store.folder import Store
from causalbench.store.rows import Row
from causalbench.text import printable

MAX_REASONS = 12
MAX_CELLS = 600
_GAP = 2


def print_summary(store: Store, rows: Sequence[Row], console: Console) -> None:
    results = Results([(store, rows)])
    for board in make_boards(results):
        _print_board(board, _tables(results, board, console.width), console)


def print_standings(intervals: Mapping[Board, Intervals], console: Console) -> None:
    """The benchmarks in which the user has rows, and then the summary of all."""
    for board in (board for board in intervals if board.metrics and not all(row.shipped for row in board.rows)):
        _print_board(board, [overall_table(board, intervals[board], "")], console)
    _print_tables(list(filter(None, [summary_table(intervals)])), console)


def _print_board(board: Board, tables: Sequence[Table], console: Console) -> None:
    description = f": {board.info.description}" if board.info.description else ""
    console.print(Text.assemble("\n", (printable(board.title), "bold"), printable(description)))
    _print_tables(tables, console)
    if unfinished := unfinished_table(board, MAX_REASONS):
        _print_unfinished(unfinished, console)


def _print_tables(tables: Sequence[Table], console: Console) -> None:
    for table in tables:
        console.print(Text(f"\n{printable(table.title)}", "italic"))
        for place, block in enumerate(_blocks(table, console.width)):
            console.print(Padding(block, (min(place, 1), 0, 0, 0), expand=False))
    notes = dict.fromkeys(note for table in tables for note in table.notes)
    console.line(1 if notes else 0)
    for note in notes:
        console.print(Text(printable(note), "dim"))


def _tables(results: Results, board: Board, width: int) -> list[Table]:
    if not board.has_truth:
        return strength_tables(board, read_strengths(results, board))
    if not any(row.status == "ok" for row in board.rows):
        return []
    intervals = Intervals(results, board)
    # A deviation over seeds hides how few the pairs are, and how much many seeds have narrowed a mean.
    with_intervals = board.metrics and (board.info.by_case or board.shown.has_groups or board.many_seeds)
    overall = overall_table(board, intervals, "interval" if with_intervals else "deviation")
    tables = len(board.metrics) + 1 if board.info.by_case else 1
    if tables * len(board.cases) * len(board.methods) > MAX_CELLS:
        return [dataclasses.replace(overall, notes=[*overall.notes, "results.csv and report.html have each case."])]

    def height(tables: Sequence[Table]) -> int:
        return sum(len(_blocks(table, width)) * (len(table.lines) + 3) for table in tables)

    by_case = case_tables(board, intervals)
    return [*min([table.transposed("case") for table in by_case], by_case, key=height), overall, *choice_tables(board)]


def _print_unfinished(table: Table, console: Console) -> None:
    console.line()
    for method, jobs, cases, reason in table.lines:
        console.print(Text.assemble((jobs.text, "yellow"), printable(f": {method.text} on {cases.text}")))
        console.print(Padding(Text(printable(reason.text)), (0, 0, 0, 2), expand=False))
    for note in table.notes:
        console.print(Text(note, "dim"))


def _blocks(table: Table, width: int) -> list[rich.table.Table]:
    """The table in as few blocks of columns as fit, with remarks under their numbers if that saves a block."""
    return min(_layout(table, width, " "), _layout(table, width, "\n"), key=len)


def _layout(table: Table, width: int, before_remark: str) -> list[rich.table.Table]:
    columns = [[_text(cell, before_remark) for cell in column] for column in zip(*table.lines, strict=True)]
    headers = [_header(name, max(map(_width, column))) for name, column in zip(table.header, columns, strict=True)]
    widths = [
        min(max(map(_width, [name, *column])), width // 2 - _GAP) for name, column in zip(headers, columns, strict=True)
    ]
    blocks = []
    for group in column_groups([one + _GAP for one in widths], width + _GAP):
        block = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for index in group:
            block.add_column(headers[index], max_width=widths[index], overflow="fold")
        for cells in zip(*(columns[index] for index in group), strict=True):
            block.add_row(*cells)
        blocks.append(block)
    return blocks


def _text(cell: Cell, before_remark: str) -> Text:
    remark = before_remark + printable(cell.remark) if cell.remark else ""
    return Text.assemble((printable(cell.text), "bold" if cell.best else ""), cell.spread, (remark, "cyan"))


def _header(name: str, room: int) -> Text:
    """A name that is wider than its column breaks after each part of a SPEC."""
    lines = [printable(line) for line in name.split("\n")]
    if cell_len(lines[0]) > room + 2:
        lines[0] = lines[0].replace(":", ":\n").replace(",", ",\n").replace(" (", "\n(")
    return Text("\n".join(lines))


def _width(text: Text) -> int:
    return max(map(cell_len, text.plain.split("\n")))
