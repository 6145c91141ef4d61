"""CILN's networks, beside the additive models: they can learn how causes act together, in any form.

They predict the target as it was recorded, from the ranks of the recorded values. A threshold or a product is lost once
a level is taken out, and an outlier of the additive model may be the very response that they are there to find.

As in `ciln`, a network pays for the information that it takes from each input. Here each lag of each source has its own
noise scale, and the price follows the held-out error. A target has two networks, and each predicts the stretches that
the other learned from. Their draws are fixed and their inputs are in an order of the data's own, so that neither a seed
nor the order of the columns changes a result.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import rankdata

from causalbench.toolkit.model.fit import Dictionary, Model
from causalbench.toolkit.model.terms import NUISANCE, Shape
from causalbench.toolkit.prepare.columns import standard
from causalbench_ciln.channel import Blend
from causalbench_ciln.cpu.lane_stack import LaneStack
from causalbench_ciln.networks import Networks, Problem
from causalbench_ciln.schedules import batches, nats
from causalbench_ciln.stack import NETWORKS_PER_STACK, Step
from causalbench_ciln.windows import Windows

_FOLDS, _STRETCHES = 2, 16
TARGETS_PER_STACK = NETWORKS_PER_STACK // _FOLDS
_HIDDEN, _BATCH, _STEPS_PER_ROUND = (8, 8), 128, 20
_FIRST_PRICE, _LAST_PRICE = 8, 24
"""A nat costs this many rows' worth of held-out error, rising through training from about the price of a term."""
_FREE_UNTIL, _AVERAGED_FROM = 0.1, 0.4
_FEWEST_COLUMNS, _MOST_COLUMNS = 32, 128
"""The networks see as many columns as the stack's models use, but no fewer and no more than these."""
_USED_NATS = 0.1


@dataclass(frozen=True)
class Interplay:
    """What one target's networks predict of it, in each row that they did not learn from."""

    usable: np.ndarray
    """The rows that have a reading and a whole window."""
    prediction: np.ndarray
    without: dict[int | None, np.ndarray]
    """For each other variable that they use, the prediction with it shut off."""
    nats: np.ndarray
    """The information that they take from each column."""


def learn(models: Sequence[Model]) -> list[Interplay]:
    inputs = models[0].inputs
    columns = _columns(models)
    windows = _windows(inputs, columns)
    folds = np.arange(len(windows)) * _STRETCHES // len(windows) % _FOLDS
    recorded = np.array([inputs.shapes[model.target, Shape.RECORDED, inputs.rows] for model in models])
    usable = np.array([model.seen for model in models]) & (inputs.timeline.depth[inputs.rows] >= inputs.near)
    trains = np.array([(folds != fold) & rows for rows in usable for fold in range(_FOLDS)])
    trains[~trains.any(axis=1)] = True
    outputs = recorded.repeat(_FOLDS, axis=0).astype(np.float32)[:, :, None]
    networks, taken = _train(Problem(windows, outputs, trains, np.arange(len(columns) * inputs.near), Blend()))

    found, owners = [], inputs.prepared.series.owners
    for number, (model, by_lag) in enumerate(zip(models, taken.reshape(len(models), -1, len(columns)), strict=True)):
        used = np.setdiff1d(owners[columns][by_lag.max(axis=0) > _USED_NATS], owners[model.target])
        shut = np.tile(owners[columns] == np.append(NUISANCE, used)[:, None], inputs.near)
        predictions, by_column = np.empty((len(shut), len(windows))), np.zeros(len(owners))
        for fold in range(_FOLDS):
            rows = np.flatnonzero(folds == fold)
            predictions[:, rows] = networks.predict(_FOLDS * number + fold, windows.past(rows), shut)
        by_column[columns] = by_lag.sum(axis=0) / _FOLDS
        without = dict(zip(used.tolist(), predictions[1:], strict=True))
        found.append(Interplay(usable[number], predictions[0], without, by_column))
    return found


def _columns(models: Sequence[Model]) -> np.ndarray:
    prepared = models[0].inputs.prepared
    uses = np.zeros(len(prepared.varies) + 1)
    for model in models:
        np.add.at(uses, model.terms.columns, np.abs(model.selection.coefficients))
        uses[model.target] = np.inf
    ordered = prepared.own_order()
    count = np.clip(np.count_nonzero(uses[ordered]), _FEWEST_COLUMNS, _MOST_COLUMNS)
    return ordered[np.sort(np.argsort(-uses[ordered], kind="stable")[:count])]


def _windows(inputs: Dictionary, columns: np.ndarray) -> Windows:
    """Each trajectory's first row is repeated, so that every row of the models has a window."""
    timeline = inputs.timeline
    places = np.arange(len(timeline)) + inputs.near * np.cumsum(timeline.depth == 0)
    values = standard(rankdata(inputs.shapes[columns, Shape.RECORDED], axis=1)).T.astype(np.float32)
    return Windows(values[np.searchsorted(places, np.arange(places[-1] + 1))], places[inputs.rows], inputs.near)


def _train(problem: Problem) -> tuple[Networks, np.ndarray]:
    """The networks, and the nats through each input. Averaged along the path of prices, these rank weak sources too."""
    rng, windows, count = np.random.default_rng(0), problem.windows, len(problem.targets)
    # Every target starts from the same weights, so that none depends on its place in the stack.
    initial = Networks.initial(replace(problem, targets=np.ones_like(problem.targets[:1])), _HIDDEN, rng).repeated(
        count
    )
    # A deeper lag costs more and starts nearly shut, so that short data is not memorised through it.
    depth = np.log(np.arange(1, windows.lags + 1)).repeat(windows.features.shape[1])
    initial.gates[:] = np.log(0.2) + 1.5 * depth
    stack, source = LaneStack(problem, initial), batches(len(windows), _BATCH, _HIDDEN[0], rng)
    rounds = int(np.clip(len(windows) ** 0.5, 20, 100))
    errors, path = np.ones(count), []
    for done in np.arange(rounds) / rounds:
        if done >= _FREE_UNTIL:
            # Without a floor, a noise-free target would make information free.
            per_row = np.clip(errors, 1e-3, 1) / problem.trains.sum(axis=1)
            stack.set_prices(np.outer(per_row, 1 + 0.2 * depth) * _FIRST_PRICE * (_LAST_PRICE / _FIRST_PRICE) ** done)
        pace = min(1, 2 * (1 - done))
        stack.train([Step(*next(source), 0.015 * pace, 0.03 * pace) for _ in range(_STEPS_PER_ROUND)])
        errors += 0.3 * (stack.take_errors()[1] - errors)
        if done >= _AVERAGED_FROM:
            path.append(nats(stack, problem))
    return stack.networks(), np.mean(path, axis=0)
