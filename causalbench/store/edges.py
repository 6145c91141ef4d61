"""edges.csv of a run: every score of every finished job."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from causalbench.data.graph import Graph
from causalbench.data.pairs import Directions
from causalbench.plugin.metric import IDENTITY
from causalbench.store.codec import Reference, Result
from causalbench.store.csv_text import as_csv, cell
from causalbench.store.folder import Store
from causalbench.store.records import replacing
from causalbench.store.rows import Row

EDGE_COLUMNS = ("pair", "cause", "effect", "score", "lag", "p_value", "truth")


def write_edges(store: Store, rows: Sequence[Row], last: Sequence[str]) -> None:
    """`last` names the fields of a row that follow the edge in each of its lines."""
    reference_of = functools.lru_cache(maxsize=1)(store.reference)
    with replacing(store.folder / "edges.csv") as temporary, temporary.open("wb") as file:
        file.write(as_csv([[*IDENTITY, *EDGE_COLUMNS, *last, "probability"]]))
        for row in rows:
            if (result := store.result(row)) and (reference := reference_of(row.case_key)):
                before, after = ([getattr(row, name) for name in names] for names in (IDENTITY, last))
                file.write(_lines(before, result, reference, after))


def _lines(before: Sequence[Any], result: Result, reference: Reference, after: Sequence[Any]) -> bytes:
    names, scored = list(map(cell, reference.names)), reference.scored.tolist()
    truth = None if reference.truth is None else reference.truth.astype(int).tolist()
    edges: Any = _series_edges if isinstance(result, Graph) else _pair_edges
    first, last = tuple(map(cell, before)), tuple(map(cell, after))
    shown = ~np.eye(len(names), dtype=bool) if isinstance(result, Graph) else reference.scored
    chances = [""] * shown.sum() if result.probabilities is None else map(cell, result.probabilities[shown].tolist())
    lines = zip(edges(result, names, scored, truth), chances, strict=True)
    return as_csv((*first, *edge, *last, chance) for edge, chance in lines)


def _pair_edges(result: Directions, names: list[str], scored: Any, truth: Any) -> Iterator[tuple[Any, ...]]:
    for pair, (name, score) in enumerate(zip(names, result.scores.tolist(), strict=True)):
        if scored[pair]:
            yield name, "first", "second", score, "", "", "" if truth is None else truth[pair]


def _series_edges(result: Graph, names: list[str], scored: Any, truth: Any) -> Iterator[tuple[Any, ...]]:
    scores = result.scores.tolist()
    lags, p_values = (None if matrix is None else matrix.tolist() for matrix in (result.lags, result.p_values))
    for j, cause in enumerate(names):
        for i, effect in enumerate(names):
            if i != j:
                lag = "" if lags is None or not math.isfinite(lags[j][i]) else round(lags[j][i])
                p_value = "" if p_values is None else cell(p_values[j][i])
                yield "", cause, effect, scores[j][i], lag, p_value, truth[j][i] if truth and scored[j][i] else ""
