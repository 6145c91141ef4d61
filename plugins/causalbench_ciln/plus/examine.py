"""Fitting some targets, and testing every source against each."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.special import logsumexp

from causalbench.toolkit.least_squares import Selection
from causalbench.toolkit.model.alternatives import (
    KINDS,
    Alternative,
    Picked,
    alternatives,
    chances_and_lags,
    terms_of,
    within_a_step,
)
from causalbench.toolkit.model.curves import index_hinges
from causalbench.toolkit.model.edge_test import Controls, NullModel, Outcome
from causalbench.toolkit.model.fit import BATCH_VALUES, Dictionary, Model
from causalbench_ciln.plus.interplay import TARGETS_PER_STACK, Interplay, learn
from causalbench_ciln.plus.interplay_test import InterplayTest

_MOST_UNUSED = 100
"""Of the sources that a target's model does not use, only the most promising are tested. The rest get p = 1."""
_NETWORK = Alternative("network", np.empty(0, int), KINDS["network"])
"""The networks' use of a source once more, in `InterplayTest`. It comes last."""


def examine(inputs: Dictionary, targets: np.ndarray) -> dict[str, np.ndarray]:
    """Arrays with a row for each target column. Most have a column for each source column."""
    found = defaultdict(list)
    for some in np.split(targets, range(TARGETS_PER_STACK, len(targets), TARGETS_PER_STACK)):
        models = [Model(inputs, target, inputs.prepared.scaled[target]) for target in some]
        for model, interplay in zip(models, learn(models), strict=True):
            noise = {"scores": model.noise.scores, "noise": _noise_facts(model)}
            for name, array in (_test_sources(model, interplay) | noise).items():
                found[name].append(array)
    return {name: np.array(arrays, np.float32) for name, arrays in found.items()}


def _noise_facts(model: Model) -> np.ndarray:
    residuals, roots = model.noise.residuals[model.seen], model.noise.roots[model.seen]
    kinds = [model.family.kind == kind for kind in ("count", "binary")]
    return np.array([np.log(residuals.var() + 1e-9) / 4, roots.std() / roots.mean(), model.levelled, *kinds])


def _test_sources(model: Model, interplay: Interplay) -> dict[str, np.ndarray]:
    inputs, count = model.inputs, len(model.inputs.shapes)
    sets = alternatives(inputs) + within_a_step(inputs)
    outcome, picked = Outcome(*np.zeros((4, count, len(sets) + 1))), Picked(*np.ones((3, count)))
    savings = np.zeros((count, 2))
    levelled = np.isin(np.arange(count), inputs.prepared.nuisance.levels)
    size = max(1, BATCH_VALUES // (inputs.each * len(inputs.rows)))
    shared, networks = Controls(model, model.noise.roots), InterplayTest(model, interplay.usable)
    for variable, sources, selection, saved in _selections(model, interplay):
        savings[sources] = saved
        # A response that saturates, or anything else that is not additive, would show as edges among its causes' kin.
        without = interplay.without.get(variable, interplay.prediction)
        beyond = [*index_hinges(model.fitted(selection)), *[without] * bool(interplay.without)]
        learned = inputs.less_periods(interplay.prediction - without)
        null = NullModel(model, selection, model.noise_of(selection), model.centred(beyond), shared)
        for alike in (sources[levelled[sources]], sources[~levelled[sources]]):
            for some in (alike[start : start + size] for start in range(0, len(alike), size)):
                terms, scanned = terms_of(inputs, some, model.target, null.noise, learned)
                tested = null.test(terms, [one.places for one in sets], levelled[some[0]])
                for whole, part in zip((*(one[:, :-1] for one in outcome), *picked), (*tested, *scanned), strict=True):
                    whole[some] = part
        if variable in interplay.without:
            tested = networks(without, learned, selection, levelled[sources].any())
            for whole, part in zip(outcome, tested, strict=True):
                whole[sources, -1:] = part
    deepest, used = np.zeros(count + 1), model.terms[model.selection.taken]
    np.maximum.at(deepest, used.columns, used.lags)
    merged = _merged([*sets, _NETWORK], outcome, picked)
    return merged | {"savings": savings, "nats": interplay.nats, "deepest": deepest[:-1]}


def _selections(model: Model, interplay: Interplay) -> Iterator[tuple[int | None, np.ndarray, Selection, np.ndarray]]:
    """A variable, its columns, the model's selection without them, and the cost that they save.

    The sources that neither the model nor the networks use all come together, as the variable None.
    """
    inputs, terms, owners = model.inputs, model.terms, model.owners[:-1]
    others = inputs.prepared.varies & (owners != owners[model.target])
    in_model = np.isin(
        owners, model.owners[np.append(terms.columns, terms.partners)[np.tile(model.selection.taken, 2)]]
    )
    used = others & (in_model | np.isin(owners, np.array(list(interplay.without))))
    unused = np.flatnonzero(others & ~used)
    others[unused[np.argsort(-model.promise[unused], kind="stable")[_MOST_UNUSED:]]] = False
    for variable in [None, *np.unique(owners[used]).tolist()]:
        sources = np.flatnonzero(others & (~used if variable is None else owners == variable))
        if not len(sources):
            continue
        selection, saved = model.selection, np.zeros(2)
        if variable is not None and in_model[sources].any():
            selection = model.without(variable)
            with_more_nuisance = selection.without(model.made_from(variable), free=np.ones(len(terms), bool))
            saved = np.array([selection.cost, with_more_nuisance.cost]) - model.selection.cost
        yield variable, sources, selection, saved


def _merged(sets: list[Alternative], outcome: Outcome, picked: Picked) -> dict[str, np.ndarray]:
    kinds, evidence = np.array([one.kind for one in sets]), outcome.evidence
    network = kinds == "network"
    # Each fold's network learned on the other fold. That ties the folds, and at most doubles the variance.
    evidence[:, network] *= (outcome.signs[:, network] > 0) / 2
    chances, lags = chances_and_lags(sets, picked)
    present = kinds == "present"
    weighted = evidence + np.log(chances)
    support = np.where(present, -np.inf, weighted)
    # The corrections guard a p-value, but blur the comparison of lags.
    likeliest = np.where(lags > 0, outcome.classical + np.log(chances), -np.inf).argmax(axis=1, keepdims=True)
    profile = np.flatnonzero(kinds == "line")[1::3], np.flatnonzero(kinds == "lines")[1:2]
    signed = outcome.signs * np.sqrt(outcome.shares)
    return {
        "evidence": np.maximum(logsumexp(support, axis=1), 0),
        "classical": np.maximum(logsumexp(outcome.classical, axis=1, b=chances * ~present), 0),
        "present": np.maximum(logsumexp(weighted[:, present], axis=1), 0),
        "present_shares": outcome.shares[:, present][:, [0, 1, 2, 3, -1]],
        "by_kind": np.column_stack([support[:, kinds == kind].max(axis=1, initial=-10) for kind in KINDS]),
        "share": np.take_along_axis(outcome.shares, support.argmax(axis=1, keepdims=True), axis=1)[:, 0],
        "lag": np.take_along_axis(lags, likeliest, axis=1)[:, 0],
        "profile": signed[:, [*np.resize(profile[0], 3), *profile[1]]],
    }
