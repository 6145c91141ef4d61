"""No field of a data type is lost when it is permuted, stored or passed through the engine."""

import inspect

import numpy as np
import pytest

import causalbench as cb
from causalbench.store import codec
from causalbench.store.records import read_record, write_record

CODES = 10.0 * np.arange(3)[:, None] + np.arange(3)
"""Each edge's value spells its cause and its effect."""


def full_graph(codes=CODES):
    fields = {
        "scores": codes,
        "lags": codes + 1,
        "p_values": codes / 100,
        "selected": codes > 5,
        "probabilities": np.where(codes == 2, np.nan, codes / 25),
        "restarts": [codes, -codes],
        "names": ["a", "b", "c"],
        "details": {"lags": 3},
        "by_edge": {"sign": np.sign(codes - 11)},
        "by_lag": {"slope": codes[:, :, None] * [1, 2, 3, 4]},
        "by_link": {"same-step": codes + codes.T},
        "adjustments": ["Nothing much."],
    }
    # The answers are attached by `discover`, after the engine, and are never stored.
    assert fields.keys() == inspect.signature(cb.Graph).parameters.keys() - {"answers"}
    return cb.Graph(**fields)


def full_case():
    values = np.arange(3) + np.zeros((7, 1))
    calendar = cb.Calendar([0, 0, 0, 0, 0, 1, 1], [0, 1, 2, 5, 6, 0, 1], 60.0 * np.array([0, 1, 2, 5, 6, 50, 51]))
    series = cb.Series(
        np.split(values, [3, 5]),
        ["a", "b", "c"],
        types=["continuous", "categorical", "continuous"],
        roles=["exogenous", cb.Series(values).roles[0], "control"],
        calendar=calendar,
    )
    return cb.Case(series, CODES % 2, scored=CODES != 21, lags=CODES, signs=CODES - 11, lagged_only=True)


def contents(value):
    """All attributes, whatever they are, as plain values."""
    if hasattr(value, "__dict__"):
        return {name: contents(one) for name, one in vars(value).items()}
    return value


def stored(record, folder):
    write_record(folder / "record.npz", record)
    return read_record(folder / "record.npz")


def test_a_graph_is_permuted_in_every_array():
    order = [2, 0, 1]
    expected = full_graph(CODES[np.ix_(order, order)]).replace(names=["c", "a", "b"])
    np.testing.assert_equal(vars(full_graph().select(order)), vars(expected))


def test_every_type_comes_back_from_the_store(tmp_path):
    directions = cb.Directions([1, -2], probabilities=[0.7, 0.1], names=["p", "q"], details={"voters": 3})
    for result in (full_graph(), directions):
        np.testing.assert_equal(vars(codec.decode_result(stored(result.to_record(), tmp_path))), vars(result))
    case = full_case()
    reference = codec.Reference.from_record(stored(codec.Reference.of(case).to_record(), tmp_path))
    loaded = codec.decode_case(stored(case.data.to_record(), tmp_path), reference)
    np.testing.assert_equal(contents(loaded), contents(case))


def test_a_case_keeps_its_truth_with_its_variables():
    case = full_case().select([2, 1])
    assert (case.data.names, case.data.roles[0], case.data.types[1]) == (("c", "b"), "control", "categorical")
    assert (case.lags.tolist(), case.signs[0, 1], case.scored[0, 1]) == ([[22, 21], [12, 11]], 1, False)


class Echoing(cb.SeriesMethod):
    """Each column holds its variable's first position, so this answers with the codes in any order."""

    def run(self, series, context):
        first = series.values[0]
        seen = {"roles": [series.roles[one] for one in np.argsort(first)], "steps": series.calendar.steps}
        seen["types"] = [series.types[one] for one in np.argsort(first)]
        return full_graph(10 * first[:, None] + first).replace(details=seen)


def test_every_field_survives_the_disguise_and_the_store(run_toys):
    series = full_case().data
    for graph in run_toys(Echoing, full_case(), seeds=range(4))[1]:
        seen = {"roles": list(series.roles), "steps": [0, 1, 2, 5, 6, 0, 1], "types": list(series.types)}
        np.testing.assert_equal(vars(graph), vars(full_graph().replace(details=seen)))


def test_a_metric_sees_lags_signs_and_links_beside_their_edges():
    found = codec.Reference.of(full_case()).compare(full_graph())
    codes = 10 * found.causes + found.effects
    assert codes.tolist() == [1, 2, 10, 12, 20]
    np.testing.assert_array_equal([found.scores, found.true_lags, found.lags - 1], [codes] * 3)
    np.testing.assert_array_equal([found.signs, found.true_signs], [np.sign(codes - 11)] * 2)
    assert found.linked.all()


def test_windows_with_missing_cells_and_their_rows():
    values = np.arange(8.0)[:, None] * [1, 1]
    values[2, 1] = np.nan
    series = cb.Series(np.split(values, [5]))
    assert series.window_rows(1).tolist() == [1, 4, 6, 7]
    past, present = series.windows(1, complete=False)
    assert series.window_rows(1, complete=False).tolist() == present[:, 0].tolist() == [1, 2, 3, 4, 6, 7]
    assert np.isnan(past[2, 1, 0])


def test_a_calendar_measures_its_step_across_gaps_and_not_across_trials():
    assert full_case().data.calendar.step_seconds == 60


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: cb.Graph(CODES, by_link={"same-step": CODES}), "symmetric"),
        (lambda: cb.Graph(CODES, by_link={"same step": CODES}), "did you mean 'same-step'"),
        (lambda: cb.Graph(CODES, by_lag={"slope": CODES}), r"lags \+ 1"),
        (lambda: cb.Graph(CODES, by_edge={"../x": CODES}), "use letters"),
        (lambda: cb.Graph(CODES, probabilities=CODES), "probabilities must lie between 0 and 1"),
        (lambda: cb.Graph(CODES, probabilities=[0.5]), "probabilities must have shape"),
        (lambda: cb.Series(CODES, roles=["control"]), "one role for each"),
        (lambda: cb.Series(CODES, calendar=cb.Calendar([0], [0])), "3 rows"),
        (lambda: cb.Case(cb.Series(CODES), lags=CODES), "with its truth"),
        (lambda: cb.Case(cb.Series(CODES), np.full((3, 3), np.inf)), "must be finite"),
        (lambda: cb.Case(cb.Pairs([np.arange(60.0).reshape(30, 2)] * 2), [1, np.nan]), "pair 1 is NaN"),
    ],
)
def test_bad_fields_are_refused(make, words):
    with pytest.raises(cb.InputError, match=words):
        make()
