"""The leaderboard's rows, which come with the package, and as much of their scores as metrics read."""

import functools
import json
import lzma
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from causalbench.data.graph import Graph
from causalbench.data.stored import Record
from causalbench.store.codec import Reference, Result, across_steps, decode_result
from causalbench.store.records import replacing
from causalbench.store.rows import BenchmarkInfo, Row

LEADERBOARD = "leaderboard"
FILE = Path(__file__).with_name(f"{LEADERBOARD}.json.xz")
DIGITS = 7
"""Of a score. A row's metrics were measured before this rounding."""


class Shipped:
    """Read like a results folder."""

    @functools.cached_property
    def _content(self) -> dict[str, Any]:
        return json.loads(lzma.decompress(FILE.read_bytes()))

    def rows(self) -> list[Row]:
        return [Row(**fields) for fields in self._content["rows"]]

    def benchmarks(self) -> dict[str, BenchmarkInfo]:
        return {fields["name"]: BenchmarkInfo.from_json(fields) for fields in self._content["benchmarks"]}

    def result(self, row: Row) -> Result | None:
        stored = self._content["jobs"].get(row.job_key)
        return stored and decode_result(_as_record(stored))

    def reference(self, case_key: str) -> Reference | None:
        stored = self._content["cases"].get(case_key)
        return stored and Reference.from_record(_as_record(stored))


def ship(benchmarks: Iterable[BenchmarkInfo], jobs: Iterable[tuple[Row, Reference | None, Result | None]]) -> None:
    content: dict[str, Any] = {"benchmarks": list(map(asdict, benchmarks)), "rows": [], "cases": {}, "jobs": {}}
    for row, reference, result in jobs:
        content["rows"].append(vars(replace(row, shipped=True, details={}, log="", started=0.0)))
        if reference:
            content["cases"][row.case_key] = _as_json(reference.to_record())
        if reference and result:
            content["jobs"][row.job_key] = _as_json(_as_scored(result, reference).to_record())
    with replacing(FILE) as temporary:
        temporary.write_bytes(lzma.compress(json.dumps(content, separators=(",", ":")).encode()))


def _as_scored(result: Result, reference: Reference) -> Result:
    """With its asserted edges written out, so that a later rule for asserting leaves them as they were."""
    if not isinstance(result, Graph):
        return result.replace(details={})
    graph = across_steps(result) if reference.lagged_only else result
    return Graph(
        graph.scores,
        lags=graph.lags,
        selected=graph.significant(),
        probabilities=graph.probabilities,
        by_edge={name: array for name, array in graph.by_edge.items() if name == "sign"},
        by_link={name: array > 0 for name, array in graph.by_link.items() if name == "same-step"},
    )


def _as_json(record: Record) -> dict[str, Any]:
    def listed(array: np.ndarray) -> list[Any]:
        if array.dtype.kind == "f":
            return np.char.mod(f"%.{DIGITS}g", array).astype(float).tolist()
        return array.astype(int).tolist()

    return {
        "header": record.header,
        "arrays": {name: [one.dtype.name, listed(one)] for name, one in record.arrays.items()},
    }


def _as_record(stored: Mapping[str, Any]) -> Record:
    return Record(stored["header"], {name: np.array(values, kind) for name, (kind, values) in stored["arrays"].items()})
