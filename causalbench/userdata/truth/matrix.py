"""A list of edges, or a matrix, as the truth of these variables."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from causalbench.errors import InputError, unknown
from causalbench.userdata.truth.cells import Rows, read_rows

_HEADINGS = {
    "cause": ("cause", "source", "from", "parent"),
    "effect": ("effect", "target", "to", "child"),
    "state": ("state", "status", "truth", "label", "present", "exists"),
}
_STATES = {
    **dict.fromkeys(["present", "yes", "true", "1", "1.0"], 1.0),
    **dict.fromkeys(["absent", "no", "false", "0", "0.0"], 0.0),
    **dict.fromkeys(["unknown", "unscored", "?", "na", "nan", ""], np.nan),
}
_ZERO_IS_AN_EDGE = ("", "lag", "delay", "sign")
"""Columns in which 0 does not say that the edge is absent. The first is a data frame's index."""

Edge = tuple[int, str, str, float]
"""The row's number, the cause, the effect, and 1, 0 or NaN."""


def read_truth(truth: Any, names: Sequence[str], *, in_order: bool = True) -> np.ndarray:
    """1, 0 or NaN for each (cause, effect). Only if `names` are `in_order` can a matrix do without its own."""
    source, rows = read_rows(truth)
    try:
        edges, unlisted = _edges(rows, names, in_order)
        return _filled(edges, unlisted, names)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _edges(rows: Rows, names: Sequence[str], in_order: bool) -> tuple[Iterator[Edge], float]:
    """The edges that the rows speak of, and what holds for the others."""
    (_, top), *below = rows.items()
    headings = [cell.casefold() for cell in top]
    places = {
        role: next((headings.index(word) for word in words if word in headings), None)
        for role, words in _HEADINGS.items()
    }
    cause, effect, state = places.values()
    if cause is not None and effect is not None and not _is_matrix(rows, names):
        if state is None:
            _refuse_unnamed_states(top, [row for _, row in below])
            return ((number, row[cause], row[effect], 1.0) for number, row in below), 0.0
        return ((number, row[cause], row[effect], _state(number, row[state])) for number, row in below), np.nan
    if _is_matrix(rows, names):
        return _of_matrix(rows), np.nan
    if in_order and len(rows) == len(top) == len(names) and all(map(_is_entry, top)):
        return _of_matrix({0: list(names), **rows}), np.nan
    if len(top) == 2 and any(_matches(cell, names) for cell in top):
        return ((number, first, second, 1.0) for number, (first, second) in rows.items()), 0.0
    raise InputError(
        f"it starts with {','.join(top)[:60]!r}; start it with cause,effect or cause,effect,state, "
        "or give a square matrix under the variables' names, with the cause in the row"
    )


def _refuse_unnamed_states(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """A column of yes and no that went unread would make every listed pair an edge."""
    for heading, *cells in zip(headings, *rows, strict=True):
        states = {_STATES.get(cell.casefold()) for cell in cells}
        if 0 in states and None not in states and heading.casefold() not in _ZERO_IS_AN_EDGE:
            raise InputError(f"if the column {heading!r} says which edges exist, call it state; if not, remove it")


def _state(number: int, cell: str) -> float:
    if cell.casefold() not in _STATES:
        raise InputError(f"in row {number}, the state is {cell!r}; write present or absent, or leave it empty")
    return _STATES[cell.casefold()]


def _is_entry(cell: str) -> bool:
    return not np.isinf(_entry(cell))


def _entry(cell: str) -> float:
    """Any weight but 0 is an edge. Infinite for a cell that is no entry of a matrix."""
    try:
        return _STATES[cell.casefold()] if cell.casefold() in _STATES else float(float(cell) != 0)
    except ValueError:
        return np.inf


def _is_matrix(rows: Rows, names: Sequence[str]) -> bool:
    """Whether a square of entries lies under names, with or without a first column of labels."""
    top, *below = rows.values()
    size = len(below)
    if size < 2 or len(top) - size not in (0, 1) or not any(_matches(cell, names) for cell in top[-size:]):
        return False
    # Variables that go by numbers make a short list of edges look like a square of weights.
    return all(_is_entry(cell) and (cell in _STATES or cell not in names) for row in below for cell in row[-size:])


def _of_matrix(rows: Rows) -> Iterator[Edge]:
    (_, top), *below = rows.items()
    effects, labels = top[-len(below) :], [row[0] for _, row in below]
    numbered = set(labels) != set(effects) and all(label.isdecimal() for label in labels)
    causes = effects if len(top) == len(below) or numbered else labels
    for cause, (number, row) in zip(causes, below, strict=True):
        for effect, cell in zip(effects, row[-len(below) :], strict=True):
            if not _is_entry(cell):
                raise InputError(
                    f"row {number} holds {cell!r}; write 1 or 0, or leave the cell empty if it is not known"
                )
            yield number, cause, effect, _entry(cell)


def _filled(edges: Iterator[Edge], unlisted: float, names: Sequence[str]) -> np.ndarray:
    matrix, places = np.full((len(names),) * 2, unlisted), {name: place for place, name in enumerate(names)}
    stated: dict[tuple[int, int], int] = {}

    def find(number: int, name: str) -> int:
        if not name:
            raise InputError(f"row {number} lacks its cause or its effect; name both, or remove the row")
        if name not in places and len(alike := _matches(name, names)) != 1:
            raise InputError(f"in row {number}, {unknown('variable', name, names)}")
        return places[name if name in places else alike[0]]

    for number, cause, effect, state in edges:
        edge = find(number, cause), find(number, effect)
        if np.isnan(state) or edge[0] == edge[1]:
            continue
        if edge in stated and matrix[edge] != state:
            raise InputError(f"rows {stated[edge]} and {number} disagree about {cause} -> {effect}; keep one")
        matrix[edge], stated[edge] = state, number
    if np.isnan(matrix).all():
        raise InputError("no pair of different variables is present or absent, so nothing could be scored; add one")
    return matrix


def _matches(name: str, names: Sequence[str]) -> list[str]:
    return [one for one in names if one.casefold() == name.casefold()]
