import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import kurtosis, skew
from sklearn.decomposition import FastICA

from causalbench_mosaic.rules import independence, rule_1, rule_2
from causalbench_mosaic.unmixing import distance_correlation, log_cosh_unmixing, unmixing_matrix


def plain_distance_correlation(x, y):
    centring = np.eye(len(x)) - 1 / len(x)
    a, b = (centring @ squareform(pdist(values[:, None])) @ centring for values in (x, y))
    return np.sqrt(np.sum(a * b) / np.sqrt(np.sum(a * a) * np.sum(b * b)))


@pytest.mark.parametrize("rows", [20, 137, 500])
@pytest.mark.parametrize("coupling", [0, 1])
def test_distance_correlation_agrees_with_its_definition(rows, coupling):
    x, noise = np.random.default_rng(rows).standard_t(3, (2, rows))
    x, y = x + 1e6, np.round(coupling * np.abs(x) + noise)
    assert distance_correlation(x, y) == pytest.approx(plain_distance_correlation(x, y), abs=1e-4)


def test_unmixing_finds_the_sources_at_the_best_whole_degree():
    rng = np.random.default_rng(0)
    sources = np.array([rng.exponential(size=3000), rng.random(3000)])
    features = (np.array([[1, 2], [-0.5, 3]]) @ sources + 4).astype(np.float32)
    components = unmixing_matrix(features) @ features
    np.testing.assert_allclose(np.cov(components, bias=True), np.eye(2), atol=1e-6)
    assert np.abs(np.corrcoef(components, sources)[:2, 2:]).max(axis=0).min() > 0.995

    def contrast(angle):
        turned = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) @ components
        return np.sum(skew(turned, axis=1) ** 2 / 12 + kurtosis(turned, axis=1) ** 2 / 48)

    assert np.argmax([contrast(angle) for angle in np.radians(range(90))]) == 0


def test_the_log_cosh_contrast_agrees_with_scikit_learn():
    features = np.array([[1, 2], [-0.5, 3]], np.float32) @ np.random.default_rng(0).laplace(size=(2, 300)).astype("f4")
    expected = FastICA(tol=1e-9, random_state=0).fit_transform(features.T.astype(float)).T
    match = np.abs(np.corrcoef(log_cosh_unmixing(features) @ features, expected)[:2, 2:])
    assert match.max(axis=0) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("slopes", [(1, 0), (0, 1), (1, -3), (0, 0)])
def test_constant_or_collinear_features_count_as_dependent(slopes):
    features = (np.outer(slopes, np.random.default_rng(0).random(100)) + 0.3).astype(np.float32)
    assert independence(unmixing_matrix(features) @ features) == 0


def test_both_rules_favour_the_order_that_gives_the_true_sources():
    sources = np.random.default_rng(0).laplace(size=(2, 300))
    sample = np.column_stack([sources[0], sources.sum(axis=0)])
    mixed = np.array([sources[0] + sources[1], sources[0] - sources[1] / 2])
    assert rule_1(sources, mixed) == -rule_1(mixed, sources) > 0
    assert rule_2(sources, mixed, sample) == -rule_2(mixed, sources, sample[:, ::-1]) > 0
