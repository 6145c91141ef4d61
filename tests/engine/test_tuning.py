"""Tuning chooses on development cases alone, with one budget for all."""

import json

import numpy as np
import pandas as pd
import pytest

import causalbench as cb
from causalbench.engine.placement import Placement
from causalbench.engine.run import Run
from causalbench.registry.jobs import Request

FORWARD = np.roll(np.eye(5), 1, axis=1)


def two_rings(seed):
    """Each variable drives the next at lag 1 and the one before at lag 3, so each lag finds another graph."""
    values = np.random.default_rng(seed).normal(size=(400, 5))
    for step in range(3, len(values)):
        values[step] += 0.4 * np.roll(values[step - 1], 1) + 0.4 * np.roll(values[step - 3], -1)
    return cb.Series(values)


class Rings(cb.SeriesDataset):
    """The truth is the ring at lag 1, or the other one for the seeds in `reverse`."""

    name = "rings"

    def __init__(self, reverse=(), **options):
        super().__init__(**options)
        self.reverse = reverse

    def load(self, seed, files):
        return cb.Case(two_rings(seed), FORWARD.T if seed in self.reverse else FORWARD)


class OneLag(cb.SeriesMethod):
    name = "one-lag"
    search_space = {"lag": (1, 2, 3), "power": (1, 2)}

    class Options(cb.Options):
        lag: int = 2
        power: int = 1

    def run(self, series, context):
        values, lag = series.trajectories[0], self.options.lag
        return cb.Graph(abs(values[:-lag].T @ values[lag:]) ** self.options.power, details={"lag": lag})


@pytest.fixture
def tune(tmp_path, no_page):
    def run(methods=OneLag, datasets=Rings, out="out", **options):
        return cb.run(methods=methods, datasets=datasets, out=tmp_path / out, **{"tune": 4, "workers": 0} | options)

    return run


@pytest.fixture
def trials(tmp_path):
    return lambda: pd.read_csv(tmp_path / "out" / "tuning.csv", keep_default_na=False)


def test_the_test_cases_truth_never_changes_the_choice(tune):
    seeds = [0, 1, 2, 3]
    honest, changed = (tune(datasets=Rings(reverse), seeds=seeds, tune=6, tune_seeds=9) for reverse in ([], seeds))
    assert set(honest.chosen) == set(changed.chosen)
    assert honest.chosen[0].startswith("lag=1")
    # Another setting would have been perfect on the changed truth, and is chosen once the development truth says so.
    assert honest.auroc.min() == pytest.approx(1)
    assert changed.auroc.max() < 0.8
    informed = tune(datasets=Rings([*seeds, 9]), seeds=seeds, tune=6, tune_seeds=9)
    assert (informed.chosen[0][:5], informed.auroc.min()) == ("lag=3", pytest.approx(1))


def test_one_recording_is_tuned_on_other_data_whatever_its_truth(tune, trials):
    chosen = {tune(datasets=cb.Case(two_rings(0), truth)).chosen.item() for truth in (FORWARD, FORWARD.T, None)}
    assert len(chosen) == 1
    assert set(trials().dataset) == {"development"}


def test_every_method_gets_the_same_budget_and_cases_and_only_its_winner_is_tested(tune, trials):
    table = tune([OneLag, "granger", "adjusted:method=lagged-correlation", "random"], tune=3, tune_seeds=[7, 8])
    assert list(table.tuning != "") == [True, True, True, False]
    tried = trials()
    assert tried.groupby("method").options.nunique().to_dict() == {"one-lag": 3, "granger": 3, "adjusted": 3}
    assert set(tried.groupby(["method", "options"]).seed.apply(tuple)) == {(7, 8)}
    best = tried[tried.method == "granger"].groupby("options", sort=False).auroc.mean().idxmax()
    assert table.chosen[1] == (best or "lags=auto")


def test_the_row_records_the_choice_and_is_that_of_the_method_with_those_options(tune):
    tuned, plain = tune(tune_seeds=9).iloc[0], tune(OneLag(lag=1), tune=0, out="plain").iloc[0]
    assert tuned.tuning == "best of up to 4 settings by auroc on rings (seed 9)"
    assert (tuned.options, json.loads(tuned.details), tuned.auprc) == ("", {"lag": 1}, plain.auprc)


def test_an_option_that_was_given_is_not_searched(tune, trials):
    assert tune(OneLag(lag=3)).chosen.item() == "power=1"
    assert set(trials().options) == {"lag=3", "lag=3,power=2"}


def test_a_larger_budget_reuses_the_trials_of_a_smaller_one(tmp_path):
    def work(budget):
        request = Request(datasets=["var:variables=4"], methods=["granger"], tune=budget, tune_seeds=[9])
        return Run(request, tmp_path, Placement(0, None, "cpu"))

    work(2).finish()
    assert [state for _, state in work(2).preview()] == ["tuning, cached"] * 2 + ["cached"]
    assert [state for _, state in work(3).preview()] == ["tuning, cached"] * 2 + ["tuning, to run", "after tuning"]


def test_options_are_searched_together_and_each_size_gets_its_own(tune):
    class Valley(OneLag):
        """Finds the ring only where both options suit the size."""

        search_space = {"lag": (1, 2, 3), "power": (1, 2, 3)}

        def run(self, series, context):
            suits = self.options.lag == self.options.power == (3 if series.n_variables == 6 else 1)
            values = series.trajectories[0]
            return cb.Graph(abs(values[:-1].T @ values[1:]) * suits)

    table = tune(Valley, ["var:variables=6,lags=1", "var:variables=8,lags=1"], tune=9, tune_seeds=9)
    assert list(table.chosen) == ["lag=3,power=3", "lag=1,power=1"]


def test_a_range_is_searched_better_than_by_drawing_at_random(tune, trials):
    class Noisy(cb.SeriesMethod):
        search_space = {"rate": {"low": 1e-4, "high": 100, "log": True}}

        class Options(cb.Options):
            rate: float = 100

        def run(self, series, context):
            values, miss = series.trajectories[0], abs(np.log10(self.options.rate) + 2)
            return cb.Graph(abs(values[:-1].T @ values[1:]) + 150 * miss * context.rng.normal(size=(5, 5)))

    tune(Noisy, tune=24, tune_seeds=[8, 9])
    rates = [float(one.partition("=")[2]) for one in trials().options.unique() if one]
    # A third of the range lies within a factor of ten of the best rate.
    assert np.mean([1e-3 < rate < 1e-1 for rate in rates]) > 0.5


def test_a_setting_that_fails_on_the_hard_case_does_not_win(tune):
    class Shy(OneLag):
        name = "shy"

        def decline(self, series):
            return "too short" if self.options.lag == 1 and len(series.trajectories[0]) < 400 else None

    short = cb.Series(two_rings(5).trajectories[0][:200])
    development = [cb.Case(two_rings(4), FORWARD), cb.Case(short, FORWARD)]
    assert tune(OneLag, tune_on=development).chosen.item().startswith("lag=1")
    assert not tune(Shy, tune_on=development).chosen.item().startswith("lag=1")


def test_a_generator_that_ignores_its_seed_gets_no_score(tune):
    class Stuck(Rings):
        def load(self, seed, files):
            return super().load(0, files)

    assert "among those tuned on" in tune(datasets=Stuck).reason.item()


def test_a_registry_gives_the_budget_the_cases_and_the_space(tune, trials, tmp_path):
    (tmp_path / "own.toml").write_text(
        '[benchmarks.own]\ndatasets = ["var:variables=4"]\nmethods = ["granger"]\n'
        'tuning = { budget = 9, datasets = ["chain"], seeds = [5], metric = "f1", spaces.granger.lags = [4, 6] }'
    )
    table = cb.run("own", registry=tmp_path / "own.toml", out=tmp_path / "out", workers=0)
    assert table.tuning.item() == "best of up to 9 settings by f1 on chain (seed 5)"
    assert list(trials().options) == ["", "lags=4", "lags=6"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tune": -1}, "number of settings"),
        ({"tune": None, "tune_seeds": 3}, "add a budget"),
        ({"seeds": [0, 3], "tune_seeds": 3}, "both tuned on and tested on"),
        ({"datasets": "danube", "tune_on": "danube:first_year=2000"}, "holds data that methods are tested on"),
        ({"tune_on": "varied-pairs"}, "no series to tune one-lag on"),
        ({"methods": type("Odd", (OneLag,), {"search_space": {"lags": [1]}})}, "did you mean 'lag'"),
        ({"methods": type("Odd", (OneLag,), {"search_space": {"lag": 3}})}, "list of values"),
    ],
)
def test_a_search_that_is_unfair_or_unclear_is_refused_before_any_work(tune, tmp_path, options, message):
    with pytest.raises(cb.InputError, match=message):
        tune(**options)
    assert not (tmp_path / "out").exists()


def test_every_built_in_space_holds_valid_options(catalog):
    spaces = {name: kind.search_space for name, kind in catalog.methods.items() if kind.search_space}
    assert len(spaces) > 10
    for name, space in spaces.items():
        for option, values in space.items():
            for value in values:
                assert getattr(catalog.methods[name](**{option: value}).options, option) == value
