import json
import os

import numpy as np
import pandas as pd
import pytest

TEXT_COLUMN = "left out 'status': text, not numbers; --categorical reads a column as categories"


@pytest.fixture
def series(tmp_path):
    values = np.random.default_rng(0).normal(size=(200, 3))
    values[1:, 1] += values[:-1, 0]
    frame = pd.DataFrame(values, columns=["[bold]rain", "flow, upper", "noise"]).assign(status="ok")
    frame.to_csv(tmp_path / "series.csv", index=False)
    return "series.csv"


def test_json_is_alone_on_standard_output_and_the_same_each_time(command, series):
    first, second = (
        command("discover", series, "--method", "granger", "--json", env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert (first.returncode, first.stdout) == (0, second.stdout)
    assert first.stderr == f"warning: {TEXT_COLUMN}\n"
    edges = json.loads(first.stdout)["edges"]
    assert len(edges) == 6
    assert list(edges[0])[:7] == ["cause", "effect", "score", "lag", "p_value", "q_value", "significant"]
    assert [edges[0][key] for key in ("cause", "effect", "lag", "significant")] == [
        "[bold]rain",
        "flow, upper",
        1,
        True,
    ]


def test_the_table_and_the_record(command, series, tmp_path):
    done = command("discover", series, "--method", "granger", "--group", 'both="flow, upper",noise', "--out", "out")
    assert "[bold]rain -> both" in done.stdout
    record = json.loads((tmp_path / "out" / "record.json").read_text())
    assert record["options"]["groups"] == {"both": ["flow, upper", "noise"]}
    assert record["warnings"] == [TEXT_COLUMN]


def test_bad_input_is_one_line_and_exit_code_2(command, series):
    done = command("discover", series, "--method", "granger", "--time", "noize")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "error: series.csv: unknown column 'noize'; did you mean 'noise'?\n"


def test_orient_decides_doubts_and_declines(command, tmp_path):
    rng = np.random.default_rng(0)
    dose, noise = rng.uniform(size=200), rng.normal(size=200)
    files = {"good.csv": dose**4 + 0.03 * noise, "unrelated.csv": noise, "flat.csv": 1}
    for name, response in files.items():
        pd.DataFrame({"response": response, "dose": dose}).to_csv(tmp_path / name, index=False)

    done = command("orient", *files, "--method", "reci", "--json")
    good, unrelated, flat = json.loads(done.stdout)["pairs"]
    assert done.returncode == 1
    assert (good["file"], good["cause"], good["effect"], good["score"] > 0) == ("good.csv", "dose", "response", True)
    assert (unrelated["cause"], unrelated["effect"]) == (None, None)
    assert flat == {"file": "flat.csv", "cause": None, "effect": None, "score": None}
    assert "flat.csv is constant" in done.stderr

    done = command("orient", "good.csv", "unrelated.csv", "--method", "reci")
    assert done.returncode == 0
    assert "good.csv: dose -> response" in done.stdout
    assert "unrelated.csv: undecided: no dependence" in done.stdout
