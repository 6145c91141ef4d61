"""Failed, timed-out and skipped jobs, with their reasons."""

import textwrap
from collections.abc import Iterable

from causalbench.report.board import Board
from causalbench.report.labels import case_of, grouped, method_of
from causalbench.report.tables.table import Cell, Table

STATUS_WORDS = {"failed": "failed", "timeout": "timed out", "skipped": "skipped"}
MAX_REASON = 600


def unfinished_table(board: Board, limit: int) -> Table | None:
    """A line for each method and reason, failures first, and at most `limit` lines."""
    rows = sorted(
        (row for row in board.rows if row.status != "ok"), key=lambda row: list(STATUS_WORDS).index(row.status)
    )
    groups = list(grouped(rows, lambda row: (row.method, row.status, row.reason)).items())
    lines = [
        [
            Cell(_some(board.methods[method_of(row)] for row in jobs)),
            Cell(f"{len(jobs)} {STATUS_WORDS[status]}"),
            Cell(_some(board.cases[case_of(row)] for row in jobs)),
            Cell(textwrap.shorten(reason, MAX_REASON, placeholder=" …")),
        ]
        for (_, status, reason), jobs in groups[:limit]
    ]
    left = sum(len(jobs) for _, jobs in groups[limit:])
    notes = [f"results.csv has the reasons for {left:,} more."] if left else []
    return Table("Jobs that did not finish", ["method", "jobs", "cases", "reason"], lines, notes) if lines else None


def _some(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return "; ".join(distinct) if len(distinct) <= 3 else f"{distinct[0]} and {len(distinct) - 1} more"
