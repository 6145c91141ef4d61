"""Training the networks of `ciln-plus`, and predicting with them."""

from dataclasses import dataclass, replace

import numpy as np

import causalbench as cb
from causalbench_ciln.channel import Blend
from causalbench_ciln.networks import SELU_DEPTH, SELU_SLOPE, Networks, Problem
from causalbench_ciln.plus.recipe import Recipe
from causalbench_ciln.schedules import batches, nats
from causalbench_ciln.stack import Step, make_stack
from causalbench_ciln.windows import Windows

_HIDDEN, _BATCH, _STEPS_PER_ROUND = (8, 8), 128, 20
# A nat costs this many windows' worth of held-out error, rising through training. Averaging along that path ranks
# weak sources by how long they stay worth their price.
_FIRST_PRICE, _LAST_PRICE = 8, 24
_PAPER_PRICE = 0.01
# Without a floor, a noise-free target would make information free, and every channel would open.
_LEAST_ERROR = 1e-3
_FREE_UNTIL, _AVERAGED_FROM = 0.1, 0.4
_SHUT = np.log(1000)


@dataclass(frozen=True)
class Tasks:
    """What each network of a stack is to learn. The first axis counts the networks."""

    goals: np.ndarray
    """(networks, windows), with variance 1 or 0."""
    trains: np.ndarray
    """(networks, windows): false where a window is held out."""
    own: np.ndarray
    """(networks, columns): true for the columns of the target's own variable."""
    unlisted: np.ndarray
    """(networks, columns): true for the columns that are there only for other networks of the stack."""


@dataclass(frozen=True)
class Fit:
    networks: Networks
    """With a gate for each input."""
    nats: np.ndarray
    """(networks, lags, columns): the information through each input, averaged along the path of prices."""


def fit(
    windows: Windows, tasks: Tasks, lag_weights: np.ndarray, effort: float, recipe: Recipe, context: cb.Context
) -> Fit:
    """Train one stack. `effort` scales the number of steps, which grows as the root of the number of windows."""
    count, columns = tasks.own.shape
    gates = columns * (windows.lags if recipe.noise_per_lag else 1)
    gate_of_input = np.arange(columns * windows.lags) % gates
    # An unlikely lag costs more and starts nearly shut, so that short data is not memorised through it.
    # The target's own past costs half, so that no other source stands in for it.
    doubt = np.broadcast_to(np.log(lag_weights.max() / lag_weights)[:, None], (count, windows.lags, columns))
    markups = (np.where(tasks.own[:, None], 0.5, 1) * (1 + 0.2 * doubt)).reshape(count, -1)[:, :gates]
    problem = Problem(windows, tasks.goals[:, :, None].astype(np.float32), tasks.trains, gate_of_input, Blend())
    initial = Networks.initial(problem, _HIDDEN, context.rng)
    first_noise = np.where(tasks.unlisted[:, None], _SHUT, np.minimum(np.log(0.2) + 1.5 * doubt, np.log(10)))
    initial.gates[:] = first_noise.reshape(count, -1)[:, :gates]
    stack = make_stack(problem, initial, context.device)

    length = np.clip(len(windows) ** 0.5, 40, 150)
    rounds, rate = int(effort * length), max(0.01, 0.8 / length)
    source = batches(len(windows), _BATCH, _HIDDEN[0], context.rng)
    errors, path = np.ones(count), []
    for done in np.arange(rounds) / rounds:
        if done >= _FREE_UNTIL:
            per_window = np.clip(errors, _LEAST_ERROR, 1) / tasks.trains.sum(axis=1)
            prices = per_window[:, None] * _FIRST_PRICE * (_LAST_PRICE / _FIRST_PRICE) ** done
            stack.set_prices(markups * (prices if recipe.adaptive_price else _PAPER_PRICE))
        pace = min(1, 2 * (1 - done))
        stack.train([Step(*next(source), rate * pace, 0.03 * pace) for _ in range(_STEPS_PER_ROUND)])
        errors += 0.3 * (stack.take_errors()[1] - errors)
        if done >= _AVERAGED_FROM:
            path.append(nats(stack, problem) / problem.inputs_per_gate)
    networks = stack.networks()
    return Fit(
        replace(networks, gates=networks.gates[:, gate_of_input]),
        np.mean(path, axis=0)[:, gate_of_input].reshape(count, windows.lags, columns),
    )


def predict(networks: Networks, which: int, past: np.ndarray, muted: np.ndarray) -> np.ndarray:
    """(1 + len(muted), rows): one network's noise-free predictions, and those with each set of inputs shut off.

    `past` is (rows, inputs, features), and `muted` is (sets, inputs) of booleans.
    """
    weight = networks.weights[0][which] * Blend().gains(networks.gates[which, :, None])[0]
    bent = past[:, :, 0]
    if networks.curves is not None:
        bent = (past * networks.curves[which]).reshape(-1, past.shape[2]) @ np.ones(past.shape[2], past.dtype)
    # With the rows last, every operation below runs along them.
    each = weight.T * np.vstack([np.ones(len(weight), bool), ~muted])[:, None]
    values = (each.reshape(-1, len(weight)) @ bent.reshape(len(past), -1).T).reshape(len(each), -1, len(past))
    values += networks.biases[0][which].reshape(-1, 1)
    for weights, biases in zip(networks.weights[1:], networks.biases[1:], strict=True):
        values = weights[which].T @ _selu(values) + biases[which].reshape(-1, 1)
    return values[:, 0]


def _selu(values: np.ndarray) -> np.ndarray:
    """Overwrites `values`."""
    below = np.minimum(values, 0)
    values -= below
    values *= SELU_SLOPE
    np.exp(below, out=below)
    below -= 1
    below *= SELU_DEPTH
    values += below
    return values
