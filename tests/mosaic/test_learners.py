"""The three methods as the harness runs them."""

import numpy as np
import pytest

import causalbench as cb
from causalbench.engine.placement import Placement
from causalbench.engine.solve import solve
from causalbench_datasets.pairs import SharedMechanism, VariedPairs
from causalbench_mosaic import Mosaic, MosaicPlus, MosaicTcl, plus

ENSEMBLE = Mosaic(networks=50, steps=5, training_threshold=0.3, validation_threshold=0.3)
LEARNERS = [MosaicTcl(steps=5), ENSEMBLE, MosaicPlus(networks=50)]
VARIANTS = [
    MosaicTcl(steps=5, rule=2, mlp="asymmetric"),
    Mosaic(networks=50, steps=5, rule=2, restarts=2),
    Mosaic(networks=50, steps=5, ica="training", measure="ranks", scaling="range", weighted=False),
]
SMALL = VariedPairs(pairs=12, rows=40).load(0, {})


@pytest.fixture(autouse=True)
def brief_training(monkeypatch):
    monkeypatch.setattr(plus, "STEPS", 5)


@pytest.fixture
def scores(catalog):
    def run(method, samples, truth, protocol, groups=None, scored=None):
        case = cb.Case(cb.Pairs(samples, groups=groups), truth, scored=scored)
        return solve(case, method, catalog, protocol=protocol, placement=Placement(0, device="cpu")).scores

    return run


@pytest.mark.parametrize(
    "method", LEARNERS + VARIANTS, ids=lambda method: f"{method.name} {sorted(method.options.model_fields_set)}"
)
def test_swapping_a_pair_negates_its_score_and_no_other(scores, method):
    signs, groups = np.tile([1, -1, -1], 4), np.arange(12) // 2
    swapped = [sample[:, ::sign] for sample, sign in zip(SMALL.data.samples, signs, strict=True)]
    before = scores(method, SMALL.data.samples, SMALL.truth, "group-out", groups)
    after = scores(method, swapped, SMALL.truth ^ (signs < 0), "group-out", groups)
    assert before.any()
    np.testing.assert_array_equal(after, before * signs)


@pytest.mark.parametrize("method", LEARNERS, ids=lambda method: method.name)
@pytest.mark.parametrize(("protocol", "held_out"), [("pair-out", [0]), ("group-out", [0, 1])])
def test_a_held_out_label_changes_only_the_other_pairs(scores, method, protocol, held_out):
    groups, changed = np.arange(12) // 2, np.isin(range(12), held_out)
    before, after = (
        scores(method, SMALL.data.samples, truth, protocol, groups, np.arange(12) < 4)
        for truth in (SMALL.truth, SMALL.truth ^ changed)
    )
    assert before[changed].all()
    np.testing.assert_array_equal(after[changed], before[changed])
    assert (after != before).any()


@pytest.mark.parametrize(
    "method",
    [MosaicTcl(steps=5), Mosaic(networks=50, steps=5), MosaicPlus(networks=25)],
    ids=lambda method: method.name,
)
def test_random_labels_give_chance(scores, method):
    credits = []
    for seed in range(4):
        samples = VariedPairs(pairs=30, rows=30).load(seed, {}).data.samples
        labels = np.random.default_rng(100 + seed).choice([-1, 1], 30)
        calls = np.sign(scores(method, samples, labels, "group-out", np.arange(30) // 3))
        credits += (calls == labels)[calls != 0].tolist()
    assert len(credits) > 100  # A method that decided nothing would be at chance too.
    assert np.mean(credits) == pytest.approx(0.5, abs=0.13)


def test_the_vote_is_the_posters_sum_over_selected_networks():
    # Pairs 0 and 1 train, 2 to 4 validate, and 5 is asked. All labels are +1.
    margins = [
        [1, 1, 1, 1, -1, 0.1],  # votes for
        [1, 1, 1, 1, 1, -5],  # votes against
        [1, -1, 1, 1, 1, 1],  # training accuracy only 0.5
        [1, 1, 1, -1, -1, 1],  # validation accuracy 1 / 3
    ]
    independence = np.array([[0.9, 0.7, 0, 0, 0, 0.5], [0.2, 0.4, 1, 1, 1, 0.6], [1] * 6, [1] * 6])
    stages = [[cb.Part({}, {"margins": np.array(margins), "independence": independence}, [[0, 1]] * 4)]]
    pairs, fold = cb.Pairs(SMALL.data.samples[:6]), cb.Fold(np.array([5]), np.array([1, 1, 1, 1, 1, 0]))
    context = cb.Context(np.random.default_rng(0))

    found = Mosaic().predict(pairs, fold, stages, context)
    assert found.scores == pytest.approx([0.8 * 0.5 - 0.3 * 0.6])
    assert found.details == {"voters": 2}
    assert Mosaic(validation_threshold=0.7).predict(pairs, fold, stages, context).scores == pytest.approx([-0.18])
    assert Mosaic(weighted=False).predict(pairs, fold, stages, context).scores.tolist() == [0]
    assert Mosaic().predict(pairs, fold, [[]], context).scores.tolist() == [0]


@pytest.mark.parametrize(("networks", "restarts", "count"), [(300, 1, 8), (300, 10, 16), (3000, 1, 16)])
def test_the_plan_has_even_units_for_eight_gpus_and_uses_only_labelled_pairs(networks, restarts, count):
    pairs = cb.Pairs([SMALL.data.samples[0]] * 90, labelled=np.arange(90) >= 10)
    method = Mosaic(networks=networks, restarts=restarts)
    units, on_cores = (method.split(pairs, [], cb.Context(np.random.default_rng(0), gpu=gpu)) for gpu in (True, False))
    subsets = [subset for unit in units for subset in unit.trains_on]
    assert units == on_cores and all(unit.gpu for unit in units)
    assert (len(units), len(subsets)) == (count, networks)
    assert np.ptp([len(unit.trains_on) for unit in units]) <= 1
    assert {len(set(subset)) for subset in subsets} == set(range(4, 33))
    assert set().union(*subsets) == set(range(10, 90))


@pytest.mark.parametrize(("method", "labels", "needed"), [(Mosaic(), 7, 8), (MosaicTcl(), 2, 3)])
def test_too_few_labels_are_declined_with_the_reason(scores, method, labels, needed):
    with pytest.raises(cb.InputError, match=f"at least {needed} labelled pairs to learn from, and has {labels}"):
        scores(method, SMALL.data.samples, SMALL.truth, "holdout", scored=np.arange(12) >= labels)


def test_too_many_labels_are_declined_with_the_reason():
    assert "at most 2,000" in MosaicPlus().decline(cb.Pairs([SMALL.data.samples[0]] * 2001, labelled=np.ones(2001)))


@pytest.mark.parametrize(
    ("sample", "reason"),
    [
        (np.column_stack([np.arange(30), np.ones(30)]), "constant"),
        (np.arange(20).reshape(10, 2), "at least 20"),
        (np.arange(90).reshape(30, 3), "exactly two columns"),
    ],
)
def test_unusable_pairs_are_refused_with_the_reason(sample, reason):
    with pytest.raises(cb.InputError, match=reason):
        cb.Pairs([sample])


def test_tcl_orients_unseen_pairs_of_a_shared_mechanism(scores):
    case = SharedMechanism().load(1, {})
    found = scores(MosaicTcl(steps=1000), case.data.samples, case.truth, "holdout", scored=case.scored)
    assert np.mean(((found > 0) == case.truth)[case.scored]) >= 0.85


def test_a_few_labels_leave_the_shipped_model_mostly_in_charge(scores):
    case = VariedPairs(pairs=40, rows=300).load(2, {})
    alone = scores(MosaicPlus(), case.data.samples, case.truth, "no-labels")
    for labels in (1, 3):
        helped = scores(MosaicPlus(), case.data.samples, case.truth, "holdout", scored=np.arange(40) >= labels)
        assert (helped != alone)[labels:].all()
        assert np.mean((np.sign(helped) == np.sign(alone))[labels:]) >= 0.85


def test_labels_teach_mosaic_plus_what_its_shipped_model_gets_wrong(scores):
    case = VariedPairs(family="multiplicative", pairs=80, rows=200).load(0, {})
    scored, backwards = np.arange(80) >= 50, ~case.truth
    found = scores(MosaicPlus(networks=25), case.data.samples, backwards, "holdout", scored=scored)
    assert np.mean(((found > 0) == backwards)[scored]) >= 0.7
