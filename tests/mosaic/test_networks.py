from itertools import pairwise

import numpy as np
import pytest
import torch

import causalbench as cb
from causalbench_datasets.pairs.shared_mechanism import mixed_sources
from causalbench_mosaic import Mosaic
from causalbench_mosaic.members import train_batch
from causalbench_mosaic.networks import Lessons, Network, Shape
from causalbench_mosaic.shared_model import SharedModel
from causalbench_mosaic.stack import Stack
from causalbench_mosaic.training import train

SAMPLES = [np.random.default_rng(size).normal(0, size / 50, (size, 2)) for size in (20, 50, 100, 400)]
SUBSETS = [[0, 3], [0, 1, 2, 3], [1, 2, 3]]
SHAPES = [Shape(1, 8, False), Shape(3, 5, False), Shape(2, 6, True)]


def networks(samples=SAMPLES):
    lessons, rng = Lessons(samples), np.random.default_rng(0)
    settings = zip(SHAPES, SUBSETS, (0.005, 0.01, 0.03), strict=True)
    return [Network(shape, lessons, np.array(subset), rate, rng) for shape, subset, rate in settings]


def plain_features(layers, points):
    """One network, written as the textbook has it."""
    for layer in layers[:-1]:
        pieces = layer[:, :, 1:] @ points + layer[:, :, :1]
        points = torch.maximum(*pieces) if len(pieces) == 2 else pieces[0].abs()
    return points


def test_compiled_training_agrees_with_torchs_own_adam():
    trained, steps = networks(), 8
    train(trained, steps)
    for start, end in zip(networks(), trained, strict=True):
        parameters, batches = torch.tensor(start.parameters, requires_grad=True), Stack([start], "cpu")
        parameters.register_hook(torch.tensor(start.rates > 0).mul)
        bounds, optimizer = list(pairwise([0, *start.sizes.prod(axis=1).cumsum()])), torch.optim.Adam([parameters])
        for step in range(steps):
            layers = [parameters[low:high].view(*size) for (low, high), size in zip(bounds, start.sizes, strict=True)]
            (points,), (classes,) = batches.draw()
            logits = layers[-1][0, :, 1:] @ plain_features(layers, points) + layers[-1][0, :, :1]
            optimizer.param_groups[0]["lr"] = float(start.rates.max()) * min(1, 2 - 2 * step / steps)
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(logits.T, classes).backward()
            optimizer.step()
        expected = plain_features(layers, torch.tensor(SAMPLES[3].T, dtype=torch.float32)).detach()
        np.testing.assert_allclose(end.features(SAMPLES[3]), expected, atol=2e-3)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_stack_of_mixed_shapes_trains_each_network_as_a_core_does(device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    stacked, compiled = networks(), networks()
    Stack(stacked, device).train(8)
    train(compiled, 8)
    for one, other, start in zip(stacked, compiled, networks(), strict=True):
        assert np.abs(one.parameters - start.parameters).max() > 0.02
        np.testing.assert_allclose(one.parameters, other.parameters, atol=1e-3)


def test_a_step_of_a_stack_neither_copies_nor_waits(count_operations):
    stack = Stack(networks(), "cpu")
    few, many = (count_operations(lambda steps=steps: stack.train(steps)) for steps in (1, 3))
    assert many.copies == many.waits == 0
    assert (many.launches - few.launches) / 2 < 130


def test_batches_take_evenly_from_a_networks_own_pairs_and_reach_every_row():
    marked = [np.column_stack([np.full(len(one), index), range(len(one))]) for index, one in enumerate(SAMPLES)]
    stack = Stack(networks(marked), "cpu")
    points, classes = (
        torch.cat(drawn, dim=-1).numpy() for drawn in zip(*(stack.draw() for _ in range(120)), strict=True)
    )
    for subset, (pair, row), labels in zip(SUBSETS, points, classes, strict=True):
        np.testing.assert_array_equal(pair, np.array(subset)[labels])
        np.testing.assert_allclose(np.bincount(labels) / len(labels), 1 / len(subset), atol=0.015)
        assert set(row[pair == 3]) == set(range(400))


def test_only_an_asymmetric_networks_first_feature_ignores_the_second_input():
    train(trained := networks(), 10)
    moved = [(one.features(SAMPLES[0]) != one.features(SAMPLES[0] + [0, 1])).any(axis=1).tolist() for one in trained]
    assert moved == [[True, True], [True, True], [False, True]]


def test_restarts_keep_the_better_classifier_for_each_subset():
    pairs, rng = cb.Pairs(list(mixed_sources(np.random.default_rng(0), 4, 100)[0] ** 3)), np.random.default_rng(0)
    unit = cb.Unit({"first": 0}, SUBSETS, np.array([np.isin(range(4), subset) for subset in SUBSETS], int))
    options = Mosaic(restarts=8, depths=[3], widths=[2, 24], steps=60).options
    assert [network.sizes[0, 1] for network, _ in train_batch(pairs, unit, options, cb.Context(rng))] == [24] * 3


def test_training_recovers_the_sources_and_the_direction():
    rng = np.random.default_rng(0)
    samples, sources = mixed_sources(rng, 40, 512)

    def recovery(model):
        found = model.components(samples[20:].reshape(-1, 2))
        match = np.abs(np.corrcoef(found, np.abs(sources[20:].reshape(-1, 2).T))[:2, 2:])
        return max(np.trace(match), np.trace(match[::-1])) / 2

    untrained, trained = (SharedModel(list(samples[:20]), Shape(3, 16, False), steps, rng) for steps in (1, 1500))
    assert recovery(untrained) < 0.7 < 0.85 < recovery(trained)
    assert np.mean([trained.margin(sample, 1) > 0 for sample in samples[20:]]) >= 0.9


@pytest.mark.filterwarnings("error")
def test_a_shared_model_takes_any_common_unit_and_refuses_a_pair_in_another():
    plain, huge, tiny = (
        SharedModel([sample * unit for sample in SAMPLES], Shape(1, 4, False), 3, np.random.default_rng(0))
        for unit in (1, 2.0**700, 2.0**-700)
    )
    margin = plain.margin(SAMPLES[1], 1)
    assert huge.margin(SAMPLES[1] * 2.0**700, 1) == tiny.margin(SAMPLES[1] * 2.0**-700, 1) == margin != 0
    with pytest.raises(cb.InputError, match="similar units"):
        plain.margin(SAMPLES[1] * 1e45, 1)
