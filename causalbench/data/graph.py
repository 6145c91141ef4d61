"""What a series method finds."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

import numpy as np

from causalbench.data.arrays import as_floats, as_names, require_finite
from causalbench.data.effect import DEFAULT_STEPS, Effect, Response, WhatIf, Why
from causalbench.data.stored import Record, under
from causalbench.data.views import view
from causalbench.errors import InputError, unknown

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from matplotlib.figure import Figure

LINK_KINDS = ("same-step", "hidden driver")
DEFAULT_FDR = 0.05
EVEN_ODDS = 0.5
# Every array is in one of these lists, with the cause and effect on the axes given. Permuting and storing follow them.
_ARRAYS = {"scores": 0, "lags": 0, "p_values": 0, "selected": 0, "probabilities": 0, "restarts": 1}
_NAMED_ARRAYS = ("by_edge", "by_lag", "by_link")


class Answers(Protocol):
    """What `discover` adds to a graph. Each method is the graph's of the same name."""

    def effect(self, cause: str, effect: str) -> Effect: ...

    def response(self, cause: str, effect: str, steps: int, shape: str) -> Response: ...

    def what_if(self, paths: Mapping[str, Any]) -> WhatIf: ...

    def why(self, pairs: Sequence[tuple[str, str]]) -> list[Why]: ...

    def robustness(self) -> "pd.DataFrame": ...

    def residuals(self) -> "pd.DataFrame": ...

    def methods(self) -> tuple[str, list[str]]: ...


class Graph:
    """Edge strengths: `scores[j, i]` is the strength of j -> i. The diagonal is ignored, and may be NaN.

    The other arrays are optional and have the same layout: `lags` holds each edge's dominant lag, `p_values` its
    p-value, `selected` the method's own yes or no, `probabilities` the chance that it is a direct edge, and `restarts`
    stacks the scores of several runs. NaN in `lags`, `p_values` or `probabilities` means that this edge has none.
    `details` holds plain facts about the fit, such as the lags used.

    `by_edge` names further (cause, effect) arrays, and `by_lag` names (cause, effect, lag) arrays whose lags count
    from 0, which is within a step. `by_link` holds dependence without an arrow: for "same-step" or "hidden driver", a
    symmetric array that is positive for each linked pair. `adjustments` says in sentences what was done to the data.

    `by_edge["withheld"]` is 1 where an edge may pass its test and still is not asserted. Nor is one with a probability
    of at most a third. Without `p_values` and `selected`, the edges that pass are those that are more likely than not.
    `answers` serves the questions from `effect` to `methods`. It holds the recording, so it is not stored.
    """

    LEAST_PROBABILITY = 1 / 3
    """Up to this probability, passing a test is not enough. The cut gives about the best F1 on `messy-system`."""

    def __init__(
        self,
        scores: Any,
        *,
        lags: Any = None,
        p_values: Any = None,
        selected: Any = None,
        probabilities: Any = None,
        restarts: Any = None,
        names: Sequence[str] | None = None,
        details: Mapping[str, Any] | None = None,
        by_edge: Mapping[str, Any] | None = None,
        by_lag: Mapping[str, Any] | None = None,
        by_link: Mapping[str, Any] | None = None,
        adjustments: Sequence[str] = (),
        answers: Answers | None = None,
    ) -> None:
        self.scores = as_floats(scores, "scores")
        shape = self.scores.shape
        if len(shape) != 2 or shape[0] != shape[1]:
            raise InputError(f"scores must be a square matrix with the cause in the row, not of shape {shape}")
        require_finite(np.where(self._between, self.scores, 0), "scores")
        self.lags = None if lags is None else as_floats(lags, "lags", shape)
        self.p_values = self._fractions(p_values, "p_values")
        self.probabilities = self._fractions(probabilities, "probabilities")
        self.selected = None if selected is None else as_floats(selected, "selected", shape) != 0
        self.restarts = None if restarts is None else as_floats(restarts, "restarts", (len(restarts), *shape))
        self.names = as_names(names, shape[0], "x")
        self.details = dict(details or {})
        self.by_edge = _named(by_edge, "by_edge", shape, 2)
        self.by_lag = _named(by_lag, "by_lag", shape, 3)
        self.by_link = _named(by_link, "by_link", shape, 2)
        for kind, strengths in self.by_link.items():
            if kind not in LINK_KINDS:
                raise unknown("kind of link", kind, LINK_KINDS)
            require_finite(strengths, f"by_link[{kind!r}]")
            if not np.allclose(strengths, strengths.T):
                raise InputError(f"by_link[{kind!r}] must be symmetric, since a link has no direction")
        self.adjustments = [str(sentence) for sentence in adjustments]
        self.answers = answers

    def __repr__(self) -> str:
        return f"<Graph: {len(self.names)} variables>"

    @property
    def _between(self) -> np.ndarray:
        return ~np.eye(len(self.scores), dtype=bool)

    def _fractions(self, given: Any, what: str) -> np.ndarray | None:
        values = None if given is None else as_floats(given, what, self.scores.shape)
        if values is not None and ((values < 0) | (values > 1))[self._between].any():
            raise InputError(f"{what} must lie between 0 and 1")
        return values

    def replace(self, **changes: Any) -> "Graph":
        """A graph with these arguments of the constructor changed, and all else kept."""
        fields = (*_ARRAYS, *_NAMED_ARRAYS, "names", "details", "adjustments", "answers")
        return Graph(**{name: getattr(self, name) for name in fields} | changes)

    def select(self, variables: Sequence[int] | np.ndarray) -> "Graph":
        """The graph among these variables, in this order."""
        order = np.asarray(variables, int)

        def among(array: np.ndarray, axis: int = 0) -> np.ndarray:
            return array.take(order, axis).take(order, axis + 1)

        return self.replace(names=[self.names[variable] for variable in order], **self._each_array(among))

    def _each_array(self, change: Callable[..., np.ndarray]) -> dict[str, Any]:
        changed: dict[str, Any] = {
            field: {name: change(array) for name, array in getattr(self, field).items()} for field in _NAMED_ARRAYS
        }
        present = {field: axis for field, axis in _ARRAYS.items() if getattr(self, field) is not None}
        return changed | {field: change(getattr(self, field), axis) for field, axis in present.items()}

    def to_record(self) -> Record:
        arrays = {field: getattr(self, field) for field in _ARRAYS if getattr(self, field) is not None}
        arrays |= {f"{field}.{name}": one for field in _NAMED_ARRAYS for name, one in getattr(self, field).items()}
        return Record({"names": self.names, "details": self.details, "adjustments": self.adjustments}, arrays)

    @classmethod
    def from_record(cls, record: Record) -> "Graph":
        fields: dict[str, Any] = {field: record.arrays.get(field) for field in _ARRAYS}
        fields |= {field: under(field, record.arrays) for field in _NAMED_ARRAYS}
        header = record.header
        return cls(
            **fields, names=header["names"], details=header["details"], adjustments=header.get("adjustments", ())
        )

    @property
    def fdr(self) -> float:
        """The false discovery rate that applies where none is named: the one that `discover` was given."""
        return float(self.details.get("fdr", DEFAULT_FDR))

    @property
    def q_values(self) -> np.ndarray | None:
        """Benjamini-Hochberg q-values over the tested edges between different variables."""
        return None if self.p_values is None else benjamini_hochberg(np.where(self._between, self.p_values, np.nan))

    def significant(self, fdr: float | None = None) -> np.ndarray | None:
        """The edges that the method asserts: those that pass its test, and are neither withheld nor improbable."""
        passing = self._passing(fdr)
        return None if passing is None else passing & ~self._held_back

    def weaker(self, fdr: float | None = None) -> np.ndarray | None:
        """The edges that pass the test but are improbable, or withheld as small or open to a hidden driver."""
        passing = self._passing(fdr)
        return None if passing is None else passing & self._held_back

    def verdicts(self, fdr: float | None = None) -> np.ndarray:
        """For each pair "yes" if it is asserted, "weaker", "likely" if it is only more likely than not, or "no".

        A pair has None if it was ruled out, or the method asserts no edges.
        """
        verdicts, passing = np.full(self.scores.shape, None), self._passing(fdr)
        if passing is not None:
            likely = False if self.probabilities is None else self.probabilities > EVEN_ODDS
            words = np.where(passing, np.where(self._held_back, "weaker", "yes"), np.where(likely, "likely", "no"))
            verdicts = np.where(self._between & ~self.ruled_out, words.astype(object), verdicts)
        return verdicts

    @property
    def looks_within_steps(self) -> bool:
        """Whether the method also sought dependence within a step."""
        by_lag = any(np.nan_to_num(array[:, :, 0]).any() for array in self.by_lag.values())
        return bool(self.by_link or by_lag or (self.lags is not None and (self.lags[self._between] == 0).any()))

    @property
    def ruled_out(self) -> np.ndarray:
        """The edges that the user's prior knowledge excludes."""
        return self.by_edge.get("ruled out", np.zeros(self.scores.shape)) > 0

    @property
    def _held_back(self) -> np.ndarray:
        withheld = self.by_edge.get("withheld", np.zeros(self.scores.shape)) > 0
        return withheld if self.probabilities is None else withheld | (self.probabilities <= self.LEAST_PROBABILITY)

    def _passing(self, fdr: float | None) -> np.ndarray | None:
        """The method's own selection, or else the edges with a q-value of at most `fdr`, or else the probable ones."""
        if self.selected is not None:
            return self.selected & self._between
        if (q_values := self.q_values) is not None:
            return q_values <= self._rate(fdr)
        return None if self.probabilities is None else (self.probabilities > EVEN_ODDS) & self._between

    def _rate(self, fdr: float | None) -> float:
        return self.fdr if fdr is None else fdr

    def edges(self, fdr: float | None = None) -> "pd.DataFrame":
        """Every ordered pair of different variables, strongest first. What the method cannot give is missing."""
        import pandas as pd

        causes, effects = np.nonzero(self._between)
        order = np.argsort(-self.scores[causes, effects], kind="stable")
        causes, effects = causes[order], effects[order]

        def column(matrix: np.ndarray | None) -> np.ndarray:
            return np.full(len(causes), np.nan) if matrix is None else matrix[causes, effects]

        names, lags = np.array(self.names, dtype=object), column(self.lags).round()
        significant = np.where(column(self.ruled_out), 0, column(self.significant(fdr)))
        kinds = np.where(lags == 0, "same-step", "lagged").astype(object)
        kinds[np.isnan(lags)] = None
        return pd.DataFrame(
            {
                "cause": names[causes],
                "effect": names[effects],
                "score": column(self.scores),
                "lag": pd.array(lags, dtype="Int64"),
                "p_value": column(self.p_values),
                "q_value": column(self.q_values),
                "significant": pd.array(significant, dtype="boolean"),
                **{name: column(self.by_edge.get(name)) for name in ("slope", "slope_low", "slope_high")},
                "sign": pd.array(np.sign(column(self.by_edge.get("sign"))), dtype="Int64"),
                "share": column(self.by_edge.get("share")),
                "kind": kinds,
                "weaker": pd.array(column(self.weaker(fdr)), dtype="boolean"),
                "unstable": pd.array(np.sign(column(self.by_edge.get("unstable"))) ** 2, dtype="boolean"),
                "probability": column(self.probabilities),
            }
        )

    def _answers(self) -> Answers:
        if self.answers is None:
            raise InputError(
                "this graph has no effects, since it does not hold its recording; ask the one that `discover` returns"
            )
        return self.answers

    def effect(self, cause: str, effect: str) -> Effect:
        """The direct effect of `cause`: its slope at each lag and its curve, with 95% intervals."""
        return self._answers().effect(cause, effect)

    def response(self, cause: str, effect: str, steps: int = DEFAULT_STEPS, shape: str = "step") -> Response:
        """How `effect` moves over time, through its own past and other series, when `cause` is one unit higher.

        The unit lasts, or with shape="pulse" is there for one step. A group or a variable with many categories is
        named by one of its columns, such as "wind = east".
        """
        return self._answers().response(cause, effect, steps, shape)

    def what_if(self, paths: Mapping[str, Any]) -> WhatIf:
        """The other series as they would have been with these on other paths, along the edges that were found.

        A path is one value, a value for each row, or a function of the recorded values. NaN leaves a row as it was.
        """
        return self._answers().what_if(paths)

    def why(self, cause: str, effect: str) -> Why:
        """For any pair: the test and its parts, what took its evidence away, and the sizes that the data rule out."""
        return self._answers().why([(cause, effect)])[0]

    def robustness(self) -> "pd.DataFrame":
        """The `verdicts` on each asserted or likely edge, with a column for each other way to analyse the data.

        That takes six to ten more runs, once. `plot(kind="robustness")` draws the table.
        """
        return self._answers().robustness()

    def residuals(self) -> "pd.DataFrame":
        """For each series that may have causes, checks of what its equation leaves unexplained."""
        return self._answers().residuals()

    def methods(self) -> str:
        """A paragraph for a paper on how the graph and its effects were found, and then its references."""
        paragraph, works = self._answers().methods()
        return "\n".join([paragraph, "", *(f"[{number}] {work}" for number, work in enumerate(works, 1))])

    def links(self) -> "pd.DataFrame":
        """Dependence without an arrow, strongest first: first, second, kind and score."""
        import pandas as pd

        found = [
            (self.names[first], self.names[second], kind, strengths[first, second])
            for kind, strengths in self.by_link.items()
            for first, second in np.argwhere(np.triu(strengths, 1) > 0)
        ]
        table = pd.DataFrame(sorted(found, key=lambda link: -link[3]), columns=["first", "second", "kind", "score"])
        return table.astype({"score": float})

    def to_networkx(self, fdr: float | None = None) -> "nx.DiGraph":
        """The significant edges, or all if the method tests none, with the columns of `edges`.

        Links have no direction, so they are not edges: the network's `graph["links"]` lists them.
        """
        return view("network:as_network")(self, self._rate(fdr))

    def plot(
        self,
        path: str | Path | None = None,
        *,
        kind: Literal["graph", "heatmap", "robustness"] = "graph",
        fdr: float | None = None,
    ) -> "Figure":
        """A drawing of the significant edges, a heat map of all, or `robustness`. A .pdf, .png or .svg is saved."""
        return view("figures:plot")(self, path, kind=kind, fdr=self._rate(fdr))

    def __str__(self) -> str:
        return "\n".join(view("summary:as_lines")(self, self.fdr, for_all="edges() gives all"))

    def _repr_html_(self) -> str:
        return view("summary:as_html")(self)


def benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    """The q-value of each p-value. NaN is no test: it stays NaN and is not counted."""
    tested = ~np.isnan(p_values)
    some = p_values[tested]
    falling = np.argsort(-some)
    adjusted = np.empty_like(some)
    adjusted[falling] = np.minimum.accumulate(some[falling] * len(some) / np.arange(len(some), 0, -1))
    q_values = np.full(p_values.shape, np.nan)
    q_values[tested] = adjusted
    return q_values


def _named(given: Mapping[str, Any] | None, field: str, shape: tuple[int, ...], axes: int) -> dict[str, np.ndarray]:
    if not isinstance(given, Mapping | None):
        raise InputError(f"{field} must map names to arrays, not be a {type(given).__name__}")
    arrays = {}
    for name, values in (given or {}).items():
        if not (isinstance(name, str) and re.fullmatch(r"[\w -]+", name)):
            raise InputError(f"{field} has the name {name!r}; use letters, digits, spaces, hyphens and underscores")
        arrays[name] = array = as_floats(values, f"{field}[{name!r}]")
        if array.ndim != axes or array.shape[:2] != shape:
            needed = shape if axes == 2 else f"({shape[0]}, {shape[1]}, lags + 1)"
            raise InputError(f"{field}[{name!r}] must have shape {needed}, not {array.shape}")
    return arrays
