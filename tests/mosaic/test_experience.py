"""What mosaic-plus learned from real pairs."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import causalbench as cb
from causalbench.toolkit.pairs.digest import pair_digest
from causalbench_mosaic import experience
from causalbench_mosaic.batches import cause_first
from causalbench_mosaic.experience import Evidence, fitted_without, logistic_fit, shipped_examples
from causalbench_mosaic.footprints import footprints, read_pair

EXAMPLES = shipped_examples()
RECORDS = {
    "binary": lambda values: values > np.median(values),
    "survey": lambda values: np.round(3 + 1.3 * values / values.std()).clip(1, 5),
    "counted": lambda values: np.random.default_rng(1).poisson(np.exp(values / values.std())),
    "low ceiling": lambda values: np.minimum(values, np.quantile(values, 0.6)),
    "high ceiling": lambda values: np.minimum(values, np.quantile(values, 0.9)),
}


def chances(samples):
    return expit(fitted_without(frozenset()).log_odds(Evidence.of(footprints(samples))))


def test_the_regression_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    design, weights = rng.normal(size=(200, 5)), rng.uniform(0.2, 2, 200)
    labels = np.where(rng.random(200) < expit(design @ [2, -1, 0, 0, 1]), 1, -1)
    expected = LogisticRegression(fit_intercept=False, tol=1e-8).fit(design, labels, weights).coef_[0]
    np.testing.assert_allclose(logistic_fit(design * labels[:, None], weights), expected, atol=1e-4)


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
    shared = Evidence.of(footprints(np.stack([hidden + first / 3, hidden**3 + second / 3], axis=2)))
    direct = Evidence.of(footprints(np.stack([hidden, hidden**3 + second / 3], axis=2)))
    assert np.sum(shared.common_cause > 0) >= 8 and np.median(direct.common_cause) < 0


def test_the_shipped_examples_are_all_of_tuebingen_as_todays_code_reads_it(load_case):
    case = load_case("tuebingen")
    samples = list(map(cause_first, case.data.samples, case.truth))
    assert [pair_digest(sample) for sample in samples] == EXAMPLES["digests"][:102, 0].tolist()
    assert EXAMPLES["source"][:102].tolist() == [f"tuebingen {group}" for group in case.data.groups]
    for index in (0, 12, 17):
        shipped = EXAMPLES["footprints"][index, 0]
        assert read_pair(samples[index]) == pytest.approx(shipped, abs=0.02), "run benchmarks/mosaic_examples.py"


def test_a_pair_that_it_learned_from_is_answered_without_its_source(load_case, monkeypatch):
    sample = load_case("tuebingen").data.samples[0]
    monkeypatch.setattr(experience, "_shipped_evidence", experience._shipped_evidence.__wrapped__)
    monkeypatch.setattr(experience, "fitted_without", fitted_without.__wrapped__)

    def score(reversed_source):
        prints, chosen = EXAMPLES["footprints"].copy(), EXAMPLES["source"] == reversed_source
        prints[chosen] = prints[chosen, :, ::-1]
        monkeypatch.setattr(experience, "shipped_examples", lambda: EXAMPLES | {"footprints": prints})
        return cb.orient(sample, workers=0).scores[0]

    assert score("tuebingen 1") == score("none") != score("tuebingen 5")


def test_the_default_orients_without_heavy_imports():
    code = (
        "import sys, numpy as np, causalbench as cb; x, e = np.random.default_rng(0).random((2, 300));"
        "pair = np.column_stack([x, x**4 + e / 10]);"
        "assert cb.orient(pair, labelled=[pair[start:] for start in range(1, 9)]).scores[0] > 0;"
        "assert not {'torch', 'ray', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
