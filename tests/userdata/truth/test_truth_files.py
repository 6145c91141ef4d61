import numpy as np
import pandas as pd
import pytest

import causalbench as cb
from causalbench.userdata.truth.matrix import read_truth

NAMES = ["rain", "river level", "Wärme"]
COMPLETE = [[0, 1, 0], [0, 0, 0], [0, 1, 0]]
PARTIAL = [[np.nan, 1, np.nan], [0, np.nan, np.nan], [np.nan] * 3]
EDGES = pd.DataFrame({"cause": ["rain", "Wärme"], "effect": ["river level"] * 2})
BETWEEN = ~np.eye(3, dtype=bool)


@pytest.fixture
def read(tmp_path):
    def read(content, names=NAMES):
        (path := tmp_path / "truth.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_truth(path, names)

    return read


@pytest.mark.parametrize(
    "content",
    [
        EDGES.to_csv(),
        EDGES.to_csv(index=False, header=False),
        EDGES.to_csv(index=False, sep=" "),
        EDGES.to_csv(index=False, sep="\t").encode("utf-16"),
        EDGES.to_csv(index=False, sep=";", lineterminator="\r\n").encode("cp1252"),
        EDGES.to_csv(index=False, lineterminator="\r").encode("utf-8-sig"),
        "sep=;\nTarget;Source;;\nRiver  Level; RAIN ;;\n;;;\nriver level;Wärme;;",
        '# From the manual, page 3\nfrom,to,lag,why\n\nrain,river level,0,"wet, very"\nWärme,river level,1',
        "rain -> river level\nWärme → river level\nrain->river level\nrain -> rain",
        pd.DataFrame(COMPLETE, NAMES, NAMES).iloc[::-1].to_csv(),
        pd.DataFrame(COMPLETE, columns=NAMES).to_csv(),
        pd.DataFrame(COMPLETE, columns=NAMES).to_csv(index=False),
        "0 -0.4 0\n0 0 0\n0 2e-1 0",
    ],
)
def test_a_complete_truth_as_people_save_it(read, content):
    assert read(content)[BETWEEN].tolist() == np.array(COMPLETE)[BETWEEN].tolist()


@pytest.mark.parametrize(
    "content",
    [
        "cause,effect,state,why\nrain,river level,present,wet\nriver level,rain,absent,dry",
        "State,Cause,Effect\nYes,rain,river level\nFALSE,river level,rain\n,Wärme,rain\nunknown,rain,Wärme",
        pd.DataFrame(PARTIAL, NAMES, NAMES).to_csv(),
    ],
)
def test_with_states_or_empty_cells_the_other_pairs_are_unknown(read, content):
    np.testing.assert_array_equal(read(content), PARTIAL)


def test_workbooks_parquet_arrays_and_frames(tmp_path):
    EDGES.to_excel(tmp_path / "t.xlsx", startrow=2, startcol=1)
    EDGES.to_parquet(tmp_path / "t.parquet")
    np.save(tmp_path / "t.npy", np.array(COMPLETE, bool))
    for truth in (*tmp_path.iterdir(), EDGES, pd.DataFrame(COMPLETE, NAMES, NAMES)):
        assert np.argwhere(read_truth(truth, NAMES) == 1).tolist() == [[0, 1], [2, 1]], truth


def test_variables_that_go_by_numbers_are_not_taken_for_a_matrix(read):
    assert np.argwhere(read("1,2\n2,3\n4,3", list("1234"))).tolist() == [[0, 1], [1, 2], [3, 2]]
    assert np.argwhere(read(",1,2,3\n1,0,0,1\n2,0,0,0\n3,0,0,0", list("123")) == 1).tolist() == [[0, 2]]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("cause,effect\nrain,Wärme\nrian,Wärme", r"truth\.csv: in row 3, unknown variable 'rian'; did you mean 'rain'"),
        ("cause,effect,state\nrain,Wärme,probably", "in row 2, the state is 'probably'"),
        ("cause,effect,state\nrain,Wärme,1\nrain,Wärme,0", "rows 2 and 3 disagree"),
        ("cause,effect,edge\nrain,Wärme,1\nWärme,rain,0", "'edge' says which edges exist, call it state"),
        ("cause,effect\nrain", "row 2 lacks"),
        ("cause,effect,state", "nothing could be scored"),
        ("rain,Wärme,0\nWärme,rain,1", "start it with cause,effect"),
        ("0,1\n0,0", "start it with cause,effect"),
        ("\n\n", "is empty"),
        (b"PK\x03\x04\0\0", "not text"),
    ],
)
def test_a_bad_truth_is_refused_with_its_row_and_the_fix(read, content, words):
    with pytest.raises(cb.InputError, match=words):
        read(content)
