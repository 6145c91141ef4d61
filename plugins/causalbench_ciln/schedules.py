"""The two ways in which `ciln` minimises its risk. Each returns the nats through every gate of every network."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from causalbench_ciln.channel import information
from causalbench_ciln.networks import Problem
from causalbench_ciln.stack import Stack, Step

QUICK_STEPS, QUICK_BATCH = 2000, 256
PAPER_EPOCHS, PAPER_BATCH = 10_000, 1000
STEPS_PER_COPY = 200
"""The rows and noise of so many steps go to the device together."""


def batches(count: int, size: int, width: int, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Endless batches of rows from shuffled passes over `count` windows, each with noise for `width` units."""
    waiting = np.empty(0, np.intp)
    while True:
        while len(waiting) < size:
            waiting = np.concatenate([waiting, rng.permutation(count)])
        rows, waiting = waiting[:size], waiting[size:]
        yield rows, rng.standard_normal((size, width), dtype=np.float32)


def nats(stack: Stack, problem: Problem) -> np.ndarray:
    return information(problem.channel, stack.gates().astype(np.float64)) * problem.inputs_per_gate


def train_quickly(stack: Stack, problem: Problem, prices: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Information is free for the first tenth of the steps, and the rate falls to nothing over the second half."""
    source = batches(len(problem.windows), QUICK_BATCH, stack.noise_width, rng)
    for tenth, paces in enumerate(np.split(np.minimum(1, 2 * (1 - np.arange(QUICK_STEPS) / QUICK_STEPS)), 10)):
        if tenth == 1:
            stack.set_prices(prices)
        stack.train([Step(*next(source), 0.01 * pace, 0.03 * pace) for pace in paces.tolist()])
    return nats(stack, problem)


def train_as_published(stack: Stack, problem: Problem, prices: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Appendix D.1. A network's result is taken when its validation risk has not fallen for 40 checks."""
    warm_up, check_every, patience = 400, 20, 40
    training, validation = np.flatnonzero(problem.trains[0]), np.flatnonzero(~problem.trains[0])
    # The same noise at every check, so that the risk changes only when the network does.
    validation_noise = rng.standard_normal((len(validation), stack.noise_width), dtype=np.float32)
    result = nats(stack, problem)
    best, waited = np.full(len(result), np.inf), np.zeros(len(result), int)
    _train_epochs(stack, training, warm_up, rng)
    # Batches hold training windows alone, so their weights average more than one.
    stack.set_prices(prices * problem.shares.max())
    for _ in range(warm_up, PAPER_EPOCHS, check_every):
        _train_epochs(stack, training, check_every, rng)
        stack.take_errors()
        stack.measure(validation, validation_noise)
        running = waited < patience
        result[running] = nats(stack, problem)[running]
        risk = stack.take_errors()[1] + (prices * result).sum(axis=1)
        waited = np.where(running & (risk < best), 0, waited + 1)
        best = np.minimum(best, risk)
        if (waited >= patience).all():
            break
    return result


def _train_epochs(stack: Stack, training: np.ndarray, epochs: int, rng: np.random.Generator) -> None:
    steps = (
        Step(rows, rng.standard_normal((len(rows), stack.noise_width), np.float32), 1e-4, 1e-4)
        for _ in range(epochs)
        for rows in np.array_split(rng.permutation(training), -(-len(training) // PAPER_BATCH))
    )
    while some := list(islice(steps, STEPS_PER_COPY)):
        stack.train(some)
