"""The engine's part in adjustment: once a job, before the method, with names in the sentences only."""

import numpy as np
import pytest

import causalbench as cb
from causalbench.toolkit.prepare import pipeline


def seasonal():
    """Two unrelated series that follow one cycle, and a third that does not."""
    values = np.random.default_rng(0).normal(size=(1200, 3))
    values[:, :2] += 2 * np.sin(2 * np.pi * (np.arange(1200)[:, None] + [0, 3]) / 24)
    return cb.Case(cb.Series(values, ["heat", "demand", "noise"]), np.zeros((3, 3)))


class Spreads(cb.SeriesMethod):
    Options = cb.AdjustOptions

    def split(self, series, stages, context):
        return [] if stages else [cb.Unit(), cb.Unit()]

    def work(self, series, unit, context):
        return {"spread": series.values.std(axis=0).max()}

    def combine(self, series, stages, context):
        spreads = [series.values.std(axis=0).max(), *(part.outputs["spread"] for part in stages[0])]
        return cb.Graph(np.zeros((3, 3)), details={"spreads": spreads, "names": " ".join(series.names)})


def test_every_call_gets_the_series_that_was_adjusted_once(run_toys, monkeypatch):
    calls, prepare = [], pipeline.prepare
    monkeypatch.setattr(pipeline, "prepare", lambda series, kinds: calls.append(kinds) or prepare(series, kinds))
    _, (adjusted, plain) = run_toys([Spreads(adjust=["cycles"]), Spreads(adjust="none")], seasonal())
    assert calls == [("cycles",)]
    np.testing.assert_allclose(adjusted.details["spreads"], 1, atol=0.1)
    np.testing.assert_allclose(plain.details["spreads"], np.sqrt(3), atol=0.1)
    (sentence,) = adjusted.adjustments
    assert ("'heat'" in sentence, "noise" in sentence, plain.adjustments) == (True, False, [])
    assert adjusted.details["names"] == "x0 x1 x2"


def test_the_jobs_of_a_case_share_one_adjustment_and_each_gets_its_own_copy(run_toys, monkeypatch):
    methods = ["adjusted:method=staged", "adjusted:method=granger"]  # The first spoils its input.
    alone = [run_toys(method, seasonal(), out="alone")[1][0] for method in methods]
    calls, prepare = [], pipeline.prepare
    monkeypatch.setattr(pipeline, "prepare", lambda series, kinds: calls.append(kinds) or prepare(series, kinds))
    _, together = run_toys(methods, seasonal())
    assert calls == ["auto"]
    for one, other in zip(alone, together, strict=True):
        np.testing.assert_array_equal(one.scores, other.scores)


def test_a_job_that_fails_before_the_adjustment_takes_no_other_with_it(run_toys):
    class Broken(Spreads):
        requires = ("numpy.absent",)

    assert list(run_toys([Broken, Spreads], seasonal())[0].status) == ["failed", "ok"]


def test_any_method_can_be_given_the_adjustment(run_toys):
    methods = ["granger:lags=3", "adjusted:method=granger:lags=3", "adjusted:method=staged,adjust=none", "staged"]
    _, (plain, adjusted, passed_on, staged) = run_toys(methods, seasonal())
    assert plain.p_values[0, 1] < 1e-6 < 0.01 < adjusted.p_values[0, 1]
    np.testing.assert_array_equal(passed_on.scores, staged.scores)


def test_the_option_is_checked(catalog):
    with pytest.raises(cb.InputError, match="did you mean 'cycles'"):
        catalog.resolve("adjusted:adjust=[cycle]")
