"""EDF and NetCDF files, whose libraries come with the extra `formats`."""

import math
from collections import Counter
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causalbench.errors import InputError, unknown
from causalbench.notices import listed, notice
from causalbench.userdata.readers.dates import on_real_calendar
from causalbench.userdata.readers.header import Heading
from causalbench.userdata.readers.table import Dialect, Table
from causalbench.userdata.screening.limits import check_shape

_DEFAULT_FILLS: dict[str, float] = {"i2": 1 - 2**15, "i4": 1 - 2**31, "i8": 2 - 2**63, "u2": 2**16 - 1}
_DEFAULT_FILLS |= {"u4": 2**32 - 1, "f4": 15 * 2.0**119, "f8": 15 * 2.0**119}
"""What NetCDF leaves in a cell that was never written. Bytes have no such value."""


def read_edf(path: Path, source: str, dialect: Dialect) -> list[Table]:
    """The signals that have the commonest sampling rate, or that of the signal which `dialect.sheet` names."""
    import edfio

    recording = edfio.read_edf(path, header_encoding="latin-1")
    rates = {signal.label: signal.sampling_frequency for signal in reversed(recording.signals)}
    if not rates:
        raise InputError(f"{source} holds only annotations; give the file of the signals")
    if not recording.is_continuous:
        raise InputError(f"{source} is an interrupted recording (EDF+D); export each stretch as a file of its own")
    if dialect.sheet not in (None, *rates):
        raise InputError(f"{source}: {unknown('signal', str(dialect.sheet), rates)}")
    uses = Counter(signal.sampling_frequency for signal in recording.signals)
    rate = rates[dialect.sheet] if dialect.sheet else max(uses, key=lambda one: (uses[one], one))
    if others := [signal.label for signal in recording.signals if signal.sampling_frequency != rate]:
        notice(f"{source}: left out {listed(others)}, not sampled at {rate:g} Hz; --array NAME takes that one's rate")
    signals = [signal for signal in recording.signals if signal.sampling_frequency == rate]
    steps = round(recording.duration * rate)
    check_shape(steps, len(signals), source)
    columns = [pd.to_timedelta(np.arange(steps) / rate, unit="s"), *(signal.data for signal in signals)]
    names = ["time", *(Heading([signal.label], signal.physical_dimension) for signal in signals)]
    return [Table(pd.DataFrame(dict(enumerate(columns))).set_axis(range(1, steps + 1)), names, source)]


def read_netcdf(path: Path, source: str, dialect: Dialect) -> list[Table]:
    """The variables that run along time. One with further dimensions gives a column for each station or cell."""
    import xarray

    with xarray.open_dataset(path, decode_cf=False) as stored:
        dims = [*map(str, stored.dims)]
        times = [name for name in dims if name.lower() == "time" or " since " in str(stored[name].attrs.get("units"))]
        if len(times := times or dims) != 1:
            raise InputError(f"{source} has the dimensions {listed(dims)}; name one of them time")
        time = times[0]
        stored = stored.isel({time: _is_valid(stored[time])})
        dataset = xarray.decode_cf(stored, decode_coords="all", decode_timedelta=False)
        if dialect.sheet not in (None, *dataset.data_vars):
            raise InputError(f"{source}: {unknown('array', str(dialect.sheet), map(str, dataset.data_vars))}")
        arrays = [one for name, one in dataset.data_vars.items() if time in one.dims and dialect.sheet in (None, name)]
        width = sum(math.prod(size for name, size in one.sizes.items() if name != time) for one in arrays)
        check_shape(dataset.sizes[time], width, source)
        blocks, names = [pd.DataFrame(on_real_calendar(dataset[time].values))], [Heading([time])]
        for array in arrays:
            valid = array.where(_is_valid(stored[array.name], array)) if array.dtype.kind in "iuf" else array
            blocks.append(pd.DataFrame(valid.transpose(time, ...).values.reshape(dataset.sizes[time], -1)))
            places = [array[name].values.astype(str) for name in array.dims if name != time and array.sizes[name] > 1]
            own = [str(array.name)] if len(arrays) > 1 or not places else []
            names += [Heading([*own, *place], str(array.attrs.get("units", ""))) for place in product(*places)]
    return [Table(pd.concat(blocks, axis=1).set_axis(range(1, len(blocks[0]) + 1)), names, source)]


def _is_valid(stored: Any, decoded: Any = None) -> np.ndarray:
    """By the two rules of the CF conventions that xarray leaves out: the default fill value, and the valid range."""
    values, attributes = stored.values, stored.attrs
    if values.dtype.kind not in "iuf":
        return np.ones(values.shape, bool)
    fill = attributes.get("_FillValue", _DEFAULT_FILLS.get(values.dtype.str[1:]))
    valid = ~np.isnan(values) & (fill is None or values != np.asarray(fill).astype(values.dtype))
    ends = attributes.get("valid_range", [attributes.get("valid_min"), attributes.get("valid_max")])
    for end, holds in zip(ends, (np.greater_equal, np.less_equal), strict=True):
        if end is None:
            continue
        if decoded is not None and values.dtype.kind != "f" and np.asarray(end).dtype.kind == "f":
            valid &= holds(decoded.values, end)  # Some publishers give the range of packed data unpacked.
        else:
            kind = f"u{values.itemsize}" if attributes.get("_Unsigned") == "true" else values.dtype
            valid &= holds(values.astype(kind), np.asarray(end).astype(kind))
    return valid
