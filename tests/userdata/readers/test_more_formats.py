import struct
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
from scipy.signal import lfilter

import causalbench as cb

DATES = pd.date_range("2021-01-01", periods=41, name="date").delete(10)


@pytest.fixture
def frame(values):
    return pd.DataFrame(values, DATES, list("abc"))


def to_xls(frame, path):
    xlwt = pytest.importorskip("xlwt")
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for column, name in enumerate(["date", *frame]):
        sheet.write(1, column, name)
    for row, (date, *cells) in enumerate(frame.itertuples(), 2):
        sheet.write(row, 0, date, xlwt.easyxf(num_format_str="DD/MM/YYYY"))
        for column, cell in enumerate(cells, 1):
            sheet.write(row, column, cell)
    book.save(path)


def to_ods(frame, path):
    pytest.importorskip("odf")
    frame.to_excel(path, startrow=2, engine="odf")


def to_netcdf(frame, path):
    pytest.importorskip("h5netcdf")
    frame.to_xarray().to_netcdf(path, engine="h5netcdf")


@pytest.mark.parametrize(
    ("name", "write"),
    [
        *[(f"a.csv.{suffix}", pd.DataFrame.to_csv) for suffix in ("gz", "bz2", "xz")],
        ("a.xls", to_xls),
        ("a.ods", to_ods),
        ("a.nc", to_netcdf),
        ("classic.nc", lambda frame, path: frame.to_xarray().to_netcdf(path, engine="scipy")),
    ],
)
def test_reads_as_the_plain_file(read, frame, values, tmp_path, name, write):
    write(frame, tmp_path / name)
    found = read(tmp_path / name)
    assert (found.names, found.lengths, found.warnings) == (list("abc"), [10, 30], "")
    np.testing.assert_allclose(found.values, values)


def test_netcdf_with_stations_and_units(read, values, tmp_path):
    xarray = pytest.importorskip("xarray")
    flow = (("station", "time"), values.T, {"units": "m3 s-1"})
    dataset = xarray.Dataset(
        {"flow": flow, "height": ("station", [1, 2, 3])}, {"station": list("pqr"), "time": DATES.values}
    )
    dataset.to_netcdf(tmp_path / "a.nc", engine="scipy")
    found = read(tmp_path / "a.nc")
    assert (found.units, found.lengths) == (dict.fromkeys("pqr", "m3 s-1"), [10, 30])
    np.testing.assert_allclose(found.values, values)


@pytest.mark.parametrize(
    ("kind", "bad", "attributes"),
    [
        ("f4", 9.969209968386869e36, {}),
        ("i2", -32767, {"scale_factor": 0.5, "add_offset": 280.0}),
        ("f8", 51, {"valid_range": [0.0, 50.0]}),
        ("i2", -1, {"valid_min": np.int16(0), "scale_factor": 0.5, "add_offset": 280.0}),
        ("i2", 50, {"valid_range": np.float32([280, 300]), "scale_factor": 0.5, "add_offset": 280.0}),
        ("i1", -3, {"valid_range": np.int8([0, -6]), "_Unsigned": "true"}),
    ],
)
def test_netcdf_cells_that_were_never_written_or_are_out_of_range(read, tmp_path, kind, bad, attributes):
    xarray = pytest.importorskip("xarray")
    cells = np.where(np.arange(40) == 7, bad, np.arange(40) * 7 % 40).astype(kind)
    days = "time", np.r_[0:39, 9.969209968386869e36], {"units": "days since 2000-01-01"}
    dataset = xarray.Dataset({"a": ("time", cells, attributes)}, {"time": days})
    engine = "scipy" if kind == "i2" else "h5netcdf"
    dataset.to_netcdf(tmp_path / "a.nc", engine=engine, encoding={name: {"_FillValue": None} for name in ("a", "time")})
    found = read(tmp_path / "a.nc")
    assert (np.flatnonzero(np.isnan(found.values)).tolist(), found.lengths, found.warnings) == ([7], [39], "")


@pytest.mark.parametrize(
    ("calendar", "start", "step"),
    [
        *((name, "2003-12-01", "D") for name in ("noleap", "360_day", "all_leap", "julian")),
        ("noleap", "0001-01-01", "MS"),
    ],
)
def test_the_calendars_of_climate_models_have_even_steps(read, tmp_path, calendar, start, step):
    xarray, _ = pytest.importorskip("xarray"), pytest.importorskip("cftime")
    dates = xarray.date_range(start, periods=121, freq=step, calendar=calendar, use_cftime=True).delete(100)
    dataset = xarray.Dataset({"a": ("time", np.sin(np.arange(120)))}, {"time": dates})
    dataset.to_netcdf(tmp_path / "a.nc", engine="scipy")
    for found in map(read, [tmp_path / "a.nc", dataset.to_dataframe()]):
        assert (found.lengths, found.warnings) == ([100, 20], "")
        assert found.calendar.seconds[0] == pytest.approx(np.datetime64(start, "s").astype(float), abs=86_400)


def test_edf_with_repeated_labels_and_a_micro_sign(read, values, tmp_path):
    edfio = pytest.importorskip("edfio")
    signals = [edfio.EdfSignal(one, 20, label="EEG", physical_dimension="uV") for one in values.T]
    slow = [edfio.EdfSignal(values[:2, 0], 1, label=name) for name in ("pulse", "SpO2")]
    (tmp_path / "a.edf").write_bytes(edfio.Edf([*signals, *slow]).to_bytes().replace(b"uV  ", b"\xb5V  "))
    found = read(tmp_path / "a.edf")
    assert (found.values.shape, list(found.units.values())) == ((40, 3), ["µV"] * 3)


def test_edf_gives_the_signals_of_one_rate(read, values, tmp_path):
    edfio = pytest.importorskip("edfio")
    signals = [
        edfio.EdfSignal(one, 20, label=name, physical_dimension="uV") for name, one in zip("abc", values.T, strict=True)
    ]
    edfio.Edf([*signals, edfio.EdfSignal(values[:2, 0], 1, label="pulse")]).write(tmp_path / "a.edf")
    found = read(tmp_path / "a.edf")
    assert (found.units, found.lengths) == (dict.fromkeys("abc", "uV"), [40])
    assert (np.abs(found.values - values) < np.ptp(values, axis=0) / 2**15).all()
    assert "left out 'pulse', not sampled at 20 Hz" in found.warnings


def test_a_missing_extra_is_named(read, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "edfio", None)
    (tmp_path / "a.edf").write_bytes(b"0")
    with pytest.raises(cb.InputError, match=r"pip install 'causalbench-toolkit\[formats\]'"):
        read(tmp_path / "a.edf")


def test_matlab_7_3(read, values, tmp_path):
    def store(group, name, data, kind):
        group.create_dataset(name, data=data).attrs["MATLAB_class"] = np.bytes_(kind)
        return group[name]

    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        names = [
            store(file, f"#refs#/{name}", np.uint16([[ord(c)] for c in name]), "char").ref
            for name in ("Fz", "Cz", "Pz")
        ]
        store(file, "EEG/data", values.T, "double")
        store(file, "EEG/labels", np.array([names], h5py.ref_dtype), "cell")
        store(file, "when", np.uint32([[1, 2, 3, 4, 5, 6]]), "datetime").attrs["MATLAB_object_decode"] = 3
    with (tmp_path / "a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    found = read(tmp_path / "a.mat")
    assert found.names == ["Fz", "Cz", "Pz"]
    np.testing.assert_allclose(found.values, values)


def matlab_object(name, kind):
    """As MATLAB stores a string, a table or a datetime: an opaque array that points into the file's workspace."""

    def element(code, data):
        return struct.pack("<II", code, len(data)) + data + bytes(-len(data) % 8)

    def flags(array_class):
        return element(6, struct.pack("<II", array_class, 0))

    pointer = flags(13) + element(5, struct.pack("<ii", 6, 1)) + element(1, b"") + element(6, bytes(24))
    return element(14, flags(17) + element(1, name) + element(1, b"MCOS") + element(1, kind) + element(14, pointer))


@pytest.mark.parametrize("beside", ["objects", "function"])
def test_matlab_objects_beside_the_matrix_are_left_out(read, values, tmp_path, beside):
    if beside == "objects":
        extra = matlab_object(b"who", b"string") + matlab_object(b"notes", b"table")
    elif (handle := Path(scipy.io.matlab.__file__).parent / "tests/data/sqr.mat").exists():
        extra = handle.read_bytes()[128:]
    else:
        pytest.skip("needs SciPy's test files")
    path = tmp_path / "a.mat"
    scipy.io.savemat(path, {"data": values}, do_compression=True)
    plain = path.read_bytes()
    path.write_bytes(plain + extra)
    found = read(path)
    np.testing.assert_allclose(found.values, values)
    assert "MATLAB objects" in found.warnings
    path.write_bytes(plain[:128] + extra)
    with pytest.raises(cb.InputError, match="writetable"):
        read(path)


@pytest.fixture
def epochs():
    """Twelve trials of 200 steps of five channels, in which the first drives the second."""
    epochs = lfilter([1], [1, -0.6], np.random.default_rng(0).normal(size=(12, 200, 5)), axis=1)
    epochs[:, 1:, 1] += 0.6 * epochs[:, :-1, 0]
    return epochs


@pytest.mark.parametrize("order", [(2, 1, 0), (0, 2, 1), (2, 0, 1), (1, 2, 0), (1, 0, 2)])
def test_axes_in_doubt_are_asked_about(read, epochs, tmp_path, order):
    scipy.io.savemat(tmp_path / "a.mat", {"data": epochs.transpose(order)})
    axes = ",".join(("trials", "steps", "variables")[axis] for axis in order)
    with pytest.raises(cb.InputError, match=f"say which with --axes {axes} or"):
        read(tmp_path / "a.mat")
    found = read(tmp_path / "a.mat", axes=axes)
    assert found.lengths == [200] * 12
    np.testing.assert_array_equal(found.values, epochs.reshape(-1, 5))


def test_the_usual_axes_are_taken_and_said(read, epochs, tmp_path):
    np.save(tmp_path / "a.npy", epochs)
    assert "12 trials of 200 steps of 5 variables" in read(tmp_path / "a.npy").warnings
    with pytest.raises(cb.InputError, match="--axes must be trials,steps,variables in some order"):
        read(tmp_path / "a.npy", axes="steps,variables")


def test_a_matrix_with_a_variable_a_row(read, values, tmp_path):
    np.save(tmp_path / "a.npy", values.T)
    np.testing.assert_array_equal(read(tmp_path / "a.npy", axes="channels,time").values, values)
