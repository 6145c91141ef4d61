"""What the Python functions accept beyond the commands, and how they word their errors."""

import functools
import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

from causalbench.errors import InputError, unknown
from causalbench.notices import called_with, flag, listed

DEFAULT_METHOD = "ciln-plus"

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def as_texts(given: Any) -> list[str]:
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return [str(one) for one in (given if several else [given])]


def files_among(data: Any) -> list[Path]:
    items = data if isinstance(data, list | tuple) else [data]
    return [Path(item) for item in items if isinstance(item, str | os.PathLike)]


def checked_fdr(fdr: Any) -> float:
    if not (isinstance(fdr, Real) and 0 < float(fdr) < 1):
        raise InputError(f"{flag('fdr')} must lie between 0 and 1, such as 0.05, not {fdr!r}")
    return float(fdr)


def naming_keywords(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Make the function's errors and warnings name its keywords, and not the command's flags."""

    @functools.wraps(function)
    def named(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        with called_with(inspect.signature(function).parameters):
            return function(*args, **kwargs)

    return named


def as_readable(data: Any, time: str | None, trial: str | None) -> Any:
    """The data with each dict of arrays and each xarray object as a data frame."""
    if isinstance(data, list | tuple) and any(isinstance(item, Mapping) or _is_xarray(item) for item in data):
        return [as_readable(item, time, trial) for item in data]
    if _is_xarray(data):
        return _from_xarray(data, time, trial)
    return _from_mapping(data) if isinstance(data, Mapping) else data


def _is_xarray(data: Any) -> bool:
    return type(data).__module__.partition(".")[0] == "xarray"


def _from_mapping(columns: Mapping[Any, Any]) -> Any:
    import pandas as pd

    shapes = {name: np.shape(np.asarray(column, object)) for name, column in columns.items()}
    first = next(iter(shapes), None)
    for name, shape in shapes.items():
        if len(shape) != 1:
            raise InputError(f"{name!r} has shape {shape}; a dict needs one value a time step under each name")
        if shape != shapes[first]:
            raise InputError(
                f"{name!r} has {shape[0]:,} values and {first!r} has {shapes[first][0]:,}; give all the same length"
            )
    return pd.DataFrame(dict(columns))


def _from_xarray(data: Any, time: str | None, trial: str | None) -> Any:
    """A Dataset runs over time, and perhaps trials. A DataArray has its variables along one more dimension."""
    steps = _time_dimension(data, time)
    others = [name for name in data.dims if name != steps]
    if not hasattr(data, "data_vars"):
        across = [name for name in others if name != trial]
        if len(across) != 1:
            raise InputError(f"the DataArray has the dimensions {listed(data.dims)}; make it a Dataset of variables")
        return _from_xarray(data.to_dataset(across[0]), time, trial)
    if len(others) > 1 or (others and trial is None):
        advice = f"give {flag('trial', others[0])} if it holds trials, or " if len(others) == 1 else ""
        raise InputError(f"the Dataset runs over {listed(others)} as well as {steps!r}; {advice}pick one with .sel")
    spare = [name for name in data.coords if name not in (*data.dims, time, trial)]
    frame = data.drop_vars(spare).to_dataframe([*others, steps])
    frame.attrs["units"] = {str(name): one.attrs["units"] for name, one in data.items() if "units" in one.attrs}
    return frame


def _time_dimension(data: Any, time: str | None) -> Any:
    if time in data.dims:
        return time
    dated = [name for name in data.dims if data[name].dtype.kind in "mM" or str(name).lower() == "time"]
    if len(candidates := dated or list(data.dims)) != 1:
        if time is not None:
            raise unknown("dimension", time, map(str, data.dims))
        raise InputError(
            f"cannot tell which of the dimensions {listed(data.dims)} is the time; name it with {flag('time')}"
        )
    return candidates[0]
