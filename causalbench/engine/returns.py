"""Checking what a plugin returns, so that a fault is named where it happens."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from causalbench.data.case import Case
from causalbench.data.digest import digest
from causalbench.data.graph import Graph
from causalbench.data.pairs import Directions, Pairs
from causalbench.data.series import Series
from causalbench.errors import InputError
from causalbench.plugin.method import Unit


def _require(value: Any, kind: type, call: str) -> None:
    if not isinstance(value, kind):
        raise InputError(f"{call} returned {type(value).__name__} where a {kind.__name__} is needed")


def _plain(details: Mapping[str, Any]) -> dict[str, Any]:
    def as_json(value: Any) -> Any:
        if np.asarray(value).dtype.kind not in "biufU":
            raise InputError(f"`details` holds a value of type {type(value).__name__}; give it numbers, text and lists")
        return np.asarray(value).tolist()

    return json.loads(json.dumps(details, default=as_json))


def checked_case(case: Any, kind: str, call: str) -> Case:
    _require(case, Case, call)
    _require(case.data, Series if kind == "series" else Pairs, call)
    return case.replace()


def checked_result(result: Any, kind: str, count: int) -> Any:
    """For so many variables of a series, or so many pairs."""
    needed, shape, noun = (Graph, (count, count), "variables") if kind == "series" else (Directions, (count,), "pairs")
    _require(result, needed, "the method")
    if np.shape(result.scores) != shape:
        raise InputError(f"the method returned scores of shape {np.shape(result.scores)} for {count} {noun}")
    return result.replace(names=None, details=_plain(result.details))


def checked_unit(unit: Any, labelled: np.ndarray | None) -> Unit:
    _require(unit, Unit, "split")
    digest(dict(unit.inputs))
    trains_on = tuple(tuple(int(pair) for pair in pairs) for pairs in unit.trains_on)
    for pair in {pair for pairs in trains_on for pair in pairs}:
        if labelled is None or not (0 <= pair < len(labelled) and labelled[pair]):
            raise InputError(f"a unit trains on pair {pair}; only a PairLearner may, on pairs in `pairs.labelled`")
    return Unit(dict(unit.inputs), trains_on, gpu=bool(unit.gpu))


def checked_outputs(outputs: Any, unit: Unit) -> dict[str, np.ndarray]:
    _require(outputs, Mapping, "work")
    arrays = {name: np.array(value) for name, value in outputs.items()}
    for name, array in arrays.items():
        if not isinstance(name, str) or array.dtype.kind not in "biufc":
            raise InputError(f"work must return numeric arrays by name, but {name!r} holds {array.dtype}")
        if unit.trains_on and array.shape[:1] != (len(unit.trains_on),):
            raise InputError(
                f"{name!r} has shape {array.shape}; it needs a row for each of {len(unit.trains_on)} models"
            )
    return arrays
