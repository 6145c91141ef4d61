"""The CPU kernels against a plain network under autograd, and against the torch stack."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest
import torch
from numba.core.codegen import get_host_cpu_features

import causalbench as cb
from causalbench_ciln.channel import Additive, Blend
from causalbench_ciln.cpu.lane_stack import LaneStack
from causalbench_ciln.networks import Networks, Problem
from causalbench_ciln.schedules import batches
from causalbench_ciln.stack import Step
from causalbench_ciln.torch_stack import TorchStack
from causalbench_ciln.windows import Windows

PRICE = 0.05


def make(columns=6, hidden=(8, 8), outputs=1, channel=None, count=3, steps=45):
    rng = np.random.default_rng(0)
    windows = Windows.of(cb.Series(rng.standard_normal((steps, columns))), 2)
    targets = rng.standard_normal((count, len(windows), outputs), dtype=np.float32)
    trains = rng.random((count, len(windows))) < 0.8
    problem = Problem(windows, targets, trains, np.tile(np.arange(columns), 2), channel or Blend())
    networks = Networks.initial(problem, hidden, rng)
    for bias in networks.biases:
        bias += rng.normal(0, 0.3, bias.shape)
    networks.gates[:] = rng.uniform(0.2, 1, networks.gates.shape) - isinstance(problem.channel, Blend)
    return problem, networks


def parameters(networks):
    return [*networks.weights, *networks.biases, networks.gates]


def plain(problem, networks, which, input_noise):
    """One network's error and gradient by equation 5, with noise on every input."""
    leaves = [torch.tensor(one[which], dtype=torch.float64, requires_grad=True) for one in parameters(networks)]
    layers = len(networks.weights)
    past = torch.tensor(problem.windows.past(slice(None)), dtype=torch.float64)
    scale = leaves[2 * layers][problem.gate_of_input]
    blend = isinstance(problem.channel, Blend)
    scale = scale.exp() if blend else scale
    values = (past + scale * torch.tensor(input_noise)) / ((1 + scale**2).sqrt() if blend else 1)
    for layer in range(layers):
        values = (torch.selu(values) if layer else values) @ leaves[layer] + leaves[layers + layer]
    error = (values - torch.tensor(problem.targets[which])).square().sum(dim=-1)[..., problem.trains[which]].mean()
    (error + PRICE / 2 * torch.log(1 + 1 / scale**2).sum()).backward()
    return error.item(), [leaf.grad.numpy() for leaf in leaves]


def lanes(problem, networks):
    stack = LaneStack(problem, networks)
    stack.set_prices(np.array(PRICE))
    return stack


@pytest.mark.parametrize(
    "shape",
    [
        {},
        {"hidden": (5,)},
        {"hidden": (11, 3, 17), "outputs": 3},
        {"channel": Additive()},
        # More rows and inputs than the kernels take at a time.
        {"steps": 151, "columns": 15},
    ],
    ids=" ".join,
)
def test_kernels_equal_autograd_at_the_matching_input_noise(shape):
    problem, networks = make(**shape)
    rows = np.arange(len(problem.windows))
    noise = np.random.default_rng(1).standard_normal((len(rows), networks.biases[0].shape[1]), dtype=np.float32)
    stack = lanes(problem, networks)
    gradient, errors = stack.gradient(rows, noise), stack.take_errors()[0]
    for which in range(3):
        gain = problem.channel.gains(networks.gates[which, problem.gate_of_input, None])[1]
        basis, mixing = np.linalg.qr((networks.weights[0][which] * gain).astype(float))
        error, expected = plain(problem, networks, which, noise @ (basis * np.sign(np.diag(mixing))).T)
        assert errors[which] == pytest.approx(error, rel=1e-4)
        for found, wanted in zip(parameters(gradient), expected, strict=True):
            np.testing.assert_allclose(found[which], wanted, atol=2e-4)


@pytest.mark.parametrize("shape", [{}, {"columns": 1}, {"hidden": (16, 8)}], ids=str)
def test_loss_and_gradient_equal_the_plain_ones_in_expectation(shape):
    """Two inputs leave the covariance of eight units singular, and twelve leave that of sixteen so."""
    problem, networks = make(**shape, count=1)
    rng, rows, draws = np.random.default_rng(2), np.arange(len(problem.windows)), 1000
    stack, width = lanes(problem, networks), networks.biases[0].shape[1]
    samples = [
        np.concatenate([one.ravel() for one in parameters(stack.gradient(rows, noise))])
        for noise in rng.standard_normal((draws, len(rows), width), dtype=np.float32)
    ]
    error, expected = plain(
        problem, networks, 0, rng.standard_normal((2 * draws, len(rows), len(problem.gate_of_input)))
    )
    assert stack.take_errors()[0, 0] == pytest.approx(error, rel=0.01)
    standard_errors = np.std(samples, axis=0) / np.sqrt(draws)
    misses = np.abs(np.mean(samples, axis=0) - np.concatenate([one.ravel() for one in expected]))
    assert (misses < 6 * standard_errors + 1e-5).all()
    assert standard_errors.max() < 0.02


@pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]
)
@pytest.mark.parametrize("shape", [{"outputs": 2}, {"channel": Additive()}], ids=" ".join)
def test_torch_stack_follows_the_same_path(shape, device):
    problem, networks = make(**shape)
    stacks = [LaneStack(problem, networks), TorchStack(problem, networks, device)]
    for stack in stacks:
        stack.set_prices(np.array([[0.01], [0.1], [0.3]]))
        source = batches(len(problem.windows), 32, 8, np.random.default_rng(3))
        stack.train([Step(*next(source), 0.003, 0.01) for _ in range(10)])
        stack.measure(*next(source))
    np.testing.assert_array_equal(stacks[0].gates(), stacks[0].networks().gates)
    np.testing.assert_allclose(stacks[0].take_errors(), stacks[1].take_errors(), rtol=1e-3)
    for found, wanted, start in zip(*map(parameters, [*(one.networks() for one in stacks), networks]), strict=True):
        np.testing.assert_allclose(found, wanted, atol=2e-4)
        assert np.abs(found - start).max() > 0.005


@pytest.mark.skipif("+avx2" not in get_host_cpu_features(), reason="needs a processor that can act as a lesser one")
@pytest.mark.parametrize(
    ("features", "machine", "lanes_and_tile"), [("+avx,+avx2,+fma", platform.machine(), (8, 4)), ("", "arm64", (4, 8))]
)
def test_kernels_shaped_for_other_registers_agree_too_and_stay_in_bounds(features, machine, lanes_and_tile, tmp_path):
    code = f"""
import sys, unittest.mock, numba, pytest
with unittest.mock.patch("platform.machine", return_value={machine!r}):
    from causalbench_ciln.cpu.lanes import LANES, TILE
assert (LANES, TILE) == {lanes_and_tile}
sys.exit(pytest.main([{__file__!r}, "-n0", "-p", "no:cacheprovider", "-k", "autograd or same_path or beside"]))
"""
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], env=os.environ | settings | {"NUMBA_BOUNDSCHECK": "1"}, check=True)


def test_a_network_trains_the_same_beside_any_others():
    problem, networks = make(count=16)
    stacks = [lanes(problem, networks), lanes(problem.select([9]), networks.select([9]))]
    for stack in stacks:
        source = batches(len(problem.windows), 32, 8, np.random.default_rng(4))
        stack.train([Step(*next(source), 0.01, 0.03) for _ in range(20)])
    np.testing.assert_allclose(stacks[0].networks().gates[9], stacks[1].networks().gates[0], atol=1e-6)


def test_predictions_are_the_trainers_without_noise_and_shutting_zeroes_inputs():
    rng = np.random.default_rng(0)
    windows = Windows.of(cb.Series(rng.standard_normal((100, 3))), 2)
    targets = rng.standard_normal((1, 98, 1), dtype=np.float32)
    problem = Problem(windows, targets, np.ones((1, 98), bool), np.arange(6), Blend())
    stack, rows = LaneStack(problem, Networks.initial(problem, (8, 8), rng)), np.arange(98)
    stack.train([Step(rows, rng.standard_normal((98, 8), dtype=np.float32), 0.03, 0.1) for _ in range(30)])
    stack.take_errors()
    stack.measure(rows, np.zeros((98, 8), np.float32))
    past, shut = windows.past(rows), np.array([[False] * 6, np.arange(6) % 3 == 1])
    whole, without = stack.networks().predict(0, past, shut)
    assert np.mean((whole - targets[0, :, 0]) ** 2) == pytest.approx(stack.take_errors()[0, 0], rel=1e-4)
    np.testing.assert_allclose(without, stack.networks().predict(0, past * ~shut[1], shut[:1])[0], atol=1e-5)
