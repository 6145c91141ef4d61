"""Small files that would unpack to huge ones."""

import gzip
import tracemalloc
import zipfile

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from odf.opendocument import load
from odf.table import TableCell, TableRow
from pyarrow import parquet
from scipy.io import savemat

import causalbench as cb
from causalbench.userdata.readers import arrays
from causalbench.userdata.screening import limits


@pytest.fixture
def book(values):
    book = openpyxl.Workbook()
    for row in [list("abc"), *values.tolist()]:
        book.active.append(row)
    return book


@pytest.mark.parametrize("name", ["a.xlsx", "a.ods"])
def test_a_far_stray_cell_is_refused_before_the_sheet_is_loaded(read, book, values, tmp_path, monkeypatch, name):
    book.active["ALL50000"] = 1  # In column 1,000.
    book.save(tmp_path / "a.xlsx")
    pd.DataFrame(values).to_excel(tmp_path / "a.ods", index=False, engine="odf")
    document = load(tmp_path / "a.ods")
    above, last = TableRow(numberrowsrepeated=49_958), TableRow()
    last.addElement(TableCell(numbercolumnsrepeated=999))
    last.addElement(TableCell(valuetype="float", value=1))
    for row in (above, last):
        document.spreadsheet.firstChild.addElement(row)
    document.save(tmp_path / "a.ods")
    monkeypatch.setattr("python_calamine.CalamineWorkbook", None)
    with pytest.raises(cb.InputError, match=rf"has {50_000 * 1000 - 41 * 3 - 1:,} empty cells.*stray cell"):
        read(tmp_path / name)


def test_a_far_cell_that_is_only_formatted_costs_nothing(read, book, values, tmp_path):
    book.active["XFD104857"].number_format = "0.00"
    book.save(tmp_path / "a.xlsx")
    np.testing.assert_allclose(read(tmp_path / "a.xlsx").values, values)


@pytest.mark.skipif(not hasattr(pa.MemoryPool, "total_bytes_allocated"), reason="this pyarrow does not count them")
def test_one_long_text_in_every_row_of_a_parquet_file_is_held_once(read, tmp_path):
    values = np.random.default_rng(0).normal(size=(4000, 2))
    note = pa.DictionaryArray.from_arrays(np.zeros(len(values), np.int32), ["note " * 10_000])
    table = pa.table({"a": values[:, 0], "b": values[:, 1], "note": note})
    parquet.write_table(table, tmp_path / "a.parquet", store_schema=False)
    usual = pa.default_memory_pool()
    before = usual.total_bytes_allocated()
    tracemalloc.start()
    try:
        found = read(tmp_path / "a.parquet")
        used = tracemalloc.get_traced_memory()[1] + usual.total_bytes_allocated() - before
    finally:
        tracemalloc.stop()
    np.testing.assert_array_equal(found.values, values)
    assert used < 4000 * 50_000 / 5


@pytest.mark.parametrize("name", ["a.csv.gz", "a.xlsx", "a.parquet"])
def test_text_that_packs_too_well_is_refused(read, tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "HARMLESS_BYTES", 10**5)
    text, path = "0,0\n" * 250_000, tmp_path / name
    if name == "a.xlsx":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("xl/worksheets/sheet1.xml", text)
    elif name == "a.parquet":
        parquet.write_table(pa.table({"note": [text]}), path, compression="zstd")
    else:
        path.write_bytes(gzip.compress(text.encode()))
    with pytest.raises(cb.InputError, match="unpacks to more than 100 times"):
        read(path)


@pytest.mark.parametrize("name", ["a.npz", "a.mat", "struct.mat"])
def test_packed_arrays_are_measured_before_they_are_loaded(read, tmp_path, monkeypatch, name):
    monkeypatch.setattr(arrays, "check_bytes", lambda size, source: limits.check_bytes(size, source, 10**5))
    np.savez_compressed(tmp_path / "a.npz", data=np.zeros((10_000, 3)))
    savemat(tmp_path / "a.mat", {"data": np.zeros((10_000, 3))}, do_compression=True)
    savemat(tmp_path / "struct.mat", {"rate": 1, "EEG": {"data": np.zeros((10_000, 3))}}, do_compression=True)
    with pytest.raises(cb.InputError, match="unpacked, is past the limit"):
        read(tmp_path / name)


@pytest.mark.parametrize("name", ["data", "EEG/data", "#refs#/a"])
def test_matlab_7_3_is_refused_by_its_shapes(read, tmp_path, name):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file.create_dataset(name, (1000, 10**6), float, chunks=True)
    with (tmp_path / "a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    with pytest.raises(cb.InputError, match="unpacked, is past the limit"):
        read(tmp_path / "a.mat")


@pytest.mark.parametrize(
    ("step", "error"),
    [
        ("pandas.read_csv", MemoryError()),
        ("pandas.read_csv", pd.errors.ParserError("Error tokenizing data. C error: out of memory")),
        ("numpy.lexsort", MemoryError()),
    ],
)
def test_running_out_of_memory_is_not_called_damage(read, monkeypatch, step, error):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr(step, fail)
    with pytest.raises(cb.InputError, match=r"^ran out of memory"):
        read("a,b\n1.5,2\n3,4\n")
