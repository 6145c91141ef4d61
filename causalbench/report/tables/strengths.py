"""Strengths by name, in place of metrics."""

from collections.abc import Iterator, Sequence

from causalbench.report.board import SECONDS, Board
from causalbench.report.labels import Variant, by_name, grouped, telling_options
from causalbench.report.strengths import MAX_NAMED, Found
from causalbench.report.tables.notes import MISSING
from causalbench.report.tables.scores import absent, missing_count
from causalbench.report.tables.table import Cell, Table, significant

_NOTES = {
    "series": "No ground truth: strengths of cause → effect, each method on its own scale.",
    "pairs": "No ground truth: a positive score means that the pair's first column is the cause.",
}
_SPREAD_NOTE = "Mean ± standard deviation over seeds and restarts."


def strength_tables(board: Board, found: Found) -> list[Table]:
    tables: list[Table] = []
    for case in board.cases:
        known = [one for (_, other), one in found.items() if other == case]
        if known and known[0].whole:
            tables += _every_edge(board, found, case, known[0].names)
        elif known:
            tables.append(_strongest(board, found, case))
    return tables


def _every_edge(board: Board, found: Found, case: Variant, edges: Sequence[str]) -> Iterator[Table]:
    """Methods that sweep the same options stand side by side, a line for each value. The others get a line each."""

    def cells(method: Variant) -> list[Cell]:
        return [_cell(board, found, method, case, place) for place in range(len(edges))]

    sweeps = grouped(by_name(board.methods).values(), lambda family: tuple(telling_options(family)))
    plain: list[Variant] = []
    for options, families in sweeps.items():
        if len(options) < 3 or not all(options):
            plain += [method for family in families for method in family]
            continue
        header = ["options", *(f"{family[0].name}\n{edge}" for family in families for edge in edges)]
        lines = [
            [Cell(text), *(cell for method in methods for cell in cells(method))]
            for text, *methods in zip(options, *families, strict=True)
        ]
        yield _table(board, f"Strengths on {case.spec}", header, lines)
    if plain:
        yield _table(
            board,
            f"Strengths on {case.spec}",
            ["method", *edges],
            [[Cell(board.methods[one]), *cells(one)] for one in plain],
        )


def _strongest(board: Board, found: Found, case: Variant) -> Table:
    lines = [
        [Cell(label), Cell(name), _cell(board, found, method, case, place)]
        for method, label in board.methods.items()
        for place, name in enumerate(found[method, case].names if (method, case) in found else [""])
    ]
    header = ["method", board.shown.item, "strength"]
    return _table(board, f"The {MAX_NAMED} strongest on {case.spec} (edges.csv has all)", header, lines)


def _cell(board: Board, found: Found, method: Variant, case: Variant, place: int) -> Cell:
    if (strengths := found.get((method, case))) is None:
        return absent(board, method, case)
    mean, runs = float(strengths.mean[place]), strengths.runs[:, place]
    spread = f"±{significant(runs.std(ddof=1), 2)}" if runs.min() < runs.max() else ""
    return Cell(significant(mean), spread, missing_count(board.sample(method, SECONDS, case)), mean)


def _table(board: Board, title: str, header: list[str], lines: list[list[Cell]]) -> Table:
    cells = [cell for line in lines for cell in line]
    notes = [_NOTES[board.kind]]
    if any(cell.spread for cell in cells):
        notes.append(_SPREAD_NOTE)
    if any(cell.remark for cell in cells):
        notes.append(MISSING)
    return Table(title, header, lines, notes)
