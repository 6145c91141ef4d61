"""The options that tuning chose."""

from causalbench.report.board import Board
from causalbench.report.labels import grouped
from causalbench.report.tables.table import Cell, Table


def choice_table(board: Board) -> Table | None:
    lines = []
    for method, label in board.methods.items():
        choices = grouped(board.jobs(method) if method.tuned else (), lambda row: row.chosen)
        for chosen, rows in choices.items():
            where = f" on {', '.join(dict.fromkeys(row.dataset for row in rows))}" * (len(choices) > 1)
            lines.append([Cell(label + where), Cell(chosen.replace(",", ", "))])
    return Table("Options chosen by tuning", ["method", "options"], lines) if lines else None
