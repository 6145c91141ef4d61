"""The data types as records, and back."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from causalbench.data.case import Case
from causalbench.data.digest import digest
from causalbench.data.graph import Graph
from causalbench.data.pairs import Directions, Pairs
from causalbench.data.series import Series
from causalbench.data.stored import Record
from causalbench.plugin.metric import Comparison

Result = Graph | Directions


@dataclass(frozen=True)
class Reference:
    """A case without its data: all that scoring and reports need.

    Only pairs have weights and groups, and only series have lags and signs.
    """

    names: tuple[str, ...]
    scored: np.ndarray
    truth: np.ndarray | None = None
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    lags: np.ndarray | None = None
    signs: np.ndarray | None = None
    lagged_only: bool = False

    @classmethod
    def of(cls, case: Case) -> "Reference":
        if isinstance(case.data, Pairs):
            return cls(case.data.names, case.scored, case.truth, case.data.weights, case.data.groups)
        return cls(
            case.data.names, case.scored, case.truth, lags=case.lags, signs=case.signs, lagged_only=case.lagged_only
        )

    def to_record(self) -> Record:
        arrays = {name: array for name, array in vars(self).items() if isinstance(array, np.ndarray)}
        return Record({"names": self.names, "lagged_only": self.lagged_only}, arrays)

    @classmethod
    def from_record(cls, record: Record) -> "Reference":
        return cls(tuple(record.header["names"]), lagged_only=record.header.get("lagged_only", False), **record.arrays)

    def compare_nothing(self) -> Comparison | None:
        """As `compare`, for a graph without edges."""
        nothing = np.zeros(self.scored.shape)
        return self.compare(Graph(nothing, selected=nothing))

    def compare(self, result: Result) -> Comparison | None:
        """The scored part of a result beside the truth, or None if there is no truth."""
        if self.truth is None or not self.scored.any():
            return None

        if self.lagged_only and isinstance(result, Graph):
            result = across_steps(result)

        def scored(array: np.ndarray | None) -> np.ndarray | None:
            return None if array is None else array[self.scored]

        weights = np.ones(self.scored.sum()) if self.weights is None else self.weights[self.scored]
        common = result.scores[self.scored], self.truth[self.scored], weights
        if isinstance(result, Directions):
            return Comparison(*common, probabilities=scored(result.probabilities))
        causes, effects = np.nonzero(self.scored)
        same_step = result.by_link.get("same-step")
        return Comparison(
            *common,
            decided=scored(result.significant()),
            causes=causes,
            effects=effects,
            linked=scored(None if same_step is None else same_step > 0),
            lags=scored(result.lags),
            true_lags=scored(self.lags),
            signs=scored(result.by_edge.get("sign")),
            true_signs=scored(self.signs),
            probabilities=scored(result.probabilities),
        )


def across_steps(graph: Graph) -> Graph:
    """The graph without what it found within a step, if it keeps its lags apart."""
    lagged = {name: array[:, :, 1:] for name, array in graph.by_lag.items() if array.shape[2] > 1}
    if "score" not in lagged:
        return graph
    strongest = lagged["score"].argmax(axis=2, keepdims=True)
    at_strongest = {
        name: np.take_along_axis(lagged[name], strongest, axis=2)[:, :, 0]
        for name in ("score", "sign")
        if name in lagged
    }
    return graph.replace(
        scores=at_strongest.pop("score"),
        lags=1 + strongest[:, :, 0],
        selected=lagged["selected"].any(axis=2) if "selected" in lagged else graph.selected,
        by_edge=graph.by_edge | at_strongest,
        by_link={},
    )


def case_key(case: Case) -> str:
    """A digest of all that the case holds."""
    reference, data = Reference.of(case).to_record(), case.data.to_record()
    return digest(reference.header, reference.arrays, data.header, data.arrays)


def decode_case(data: Record, reference: Reference) -> Case:
    known: dict[str, Any] = {name: getattr(reference, name) for name in ("truth", "scored", "lags", "signs")}
    if "widths" in data.header:
        return Case(Series.from_record(data, reference.names), **known, lagged_only=reference.lagged_only)
    return Case(Pairs.from_record(data, reference.names, weights=reference.weights, groups=reference.groups), **known)


def decode_result(record: Record) -> Result:
    return Graph.from_record(record) if record.arrays["scores"].ndim == 2 else Directions.from_record(record)
