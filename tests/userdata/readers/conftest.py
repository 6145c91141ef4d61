import warnings
from types import SimpleNamespace

import numpy as np
import pytest

from causalbench.userdata.readers.recording import read_recording
from causalbench.userdata.readers.table import Dialect, Roles


@pytest.fixture
def read(tmp_path):
    """Read text, bytes or anything that `discover` takes; give the names, values, lengths and warnings."""

    def read(data, *, join=False, time=None, trial=None, columns=None, groups=None, categorical=(), **dialect):
        if isinstance(data, str | bytes):
            (tmp_path / "data.csv").write_bytes(data.encode() if isinstance(data, str) else data)
            data = tmp_path / "data.csv"
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            roles = Roles(time, trial, columns, groups or {}, categorical)
            recording = read_recording(data, roles, Dialect(**dialect), join=join)
        assert all(warning.category is UserWarning for warning in caught), [str(one.message) for one in caught]
        return SimpleNamespace(
            names=list(recording.series.names),
            values=np.concatenate(recording.series.trajectories),
            lengths=[len(trajectory) for trajectory in recording.series.trajectories],
            calendar=recording.series.calendar,
            types=list(recording.series.types),
            units=recording.units,
            labels=recording.labels,
            variables=recording.variables,
            warnings="\n".join(str(warning.message) for warning in caught),
        )

    return read


@pytest.fixture
def values():
    return (np.random.default_rng(0).normal(size=(40, 3)) * [1, 900, 5] + [0, 1500, 0]).round(2)
