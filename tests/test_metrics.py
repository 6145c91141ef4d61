import numpy as np
import pytest
from sklearn import metrics as reference
from sklearn.calibration import calibration_curve

import causalbench as cb
from causalbench.store.codec import Reference


@pytest.mark.parametrize("seed", range(10))
def test_metrics_match_scikit_learn_with_ties_and_weights(catalog, seed):
    rng = np.random.default_rng(seed)
    truth, weights = rng.random(40) < 0.4, rng.uniform(0.1, 1, 40)
    scores = (truth + rng.normal(size=40)).round() - 0.5
    decided, chances = scores > 0, 1 / (1 + np.exp(-scores))
    precision, recall, _ = reference.precision_recall_curve(truth, scores, sample_weight=weights)
    expected = {
        "auroc": reference.roc_auc_score(truth, scores, sample_weight=weights),
        "auprc": reference.average_precision_score(truth, scores, sample_weight=weights),
        "auprc_trapezoid": reference.auc(recall, precision),
        "f1": reference.f1_score(truth, decided),
        "fdr": 1 - reference.precision_score(truth, decided),
        "power": reference.recall_score(truth, decided),
        "shd": reference.hamming_loss(truth, decided) * 40,
        "accuracy": reference.accuracy_score(truth, decided),
        "weighted_accuracy": reference.accuracy_score(truth, decided, sample_weight=weights),
        "brier": reference.brier_score_loss(truth, chances, sample_weight=weights),
        "log_loss": reference.log_loss(truth, chances, sample_weight=weights),
    }
    comparison = cb.Comparison(scores, truth, weights, decided, probabilities=chances)
    assert {name: catalog.metrics[name]().measure(comparison) for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("value", [True, False])
def test_an_empty_or_complete_graph_has_no_area(catalog, value):
    comparison = cb.Comparison(np.arange(6.0), np.full(6, value), np.ones(6))
    assert [catalog.metrics[name]().measure(comparison) for name in ("auroc", "auprc", "f1")] == [None] * 3


def test_an_undecided_pair_earns_half(catalog):
    comparison = cb.Comparison(np.array([0.0, 1.0]), np.array([False, True]), np.array([3.0, 1.0]))
    assert catalog.metrics["weighted_accuracy"]().measure(comparison) == 2.5 / 4


def test_best_f1_is_the_best_of_every_threshold(catalog):
    rng = np.random.default_rng(0)
    truth = rng.random(40) < 0.4
    scores = (2 * truth + rng.normal(size=40)).round()
    expected = max(reference.f1_score(truth, scores >= threshold) for threshold in set(scores))
    assert catalog.metrics["best_f1"]().measure(cb.Comparison(scores, truth, np.ones(40))) == pytest.approx(expected)


@pytest.fixture
def measure(catalog):
    """Score a graph against 0 -> 1 -> 2 <-> 3."""
    truth = np.eye(4, k=1)
    truth[3, 2] = 1

    def measure(name, graph, **known):
        case = cb.Case(cb.Series(np.zeros((2, 4))), truth, **known)
        return catalog.metrics[name]().measure(Reference.of(case).compare(graph))

    return measure


def matrix(entries, rest=0.0):
    values = np.full((4, 4), rest)
    for edge, value in entries.items():
        values[edge] = value
    return values


def test_the_skeleton_forgives_direction_and_counts_links(measure):
    scores = matrix({(1, 0): 4, (0, 3): 3, (1, 2): 2, (2, 3): 1})
    graph = cb.Graph(scores, selected=scores > 2)
    assert measure("skeleton_auprc", graph) == pytest.approx((1 + 2 / 3 + 3 / 4) / 3)
    assert measure("skeleton_f1", graph) == 2 / 5
    link = matrix({(1, 2): 1, (2, 1): 1})
    assert measure("skeleton_f1", graph.replace(by_link={"same-step": link})) == 4 / 6
    assert measure("skeleton_f1", graph.replace(by_link={"hidden driver": link})) == 2 / 5
    assert measure("skeleton_f1", cb.Graph(scores)) is None
    # 3 -> 0 may be true, so joining 0 and 3 is no error. 0 -> 1 is true whatever 1 -> 0 is.
    assert measure("skeleton_auprc", graph, scored=matrix({(3, 0): 0}, 1)) == 1
    assert measure("skeleton_f1", graph, scored=matrix({(1, 0): 0}, 1)) == 0


def test_orientation_counts_one_way_edges_whose_reverse_is_scored(measure):
    graph = cb.Graph(matrix({(0, 1): 2, (1, 0): 1, (3, 2): 5}))
    assert measure("orientation", graph) == 0.75
    assert measure("orientation", cb.Graph(graph.scores.T)) == 0.25
    assert measure("orientation", graph, scored=matrix({(2, 1): 0}, 1)) == 1


def test_lags_and_signs_count_on_true_edges_where_they_are_known(measure):
    known = matrix({(0, 1): 0, (1, 2): 1, (2, 3): 1, (0, 3): 1}, np.nan)
    found = matrix({(0, 1): 0, (1, 2): 1, (3, 2): 1}, np.nan)
    graph = cb.Graph(np.ones((4, 4)), lags=found, by_edge={"sign": -found})
    assert measure("lag_accuracy", graph, lags=known) == 2 / 3
    assert measure("sign_accuracy", graph, signs=known) == 1 / 3
    for size in (0.3, 2):
        assert measure("sign_accuracy", graph.replace(by_edge={"sign": -size * found}), signs=known) == 1 / 3
    assert measure("lag_accuracy", graph) is None


def test_no_metric_depends_on_what_a_method_says_of_pairs_whose_truth_is_nan(catalog):
    rng = np.random.default_rng(0)
    truth = rng.choice([0, 1, np.nan], (8, 8))
    case = cb.Case(cb.Series(np.zeros((2, 8))), truth, lags=np.ones((8, 8)), signs=np.ones((8, 8)))
    found = rng.random((8, 8))

    def measured(values):
        graph = cb.Graph(values, probabilities=values, lags=values, by_edge={"sign": values})
        comparison = Reference.of(case).compare(graph)
        return {name: one().measure(comparison) for name, one in catalog.metrics.items() if "series" in one.kinds}

    known = ~np.isnan(truth) & ~np.eye(8, dtype=bool)
    assert measured(found)["auroc"] == pytest.approx(reference.roc_auc_score(truth[known], found[known]))
    assert None not in measured(found).values()
    assert measured(np.where(known, found, 1 - found)) == measured(found)


def test_probabilities_of_edges_are_scored_where_they_are_given(catalog):
    rng = np.random.default_rng(0)
    chances = rng.random((30, 30))
    truth = rng.random((30, 30)) < (chances + 0.5) / 2
    chances[rng.random((30, 30)) < 0.2] = np.nan
    case = Reference.of(cb.Case(cb.Series(np.zeros((2, 30))), truth))
    given = case.scored & ~np.isnan(chances)
    shares, means = calibration_curve(truth[given], chances[given], n_bins=10)
    expected = {
        "brier": reference.brier_score_loss(truth[given], chances[given]),
        "log_loss": reference.log_loss(truth[given], chances[given]),
        "calibration_error": np.average(abs(shares - means), weights=np.histogram(chances[given], 10, (0, 1))[0]),
    }

    def measured(probabilities):
        comparison = case.compare(cb.Graph(truth, probabilities=probabilities))
        return {name: catalog.metrics[name]().measure(comparison) for name in expected}

    assert measured(chances) == pytest.approx(expected)
    assert measured(truth) == dict.fromkeys(expected, 0)
    assert measured(None) == measured(chances * np.nan) == dict.fromkeys(expected)
