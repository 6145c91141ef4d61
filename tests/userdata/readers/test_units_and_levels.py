import numpy as np
import pandas as pd
import pytest

import causalbench as cb
from causalbench.userdata.readers.recording import read_recording
from causalbench.userdata.readers.table import Dialect, Roles


def lines(header, row, values):
    return "\n".join([header, *(row.format(*cells) for cells in values)])


@pytest.mark.parametrize(
    ("header", "row", "units"),
    [
        ("a,b,c\ncm,m3/s,-", "{},{},{}", {"a": "cm", "b": "m3/s"}),
        ("a;b;c\n[NTU];[°C];", "{};{};{}", {"a": "NTU", "b": "°C"}),
        ("a (cm),b [NTU],c (adjusted)", "{},{},{}", {"a (cm)": "cm", "b [NTU]": "NTU"}),
        ("a,b,c", "{} req/s,{}ms,{}%", {"a": "req/s", "b": "ms", "c": "%"}),
        ("a,b,c", "{} °C,{} kWh,{} people", {"a": "°C", "b": "kWh", "c": "people"}),
        ("a,b,c", "{},${},{}", {"b": "$"}),
    ],
)
def test_units_are_kept(read, values, header, row, units):
    found = read(lines(header, row, values))
    assert found.units == units
    np.testing.assert_allclose(found.values, values)


@pytest.mark.parametrize(
    ("cells", "unit", "numbers"),
    [
        (["950 ms", "1.25 s", "2 min", "800 µs", "0", "", "3 ms"], "ms", [950, 1250, 120_000, 0.8, 0, np.nan, 3]),
        (["512 KiB/s", "1.5 MiB/s", "7 KiB/s"], "KiB/s", [512, 1536, 7]),
        (["950.5K", "1.25M", "2B"], None, [950_500, 1_250_000, 2e9]),
        (["1,5 kg", "250 g", "2 kg"], "kg", [1.5, 0.25, 2]),
    ],
)
def test_cells_in_several_units_are_converted_to_the_commonest(read, cells, unit, numbers):
    found = read(pd.DataFrame({"x": cells}))
    assert found.units.get("x") == unit
    np.testing.assert_allclose(found.values[:, 0], numbers)


@pytest.mark.parametrize("cells", [["1st", "2nd", "3rd"], ["12F", "3Q", "4Q"], ["2 kg", "3 lb", "4 kg"]])
def test_labels_that_begin_with_a_number_stay_text(read, cells):
    found = read(pd.DataFrame({"x": cells, "y": [0.3, 0.1, 0.2]}))
    assert found.names == ["y"]
    assert "'x': text, not numbers; --categorical" in found.warnings


def test_a_frame_may_carry_its_units(read, values):
    frame = pd.DataFrame(values, columns=list("abc"))
    frame.attrs["units"] = {"b": "hPa"}
    assert read(frame).units == read([frame, frame + 1]).units == {"b": "hPa"}


def test_categories_are_coded_in_order_whatever_their_spelling(read):
    found = read(
        "wind,gear,y\nW,10,.1\nnone,2,.5\nw ,2,.2\n,-999,.7\nE,,.3\n", categorical=["wind", "gear"], missing=["-999"]
    )
    assert found.labels == {"wind": ["E", "none", "W"], "gear": ["2", "10"]}
    assert found.types == ["categorical", "categorical", "continuous"]
    np.testing.assert_array_equal(found.values[:, :2].T, [[2, 1, 2, np.nan, 0], [1, 0, 0, np.nan, np.nan]])


def test_trials_share_their_codes(read):
    frames = [pd.DataFrame({"wind": list(winds), "y": [0.1, 0.3, 0.2]}) for winds in ("WSW", "ESN")]
    found = read([frames[0], frames[1][["y", "wind"]]], categorical=["wind"], columns=["y"])
    assert (found.names, found.labels) == (["y", "wind"], {"wind": list("ENSW")})
    assert found.values[:, 1].tolist() == [3, 2, 3, 0, 2, 1]


def test_joined_files_keep_units_and_labels_under_the_joined_names(read, tmp_path):
    (tmp_path / "river.csv").write_text("time,level (cm)\n1,5.5\n2,7\n3,6\n")
    (tmp_path / "sky.csv").write_text("time,wind\n1,W\n2,E\n3,W\n")
    found = read([tmp_path / "river.csv", tmp_path / "sky.csv"], join=True, categorical=["wind"])
    assert (found.units, found.labels) == ({"river": "cm"}, {"sky": ["E", "W"]})


def test_a_category_in_an_array_is_coded_and_never_differenced():
    recording = read_recording(np.array([[30, 1], [10, 4], [30, 9]]), Roles(categorical=["x0"]), Dialect())
    assert recording.labels == {"x0": ["10", "30"]}
    changes = recording.differenced().series
    assert (changes.values.tolist(), changes.types) == ([[0, 3], [1, 5]], ("categorical", "continuous"))


def test_measurements_are_refused_as_categories(read):
    with pytest.raises(cb.InputError, match="'x' has 200 different values"):
        read(pd.DataFrame({"x": np.random.default_rng(0).normal(size=200)}), categorical=["x"])
