import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import causalbench as cb

STATES = "cause,effect,state\nrain,level,present\nlevel,rain,absent\nheat,rain,absent\n"


@pytest.fixture
def frame():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 3)), columns=["rain", "level", "heat"])
    return frame.assign(level=frame.level + frame.rain.shift(1, fill_value=0))


@pytest.fixture
def save(frame, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(folder=".", name="plant.csv", table=frame, truth=STATES):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        table.to_csv(tmp_path / folder / name, index=False)
        (tmp_path / folder / "truth.csv").write_text(truth)

    return save


def test_the_command_scores_what_discover_finds_on_the_listed_pairs(save, frame, command, tmp_path):
    save(truth=STATES + "heat,level,present\nrain,heat,absent")
    ended = command("run", "--dataset=files:path=plant.csv,truth=truth.csv", "--method=granger", "--workers=0")
    assert ended.returncode == 0, ended.stderr
    found = pd.read_csv("truth.csv").merge(cb.discover(frame, "granger", adjust="none").edges())
    (row,) = pd.read_csv("results/results.csv").itertuples()
    assert (row.auroc, row.power) == (pytest.approx(roc_auc_score(found.state == "present", found.score)), 0.5)
    assert pd.read_csv("results/edges.csv").truth.isna().sum() == 1


def test_an_edit_to_either_file_is_seen_and_nothing_else_reruns(save, frame, run_toys, tmp_path):
    def run():
        table, (graph,) = run_toys("granger", "files:path=plant.csv,truth=truth.csv")
        return table.auroc[0], graph.scores[0, 1], len(list((tmp_path / "out/store/jobs").iterdir()))

    save()
    auroc, score, jobs = run()
    save()
    assert run() == (auroc, score, jobs) == (1, score, 1)
    save(truth="cause,effect,state\nrain,level,absent\nlevel,rain,present")
    assert run()[0] == 0
    save(table=frame[::-1])
    assert run()[1] < score / 10


def test_each_subfolder_is_a_case_with_its_own_options(save, frame, run_toys, tmp_path):
    save("all/one")
    save("all/two", "data.csv", frame.assign(run=np.arange(120) // 40), "cause,effect\nlevel,rain")
    (tmp_path / "all/one/README.md").write_text("About the plant")
    (tmp_path / "all/two/original.csv").write_text("not this")
    (tmp_path / "all/two/options.toml").write_text('trial = "run"')
    (tmp_path / "all/figures").mkdir()
    with pytest.warns(UserWarning, match="left out figures"):
        table, graphs = run_toys("granger", "files:path=all", seeds=[0, 1])
    assert table.case.tolist() == ["path=all,case=one"] * 2 + ["path=all,case=two"] * 2
    assert table.power.tolist() == [1, 1, 0, 0]
    assert {graph.names for graph in graphs} == {("rain", "level", "heat")}
    assert run_toys("granger", ["files:path=all,case=two", "files:path=all/one"])[0].power.tolist() == [0, 1]


def test_discovers_options_shape_the_case_and_its_truth(save, frame, load_case):
    days = pd.date_range("2020-01-01", periods=130).delete(range(50, 60))
    table = frame.assign(day=days.strftime("%d.%m.%Y"), wind=list("NES") * 40, still=7, unused=frame.heat**2)
    save(table=table.mask(table == table.rain[5], -999), truth="cause,effect\nwind,level\nstill,rain\nunused,rain")
    options = "time=day,date_format=%d.%m.%Y,missing=-999,categorical=wind,columns=[level,rain,still]"
    with pytest.warns(UserWarning, match="left out 'still': constant"):
        case = load_case(f"files:path=plant.csv,truth=truth.csv,{options}")
    series = case.data
    assert (series.names, series.widths, series.lengths) == (("level", "rain", "wind"), (1, 1, 2), [50, 70])
    assert (series.calendar.step_seconds, np.argwhere(np.isnan(series.values)).tolist()) == (86400, [[5, 1]])
    assert np.argwhere(case.truth).tolist() == [[2, 0]]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("path=plant.csv,truth=typo/truth.csv", "unknown variable 'levle'; did you mean 'level'"),
        ("path=plan.csv", r"plan\.csv does not exist"),
        ("path=plant.csv,truth=edges.csv", r"edges\.csv is not a file"),
        ("path=plant.csv,columns=rain", "at least two"),
        ("path=plant.csv,case=one", "for a folder"),
        ("path=two", "found a.csv, b.csv for the data; name one with data=NAME"),
        ("path=two,data=c*", "no file matches"),
        ("path=two,truth=edges.csv", "no subfolder of two holds"),
        ("path=.,case=one", "has no case 'one'; it has two, typo"),
        ("truth=truth.csv", "needs the option 'path'"),
    ],
)
def test_bad_input_stops_the_run_before_any_work(save, run_toys, tmp_path, options, words):
    save()
    save("typo", truth="cause,effect\nrain,levle")
    save("two", "a.csv")
    save("two", "b.csv")
    with pytest.raises(cb.InputError, match=words):
        run_toys("granger", ["ring", f"files:{options}"])
    assert not (tmp_path / "out").exists()


def test_a_code_for_missing_is_data_if_it_is_kept(catalog, tmp_path):
    values = np.random.default_rng(0).normal(size=(200, 2))
    values[10::20, 0] = -999
    pd.DataFrame(values, columns=["a", "b"]).to_csv(tmp_path / "log.csv", index=False)
    kept = catalog.dataset(f"files:path={tmp_path / 'log.csv'},keep=-999").load(0, {})
    np.testing.assert_allclose(kept.data.values, values)
