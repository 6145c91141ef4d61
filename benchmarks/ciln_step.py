"""A training step of ciln for 30 targets against a plain PyTorch loop over them: same batch, one thread.

Usage: python benchmarks/ciln_step.py
"""

import argparse
import time
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from causalbench_ciln.channel import Blend
from causalbench_ciln.cpu.lane_stack import LaneStack
from causalbench_ciln.networks import Networks, Problem
from causalbench_ciln.schedules import QUICK_BATCH, QUICK_STEPS, batches
from causalbench_ciln.stack import NETWORKS_PER_STACK, Step
from causalbench_ciln.windows import Windows
from causalbench_datasets.series import CilnSynthetic

VARIABLES, LAGS, HIDDEN, PRICE = 30, 3, (8, 8), 0.01
INPUTS, STEPS = VARIABLES * LAGS, QUICK_STEPS // 10
LAYERS = list(pairwise([INPUTS, *HIDDEN, 1]))

Work = Callable[[], object]


def stacked_steps(windows: Windows, rng: np.random.Generator) -> Work:
    """As many steps as `ciln` takes at a time, with the drawing of their rows and noise."""
    stacks, size = [], NETWORKS_PER_STACK
    for first in range(0, VARIABLES, size):
        targets = windows.present.T[first : first + size, :, None]
        problem = Problem(windows, targets, np.ones(targets.shape[:2], bool), np.arange(INPUTS) % VARIABLES, Blend())
        stacks.append(LaneStack(problem, Networks.initial(problem, HIDDEN, rng)))
        stacks[-1].set_prices(np.array(PRICE))
    source = batches(len(windows), QUICK_BATCH, HIDDEN[0], rng)
    return lambda: [stack.train([Step(*next(source), 0.01, 0.03) for _ in range(STEPS)]) for stack in stacks]


def plain_step(windows: Windows, rng: np.random.Generator) -> Work:
    past, present = torch.tensor(windows.past(slice(None))).view(-1, LAGS, VARIABLES), torch.tensor(windows.present)
    models = []
    for _ in range(VARIABLES):
        layers = [part for shape in LAYERS for part in (torch.nn.Linear(*shape), torch.nn.SELU())]
        network, scales = torch.nn.Sequential(*layers[:-1]), torch.full((VARIABLES,), 0.1, requires_grad=True)
        models.append((network, scales, torch.optim.Adam([*network.parameters(), scales], 0.001)))

    def step() -> None:
        rows = torch.tensor(rng.integers(len(past), size=QUICK_BATCH))
        inputs, targets = past[rows], present[rows]
        for target, (network, scales, adam) in enumerate(models):
            predicted = network((inputs + scales * torch.randn_like(inputs)).flatten(1))[:, 0]
            information = LAGS / 2 * torch.log1p(scales**-2).sum()
            adam.zero_grad()
            ((predicted - targets[:, target]).square().mean() + PRICE * information).backward()
            adam.step()

    return step


def seconds(work: Work, repeats: int) -> float:
    start = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - start) / repeats


def main(tiny: bool) -> None:
    rng = np.random.default_rng(0)
    windows = Windows.of(CilnSynthetic(variables=VARIABLES, trajectories=20 if tiny else 500).load(0, {}).data, LAGS)
    square = rng.standard_normal((1024, 1024), dtype=np.float32)
    timed = [(stacked_steps(windows, rng), 1), (plain_step(windows, rng), 5), (lambda: square @ square, 3)]
    # Taking turns spreads any change in the machine's load over all three.
    stacked, plain, product = np.median([[seconds(*one) for one in timed] for _ in range(1 if tiny else 9)], axis=0)
    stacked /= STEPS
    print(f"stacked: {1e3 * stacked:.2f} ms a step; plain: {1e3 * plain:.1f} ms")
    print(f"ratio: {plain / stacked:.1f}")

    # The plain network's products: three for each layer, less the gradient of the first layer's inputs.
    multiplications = 3 * sum(inputs * outputs for inputs, outputs in LAYERS) - INPUTS * HIDDEN[0]
    rate, best = 2 * multiplications * QUICK_BATCH * VARIABLES / stacked, 2 * len(square) ** 3 / product
    print(f"{rate / 1e9:.0f} GFLOP/s, {rate / best:.0%} of a large float32 matrix product's {best / 1e9:.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="only check that the script runs")
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main(**vars(parser.parse_args()))
