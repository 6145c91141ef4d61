import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm

from causalbench_datasets.pairs import VariedPairs
from causalbench_mosaic import train_mosaic_plus, training_pairs
from causalbench_mosaic.batches import cause_first
from causalbench_mosaic.distributions import Variable, dependence
from causalbench_mosaic.footprints import Smoother, footprints, read_pair, unwarped
from causalbench_mosaic.prior import log_odds, shipped_model


@pytest.fixture(scope="module")
def fresh():
    case = VariedPairs(pairs=200, rows=200).load(0, {})
    return footprints(case.data.samples), case.truth


def odds(sample):
    """For the direction, and for a common cause."""
    return np.concatenate(log_odds(shipped_model(), read_pair(sample.astype(float))[None]))


def test_the_shipped_model_is_accurate_and_not_too_sure_on_fresh_pairs(fresh):
    prints, truth = fresh
    found, _ = log_odds(shipped_model(), prints)
    assert np.mean((found > 0) == truth) > max(0.8, expit(np.abs(found)).mean())


def test_the_command_trains_a_model_that_beats_chance_and_leaves_each_source_out(fresh, tmp_path, monkeypatch):
    prints, truth = fresh
    case = VariedPairs(pairs=6, rows=100).load(1, {})
    sources = {str(name): [cause_first(case.data.samples[name], case.truth[name])] for name in range(6)}
    monkeypatch.setattr(training_pairs, "real_pairs", lambda: sources)
    train_mosaic_plus(tmp_path / "prior.npz", pairs=300)
    with np.load(tmp_path / "prior.npz") as arrays:
        model = dict(arrays)
    assert np.mean((log_odds(model, prints)[0] > 0) == truth) > 0.6
    assert set(model["sources"]) == set(sources) and set((~model["saw"][1:]).sum(axis=0)) == {4}


@pytest.mark.parametrize("rows", [20, 300, 1500])
def test_a_swap_negates_the_odds_and_units_and_signs_do_not_matter(rows):
    for sample in VariedPairs(pairs=2, rows=rows).load(0, {}).data.samples:
        found = odds(sample)
        assert found.all()
        np.testing.assert_array_equal(odds(sample[:, ::-1]), found * [-1, 1])
        assert odds((sample + 5) * [-1e200, 1e-200]) == pytest.approx(found, abs=0.01)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [20, 1001])
def test_degenerate_pairs_get_finite_odds_and_copies_are_undecided(rows):
    line = np.arange(float(rows))
    columns = [line, line**3, line % 2, line > 9, line == 7, np.where(line == 3, 1e30, line), 10.0 ** (line % 100)]
    for index, first in enumerate(columns):
        assert odds(np.column_stack([first, first]))[0] == 0
        for second in columns[:index]:
            assert np.isfinite(odds(np.column_stack([first, second]))).all()


def test_entropies_match_closed_forms():
    rng = np.random.default_rng(0)
    entropies = Variable(np.array([rng.normal(size=5000), rng.random(5000)])).entropy
    assert entropies == pytest.approx([norm.entropy(), np.log(12) / 2], abs=0.03)


def test_dependence_tells_a_moving_spread_from_a_moving_location():
    cause, noise = np.random.default_rng(0).normal(size=(2, 1, 1000))
    none, location, spread = (
        dependence(Variable(cause), Variable(values)) for values in (noise, cause + noise, np.exp(cause) * noise)
    )
    assert none[0] == pytest.approx(np.log(1.5), abs=0.4)
    assert location[2] > location[3] > 1
    assert spread[3] > spread[2] + 2


def test_the_smoother_finds_a_curve_and_the_warp_finds_a_logarithm():
    rng = np.random.default_rng(0)
    cause = Variable(rng.normal(size=(1, 1000)))
    curve = np.sin(2 * cause.values)
    inner = curve + 0.3 * rng.normal(size=1000)
    smoother = Smoother(cause.values, cause.ranks)
    assert np.std(smoother.fit(inner)[0] - curve) < 0.3 / 4
    assert np.corrcoef(unwarped(smoother, Variable(np.exp(inner)))[0], inner)[0, 1] > 0.99
