"""What a GPU would be given, checked on the CPU."""

import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

import causalbench as cb
from causalbench_ciln import Ciln, schedules
from causalbench_ciln.channel import Blend
from causalbench_ciln.networks import Networks, Problem
from causalbench_ciln.schedules import batches
from causalbench_ciln.stack import Step
from causalbench_ciln.torch_stack import TorchStack
from causalbench_ciln.windows import Windows

TORCH_ON_THE_CPU = "cpu:0"
"""Any device but "cpu" gets the GPU's code."""


def noise(columns, steps=60):
    return cb.Series(np.random.default_rng(0).standard_normal((steps, columns)))


def stack_of(networks):
    """With 6 inputs and two hidden layers of 8, and its batches of 16."""
    rng, windows = np.random.default_rng(0), Windows.of(noise(3), 2)
    targets = rng.standard_normal((networks, len(windows), 1), dtype=np.float32)
    problem = Problem(windows, targets, np.ones(targets.shape[:2], bool), np.arange(6), Blend())
    return TorchStack(problem, Networks.initial(problem, (8, 8), rng), "cpu"), batches(58, 16, 8, rng)


def bits(method, series):
    context = cb.Context(np.random.default_rng(0), TORCH_ON_THE_CPU, gpu=True)
    return method.work(series, cb.Unit({"targets": np.arange(series.n_variables)}), context)["bits"]


@pytest.mark.parametrize("networks", [2, 40])
def test_a_step_neither_copies_nor_waits_and_its_launches_do_not_grow(count_operations, networks):
    stack, source = stack_of(networks)
    counts = [
        count_operations(lambda steps=steps: stack.train([Step(*next(source), 0.01, 0.03) for _ in range(steps)]))
        for steps in (1, 1, 11)
    ]
    assert (counts[2].copies, counts[2].waits) == (2, 0)
    assert (counts[2].launches - counts[1].launches) / 10 < 200


def test_a_step_multiplies_no_more_than_the_cpu_kernels():
    stack, source = stack_of(5)
    with FlopCounterMode(display=False) as counter:
        stack.train([Step(*next(source), 0.01, 0.03)])
    # For each row, the inputs and the noise go forward and give a gradient; the later layers also pass one back.
    rows = 16 * (2 * (6 * 8 + 8 * 8) + 3 * (8 * 8 + 8))
    factoring_the_noise = 3 * 6 * 8 * 8
    assert 5 * rows <= counter.get_total_flops() / 2 <= 5 * (rows + factoring_the_noise)


@pytest.mark.parametrize(
    ("columns", "restarts", "sizes"), [(3, 1, [1] * 3), (30, 1, [4] * 6 + [3] * 2), (1000, 3, [143] * 18 + [142] * 3)]
)
def test_a_gpu_gets_the_cpus_networks_in_even_units(columns, restarts, sizes):
    method, series = Ciln(restarts=restarts), noise(columns)
    cpu, gpu = (
        [unit.inputs["targets"] for unit in method.split(series, [], cb.Context(np.random.default_rng(0), gpu=gpu))]
        for gpu in (False, True)
    )
    assert list(map(len, gpu)) == sizes
    np.testing.assert_array_equal(np.concatenate(gpu), np.concatenate(cpu))


def test_a_unit_is_halved_until_it_fits_and_gives_the_same(monkeypatch):
    monkeypatch.setattr(schedules, "QUICK_STEPS", 20)
    method, series, tried = Ciln(lags=4), noise(5), []
    whole, train = bits(method, series), TorchStack.train

    def within_memory(stack, steps):
        tried.append(len(stack.gates()))
        if tried[-1] > room:
            raise torch.cuda.OutOfMemoryError("CUDA out of memory")
        train(stack, steps)

    monkeypatch.setattr(TorchStack, "train", within_memory)
    room = 2
    np.testing.assert_allclose(bits(method, series), whole, rtol=1e-4)
    assert list(dict.fromkeys(tried)) == [5, 3, 2, 1]
    room = 0
    with pytest.raises(torch.cuda.OutOfMemoryError):
        bits(method, series)
