"""The checks, through `discover` with a linear method."""

import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.stattools import adfuller

import causalbench as cb
from causalbench.userdata.screening.assumptions import dickey_fuller


def discover(data, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        graph = cb.discover(data, "granger", **{"lags": 1, "workers": 0} | options)
    assert all(warning.category is UserWarning for warning in caught)
    return graph, "\n".join(str(warning.message) for warning in caught)


@pytest.fixture
def frame():
    values = np.random.default_rng(0).normal(size=(300, 3))
    values[1:, 1] += values[:-1, 0]
    return pd.DataFrame(values, columns=list("abc"))


def test_sound_data_gives_no_warning(frame):
    assert discover(frame)[1] == ""


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda frame: 0.1, "'extra': constant"),
        (lambda frame: np.nan, "'extra': no values"),
        (lambda frame: frame["a"], "'extra': a duplicate of 'a'"),
        (lambda frame: (32 - 1.8 * frame["a"]).round(3), "'extra': a duplicate of 'a'"),
        (lambda frame: frame["a"] + 2 * frame["c"], "'extra': collinear with 'a', 'c'"),
        (lambda frame: frame.sum(axis=1) + 1e-5 * np.sin(frame.index), "'extra': collinear with 'a', 'b', 'c'"),
    ],
)
def test_a_redundant_column_is_named_and_the_rest_carries_on_in_any_order(frame, make, message):
    expected = discover(frame)[0].edges()
    wider = frame.assign(extra=make(frame))
    for order in list(itertools.permutations(wider))[::7]:
        graph, said = discover(wider[list(order)])
        assert said.startswith(f"left out {message}")
        pd.testing.assert_frame_equal(graph.edges(), expected)


def test_several_dependences_at_once(frame):
    graph, said = discover(frame.assign(d=frame["a"], e=-frame["a"], f=frame["b"] - frame["c"]))
    assert len(graph.names) == 3
    assert "a" in graph.names
    assert said.count("left out") == 3


def test_one_variable_is_no_graph(frame):
    with pytest.raises(cb.InputError, match=r"at least two.*only 'a'"):
        discover(frame.assign(b=1, c=2))


def test_a_column_and_its_copy_are_not_refused_and_have_no_edge(frame):
    graph, _ = discover(frame.assign(b=1, c=frame["a"]))
    assert not graph.significant().any()
    assert "duplicate of 'a'" in graph.adjustments[0]


def test_more_columns_than_rows_asks_if_it_is_transposed():
    for shape in [(10, 1296), (5, 100_000)]:
        with pytest.raises(cb.InputError, match="transposed"):
            discover(np.random.default_rng(0).normal(size=shape))


@pytest.mark.parametrize("rows", [14, 25])
def test_too_few_rows_gives_the_rows_needed_and_a_lag_that_works(frame, rows):
    with pytest.raises(cb.InputError, match=r"34 rows.*largest usable lag is (\d+)") as refusal:
        discover(frame[:rows], lags=8)
    usable = int(str(refusal.value).split()[-1])
    assert discover(frame[:rows], lags=usable)[0].details["lags"] == usable


def test_a_shortage_blames_the_column_with_the_missing_values(frame):
    frame.loc[::2, "c"] = np.nan
    with pytest.raises(cb.InputError, match="'c' is missing in 150 of 300 rows"):
        discover(frame, adjust="none")


def test_infinite_values_are_located(frame):
    frame.loc[17, "b"] = np.inf
    with pytest.raises(cb.InputError, match="row 17: 'b' is infinite"):
        discover(frame)
    with pytest.raises(cb.InputError, match="'x1' is infinite in row 17"):
        discover(frame.to_numpy())


def test_lags_past_the_limit(frame):
    with pytest.raises(cb.InputError, match="limit of 500"):
        discover(frame, lags=501)


def test_gaps_and_missing_values_drop_only_their_windows(frame):
    frame = frame.assign(time=np.r_[0:100, 105:305])
    frame.loc[200, "a"] = np.nan
    graph, said = discover(frame, lags=2)
    assert said == "1 gap in time and 1 missing value dropped 5 of 298 windows at lags=2"
    assert graph.details["windows"] == 293


def test_a_mask_means_missing(frame):
    masked = np.ma.masked_greater(frame.to_numpy(), 2.5)
    np.testing.assert_array_equal(discover(masked)[0].scores, discover(masked.filled(np.nan))[0].scores)


def test_a_code_for_missing_is_missing_unless_it_is_kept(frame):
    frame.loc[[5, 50], "c"] = -9999
    assert "keep='-9999' keeps it\n2 missing values dropped 4" in discover(frame, adjust="none")[1]
    assert discover(frame, missing=-9999, adjust="none")[1].startswith("2 missing values dropped 4")
    assert "missing" not in discover(frame, keep=-9999, adjust="none")[1]


@pytest.mark.parametrize("drift", [np.cumsum, lambda column: column + np.linspace(0, 5, len(column))])
def test_trends_and_unit_roots_offer_differencing(frame, drift):
    frame["c"] = drift(frame["c"])
    assert "unit root in 'c' can" in discover(frame, adjust="none")[1]
    graph, said = discover(frame, difference=True)
    assert said == ""
    np.testing.assert_allclose(graph.scores, discover(frame.diff()[1:])[0].scores)


def test_what_adjustment_has_mended_gives_no_warning(frame):
    frame["c"] += np.linspace(0, 5, len(frame))
    graph, said = discover(frame)
    assert said == ""
    assert len(graph.adjustments) == 1
    assert discover(frame, adjust="none")[0].adjustments == []


def test_the_unit_root_statistic_is_that_of_statsmodels(frame):
    values = frame.assign(c=frame["c"].cumsum()).to_numpy()
    expected = [adfuller(column, maxlag=2, autolag=None, result_object=False)[0] for column in values.T]
    np.testing.assert_allclose(dickey_fuller(*cb.Series(values).windows(3))[0], expected)


def test_same_step_correlation_is_pointed_out(frame):
    assert "'a' and 'c' have a strong same-step correlation" in discover(frame.assign(c=frame["c"] + 2 * frame["a"]))[1]


def test_epochs_with_channels_in_the_rows_are_asked_about():
    epochs = np.random.default_rng(0).normal(size=(60, 4, 20))
    assert "Are they transposed?" in discover(epochs)[1]
    assert discover(epochs.swapaxes(1, 2))[1] == ""


@pytest.mark.parametrize("dtype", [bool, np.float16])
def test_many_binary_bins_do_not_overflow_in_a_narrow_type(dtype):
    spikes = np.random.default_rng(0).random((70_000, 3)) < 0.2
    spikes[1:, 1] |= spikes[:-1, 0]
    graph, _ = discover(spikes.astype(dtype))
    np.testing.assert_array_equal(graph.scores, discover(spikes.astype(float))[0].scores)
    assert graph.edges().iloc[0][["cause", "effect"]].tolist() == ["x0", "x1"]


def test_a_shortage_blames_short_trials(frame):
    with pytest.raises(cb.InputError, match="the longest of 60 has 5 rows"):
        discover(frame.assign(epoch=np.arange(300) // 5), trial="epoch", lags=5)


def test_a_warning_points_at_the_callers_line(frame):
    with pytest.warns(UserWarning, match="constant") as caught:
        cb.discover(frame.assign(flat=1), "granger", workers=0)
    assert caught[0].filename == __file__
