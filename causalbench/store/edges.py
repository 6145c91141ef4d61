"""edges.csv of a run: every score of every finished job."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from causalbench.data.graph import Graph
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
                before, after = ([cell(getattr(row, name)) for name in names] for names in (IDENTITY, last))
                edges = zip(*_columns(result, reference), strict=False)
                file.write(as_csv((*before, *edge, *after, probability) for *edge, probability in edges))


def _columns(result: Result, reference: Reference) -> list[Iterable[Any]]:
    """Those of `EDGE_COLUMNS`, and then the probabilities."""
    names, nothing = np.array(list(map(cell, reference.names)), object), repeat("")
    shown = np.nonzero(~np.eye(len(names), dtype=bool) if isinstance(result, Graph) else reference.scored)

    def cells(array: np.ndarray | None, form: Callable[[float], Any] = float) -> Iterable[Any]:
        return nothing if array is None else [form(one) if math.isfinite(one) else "" for one in array[shown].tolist()]

    truth = None if reference.truth is None else np.where(reference.scored, reference.truth, np.nan)
    scores, last = cells(result.scores), [cells(truth, int), cells(result.probabilities)]
    if isinstance(result, Graph):
        causes, effects = (names[ends] for ends in shown)
        return [nothing, causes, effects, scores, cells(result.lags, round), cells(result.p_values), *last]
    return [names[shown], repeat("first"), repeat("second"), scores, nothing, nothing, *last]
