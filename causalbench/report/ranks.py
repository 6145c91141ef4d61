"""Each method's rank in each benchmark, and its average."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from causalbench.report.board import Board
from causalbench.report.intervals import Intervals
from causalbench.report.kinds import KINDS
from causalbench.report.labels import Variant, grouped, reads_labels

SEPARATED_SHARE = 0.25
"""A benchmark counts in the mean rank if its best method is ahead of at least this share of the others."""


@dataclass(frozen=True)
class Standing:
    """Methods by benchmarks, best first. `variants` is None where a method was not run."""

    kind: str
    real: bool
    boards: list[Board]
    methods: list[str]
    variants: list[list[Variant | None]]
    ranks: np.ndarray
    """For the benchmarks that are averaged, which come first in `boards`. NaN for a method that lacks jobs."""
    contenders: Mapping[Board, set[Variant]]
    inseparable: list[Board]

    @property
    def subject(self) -> str:
        return f"{'real' if self.real else 'simulated'} {self.kind}"


def is_contest(board: Board) -> bool:
    """Asserting nothing gives the best false discovery rate, so that is no contest."""
    return board.metrics[:1] not in ([], ["fdr"]) and len(board.methods) > 1


def standings(intervals: Mapping[Board, Intervals]) -> list[Standing]:
    """For series and for pairs, real and then simulated, over the benchmarks that score two methods or more."""
    contested = [board for board in intervals if is_contest(board) and len(_entrants(board)) > 1]
    groups = grouped(contested, lambda board: (board.kind, board.real))
    return [_standing(groups[key], intervals) for key in itertools.product(KINDS, (True, False)) if key in groups]


def _entrants(board: Board) -> dict[str, Variant]:
    return {name: method for name, method in board.entrants.items() if board.gives(method, board.metrics[0])}


def _label(name: str, variants: Sequence[Variant]) -> str:
    remarks = [*dict.fromkeys(variant.protocol for variant in variants if reads_labels(variant))]
    if any(variant.tuned for variant in variants):
        remarks.append("tuned" if all(variant.tuned for variant in variants) else "partly tuned")
    return f"{name} ({', '.join(remarks)})" if remarks else name


def _common_field(fields: Sequence[set[str]]) -> set[str]:
    """The methods that several benchmarks share, chosen so that methods times benchmarks is largest."""
    shared = [one & other for one, other in itertools.combinations(fields, 2) if len(one & other) > 1]
    return max(shared, key=lambda field: len(field) * sum(field <= one for one in fields), default=fields[0])


def _standing(boards: list[Board], intervals: Mapping[Board, Intervals]) -> Standing:
    entrants = {board: _entrants(board) for board in boards}
    ranks = {board: _ranks(board, entrants[board]) for board in boards}
    contenders = {
        board: intervals[board].contenders(board.metrics[0], among=entrants[board].values()) for board in boards
    }
    inseparable = [board for board in boards if not _separates(len(ranks[board]), len(contenders[board]))]
    field = _common_field([set(entrants[board]) for board in boards])
    averaged = [board for board in boards if field <= entrants[board].keys() and board not in inseparable]
    boards = list(dict.fromkeys([*averaged, *boards]))
    entered = dict.fromkeys(name for board in boards for name in entrants[board])

    def variants(name: str, among: Sequence[Board]) -> list[Variant]:
        return [entrants[board][name] for board in among if name in entrants[board]]

    def place(name: str) -> tuple[bool, float]:
        own = [ranks[board][name] for board in averaged if name in ranks[board]]
        return len(own) < len(averaged), sum(own) / len(own) if own else math.inf

    order = list(entered) if boards[0].view.methods else sorted(entered, key=place)
    return Standing(
        boards[0].kind,
        boards[0].real,
        boards,
        [_label(name, variants(name, averaged) or variants(name, boards)) for name in order],
        [[entrants[board].get(name) for board in boards] for name in order],
        np.array([[ranks[board].get(name, math.nan) for board in averaged] for name in order]),
        contenders,
        inseparable,
    )


def _separates(ranked: int, contenders: int) -> bool:
    return ranked > 1 and ranked - contenders >= SEPARATED_SHARE * (ranked - 1)


def _ranks(board: Board, entrants: Mapping[str, Variant]) -> dict[str, float]:
    """Ties share their places. A method with missing jobs has none."""
    means = board.signed_means(board.metrics[0])
    ranked = {name: means[method] for name, method in entrants.items() if method in means}
    scores = np.array(list(ranked.values()))
    return {name: float((scores > own).sum() + ((scores == own).sum() + 1) / 2) for name, own in ranked.items()}
