"""Checking what a registered class says about itself, since the driver relies on it outside any job."""

import re
from collections.abc import Collection, Iterator, Mapping
from numbers import Real
from typing import Any, get_args

from causalbench.errors import InputError
from causalbench.plugin.component import Component, Kind, Options
from causalbench.plugin.dataset import Dataset, PairDataset, Protocol
from causalbench.plugin.method import Method
from causalbench.plugin.metric import COLUMNS, LAST_COLUMNS, Metric
from causalbench.plugin.spec import THEN
from causalbench.plugin.transform import NO_TRANSFORM, Transform


def require_declared(kind: type, name: Any) -> None:
    for need in _unmet_needs(kind, name):
        raise InputError(f"{kind.__name__} needs {need}")


def _unmet_needs(kind: type, name: Any) -> Iterator[str]:
    if not (isinstance(name, str) and re.fullmatch(r"[^:,]+", name) and name == name.strip()):
        yield "a `name`, without colons or commas"
    if issubclass(kind, Component):
        if not (isinstance(kind.Options, type) and issubclass(kind.Options, Options)):
            yield "its `Options` to be a subclass of cb.Options"
        if not _is_texts(kind.requires):
            yield '`requires` to be a tuple of module names, as in ("torch",)'
        for attribute in ("citation", "install", "terms"):
            if not isinstance(getattr(kind, attribute, ""), str):
                yield f"`{attribute}` to be text"
    if issubclass(kind, Method):
        share: Any = kind.gpu_share
        # Ray cannot reserve less than this.
        if not (isinstance(share, Real) and (share == 0 or 1e-4 <= float(share) <= 1)):
            yield "a `gpu_share` of 0, or from 0.0001 to 1"
        if not isinstance(kind.gpu_gains_from, Real):
            yield "`gpu_gains_from` to be a number"
    if issubclass(kind, Dataset | Transform) and not is_grid(kind.grid):
        yield "its `grid` to map each option to a list of values"
    if issubclass(kind, Transform):
        if name == NO_TRANSFORM or THEN in str(name):
            yield f"another `name`, since {NO_TRANSFORM!r} and {THEN!r} have a meaning in a list of transforms"
        if kind.apply is Transform.apply:
            yield "a method `apply(self, case, rng)`"
    if issubclass(kind, PairDataset) and kind.protocol not in get_args(Protocol):
        yield f"a `protocol` among {', '.join(get_args(Protocol))}"
    if issubclass(kind, Metric):
        if name in (*COLUMNS, *LAST_COLUMNS):
            yield f"another `name`, since results.csv has a column {name!r}"
        if not (_is_texts(kind.kinds) and set(kind.kinds) <= set(get_args(Kind))):
            yield '`kinds` to be a tuple of "series", "pairs" or both'


def _is_texts(value: Any) -> bool:
    return isinstance(value, tuple | list) and all(isinstance(one, str) and one for one in value)


def is_grid(grid: Any) -> bool:
    return isinstance(grid, Mapping) and all(map(_is_choice, grid.values()))


def _is_choice(values: Any) -> bool:
    return isinstance(values, Collection) and not isinstance(values, str) and len(values) > 0
