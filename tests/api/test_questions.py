"""Responses, what-ifs and the other questions that a graph answers, against closed forms and statsmodels."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from scipy import signal
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.tsa.api import VAR
from typer.testing import CliRunner

import causalbench as cb
from causalbench.cli.main import build_app

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


class Told(cb.SeriesMethod):
    """Is told which variables are causes, by their role, so that the answers are tested and not a search."""

    name = "told"
    effects = "curved"
    takes_terms = True

    class Options(cb.Options):
        probability: float = 0.9
        p_value: float = 0.0

    def run(self, series, context):
        ones = np.ones((series.n_variables,) * 2)
        chances, p_values = self.options.probability * ones, self.options.p_value * ones
        return cb.Graph(ones, lags=ones, p_values=p_values, probabilities=chances, details={"lags": 3})


def discover(data, method=Told, **options):
    return cb.discover(data, method, **{"workers": 0, "adjust": "none"} | options)


def noise(rows, count=2, seed=0):
    return np.random.default_rng(seed).normal(size=(count, rows))


@pytest.fixture(scope="module")
def chain():
    """x -> m -> y, with long-run gains of 0.8 / 0.5 and -0.6 / 0.4, beside an unrelated z."""
    x, m, y, z = noise(800, 4)
    m = signal.lfilter([1], [1, -0.5], m + 0.8 * np.roll(x, 1))
    y = signal.lfilter([1], [1, -0.6], y - 0.6 * np.roll(m, 1))
    return pd.DataFrame({"x": x, "m": 50 + 10 * m, "y": y, "z": z})


@pytest.fixture(scope="module")
def graph(chain):
    return discover(chain, "granger", lags=2)


@pytest.fixture(scope="module")
def default(chain):
    return discover(chain, "ciln-plus")


def test_a_response_is_that_of_statsmodels_with_the_cause_held(chain, graph):
    process = VAR(chain).fit(2)
    process.coefs[:, 0] = 0
    pulse, step = (graph.response("x", "y", 12, shape) for shape in ("pulse", "step"))
    np.testing.assert_allclose(pulse.table["estimate"], process.ma_rep(12)[:, 2, 0], atol=1e-8)
    np.testing.assert_allclose(step.table["estimate"], pulse.table["estimate"].cumsum(), atol=1e-8)
    assert step.gain.estimate == pytest.approx(np.linalg.inv(np.eye(4) - process.coefs.sum(axis=0))[2, 0])
    assert step.half_time == np.argmax(step.table["estimate"] / step.gain.estimate >= 0.5)


def test_the_first_band_is_the_interval_of_the_slope(graph):
    band, slopes = graph.response("x", "m", 1).table.iloc[1], graph.effect("x", "m").by_lag.iloc[0]
    assert band["high"] - band["low"] == pytest.approx(slopes["slope_high"] - slopes["slope_low"], rel=0.06)


def test_the_default_follows_a_mediator_and_says_so(default):
    response = default.response("x", "y")
    assert response.gain.low < -2.4 < response.gain.high < -1.5
    assert response.through == ["m"]
    assert "direct edge is not asserted" in str(response)
    assert pickle.loads(pickle.dumps(default)).response("x", "y").gain == response.gain


def test_the_sign_is_that_of_the_response_and_not_of_its_strongest_lag():
    x, y = noise(2000)
    rebound, swing = (
        discover({"x": x, "y": signal.lfilter(slopes, [1], x) + y}, "granger", lags=3)
        for slopes in ([0, 0.5, 0.5, -0.7], [0, 0.5, -1.2])
    )
    assert (rebound.lags[0, 1], rebound.by_edge["sign"][0, 1], swing.by_edge["sign"][0, 1]) == (3, 1, 0)
    assert "in x raises y by" in " ".join(str(rebound).split())


def test_a_response_that_adds_up_for_ever_has_no_gain():
    x, y = noise(600)
    graph = discover({"x": x, "y": np.cumsum(0.5 * np.roll(x, 1) + y)}, exogenous="x")
    response = graph.response("x", "y")
    assert "adds up from row to row" in graph.what_if({"x": 0}).notes[0]
    assert (response.gain, response.half_time) == (None, None)
    assert response.table["estimate"].iloc[10] == pytest.approx(5, rel=0.3)
    assert "does not settle" in " ".join(str(response).split())
    assert (response.summary.peak_step, response.summary.peak.estimate) == (1, pytest.approx(0.5, abs=0.1))


@pytest.mark.parametrize("seed", range(3))
def test_noise_that_wanders_does_not_make_an_effect_add_up(seed):
    x, y = noise(600, seed=seed)
    graph = discover({"x": x, "y": np.roll(x, 1) + 0.5 * np.cumsum(y)}, exogenous="x")
    last = graph.response("x", "y", steps=200).table.iloc[-1]
    assert last["estimate"] == pytest.approx(1, abs=0.3) and last["low"] < 1 < last["high"]


def test_a_what_if_on_weekends_beside_a_level_that_wanders():
    level, daily = noise(730)
    weekend = 1.0 * (np.arange(730) % 7 > 4)
    frame = pd.DataFrame({"weekend": weekend, "riders": 100 + 0.4 * np.cumsum(level) + 0.5 * daily - 8 * weekend})
    graph = discover(frame, "ciln-plus")
    assert graph.lags[0, 1] == 0 and graph.significant()[0, 1]
    assert graph.what_if({"weekend": 0}).total["difference"][0] == pytest.approx(8 * weekend.sum(), rel=0.15)


def test_the_sentence_waits_for_a_slow_mediator():
    x, m, y = 0.3 * noise(400, 3)
    m += np.roll(3 * x, 1)
    graph = discover({"x": x, "m": m, "y": np.cumsum(np.roll(m, 30) + y)}, "ciln-plus", exogenous="x")
    summary = graph.response("x", "y").summary
    assert summary.peak_step >= 31
    assert summary.peak.estimate == pytest.approx(3 * (summary.peak_step - 30), rel=0.2)


@pytest.mark.parametrize(("probability", "p_value"), [(0.9, 0), (0.2, 0), (0.9, 0.5)], ids=["yes", "weaker", "likely"])
def test_a_lasting_law_that_acts_at_once_in_proportion(probability, p_value):
    law, months = np.repeat([0, 1], [200, 60]), np.arange(260)
    logs = 0.3 * np.sin(2 * np.pi * months / 12) + signal.lfilter([0.05], [1, -0.4], noise(260)[0])
    frame = pd.DataFrame({"law": law, "hurt": 1000 * np.exp(logs) * 0.7**law})
    graph = discover(frame, Told(probability=probability, p_value=p_value), adjust="auto", exogenous="law")
    what_if = graph.what_if({"law": 0})
    (total,) = what_if.total.itertuples()
    assert (total.rows, total.percent) == (60, pytest.approx(100 / 0.7 - 100, abs=7))
    assert (total.low > 0) == graph.significant()[0, 1] == (not what_if.notes)
    assert what_if.table.head(200).eval("estimate == observed").all()
    assert graph.response("law", "hurt").gain.estimate == pytest.approx(-300, rel=0.2)


def test_a_what_if_follows_a_path_and_a_curve_and_says_when_it_extrapolates():
    x, y = noise(1000)
    graph = discover({"x": x, "y": np.roll(x, 1) ** 2 + 0.3 * y}, exogenous="x")
    halved = graph.what_if({"x": x / 2})
    errors = halved.table["estimate"] - (np.roll(x, 1) ** 2 / 4 + 0.3 * y)
    assert (np.median(np.abs(errors)) < 0.1, halved.notes) == (True, [])
    with pytest.warns(UserWarning, match="leaves the range of the data"):
        graph.what_if({"x": 9})


def test_a_what_if_moves_only_what_lies_downstream(chain, default):
    total = default.what_if({"m": lambda m: m + 10}).total.set_index("variable")
    assert total.loc["y", "low"] < -1.5 * len(chain) < total.loc["y", "high"]
    assert (total.loc[["x", "z"], "difference"] == 0).all()
    assert "changed within the recording" in str(default.what_if({"m": [np.nan] * (len(chain) - 1) + [50]}))


@pytest.mark.parametrize("difference", [False, True])
def test_a_path_follows_the_rows_of_the_users_table(difference):
    x, y = noise(400)
    panel = pd.DataFrame({"year": np.tile(np.arange(1800, 2000), 2), "site": np.repeat(["a", "b"], 200)})
    panel = panel.assign(x=x, y=0.1 * y + 2 * np.roll(x, 1)).sample(frac=1, random_state=0)
    graph = discover(panel, "granger", lags=1, time="year", trial="site", exogenous="x", difference=difference)
    recorded = panel.sort_index()["x"].diff()[panel.index] if difference else panel["x"]
    what_if = graph.what_if({"x": recorded + panel.eval("site == 'b' and year == 1900")})
    moved = what_if.table.query("abs(estimate - observed) > 0.5")
    assert moved[["trial", "time"]].to_numpy().tolist() == [["b", 1901]]
    assert ("each step's change in y" in " ".join(str(what_if).split())) == difference


def test_a_change_goes_on_where_the_cause_was_not_recorded():
    x, y = noise(1000)
    frame = pd.DataFrame({0: np.where(np.arange(1000) % 4 == 1, np.nan, x), 1: 0.3 * y + 2 * np.roll(x, 1)})
    graph = discover(frame, "granger", lags=1, exogenous="0")
    assert graph.what_if({0: lambda x: x + 1}).total["difference"][0] == pytest.approx(2000, rel=0.04)
    assert graph.response(0, 1).gain.estimate == pytest.approx(2, rel=0.04)


def test_a_change_in_a_percentage_is_in_points():
    x, y = noise(200)
    graph = discover({"x (%)": 5 + x, "y (%)": 50 + 0.01 * y + 2 * np.roll(x, 1)}, "granger", lags=1, exogenous="x (%)")
    said = " ".join(f"{graph} {graph.why('x (%)', 'y (%)')} {graph.what_if({'x (%)': lambda x: x + 1})}".split())
    assert re.search(r"rise of 1 percentage point in x raises y by (2\.00|1\.99)\d* percentage points", said)
    assert "percentage points for one percentage point of" in said
    assert re.search(r"higher by 39[78]\S* percentage points \(.*?\), or 3\.9\d*%", said)


def test_questions_about_categories_and_controls():
    z, y = noise(300)
    wind = np.random.default_rng(0).choice(["east", "east", "north", "west"], 300)
    frame = pd.DataFrame({"wind": wind, "y": 0.1 * y + 2 * (np.roll(wind, 1) == "north"), "z": z})
    graph = discover(frame, "granger", lags=1, categorical="wind", controls="z", exogenous="wind")
    assert graph.response("wind = north", "y").gain.estimate == pytest.approx(2, rel=0.05)
    assert graph.why("wind = north", "y").cause == "wind"
    total = graph.what_if({"wind": "west"}).total["difference"][0]
    assert total == pytest.approx(-2 * np.sum(wind == "north"), rel=0.05)
    for name, message in (("wind = north", "give 'wind' the category"), ("z", "is a control")):
        with pytest.raises(cb.InputError, match=message):
            graph.what_if({name: 1})


def test_a_question_without_an_answer_does_not_cost_the_page(chain, tmp_path):
    with pytest.warns(UserWarning, match="leaves a question unanswered: cross-correlation ranks edges"):
        discover(chain.head(100), "cross-correlation", out=tmp_path, what_if={"x": 0})
    assert "Every pair" in (tmp_path / "report.html").read_text("utf-8")


def test_why_names_the_series_that_took_the_evidence(chain, graph, default):
    for why in (graph.why("x", "y"), default.why("x", "y")):
        assert why.without.set_index("left_out")["took_evidence"]["m"]
        assert "taken away by m" in " ".join(why.sentences)
        assert 0 < why.bound < 0.2
    assert graph.why("x", "y").parts["p_value"][0] == pytest.approx(graph.p_values[0, 2])


def test_why_names_the_cycle_that_took_the_evidence():
    x, y = noise(600) + 2 * np.sin(2 * np.pi * np.arange(600) / 24)
    why = discover({"x": x, "y": y}, "granger", adjust="auto").why("x", "y")
    assert "taken away by the cycles" in " ".join(why.sentences)


def test_evidence_that_still_stands_was_not_taken_away():
    x, y = noise(600)
    x += np.sin(2 * np.pi * np.arange(600) / 24)
    why = discover({"x": x, "y": y + np.roll(x, 1)}, "cross-correlation", adjust="auto").why("x", "y")
    assert why.without["p_value"].item() < why.parts["p_value"].min() / 10 < 1e-50
    assert "taken away" not in " ".join(why.sentences)


def test_robustness_shows_the_half_that_lacks_an_edge():
    x, y = noise(600)
    graph = discover({"x": x, "y": y + np.roll(x, 1) * (np.arange(600) < 300)}, "granger", exogenous="x")
    (row,) = graph.robustness().to_dict("records")
    ways = ["as analysed", "lags=1", "lags=3", "first half", "var-lingam", "ciln-plus"]
    assert row == {"cause": "x", "effect": "y", "second half": "no"} | dict.fromkeys(ways, "yes")
    assert sum(len(line.get_xdata()) for line in graph.plot(kind="robustness").axes[0].lines) == 7


def test_a_rival_that_tests_only_the_past_has_no_verdict_on_a_same_step_edge():
    x, y = noise(200)
    (row,) = discover({"x": x, "y": y + 2 * x}, "ciln-plus", exogenous="x").robustness().to_dict("records")
    assert (row["as analysed"], pd.isna(row["granger"])) == ("yes", True)


def test_the_residual_checks_are_those_of_statsmodels():
    x, y = noise(500)
    values = pd.DataFrame({"x": x, "y": signal.lfilter([1, 0, 0.3], [1], y)})
    checks, left = discover(values, "granger", lags=1).residuals().iloc[1], VAR(values).fit(1).resid["y"]
    for name, series in (("autocorrelation_p", left), ("changing_size_p", left**2)):
        assert checks[name] == pytest.approx(acorr_ljungbox(series, [10])["lb_pvalue"].item(), rel=1e-4)


def test_a_fixed_longest_lag_bounds_the_search_and_the_paragraph_says_so():
    x, y = noise(400)
    frame = pd.DataFrame({"x": x, "y": y + np.roll(x, 9)}, pd.date_range("1900", periods=400, freq="QS"))
    graph = discover(frame, "ciln-plus", lags=4)
    assert graph.lags[0, 1] <= 4
    assert abs(graph.response("x", "y").table["estimate"].iloc[-1]) < 0.4
    for words in ("up to 4 steps (four quarters)", cb.__version__, "Benjamini and Hochberg"):
        assert words in graph.methods()


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda graph: graph.response("x", "yy"), "did you mean 'y'"),
        (lambda graph: graph.response("x", "y", shape="ramp"), "unknown shape"),
        (lambda graph: graph.response("x", "y", steps=-1), "whole number"),
        (lambda graph: graph.why("x", "x"), "two variables"),
        (lambda graph: graph.what_if({"x": [1, 2]}), "each of 800 rows"),
        (lambda graph: graph.what_if({"x": "off"}), "real numbers"),
        (lambda graph: graph.what_if({"x": lambda x: x * np.nan}), "all missing"),
        (lambda graph: graph.what_if(dict.fromkeys(graph.names, 0)), "holds every variable"),
        (lambda graph: cb.Graph(graph.scores).why("x0", "x1"), "`discover` returns"),
    ],
)
def test_bad_questions(graph, ask, message):
    with pytest.raises(cb.InputError, match=message):
        ask(graph)


def test_the_command_answers_as_the_graph_does(chain, graph, tmp_path):
    chain.to_csv(tmp_path / "chain.csv", index=False)
    (tmp_path / "path.txt").write_text("\n" * 400 + "0\n" * 400)
    words = ["discover", str(tmp_path / "chain.csv"), "--method=granger:lags=2", "--adjust=none", "--workers=0"]
    words += ["--response", "x:y", "--why", "x:y", "--what-if", f"x=@{tmp_path / 'path.txt'}", "--residuals", "--json"]
    record = json.loads(CliRunner().invoke(build_app(with_plugins=False), words, catch_exceptions=False).stdout)
    assert record["responses"][0]["gain"] == pytest.approx(list(graph.response("x", "y").gain))
    assert record["why"][0]["sentences"] == graph.why("x", "y").sentences
    assert (record["what_if"]["total"][0]["rows"], len(record["residuals"])) == (400, 4)

    refused = CliRunner().invoke(build_app(with_plugins=False), [*words, "--why", "x:typo"])
    assert (refused.exit_code > 0, json.loads(refused.stdout)["edges"]) == (True, record["edges"])
