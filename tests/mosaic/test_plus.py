"""The answers of mosaic-plus with its shipped model."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit

import causalbench as cb
from causalbench.toolkit.pairs.digest import pair_digest
from causalbench_mosaic import MosaicPlus, prior
from causalbench_mosaic.footprints import footprints
from causalbench_mosaic.prior import caution, log_odds, shipped_model

RECORDS = {
    "binary": lambda values: values > np.median(values),
    "survey": lambda values: np.round(3 + 1.3 * values / values.std()).clip(1, 5),
    "counted": lambda values: np.random.default_rng(1).poisson(np.exp(values / values.std())),
    "low ceiling": lambda values: np.minimum(values, np.quantile(values, 0.6)),
    "high ceiling": lambda values: np.minimum(values, np.quantile(values, 0.9)),
}


def chances(samples):
    prints = footprints(samples)
    return expit(caution(prints) * log_odds(shipped_model(), prints)[0])


@pytest.mark.parametrize("coarse", ["cause", "effect"])
@pytest.mark.parametrize("record", RECORDS)
def test_a_coarse_column_does_not_reverse_a_pair(record, coarse):
    samples = []
    for cause, noise in np.random.default_rng(0).normal(size=(20, 2, 300)):
        given = RECORDS[record](cause) if coarse == "cause" else cause
        effect = given / given.std() + 0.7 * noise
        samples.append(np.column_stack([given, RECORDS[record](effect) if coarse == "effect" else effect]))
    assert np.sum(chances(samples) <= 0.3) <= 1


def test_logarithms_do_not_reverse_a_skewed_pair():
    amounts = np.random.default_rng(0).gamma([2, 1], size=(20, 500, 2))
    assert np.sum(chances(np.log(amounts.cumsum(axis=2))) <= 0.3) <= 1


def test_a_common_cause_is_told_from_a_direct_one():
    hidden, first, second = np.random.default_rng(0).uniform(-1, 1, (3, 10, 500))
    _, shared = log_odds(shipped_model(), footprints(np.stack([hidden + first / 3, hidden**3 + second / 3], axis=2)))
    _, direct = log_odds(shipped_model(), footprints(np.stack([hidden, hidden**3 + second / 3], axis=2)))
    assert np.sum(shared > 0) >= 8 and np.median(direct) < 0


def test_it_learned_from_no_tuebingen_pair(load_case):
    assert not MosaicPlus().seen_pairs().keys() & set(map(pair_digest, load_case("tuebingen").data.samples))


def test_a_pair_that_it_learned_from_is_answered_by_the_networks_that_left_out_its_source(monkeypatch):
    cause, noise = np.random.default_rng(0).random((2, 300))
    sample, model = np.column_stack([cause, cause**4 + noise / 10]), shipped_model()
    digests = np.array([pair_digest(sample), *model["digests"][1:]])

    def score(silenced):
        weights = model["layer2.weight"].copy()
        weights[np.flatnonzero(silenced)] = 0
        monkeypatch.setattr(prior, "shipped_model", lambda: model | {"digests": digests, "layer2.weight": weights})
        return cb.orient(sample, workers=0).scores[0]

    saw = model["saw"][:, 0]
    assert score([]) == score(saw) > 0
    with pytest.warns(UserWarning, match="undecided"):
        assert score(~saw) == 0


def test_with_every_source_forgotten_the_network_of_generated_pairs_answers():
    cause, noise = np.random.default_rng(0).random((2, 300))
    prints, model = footprints([np.column_stack([cause, cause**4 + noise / 10])]), shipped_model()
    assert 0 < log_odds(model, prints, model["digests"])[0] != log_odds(model, prints)[0]


def test_the_default_orients_without_heavy_imports():
    code = (
        "import sys, numpy as np, causalbench as cb; x, e = np.random.default_rng(0).random((2, 300));"
        "pair = np.column_stack([x, x**4 + e / 10]);"
        "assert cb.orient(pair, labelled=[pair[start:] for start in range(1, 9)]).scores[0] > 0;"
        "assert not {'torch', 'ray', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
