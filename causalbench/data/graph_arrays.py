"""A graph's arrays: checked, permuted and stored together."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from causalbench.data.arrays import as_floats, as_names, require_finite
from causalbench.data.questions import Answers
from causalbench.data.stored import Record, under
from causalbench.errors import InputError, unknown

LINK_KINDS = ("same-step", "hidden driver")
# Every array is in one of these lists, with the cause and effect on the axes given. Permuting and storing follow them.
_ARRAYS = {"scores": 0, "lags": 0, "p_values": 0, "selected": 0, "probabilities": 0, "restarts": 1}
_NAMED_ARRAYS = ("by_edge", "by_lag", "by_link")


class GraphArrays:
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

    def replace(self, **changes: Any) -> Self:
        """A graph with these arguments of the constructor changed, and all else kept."""
        fields = (*_ARRAYS, *_NAMED_ARRAYS, "names", "details", "adjustments", "answers")
        return type(self)(**{name: getattr(self, name) for name in fields} | changes)

    def select(self, variables: Sequence[int] | np.ndarray) -> Self:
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
    def from_record(cls, record: Record) -> Self:
        fields: dict[str, Any] = {field: record.arrays.get(field) for field in _ARRAYS}
        fields |= {field: under(field, record.arrays) for field in _NAMED_ARRAYS}
        header = record.header
        return cls(
            **fields, names=header["names"], details=header["details"], adjustments=header.get("adjustments", ())
        )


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
