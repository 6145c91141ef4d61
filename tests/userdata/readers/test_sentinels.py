import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import causalbench as cb
from causalbench.userdata.readers.pairs import read_pair
from causalbench.userdata.readers.table import Dialect

ROWS, OUT = np.arange(200), np.r_[20:26, 90:97]
NOISE = np.random.default_rng(0).normal(size=(3, 200))


def frame(x, **others):
    return pd.DataFrame({"x": x, "y": NOISE[1], "z": NOISE[2]} | others)


def with_cells(column, value, rows=OUT):
    return np.where(np.isin(ROWS, rows), value, column)


def holes(found, column=0):
    return np.flatnonzero(np.isnan(found.values[:, column])).tolist()


@pytest.mark.parametrize(
    ("column", "code"),
    [
        *[(NOISE[0], code) for code in (-999, -9999, -99.9, 999.9, 9999, -999.25, -6999, -32768, 1e20, 9.96921e36)],
        (NOISE[0], np.float32(-999.9)),
        (3000 * np.exp(NOISE[0]), -999),
        (ROWS % 2, -999),
        (1 + ROWS % 5, 99),
        (1 + ROWS % 5, -9),
        (9.99 + 10 * (ROWS % 3), 9999),
    ],
)
def test_a_code_far_from_the_rest_is_missing(read, column, code):
    found = read(data := frame(with_cells(column, code)))
    assert holes(found) == OUT.tolist()
    assert "as missing in 13 cells of 'x'" in found.warnings
    assert "\n" not in found.warnings
    kept = read(data, keep=[found.warnings.split()[-3]])
    assert (holes(kept), kept.warnings) == ([], "")


@pytest.mark.parametrize(
    "column",
    [
        NOISE[0] + with_cells(0, 999),
        with_cells(NOISE[0], 50),
        with_cells(NOISE[0], -50),
        with_cells(NOISE[0], 99, [7]),
        with_cells(NOISE[0], -9),
        np.resize([9.99, 19.99, 99.99], 200),
        np.resize([0, 199, 299, 999], 200),
        with_cells(0, 1),
        with_cells(0, 999),
        with_cells(5, -999),
        with_cells(230, 0),
        with_cells(1013 + NOISE[0], 999),
        with_cells(-65 + NOISE[0], -99),
        1e22 * np.exp(NOISE[0]),
        np.maximum(lfilter([1], [1, -0.9], NOISE[0]) + 2, 0),
        (ROWS // 20 % 2) * (50 + NOISE[0]),
    ],
)
def test_pulses_switches_and_dry_spells_are_data(read, column):
    found = read(frame(column))
    assert (holes(found), found.warnings) == ([], "")


def test_several_codes_and_one_that_columns_share(read):
    x = with_cells(with_cells(NOISE[0], -999), -888, [3])
    found = read(frame(x, y=with_cells(0, -999), z=with_cells(NOISE[2], -200), w=with_cells(NOISE[1], -200)).to_csv())
    assert [holes(found, column) for column in range(4)] == [[3, *OUT], *[OUT.tolist()] * 3]


def test_an_array_is_read_alike_and_left_as_it_was(read):
    array = frame(with_cells(NOISE[0], -999), y=with_cells(NOISE[1], -3)).to_numpy()
    found = read(array, missing=["-3"])
    assert holes(found) == holes(found, 1) == OUT.tolist()
    with pytest.warns(UserWarning, match="as missing|left out 13 rows"):
        assert len(read_pair(array[:, :2], "pair", None, Dialect()).sample) == 200 - len(OUT)
    assert not np.isnan(array).any()


def test_keep_takes_numbers():
    with pytest.raises(cb.InputError, match="--keep takes one number"):
        Dialect(keep=["all"])


def test_zeros_in_all_columns_at_once_are_an_outage(read):
    data = pd.DataFrame({name: with_cells(column, 0) for name, column in zip("xyz", NOISE, strict=True)})
    found = read(data.assign(station=7))
    assert holes(found) == holes(found, 2) == OUT.tolist()
    assert "runs of zeros in 13 rows" in found.warnings
    assert holes(read(data, keep=["0"])) == []


def test_zeros_in_one_column_are_data(read):
    """A pump that is switched off reads the same as a sensor that is."""
    assert holes(read(frame(with_cells(50 + NOISE[0], 0)))) == []
