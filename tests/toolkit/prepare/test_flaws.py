"""Each flaw is named and fitted, data without one is left alone, and no recorded value changes."""

import numpy as np
import pytest
from scipy.signal import lfilter

import causalbench as cb
from causalbench.data.calendar import Calendar
from causalbench.toolkit.prepare.pipeline import prepare

ROWS = 1200
STEPS = np.arange(ROWS)[:, None]
OUTSIDE = {
    "Cycles": 3 * np.sin(2 * np.pi * STEPS / 17.3 + [0, 1, 2]) + np.cos(4 * np.pi * STEPS / 17.3),
    "Trends": [6, -5, 8] * (STEPS / ROWS) ** 2,
    "Level shifts": [4, -3, 5] * (STEPS >= 700),
}


def clean(seed=0, rows=ROWS, memory=0.5):
    """Three autoregressions, of which the first drives the second after one step."""
    noise = np.random.default_rng(seed).standard_normal((rows, 3))
    values = lfilter([1], [1, -memory], noise, axis=0)
    values[:, 1] = lfilter([1], [1, -memory], noise[:, 1] + 0.6 * np.append(0, values[:-1, 0]))
    return values


def headings(prepared):
    return [sentence.split(":")[0] for sentence in prepared.sentences]


def agreement(first, second):
    return min(np.corrcoef(one, other)[0, 1] for one, other in zip(first.T, second.T, strict=True))


@pytest.mark.parametrize("heading", OUTSIDE)
def test_what_came_from_outside_is_fitted_and_the_recording_stays(heading):
    flawed = clean() + OUTSIDE[heading]
    prepared = prepare(cb.Series(flawed))
    assert headings(prepared) == [heading]
    assert agreement(flawed, clean()) < 0.7 < 0.98 < agreement(prepared.adjusted.values, clean())
    np.testing.assert_array_equal(prepared.series.values, flawed)


def test_a_period_is_named_in_steps_or_by_the_calendar():
    assert "17.3 steps" in prepare(cb.Series(clean() + OUTSIDE["Cycles"])).sentences[0]
    hourly = Calendar(np.zeros(ROWS), np.arange(ROWS), 3600.0 * np.arange(ROWS))
    daily = clean() + 2 * np.sin(2 * np.pi * STEPS / 24 + [0, 1, 2])
    assert "period of a day" in prepare(cb.Series(daily, calendar=hourly)).sentences[0]


def test_only_the_kinds_asked_for_are_allowed_for():
    series = cb.Series(clean() + OUTSIDE["Cycles"] + OUTSIDE["Trends"])
    assert headings(prepare(series)) == ["Cycles", "Trends"]
    assert headings(prepare(series, ["cycles"])) == ["Cycles"]
    np.testing.assert_array_equal(prepare(series, "none").adjusted.values, series.values)


@pytest.mark.parametrize("memory", [0, 0.5, 0.9])
def test_series_without_a_flaw_are_left_alone(memory):
    assert [seed for seed in range(5) if prepare(cb.Series(clean(seed, memory=memory))).sentences] == []


def test_a_cycle_is_found_whole_when_its_strongest_line_is_a_harmonic():
    season = 3 * np.sin(2 * np.pi * STEPS / 4) + np.sin(2 * np.pi * STEPS / 12) + np.cos(2 * np.pi * STEPS / 2.4)
    assert [term.period for term in prepare(cb.Series(clean() + season)).nuisance.terms] == [12]


def test_a_systems_own_oscillation_is_no_outside_cycle():
    turn = 2 * np.pi / 20
    rotation = 0.97 * np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    values = np.random.default_rng(0).standard_normal((ROWS, 2))
    for step in range(1, ROWS):
        values[step] += values[step - 1] @ rotation
    assert np.corrcoef(values[20:, 0], values[:-20, 0])[0, 1] > 0.4
    assert prepare(cb.Series(values)).sentences == ()


def test_the_return_from_a_perturbation_is_no_trend():
    rng = np.random.default_rng(0)
    shocks = 0.1 * rng.standard_normal((6, 150, 3))
    shocks[:, 0] = 5 * rng.standard_normal((6, 3))
    assert "Trends" not in headings(prepare(cb.Series(lfilter([1], [1, -0.96], shocks, axis=1))))


def test_each_subjects_level_is_fitted():
    subjects = clean(rows=4000).reshape(-1, 100, 3)
    prepared = prepare(cb.Series(subjects + 3 * np.random.default_rng(1).standard_normal((40, 1, 3))))
    assert headings(prepared) == ["Subjects"]
    centred = subjects - subjects.mean(axis=1, keepdims=True)
    assert agreement(prepared.adjusted.values, centred.reshape(-1, 3)) > 0.9999


def test_a_multiplicative_scale_is_undone():
    prepared = prepare(cb.Series(np.exp(clean())))
    assert headings(prepared) == ["Skew"]
    assert agreement(prepared.adjusted.values, clean()) > 0.98


def test_cells_on_straight_lines_are_no_readings_and_the_other_columns_keep_theirs():
    values, steps = clean(), np.arange(ROWS)
    values[:, 1] = np.interp(steps, steps[::4], values[::4, 1])
    blank = np.isnan(prepare(cb.Series(values), ["filled"]).series.values)
    assert blank[steps % 4 > 0, 1].mean() > 0.99
    assert not blank[::4].any() and not blank[:, [0, 2]].any()


@pytest.mark.parametrize("seed", range(3))
def test_the_ramps_of_a_set_point_or_a_counter_are_readings(seed):
    rng, values, steps = np.random.default_rng(seed), clean(), np.arange(ROWS)
    corners = np.cumsum(rng.integers(15, 60, 40))
    values[:, 0] = np.interp(steps, corners, rng.normal(size=20).repeat(2))
    values[:, 1] = steps - np.append(0, corners)[np.searchsorted(corners, steps)]
    np.testing.assert_array_equal(prepare(cb.Series(values), ["filled"]).series.values, values)


def test_filled_gaps_are_found_in_a_series_that_rests_each_night():
    values, steps = clean(), np.arange(ROWS)
    sunlight, in_a_gap = np.exp(values[:, 0] / 3) * (steps % 24 > 10), (steps % 24 > 15) & (steps % 24 < 20)
    values[:, 0] = np.interp(steps, steps[~in_a_gap], sunlight[~in_a_gap])
    np.testing.assert_array_equal(np.isnan(prepare(cb.Series(values), ["filled"]).series.values[:, 0]), in_a_gap)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        (lambda values: (1.8 * values[:, 0] + 32).round(1), "a duplicate of 'x0'"),
        (lambda values: values.sum(axis=1), "collinear with 'x0', 'x1', 'x2'"),
        (lambda values: np.convolve(values[:, 2], np.ones(5) / 5, "same"), "a moving mean of 'x2' over 5 rows"),
    ],
)
def test_a_column_that_was_computed_is_named(formula, words):
    prepared = prepare(cb.Series(np.column_stack([clean(), formula(clean())])))
    assert prepared.varies.tolist() == [True, True, True, False]
    assert words in prepared.sentences[0]


def test_a_second_sensor_is_no_copy():
    second = clean()[:, 0] + 0.02 * np.random.default_rng(1).normal(size=ROWS)
    assert prepare(cb.Series(np.column_stack([clean(), second]))).varies.all()


def test_units_and_the_order_of_columns_change_nothing():
    flawed = clean() + OUTSIDE["Cycles"] + OUTSIDE["Level shifts"]
    plain = prepare(cb.Series(flawed)).adjusted.values
    other = prepare(cb.Series(flawed[:, ::-1] * [1e-9, 1e9, -3] + [0, 1e10, 7])).adjusted.values
    np.testing.assert_allclose(((other - [0, 1e10, 7]) / [1e-9, 1e9, -3])[:, ::-1], plain, atol=1e-3)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("method", "flaw"),
    [("granger", flaw) for flaw in ("cycles", "trends", "shifts", "subjects", "skew", "block-gaps")]
    + [("ciln-plus", flaw) for flaw in ("cycles", "subjects:rows=10", "spikes", "scattered-gaps", "filled-in")],
)
def test_discover_finds_the_one_edge_under_a_flaw(load_case, catalog, method, flaw):
    case = load_case("sparse-system:variables=4,edges=1,bent=0,steps=2000")
    flawed = catalog.component("transform", flaw, {}).apply(case, np.random.default_rng(0)).data
    np.testing.assert_array_equal(cb.discover(flawed, method, fdr=0.001, workers=0).significant(), case.truth)


def test_rivers_from_different_decades_give_no_edge(load_case):
    assert not cb.discover(load_case("spliced:source=rivers").data, workers=0).significant().any()
