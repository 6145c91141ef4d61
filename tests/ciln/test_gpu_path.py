"""What a GPU would be given, checked on the CPU."""

import numpy as np
import pytest

import causalbench as cb
from causalbench_ciln.channel import Blend
from causalbench_ciln.networks import Networks, Problem
from causalbench_ciln.schedules import batches
from causalbench_ciln.stack import Step
from causalbench_ciln.torch_stack import TorchStack
from causalbench_ciln.windows import Windows


@pytest.mark.parametrize("networks", [2, 40])
def test_a_step_neither_copies_nor_waits_and_its_launches_do_not_grow(count_operations, networks):
    rng = np.random.default_rng(0)
    windows = Windows.of(cb.Series(rng.standard_normal((60, 3))), 2)
    targets = rng.standard_normal((networks, len(windows), 1), dtype=np.float32)
    problem = Problem(windows, targets, np.ones(targets.shape[:2], bool), np.arange(6), Blend())
    stack, source = TorchStack(problem, Networks.initial(problem, (8, 8), rng), "cpu"), batches(58, 16, 8, rng)
    counts = [
        count_operations(lambda steps=steps: stack.train([Step(*next(source), 0.01, 0.03) for _ in range(steps)]))
        for steps in (1, 1, 11)
    ]
    assert (counts[2].copies, counts[2].waits) == (2, 0)
    assert (counts[2].launches - counts[1].launches) / 10 < 200
