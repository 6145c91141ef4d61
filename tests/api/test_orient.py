import numpy as np
import pandas as pd
import pytest

import causalbench as cb
from causalbench.api.orient import DEFAULT_METHOD

LEARNER = """
import numpy as np
import causalbench as cb

class Skew(cb.PairLearner):
    '''Learns whether the cause is the more skewed column.'''
    name = "skew"

    def predict(self, pairs, fold, stages, context):
        skews = np.array([np.mean(((xy - xy.mean(0)) / xy.std(0)) ** 3, axis=0) @ [1, -1] for xy in pairs.samples])
        assert not fold.labels[fold.asked].any()
        scores = np.sign(fold.labels @ skews) * skews[fold.asked]
        return cb.Directions(scores, probabilities=1 / (1 + np.exp(-scores)))

@cb.hookimpl
def causalbench_methods():
    return [Skew]
"""


def pair(seed):
    rng = np.random.default_rng(seed)
    cause = rng.uniform(size=200)
    return np.column_stack([cause, cause**4 + 0.03 * rng.normal(size=200)])


def orient(pairs, method="reci", **options):
    return cb.orient(pairs, method, workers=0, **options)


def test_a_positive_score_means_that_the_first_column_is_the_cause():
    assert np.sign(orient([pair(0), pair(1)[:, ::-1]]).scores).tolist() == [1, -1]


@pytest.mark.parametrize(("method", "count", "tolerance"), [("reci", 10, 1e-6), (DEFAULT_METHOD, 3, 0.02)])
def test_swapping_renaming_and_rescaling_change_only_the_sign(method, count, tolerance):
    rng, pairs = np.random.default_rng(0), [pair(seed) for seed in range(count)]
    scores = orient(pairs, method).scores
    assert (scores > 0).all()
    swapped = [pd.DataFrame(sample[:, ::-1], columns=["z", "a"]) for sample in pairs]
    np.testing.assert_array_equal(orient(swapped, method).scores, -scores)
    rescaled = [(sample + rng.normal(size=2)) * 10 ** rng.uniform(-9, 9, 2) for sample in pairs]
    np.testing.assert_allclose(orient(rescaled, method).scores, scores, rtol=tolerance)


def test_an_empty_column_is_named():
    with pytest.raises(cb.InputError, match="'b' has no values"):
        orient(pd.DataFrame({"a": pair(0)[:, 0], "b": np.nan}))


def test_one_pair_needs_no_list():
    assert orient(pair(0)).scores == orient(pd.DataFrame(pair(0))).scores == orient([pair(0)]).scores


def test_an_unusable_pair_keeps_its_place_and_the_rest_carry_on():
    with pytest.warns(UserWarning, match="pair0 has 5 complete rows"):
        found = orient([pair(0)[:5], pair(1)])
    assert found.scores.tolist() == [0, orient(pair(1)).scores[0]]
    assert list(found.details) == ["pair0"]
    with pytest.raises(cb.InputError, match="constant"):
        orient(pair(0) * [1, 0])


def test_a_copied_column_is_undecided():
    with pytest.warns(UserWarning, match="undecided"):
        assert orient(pair(0)[:, [0, 0]]).scores == 0


def test_row_numbers_and_dates_are_passed_over_and_other_columns_need_the_flag():
    frame = pd.DataFrame(pair(0), columns=["a", "b"])
    expected = orient(frame).scores
    with pytest.warns(UserWarning, match="left out"):
        assert orient(frame.assign(id=range(200), day=pd.date_range("2020", periods=200))).scores == expected
    frame["c"] = np.sin(frame["a"])
    with pytest.raises(cb.InputError, match="choose two with columns="):
        orient(frame)
    assert orient(frame, columns=["b", "a"]).scores == -expected


def test_a_column_of_two_words_is_binary_unless_two_others_hold_numbers(tmp_path):
    frame, path = pd.DataFrame(pair(0), columns=["a", "b"]), tmp_path / "answers.csv"
    frame["high"] = np.where(frame["b"] > 0.1, "yes", "no")
    expected = orient(np.column_stack([frame["a"], frame["b"] > 0.1])).scores
    frame[["high", "a"]].to_csv(path, index=False)
    assert orient(frame, columns=["a", "high"]).scores == expected == pytest.approx(-orient(path).scores)
    with pytest.warns(UserWarning, match="left out 'high': text"):
        assert orient(frame).scores == orient(pair(0)).scores


def test_labelled_pairs_teach_a_learner(tmp_path):
    plugin, folder = tmp_path / "skew.py", tmp_path / "known"
    plugin.write_text(LEARNER)
    folder.mkdir()
    for seed in range(4):
        np.savetxt(folder / f"{seed}.txt", pair(seed))
    asked = [pair(10), pair(11)[:, ::-1]]
    found = orient(asked, "skew", labelled=folder, plugins=plugin)
    assert np.sign(found.scores).tolist() == np.sign(found.probabilities - 0.5).tolist() == [1, -1]
    reverse = [pair(seed)[:, ::-1] for seed in range(4)]
    np.testing.assert_allclose(orient(asked, "skew", labelled=reverse, plugins=plugin).scores, -found.scores)
    with pytest.raises(cb.InputError, match="does not learn"):
        orient(asked, labelled=folder)


@pytest.mark.parametrize(("chance", "cause"), [(0.59, "undecided"), (0.61, "first")])
def test_a_probability_near_a_half_is_undecided_and_keeps_its_score(chance, cause, recwarn):
    class Unsure(cb.PairMethod):
        def run(self, pairs, context):
            sign = np.sign([np.diff(np.median(sample, axis=0))[0] for sample in pairs.samples])
            return cb.Directions(-sign, probabilities=0.5 - sign * (chance - 0.5))

    found = orient(pair(0), Unsure)
    assert (found.table().cause[0], found.scores[0]) == (cause, 1)
    assert ["probability of only 0.59" in str(one.message) for one in recwarn] == [True] * (cause == "undecided")


@pytest.mark.parametrize(("value", "message"), [(-999, "read -999 as missing"), (57.3, "3 rows with an outlier")])
def test_markers_and_outliers_count_as_missing_rows(value, message):
    spoiled = pair(0)
    spoiled[:3, 0] = value
    with pytest.warns(UserWarning) as caught:
        assert orient(spoiled).scores == orient(pair(0)[3:]).scores
    assert message in str(caught[0].message)


def test_an_extreme_that_both_columns_share_is_kept():
    extreme = np.vstack([pair(0), [9, 9**4]])
    assert abs(orient(extreme).scores[0] - orient(pair(0)).scores[0]) > 1


@pytest.mark.parametrize(
    ("chance", "message"),
    [(0.5, "only 0.50; 'x1' has only 2 values, which hides .*; a common cause"), (0.9, "pair0: a common cause fits")],
)
def test_the_answer_names_a_coarse_column_and_a_common_cause(chance, message):
    class Wary(cb.PairMethod):
        def run(self, pairs, context):
            return cb.Directions([1.0], probabilities=[chance], common_cause=[0.7])

    with pytest.warns(UserWarning, match=message):
        found = orient(np.column_stack([pair(0)[:, 0], pair(0)[:, 1] > 0.1]), Wary)
    assert found.table().common_cause.tolist() == [0.7]


def test_a_time_series_is_pointed_to_discover():
    with pytest.warns(UserWarning, match=r"in 'pair1' each row depends on the one before.*`discover`"):
        orient([pair(0), np.cumsum(pair(1) - pair(1).mean(axis=0), axis=0)])
