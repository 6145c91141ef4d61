import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.regression.linear_model import OLS

import causalbench as cb

QUICK = {"method": "granger", "lags": 1, "adjust": "none", "workers": 0}


def recording(slope, seed, steps=600):
    """x drives y by this slope, and z always by 1."""
    x, y, z = np.random.default_rng(seed).normal(size=(3, steps))
    return pd.DataFrame({"x": x, "y": y + slope * np.roll(x, 1), "z": z + np.roll(x, 1)})


def group(slopes, seed):
    frames = [recording(slope, [seed, number], 300).assign(subject=f"s{number}") for number, slope in enumerate(slopes)]
    return pd.concat(frames, ignore_index=True)


def differing(table):
    return table.loc[table["significant"], ["cause", "effect"]].to_numpy().tolist()


def test_the_halved_edge_differs_by_what_two_regressions_say():
    before, after = recording(0.8, 0), recording(0.4, 1)[["z", "y", "x"]]
    table = cb.compare(before * 10, after * 10, **QUICK)
    assert differing(table) == [["x", "y"]]
    fits = [OLS(side["y"][1:], side.shift().assign(one=1)[1:]).fit() for side in (before, after)]
    first, second, top = fits[0].params["x"], fits[1].params["x"], table.iloc[0]
    assert top[["slope_first", "slope_second", "difference"]].tolist() == pytest.approx([first, second, second - first])
    reach = 1.96 * np.hypot(*(fit.bse["x"] for fit in fits))
    assert top["difference_high"] - top["difference"] == pytest.approx(reach, rel=0.06)
    assert not differing(cb.compare(before, recording(0.8, 1), **QUICK))


def test_a_bent_edge_does_not_differ_because_its_cause_has_moved():
    def bent(shift, size, seed):
        x, noise = np.random.default_rng(seed).normal(size=(2, 1500))
        return {"x": x + shift, "y": size * np.roll(x + shift, 1) ** 2 + noise}

    assert not differing(cb.compare(bent(0.3, 0.3, 0), bent(0.9, 0.3, 1), **QUICK))
    assert differing(cb.compare(bent(0.5, 0.4, 0), bent(0.5, 0.15, 1), **QUICK)) == [["x", "y"]]


@pytest.mark.parametrize("method", ["granger", "ciln-plus"])
@pytest.mark.parametrize(("shift", "gain"), [(2, 1), (3, 1), (30, 1), (0, 1000)])
def test_a_straight_edge_keeps_its_slope_where_the_causes_ranges_differ(method, shift, gain):
    moved = recording(0.8, 1)
    table = cb.compare(recording(0.8, 0), moved.assign(x=moved["x"] + shift) * gain, **QUICK | {"method": method})
    edge = table.query("cause == 'x' and effect == 'y'").iloc[0]
    assert edge[["slope_first", "slope_second"]].tolist() == pytest.approx([0.8, 0.8], abs=0.15)
    assert not edge["significant"]


def test_subjects_are_the_unit_and_are_paired_by_their_labels():
    slopes = np.linspace(0.2, 2, 8)
    before, after = group(slopes, 0), group(slopes + 0.35, 1)
    pooled = cb.compare(*(side.drop(columns="subject") for side in (before, after)), **QUICK)
    paired = cb.compare(before, after, trial="subject", **QUICK)
    apart = cb.compare(before, after.assign(subject=after["subject"] + "b"), trial="subject", **QUICK)
    assert (differing(pooled), differing(paired), differing(apart)) == ([["x", "y"]], [["x", "y"]], [])

    def own_slopes(side):
        return [np.polyfit(one["x"][:-1], one["y"][1:], 1)[0] for _, one in side.groupby("subject")]

    for table, test in [(paired, stats.ttest_rel), (apart, stats.ttest_ind)]:
        row = table.query("cause == 'x' and effect == 'y'").iloc[0]
        expected = np.ptp(test(own_slopes(after), own_slopes(before)).confidence_interval())
        assert row["difference_high"] - row["difference_low"] == pytest.approx(expected, rel=0.25)


@pytest.mark.parametrize("time", [None, "restarts", "runs on"])
def test_a_condition_column_gives_what_two_recordings_do(time):
    before, after = recording(0.8, 0), recording(0.4, 1)
    frame = pd.concat([before.assign(state="rest"), after.assign(state="task")])
    times = {"time": frame.index if time == "restarts" else np.arange(1200)} if time else {}
    table = cb.compare(frame.assign(**times).reset_index(drop=True), condition="state", **QUICK)
    assert table.loc[0, ["first", "second"]].tolist() == ["rest", "task"]
    np.testing.assert_allclose(table["p_value"], cb.compare(before, after, **QUICK)["p_value"])


@pytest.mark.filterwarnings("ignore:.*gap")
def test_a_condition_that_returns_does_not_run_on_from_where_it_stopped():
    frame = recording(0.8, 0).assign(state=np.arange(600) // 10 % 3)
    for end in range(9, 570, 30):
        frame.loc[end, "z"] = frame.loc[end + 21, "y"] = 20
    table = cb.compare(frame, condition="state", **QUICK | {"targets": "y"})
    assert len(table) == 2 * 3
    assert table.query("cause == 'z'")["slope_first"].abs().max() < 0.3


@pytest.mark.filterwarnings("ignore:.*gap")
def test_a_condition_that_changes_every_few_rows_keeps_only_its_own_windows():
    frame = recording(0.8, 0).assign(state=np.random.default_rng(0).choice(["rest", "task"], 600, p=[0.6, 0.4]))
    edge = cb.compare(frame, condition="state", **QUICK).query("cause == 'x' and effect == 'y'").iloc[0]
    within = (frame["state"] == "task") & (frame["state"].shift() == "task")
    past = frame[["x", "y", "z"]].shift().assign(constant=1)
    assert [edge["first"], edge["second"]] == frame["state"].unique().tolist() == ["task", "rest"]
    assert edge["slope_first"] == pytest.approx(OLS(frame["y"][within], past[within]).fit().params["x"])


@pytest.mark.filterwarnings("ignore:.*gap")
@pytest.mark.parametrize("order", ["in turns", "subjects in turns"])
def test_rows_without_a_time_are_read_as_the_same_rows_with_it(order):
    frame, options = recording(0.8, 0).rename_axis("time").reset_index(), QUICK
    if order == "in turns":
        frame = frame.assign(time=frame.index // 2, state=frame.index % 2)
    else:
        frame = frame.assign(time=frame.index // 3, subject=frame.index % 3, state=frame.index // 30 % 2)
        options = QUICK | {"trial": "subject"}
    timed, untimed = (cb.compare(one, condition="state", **options) for one in (frame, frame.drop(columns="time")))
    pd.testing.assert_frame_equal(untimed, timed)


def test_a_variable_that_is_constant_on_one_side_has_no_edges():
    with pytest.warns(UserWarning, match="left out the edges of 'z': constant.* in 'second'"):
        table = cb.compare(recording(0.8, 0), recording(0.4, 1).assign(z=1.0), **QUICK | {"adjust": "auto"})
    assert table[["cause", "effect", "significant"]].to_numpy().tolist() == [["x", "y", True], ["y", "x", False]]


def test_recordings_that_cannot_be_compared_are_refused():
    frame = recording(0.8, 0)
    hourly, daily = (frame.set_index(pd.date_range("2020", periods=600, freq=step)) for step in "hD")
    for data, options, message in [
        ([frame], {}, "two recordings"),
        ([frame, frame.drop(columns="z")], {}, "differ in the columns 'z'"),
        ([hourly, daily], {}, "resample"),
        ([frame.assign(state="rest")], {"condition": "state"}, "needs 2 to 10"),
        ([frame.to_numpy()], {"condition": "state"}, "one table"),
        ([frame, frame[:4]], {}, "in 'second'.*too few rows"),
    ]:
        with pytest.raises(cb.InputError, match=message):
            cb.compare(*data, **QUICK, **options)


def test_the_command(command, tmp_path):
    for name, slope in [("before", 0.8), ("after", 0)]:
        recording(slope, int(10 * slope)).rename(columns={"x": "=x"}).to_csv(tmp_path / f"{name}.csv", index=False)
    flags = ["--method", "granger", "--exogenous", "=x", "--forbid", "y:z,z:y", "--out", ".", "--json"]
    edges = json.loads(command("compare", "before.csv", "after.csv", *flags).stdout)["edges"]
    assert [(edge["effect"], edge["significant"]) for edge in edges] == [("y", True), ("z", False)]
    assert pd.read_csv(tmp_path / "differences.csv")["cause"].tolist() == ["'=x"] * 2
