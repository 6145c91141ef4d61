import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import savemat

import causalbench as cb


@pytest.fixture
def frame(values):
    return pd.DataFrame(values, columns=list("abc")).assign(date=pd.date_range("2021-01-01", periods=41).delete(10))


def test_a_workbook_with_a_notes_sheet_a_title_and_an_offset(read, frame, values, tmp_path):
    path = tmp_path / "book.XLSX"
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame({"About": ["Measured in 2021"]}).to_excel(book, sheet_name="notes")
        frame.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
        book.sheets["data"]["B1"] = "Gauges"
    found = read(path)
    assert (found.names, found.lengths) == (list("abc"), [10, 30])
    np.testing.assert_allclose(found.values, values)


def test_two_sheets_of_data_need_the_flag_and_rows_are_numbered_as_excel_does(read, frame, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        frame.to_excel(book, sheet_name="good", index=False)
        frame.to_excel(book, sheet_name="bad", index=False, startrow=2)
        book.sheets["bad"]["B9"] = "broken"
    with pytest.raises(cb.InputError, match=r"'good', 'bad'.*--sheet"):
        read(path)
    assert read(path, sheet="good").names == list("abc")
    with pytest.raises(cb.InputError, match="row 9: 'broken'"):
        read(path, sheet="bad")


def test_a_sheets_own_numbers_and_durations_keep_their_values(read, tmp_path):
    book, noise = openpyxl.Workbook(), np.random.default_rng(0).integers(0, 99, 40)
    book.active.append(["time", "number", "text"])
    for hour, cell in enumerate(noise):
        book.active.append([datetime.timedelta(hours=hour), [1.234, 5][hour % 2], f"{cell},5"])
    book.save(tmp_path / "a.xlsx")
    found = read(tmp_path / "a.xlsx")
    assert found.lengths == [40]
    np.testing.assert_allclose(found.values.T, [[1.234, 5] * 20, noise + 0.5])


def test_parquet_with_its_time_in_the_index(read, frame, values, tmp_path):
    frame.set_index("date").to_parquet(tmp_path / "data.parquet")
    found = read(tmp_path / "data.parquet")
    assert (found.names, found.lengths) == (list("abc"), [10, 30])
    np.testing.assert_allclose(found.values, values)


def cells(*trials):
    array = np.empty(len(trials), object)
    array[:] = trials
    return array


def vectors(values):
    return dict(zip("abc", values.T, strict=True), rate=200)


@pytest.mark.parametrize(
    ("name", "write", "first", "lengths"),
    [
        ("a.npy", np.save, "x0", [40]),
        ("a.npy", lambda path, values: np.save(path, values.astype(">f8")), "x0", [40]),
        ("a.npy", lambda path, values: np.save(path, values.reshape(2, 20, 3)), "x0", [20, 20]),
        ("a.npy", lambda path, values: np.save(path, np.rec.fromarrays(values.T, names="a,b,c")), "a", [40]),
        ("a.npz", lambda path, values: np.savez(path, data=values, rate=200), "x0", [40]),
        ("a.npz", lambda path, values: np.savez(path, **vectors(values)), "a", [40]),
        ("a.mat", lambda path, values: savemat(path, {"data": values, "rate": 200, "who": "me"}), "x0", [40]),
        ("a.mat", lambda path, values: savemat(path, vectors(values)), "a", [40]),
        ("a.mat", lambda path, values: savemat(path, {"trials": cells(values[:15], values[15:])}), "x0", [15, 25]),
    ],
)
def test_arrays(read, values, tmp_path, name, write, first, lengths):
    write(tmp_path / name, values)
    found = read(tmp_path / name)
    assert (found.names[0], found.lengths) == (first, lengths)
    np.testing.assert_allclose(found.values, values)


@pytest.mark.parametrize(("name", "write"), [("a.npz", lambda path, it: np.savez(path, **it)), ("a.mat", savemat)])
def test_several_matrices_need_the_flag(read, values, tmp_path, name, write):
    write(tmp_path / name, {"signal": values, "truth": np.eye(3)})
    with pytest.raises(cb.InputError, match=r"'signal', 'truth'.*--array"):
        read(tmp_path / name)
    np.testing.assert_allclose(read(tmp_path / name, sheet="signal").values, values)
    with pytest.raises(cb.InputError, match="did you mean 'signal'"):
        read(tmp_path / name, sheet="signals")


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize(("name", "write"), [("a.npy", np.save), ("a.npz", np.savez)])
def test_pickles_are_never_loaded(read, tmp_path, name, write):
    write(tmp_path / name, np.array([[Trap(tmp_path / "ran")]]))
    with pytest.raises(cb.InputError, match="cannot read"):
        read(tmp_path / name)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "npy", "npz", "mat", "xls", "ods", "csv.gz", "edf", "nc"])
def test_a_damaged_file_is_bad_input(read, tmp_path, suffix):
    (tmp_path / f"a.{suffix}").write_text("a,b\n1,2\n")
    with pytest.raises(cb.InputError, match=rf"a\.{suffix}"):
        read(tmp_path / f"a.{suffix}")


def test_an_array_past_the_limit_is_refused_without_loading_it(read, tmp_path):
    np.lib.format.open_memmap(tmp_path / "long.npy", "w+", np.int8, (10_000_001, 2))
    with pytest.raises(cb.InputError, match="limit of 10,000,000 rows"):
        read(tmp_path / "long.npy")


def test_complex_numbers_are_refused(read, values, tmp_path):
    np.save(tmp_path / "a.npy", values * 1j)
    with pytest.raises(cb.InputError, match="complex"):
        read(tmp_path / "a.npy")


def test_nullable_boolean_and_categorical_columns_of_a_frame(read):
    frame = pd.DataFrame(
        {
            "count": pd.array([3, None, 1], dtype="Int64"),
            "on": [True, False, None],
            "level": pd.Categorical([2, 1, 2]),
            "tags": [["a"], [], ["b"]],
            "site": pd.Categorical(list("pqp")),
        }
    )
    np.testing.assert_array_equal(read(frame).values, [[3, 1, 2], [np.nan, 0, 1], [1, np.nan, 2]])


@pytest.mark.parametrize(
    ("path", "shape", "stretches"),
    [
        ("rat_eeg/ratEEG-A.txt", (1000, 2), 1),
        ("river_discharge/data_kempten.csv", (1095, 3), 1),
        ("dream3/InSilicoSize100-Ecoli1-trajectories.tsv", (966, 100), 46),
        ("it_monitoring/Storm_Ingestion_Activity/storm_data_normal.csv", (991, 8), 1),
    ],
)
def test_real_files(read, data_folder, path, shape, stretches):
    if not (data_folder / path).exists():
        pytest.skip(f"needs {path}")
    found = read(data_folder / path)
    assert (found.values.shape, len(found.lengths)) == (shape, stretches)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.npz", lambda path, arrays: np.savez(path, **arrays, labels=["Fz", "Cz", "Pz"])),
        ("a.mat", lambda path, arrays: savemat(path, arrays | {"labels": cells("Fz", "Cz", "Pz")})),
        ("a.mat", lambda path, arrays: savemat(path, {"EEG": arrays | {"labels": cells("Fz", "Cz", "Pz")}})),
    ],
)
def test_names_and_time_beside_a_matrix_are_used(read, values, tmp_path, name, write):
    write(tmp_path / name, {"data": values, "time": np.r_[0:10, 13:43] / 250, "rate": 250})
    found = read(tmp_path / name)
    assert (found.names, found.lengths) == (["Fz", "Cz", "Pz"], [10, 30])
    np.testing.assert_allclose(found.values, values)


def test_a_field_of_a_struct_can_be_chosen(read, values, tmp_path):
    savemat(tmp_path / "a.mat", {"EEG": {"data": values, "weights": np.eye(3)}})
    with pytest.raises(cb.InputError, match=r"'EEG.data', 'EEG.weights'.*--array"):
        read(tmp_path / "a.mat")
    np.testing.assert_allclose(read(tmp_path / "a.mat", sheet="EEG.data").values, values)
