from typing import get_args

import numpy as np
import pytest
from scipy.stats import spearmanr

from causalbench.toolkit.pairs.generator import FAMILIES
from causalbench.toolkit.pairs.ingredients import surface
from causalbench_datasets.pairs import SharedMechanism, VariedPairs
from causalbench_datasets.pairs.shared_mechanism import mixed_sources


def test_the_shared_cause_is_one_monotone_function_of_the_first_source():
    values, sources = (array.reshape(-1, 2) for array in mixed_sources(np.random.default_rng(0), 5, 200))
    assert abs(spearmanr(values[:, 0], sources[:, 0]).statistic) == pytest.approx(1)
    assert abs(spearmanr(values[:, 1], sources[:, 1]).statistic) < 0.99


def test_shared_mechanism_scores_only_the_unseen_pairs_and_labels_the_cause():
    case = SharedMechanism(training=6, pairs=14, rows=50).load(3, {})
    assert case.scored.tolist() == [False] * 6 + [True] * 14
    aligned, _ = mixed_sources(np.random.default_rng(3), 20, 50)
    causes = [sample[:, 0 if first else 1] for sample, first in zip(case.data.samples, case.truth, strict=True)]
    np.testing.assert_array_equal(causes, aligned[:, :, 0])
    assert 0 < case.truth.sum() < 20


def test_surfaces_have_the_squared_exponential_covariance():
    rng, inputs = np.random.default_rng(0), np.array([[0.0, 0.5, 2.0]])
    draws = [surface(rng, inputs) for _ in range(4000)]
    np.testing.assert_allclose(np.cov(draws, rowvar=False), np.exp(-((inputs - inputs.T) ** 2) / 2), atol=0.07)


def test_the_option_names_every_family():
    assert set(get_args(VariedPairs.Options.model_fields["family"].annotation)) == {"mixed", *FAMILIES}


@pytest.mark.parametrize("messy", [False, True])
@pytest.mark.parametrize("family", [*FAMILIES, "mixed"])
def test_varied_pairs_leak_no_scale_or_sign_even_at_the_fewest_rows(family, messy):
    samples = np.array(VariedPairs(family=family, pairs=60, rows=20, messy=messy).load(0, {}).data.samples)
    np.testing.assert_allclose(samples.mean(axis=1), 0, atol=1e-9)
    np.testing.assert_allclose(samples.std(axis=1), 1)
    assert 0.35 < np.mean((samples**3).sum(axis=1) > 0) < 0.65


def test_near_deterministic_effects_are_functions_of_the_labelled_cause():
    case = VariedPairs(family="near-deterministic", pairs=100).load(0, {})
    roughness = np.array(
        [
            [np.abs(np.diff(sample[np.argsort(sample[:, column]), 1 - column])).mean() for column in (0, 1)]
            for sample in case.data.samples
        ]
    )
    clear = np.abs(np.log(roughness[:, 0] / roughness[:, 1])) > 1
    assert clear.sum() > 10
    assert np.mean((roughness[:, 0] < roughness[:, 1])[clear] == case.truth[clear]) > 0.9


def test_a_seed_fixes_the_pairs():
    first, again, other = (VariedPairs(pairs=3).load(seed, {}).data.samples for seed in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_coarse_column_of_a_messy_pair_is_as_often_the_effect_as_the_cause():
    case = VariedPairs(pairs=600, rows=60, messy=True).load(0, {})
    coarse = np.array([[len(np.unique(column)) <= 7 for column in sample.T] for sample in case.data.samples])
    alone = coarse.sum(axis=1) == 1
    assert alone.sum() > 150
    assert np.mean(coarse[alone, 0] == case.truth[alone]) == pytest.approx(0.5, abs=0.08)


def test_messy_pairs_have_ties_and_dependent_rows_far_more_often():
    def shares(messy):
        samples = VariedPairs(pairs=200, rows=300, messy=messy).load(0, {}).data.samples
        tied = [all(len(np.unique(column)) < 300 for column in sample.T) for sample in samples]
        return np.mean(tied), np.mean([np.mean(sample[1:] * sample[:-1]) > 0.3 for sample in samples])

    (tidy_ties, tidy_memory), (ties, memory) = shares(False), shares(True)
    assert ties > 1.5 * tidy_ties
    assert memory > 0.05 > tidy_memory == 0
