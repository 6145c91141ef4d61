import io

import numpy as np
import pytest
from matplotlib.image import imread
from scipy import stats
from sklearn.calibration import calibration_curve
from sklearn.metrics import average_precision_score, roc_auc_score

import causalbench as cb
from causalbench.plugin.metric import Comparison
from causalbench.report import curves
from causalbench.report.figures.cases import thumbnail
from causalbench.store.codec import Reference
from causalbench.store.rows import PublishedFigure


def band(axes, x):
    """The ends of the first line's band at x."""
    corners = axes.collections[0].get_paths()[0].vertices
    heights = corners[corners[:, 0] == x, 1]
    return heights.min(), heights.max()


def test_the_areas_under_the_curves_are_scikit_learns():
    rng = np.random.default_rng(0)
    truth, weights = rng.random(2000) < 0.3, rng.uniform(0.5, 2, 2000)
    scores = (truth + rng.normal(size=2000)).round(1)
    comparison = Comparison(scores, truth, weights)
    roc, precision = curves.roc(comparison), curves.precision(comparison)
    assert np.trapezoid(roc, curves.GRID) == pytest.approx(
        roc_auc_score(truth, scores, sample_weight=weights), abs=0.003
    )
    assert precision[1:].mean() == pytest.approx(
        average_precision_score(truth, scores, sample_weight=weights), abs=0.01
    )


def test_the_reliability_curve_is_the_diagonal_only_for_honest_probabilities():
    rng = np.random.default_rng(0)
    chances = rng.uniform(0.2, 0.8, 50_000)
    truth, weights = rng.random(50_000) < chances, np.ones(50_000)
    honest, boastful = (
        curves.reliability(Comparison(chances - 0.5, truth, weights, probabilities=0.5 + stretch * (chances - 0.5)))
        for stretch in (1, 1.5)
    )
    assert honest[35:66] == pytest.approx(curves.GRID[35:66], abs=0.01)
    assert np.isnan(honest[85:]).all()
    assert boastful[80] == pytest.approx(0.7, abs=0.01)
    assert curves.reliability(Comparison(chances, truth, weights)) is None


def test_the_decision_rate_curve_takes_the_surest_calls_first():
    # By confidence: right, wrong, right, and an undecided pair that earns half.
    comparison = Comparison(np.array([0.0, -1, 3, 2]), np.array([True, False, True, False]), np.ones(4))
    assert curves.accuracy_by_decision_rate(comparison)[[25, 50, 75, 100]] == pytest.approx([1, 1 / 2, 2 / 3, 2.5 / 4])


def test_a_sweep_shows_means_bands_and_published_figures_but_no_partial_mean(folder):
    folder.describe(published=[PublishedFigure("A paper", "d", "size=10", "m", "", "auroc", 0.42)])
    values = {10: [0.7, 0.72, 0.77], 3: [0.9, 0.8, 0.85], 5: [0.8, 0.81, 0.85], 30: [0.99, 0.98]}
    for size, seeds in values.items():
        folder.add_seeds("m", seeds, case=f"size={size}")
    folder.add("m", case="size=30", seed=2, status="timeout")
    [axes] = dict(folder.contents().figures())["b-by-size"].figure.axes
    ours, theirs = axes.lines
    np.testing.assert_allclose(ours.get_xydata(), [[3, 0.85], [5, 0.82], [10, 0.73], [30, np.nan]])
    assert theirs.get_xydata().tolist() == [[10, 0.42]]
    assert band(axes, 10) == pytest.approx(tuple(stats.ttest_1samp(values[10], 0).confidence_interval()))


def test_strength_against_lags_has_a_band_over_restarts(folder):
    restarts = np.random.default_rng(0).uniform(size=(3, 50, 2, 2))
    reference = Reference(("heart", "breath"), ~np.eye(2, dtype=bool))
    for lags, runs in enumerate(restarts, 1):
        folder.add_result("m", cb.Graph(runs.mean(axis=0), restarts=runs), reference, options=f"lags={lags}")
    figure = dict(folder.contents().figures())["b-by-method-lags"].figure
    assert figure.legends[0].get_texts()[0].get_text() == "heart → breath"
    assert figure.axes[0].lines[0].get_ydata() == pytest.approx(restarts[:, :, 0, 1].mean(axis=1))
    expected = stats.ttest_1samp(restarts[1, :, 0, 1], 0).confidence_interval()
    assert band(figure.axes[0], 2) == pytest.approx(tuple(expected))


def test_strength_against_an_option_of_the_data_or_of_a_transform(folder):
    reference = Reference(("heart", "breath"), ~np.eye(2, dtype=bool))
    for size, noise in np.ndindex(3, 3):
        graph = cb.Graph(np.full((2, 2), 10.0 * size + noise))
        folder.add_result("m", graph, reference, case=f"size={size}", transform=f"noise:level={noise}")
    figures = dict(folder.contents().figures())
    by_size, by_noise = (figures[f"b-by-{name}"].figure.axes[1] for name in ("size", "transform-level"))
    assert by_size.lines[0].get_ydata().tolist() == [1, 11, 21]
    assert (by_noise.get_title(), by_noise.lines[0].get_ydata().tolist()) == ("noise on d:size=1", [10, 11, 12])


def test_heat_maps_have_the_cause_in_the_row_beside_the_truth(folder):
    truth, scored = np.zeros((3, 3), bool), ~np.eye(3, dtype=bool)
    truth[0, 2], scored[1, 0] = True, False
    folder.add_result("m", cb.Graph(truth * 5.0), Reference(("action", "ball", "paddle"), scored, truth))
    left, right = dict(folder.contents().figures())["b-maps"].figure.axes
    assert (left.get_title(), left.get_ylabel(), right.get_title()) == ("truth", "cause", "m\n0 to 5")
    assert [label.get_text() for label in left.get_yticklabels()] == ["action", "ball", "paddle"]
    assert (left.images[0].get_array().mask == ~scored).all()
    assert right.images[0].get_array()[0, 2] == 5
    assert {line.get_marker(): line.get_xydata().tolist() for line in right.lines} == {"o": [[2, 0]], "x": [[0, 1]]}


def test_a_thumbnail_is_darkest_at_the_strongest_edge_and_still_shows_a_weak_one():
    scores = np.zeros((4, 4))
    scores[0, 3], scores[2, 1] = 1, 0.02
    light = imread(io.BytesIO(thumbnail(scores)))[..., :3].mean(axis=2)
    assert light[0, 3] == light.min()
    assert light[2, 1] < light[3, 0] - 0.05


def test_reliability_pools_the_cases_of_each_data_set_and_shows_its_counts(folder):
    rng, scored = np.random.default_rng(0), ~np.eye(12, dtype=bool)
    chances = rng.uniform(0.2, 1, (3, 12, 12))
    truths = rng.random((3, 12, 12)) < chances**2
    for number, dataset in enumerate("dde"):
        reference, case = Reference(tuple("abcdefghijkl"), scored, truths[number]), f"n={number}"
        graph = cb.Graph(chances[number], probabilities=chances[number])
        folder.add_result("judge", graph, reference, dataset=dataset, case=case)
        folder.add_result("ranker", graph.replace(probabilities=None), reference, dataset=dataset, case=case)
    figures = dict(folder.contents().figures())
    above, below = figures["b-reliability-d"].figure.axes
    pooled = chances[:2, scored].ravel()
    shares, means = calibration_curve(truths[:2, scored].ravel(), pooled, n_bins=10)
    _, only = above.lines
    np.testing.assert_allclose(only.get_xydata(), np.column_stack([means, shares]))
    assert [int(text.get_text()) for text in below.texts] == np.histogram(pooled, 10, (0, 1))[0][2:].tolist()
    assert "b-reliability-e" in figures
