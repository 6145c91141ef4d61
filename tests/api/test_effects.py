"""Slopes, signs, shares and curves, through `discover`."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal
from statsmodels.regression.linear_model import OLS
from statsmodels.tsa.api import VAR

import causalbench as cb
from causalbench_baselines.series.granger import Granger

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


class Told(cb.SeriesMethod):
    """Takes every edge for found, so that the regression is tested and not a search."""

    name = "told"
    effects = "curved"

    class Options(cb.Options):
        lags: int = 1
        at: int = 1

    def run(self, series, context):
        ones = np.ones((series.n_variables,) * 2)
        return cb.Graph(ones, lags=self.options.at * ones, p_values=0 * ones, details={"lags": self.options.lags})


def discover(data, method=Granger, **options):
    return cb.discover(data, method, **{"workers": 0, "adjust": "none"} | options)


def driven(response, steps=1000, seed=0, noise=1.0):
    cause, rest = np.random.default_rng(seed).normal(size=(2, steps))
    return pd.DataFrame({"x": cause, "y": response(np.roll(cause, 1)) + noise * rest})


def edge(graph, cause="x", effect="y"):
    return graph.edges().set_index(["cause", "effect"]).loc[cause, effect]


def test_grangers_slopes_intervals_and_shares_are_those_of_statsmodels():
    values = signal.lfilter([1], [1, -0.5], np.random.default_rng(0).normal(size=(400, 3)), axis=0)
    values[2:, 1] -= 0.6 * values[:-2, 0]
    values = values * [0.01, 300, 1] + 50
    graph, fitted = discover(values, lags=3), VAR(values).fit(3)
    for row in graph.edges().itertuples():
        cause, effect = int(row.cause[1]), int(row.effect[1])
        place, owners = 1 + 3 * (row.lag - 1) + cause, np.r_[-1, np.tile(range(3), 3)]
        whole, without = (
            OLS(values[3:, effect], fitted.endog_lagged[:, kept]).fit() for kept in (owners < 9, owners != cause)
        )
        assert row.slope == pytest.approx(fitted.coefs[row.lag - 1, effect, cause], rel=1e-6)
        assert [row.slope_low, row.slope_high] == pytest.approx(whole.conf_int()[place], rel=1e-6)
        assert row.share == pytest.approx(1 - whole.ssr / without.ssr, rel=1e-6)
    assert edge(graph, "x0", "x1")["sign"] == -1
    np.testing.assert_allclose(graph.effect("x0", "x1").by_lag["slope"], fitted.coefs[:, 1, 0], rtol=1e-6)


def test_the_interval_holds_where_the_noise_grows_with_the_cause():
    """The classical one would hold the slope in three runs of four."""
    held = 0
    for seed in range(40):
        frame = driven(lambda cause: 0 * cause, 400, seed)
        frame["y"] = np.roll(frame["x"], 1) * (1 + frame["y"])
        found = edge(discover(frame, Told, exogenous="x"))
        held += found["slope_low"] < 1 < found["slope_high"]
    assert held >= 35


def test_a_u_has_no_sign_and_a_curve_that_shows_it():
    graph = discover(driven(lambda cause: 10 * cause**2, noise=10), Told)
    curve = graph.effect("x", "y").curve
    assert edge(graph)["sign"] == 0
    assert edge(graph)["share"] == pytest.approx(2 / 3, abs=0.06)
    np.testing.assert_allclose(curve["response"], 10 * (curve["value"] ** 2 - 1), atol=6)
    assert (curve["response_low"] < curve["response"]).all()


@pytest.mark.parametrize("response", [np.sign, lambda cause: np.tanh(3 * cause), lambda cause: cause.clip(0)])
def test_a_response_that_levels_off_keeps_its_sign(response):
    assert edge(discover(driven(lambda cause: -response(cause), 3000, noise=0.2), Told))["sign"] == -1


def test_the_slope_of_a_bent_response_is_its_mean_derivative():
    cause, noise = np.random.default_rng(0).exponential(size=(2, 5000))
    frame = pd.DataFrame({"x": cause, "y": np.log(0.5 + np.roll(cause, 1)) + 0.1 * noise})
    assert edge(discover(frame, Told))["slope"] == pytest.approx(np.mean(1 / (0.5 + cause)), rel=0.04)


@pytest.mark.parametrize("method", [Granger, Told])
def test_a_curve_keeps_to_the_range_in_which_its_effect_was_recorded(method):
    frame = driven(lambda cause: 0.8 * cause)
    frame.loc[500:] += [6, np.nan]
    curve = discover(frame, method).effect("x", "y").curve
    np.testing.assert_allclose(curve["response"], 0.8 * curve["value"], atol=0.5)


def test_an_effect_that_reverses_shows_at_both_lags():
    graph = discover(driven(lambda cause: (cause - np.roll(cause, 5)) / 2, 2000))
    by_lag = graph.effect("x", "y").by_lag
    assert by_lag["lag"].tolist() == [1, 2, 3, 4, 5, 6]
    np.testing.assert_allclose(by_lag["slope"], [0.5, 0, 0, 0, 0, -0.5], atol=0.08)


def test_a_same_step_edge_has_its_slope_at_lag_0():
    graph = discover(driven(lambda cause: 2 * np.roll(cause, -1)), Told(at=0), exogenous="x")
    assert edge(graph)["kind"] == "same-step"
    np.testing.assert_allclose(graph.effect("x", "y").by_lag[["lag", "slope"]], [[0, 2], [1, 0]], atol=0.15)


def test_slopes_stay_in_the_users_units_when_skew_is_adjusted_for():
    rain, noise = np.random.default_rng(0).lognormal(sigma=1.5, size=(2, 600))
    graph = discover({"x": 50 * rain, "y": 3 * np.roll(rain, 1) + noise}, adjust="skew")
    assert graph.adjustments
    assert edge(graph)["slope"] == pytest.approx(3 / 50, rel=0.05)


def test_only_the_edge_that_changes_half_way_is_unstable():
    frame = driven(lambda cause: cause * np.repeat([1, 0.4], 500))
    frame["z"] = np.roll(frame["x"], 1) + np.random.default_rng(1).normal(size=1000)
    graph = discover(frame)
    assert (edge(graph)["unstable"], edge(graph, "x", "z")["unstable"]) == (True, False)
    assert graph.by_edge["change"][0, 1] == pytest.approx(-0.6, abs=0.15)


def test_trials_of_one_window_have_no_halves_to_compare():
    trials = np.random.default_rng(0).normal(size=(300, 2, 2))
    trials[:, 1, 1] += trials[:, 0, 0]
    graph = cb.discover(list(trials), method="granger", lags=1, adjust="none", workers=0)
    assert graph.by_edge["slope"][0, 1] == pytest.approx(1, abs=0.2)
    assert np.isnan([graph.by_edge["change"][0, 1], graph.by_edge["unstable"][0, 1]]).all()


def test_categories_are_causes_and_effects_whatever_their_order():
    rng = np.random.default_rng(0)
    wind = rng.choice(3, 900, p=[0.2, 0.5, 0.3])
    level = np.array([1.0, -2, 1])[np.roll(wind, 1)] + rng.normal(size=900)
    state = np.where(np.roll(level, 1) + rng.normal(size=900) > 0, "high", rng.choice(["low", "mid"], 900))
    frame = pd.DataFrame({"wind": np.array(["E", "N", "S"])[wind], "level": level, "state": state})
    graph = discover(frame, categorical=["wind", "state"], fdr=0.001)
    assert np.argwhere(graph.significant()).tolist() == [[0, 1], [1, 2]]
    effect = graph.effect("wind", "level")
    assert effect.curve.set_index("value")["response"].to_dict() == pytest.approx(
        {"E": 1.5, "N": -1.5, "S": 1.5}, abs=0.25
    )
    assert effect.by_lag.set_index("cause")["slope"].to_dict() == pytest.approx(
        {"wind = E": 3, "wind = S": 3}, abs=0.25
    )
    recoded = discover(frame.assign(wind=np.array([7, 9, 1])[wind]), categorical=["wind", "state"])
    np.testing.assert_allclose(recoded.scores, graph.scores)
    with pytest.raises(cb.InputError, match="one for each category"):
        discover(frame, Told, categorical=["wind", "state"])


def test_one_coincidence_of_rare_events_is_no_edge_but_many_are():
    events = np.zeros((3000, 3))
    events[[100, 900, 1500, 2100, 2500, 2800], 0] = 1
    events[[101, 400, 700, 1200], 1] = events[[101, 901, 1501, 2101, 2501], 2] = 1
    graph = discover(events, "ciln-plus", lags=1)
    # One of 4 events follows one of 6 with a chance of about 4 * 6 / 3000, where the F-test says below 1e-25.
    assert graph.p_values[0, 1] > 0.002
    assert graph.p_values[0, 2] < 1e-6


def test_a_method_without_effects_leaves_them_empty():
    graph = discover(driven(np.sign), "lagged-correlation")
    assert graph.edges()[["slope", "slope_low", "slope_high", "sign", "share"]].isna().all(axis=None)
    with pytest.raises(cb.InputError, match="no effects"):
        graph.effect("x", "y")
    with pytest.raises(cb.InputError, match="unknown variable 'z'"):
        discover(driven(np.sign), "granger").effect("x", "z")


def test_a_curve_is_against_the_recorded_values_when_a_cycle_is_removed():
    weather, noise = np.random.default_rng(0).normal(size=(2, 1000))
    heat = 15 + 8 * np.sin(np.arange(1000) * 2 * np.pi / 25) + 3 * weather
    graph = discover({"x": heat, "y": 0.1 * (np.roll(heat, 1) - 10) ** 2 + noise}, Told, adjust="cycles")
    curve = graph.effect("x", "y").curve
    assert graph.adjustments
    assert np.ptp(curve["value"]) > 22
    assert curve["value"][curve["response"].idxmin()] == pytest.approx(10, abs=1.5)
