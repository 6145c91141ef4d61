"""Tables that span the benchmarks: a summary, ranks, who beats a named method, and false discovery rates."""

from collections.abc import Mapping, Sequence

import numpy as np

from causalbench.data.graph import DEFAULT_FDR
from causalbench.report.board import Board
from causalbench.report.intervals import Intervals, excludes_zero
from causalbench.report.labels import Variant, method_of
from causalbench.report.ranks import Standing, is_contest
from causalbench.report.tables.scores import absent, shortfall
from causalbench.report.tables.table import Cell, Table, narrowest, number


def summary_table(intervals: Mapping[Board, Intervals]) -> Table | None:
    """A line for each contest: its first two methods, and the place of the author's."""
    lines = []
    for board in filter(is_contest, intervals):
        metric = board.metrics[0]
        order = _best_first(board)
        close = intervals[board].contenders(metric) or order  # A method that alone finished has no rival to test.
        own = dict.fromkeys(method_of(row) for row in board.rows if not row.shipped)
        followed = [board.against] if board.against else [*own] * (len(own) < len(board.methods))
        places = [
            _place(board, one) if board.against else f"{board.methods[one]} {_place(board, one)}" for one in followed
        ]
        data = f"{board.title} ({'real' if board.real else 'simulated'})"
        leaders = [_listed(board, order[place : place + 1]) for place in range(2)]
        lines.append(
            [Cell(data), Cell(board.heading(metric)), Cell("; ".join(places)), *leaders, Cell(str(len(close)))]
        )
    against = next((board.entrant(board.against) for board in intervals if board.against), "yours")
    header = ["benchmark", "metric", against, "first", "second", "level with first"]
    if not any(line[2].text for line in lines):
        header, lines = header[:2] + header[3:], [line[:2] + line[3:] for line in lines if len(lines) > 1]
    note = "The last column counts the first method and those that a paired test does not find worse, at 5%."
    return Table("Summary", header, lines, [note]) if lines else None


def _best_first(board: Board) -> list[Variant]:
    means = board.signed_means(board.metrics[0])
    return sorted(means, key=means.__getitem__, reverse=True)


def _place(board: Board, method: Variant) -> str:
    if method not in (means := board.signed_means(board.metrics[0])):
        return shortfall(board, method)
    place = 1 + sum(mean > means[method] for mean in means.values())
    return f"{number(board.sample(method, board.metrics[0]).mean)}, place {place} of {len(means)}"


def rank_table(standing: Standing) -> Table:
    lines, averaged = [], standing.boards[: standing.ranks.shape[1]]
    for name, ranks, variants in zip(standing.methods, standing.ranks, standing.variants, strict=True):
        if not any(variants[: len(averaged)]):
            continue
        cells = [
            _rank(rank, board, variant, variant in standing.contenders[board])
            for rank, board, variant in zip(ranks.tolist(), averaged, variants, strict=False)
        ]
        lines.append([Cell(name), _mean_rank(ranks), *cells])
    notes = [
        "Ranks by each benchmark's leading metric; 1 is best.",
        "A method enters tuned where it was tuned, with the first options and protocol listed.",
    ]
    if any(line[1].remark for line in lines):
        notes.append("‡ Not ranked on every benchmark, so its mean is not comparable.")
    lacking = [board for board in standing.boards[len(averaged) :] if board not in standing.inseparable]
    for boards, reason in [(standing.inseparable, "cannot separate the"), (lacking, "lack some of these")]:
        if boards:
            notes.append(f"Left out, because they {reason} methods: {'; '.join(board.title for board in boards)}.")
    header = ["method", "mean rank", *(board.title for board in averaged)]
    return Table(f"Average ranks on {standing.subject}", header, lines, notes)


def _rank(rank: float, board: Board, method: Variant | None, best: bool) -> Cell:
    if method is None:
        return Cell("not run")
    return Cell(f"{rank:g}", value=rank, best=best) if np.isfinite(rank) else Cell(shortfall(board, method))


def _mean_rank(ranks: np.ndarray) -> Cell:
    held = ranks[np.isfinite(ranks)]
    if len(held) == len(ranks):
        return Cell(f"{held.mean():.2f}", value=float(held.mean()))
    return Cell(f"{held.mean():.2f}" if len(held) else "", remark=f"‡{len(held)}/{len(ranks)}")


def ahead_table(intervals: Mapping[Board, Intervals]) -> Table | None:
    """For each benchmark, every method whose mean is better than that of the one named with --against."""
    lines, name = [], ""
    for board, found in intervals.items():
        if board.against is None or not is_contest(board):
            continue
        name, metric = name or board.entrant(board.against), board.metrics[0]
        means = board.signed_means(metric)
        if board.against not in means:
            lines.append([Cell(board.title), Cell(shortfall(board, board.against)), Cell(""), Cell("")])
            continue
        ahead = [one for one in _best_first(board) if means[one] > means[board.against]]
        clear = [one for one in ahead if excludes_zero(found.between(one, board.against, metric))]
        own = Cell(f"{board.heading(metric)} {number(board.sample(board.against, metric).mean)}")
        unclear = [one for one in ahead if one not in clear]
        lines.append([Cell(board.title), own, _listed(board, clear), _listed(board, unclear)])
    header = ["benchmark", name, "significantly better", "better, but it may be chance"]
    note = "Significant means that the paired 95% interval of the gap excludes zero."
    return Table(f"Where another method beats {name}", header, lines, [note]) if lines else None


def _listed(board: Board, methods: Sequence[Variant]) -> Cell:
    named = [f"{board.methods[one]} {number(board.sample(one, board.metrics[0]).mean)}" for one in methods]
    return Cell("; ".join(named) or "none")


def error_rate_table(intervals: Mapping[Board, Intervals]) -> Table | None:
    """For the methods that assert edges, if several benchmarks have any."""
    columns = {
        board: {name: _error_rate(board, one, found) for name, one in board.entrants.items() if board.has(one, "fdr")}
        for board, found in intervals.items()
    }
    columns = {board: column for board, column in columns.items() if column}
    if len(columns) < 2:
        return None
    names = dict.fromkeys(name for column in columns.values() for name in column)
    lines = [
        [Cell(name), *(column.get(name) or _no_rate(board, name) for board, column in columns.items())]
        for name in names
    ]
    notes = [
        "The mean share of asserted edges that the truth lacks, and after it the share of true edges asserted.",
        f"Methods with only p-values assert at q ≤ {DEFAULT_FDR}, and others by their own rule.",
        f"* The rate's 95% interval lies above {DEFAULT_FDR}.",
    ]
    table = Table("False discovery rate / power", ["method", *(board.title for board in columns)], lines, notes)
    return narrowest(table, "benchmark")


def _no_rate(board: Board, name: str) -> Cell:
    return absent(board, board.entrants[name], None) if name in board.entrants else Cell("not run")


def _error_rate(board: Board, method: Variant, intervals: Intervals) -> Cell:
    rate = board.sample(method, "fdr")
    if not rate.complete:
        return Cell(shortfall(board, method))
    interval = intervals.of(method, "fdr")
    power = f" / {board.sample(method, 'power').mean:.2f}" if board.has(method, "power") else ""
    return Cell(number(rate.mean) + "*" * bool(interval and interval[0] > DEFAULT_FDR), power, value=rate.mean)
