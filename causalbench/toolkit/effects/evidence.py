"""The test of a pair in its parts, and again without each thing that the effect's model holds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from causalbench.toolkit.effects.block import Block, share
from causalbench.toolkit.effects.equation import Equations
from causalbench.toolkit.effects.system import System
from causalbench.toolkit.least_squares import surprise
from causalbench.toolkit.model.alternatives import alternatives, chances_and_lags, terms_of, within_a_step
from causalbench.toolkit.model.edge_test import NullModel
from causalbench.toolkit.model.fit import Dictionary, Model
from causalbench.toolkit.model.terms import NUISANCE
from causalbench.toolkit.prepare.columns import standard
from causalbench.toolkit.prepare.prepared import Prepared
from causalbench.toolkit.prepare.scales import Scale

ALL_OTHERS = "all other series"
_MOST_LEFT_OUT = 10
"""Of the other series, one at a time: those with the highest scores for the effect."""
_WAYS = {
    "line": "a line at one lag",
    "lines": "lines at the near lags",
    "curve": "a curve at one lag",
    "curves": "curves at the near lags",
    "spans": "a slow response",
    "delay": "one distant lag",
    "product": "a product with another series",
    "state": "a gain that follows the effect's state",
    "present": "a line or curve within the step, in either direction",
}


class Part(NamedTuple):
    way: str
    lag: int | None
    terms: int
    share: float
    p_value: float


@dataclass
class Evidence:
    """Evidence is -ln p. A variable of several columns is shown by its pair of columns with the most."""

    whole: float = 0.0
    parts: list[Part] = field(default_factory=list)
    without: dict[str, float] = field(default_factory=dict)
    """By what was left out."""
    correlation: float = 0.0
    """Of the recorded values, at the edge's lag."""
    bound: float | None = None
    """The farthest end of the intervals of the direct slopes at the `lags`, in the user's units. For single columns."""
    lags: Sequence[int] = ()


def without_each_nuisance(prepared: Prepared) -> Iterator[tuple[str, Prepared]]:
    """Each kind of thing that was allowed for, and the recording as if it had not been found."""
    nuisance = prepared.nuisance
    for kind in dict.fromkeys(map(type, nuisance.terms)):
        others = tuple(term for term in nuisance.terms if type(term) is not kind)
        yield f"{kind.__name__.lower()}s", replace(prepared, nuisance=replace(nuisance, terms=others))
    if nuisance.levels:
        yield "subjects' levels", replace(prepared, nuisance=replace(nuisance, levels=()))
    if nuisance.periods is not None:
        yield "shared periods", replace(prepared, nuisance=replace(nuisance, periods=None))
    if any(scale.width for scale in prepared.scales):
        yield "log-like scales", replace(prepared, scales=(Scale(),) * len(prepared.scales))


class ModelTest:
    """The test of `toolkit.model`: each way in which a cause may act, merged by their prior chances."""

    def __init__(self, equations: Equations, target: int, found: np.ndarray) -> None:
        inputs = equations.design.rows
        assert isinstance(inputs, Dictionary)
        self._inputs, self._model = inputs, Model(inputs, target, inputs.prepared.scaled[target])
        used = self._model.terms[self._model.selection.taken]
        self.held = set(self._model.owners[np.append(used.columns, used.partners)].tolist()) - {NUISANCE}

    def __call__(self, source: int, without: Sequence[int] = ()) -> tuple[float, list[Part]]:
        inputs, model, sets = self._inputs, self._model, alternatives(self._inputs) + within_a_step(self._inputs)
        banned = np.any([model.made_from(one) for one in (model.owners[source], *without)], axis=0)
        selection = model.selection.without(banned, free=model.terms.columns != NUISANCE)
        null = NullModel(model, selection, model.noise_of(selection), np.empty((0, len(inputs.rows))))
        offered, picked = terms_of(inputs, np.array([source]), model.target, null.noise, np.zeros(len(inputs.rows)))
        outcome = null.test(offered, [one.places for one in sets], source in inputs.prepared.nuisance.levels)

        (chances,), (lags,) = chances_and_lags(sets, picked)
        parts: dict[str, tuple[float, Part]] = {}
        support = outcome.evidence[0] + np.log(chances)
        for one, weighted, lag, explained in zip(sets, support, lags, outcome.shares[0], strict=True):
            # The best of a kind pays for the search within that kind.
            own = weighted - np.log(sum(other.chance for other in sets if other.kind == one.kind))
            shown = 0 if one.kind == "present" else int(lag) or None
            part = Part(_WAYS.get(one.kind, one.kind), shown, len(one.places), explained, np.exp(-max(own, 0)))
            if one.kind != "network" and own > parts.get(one.kind, (-np.inf,))[0]:
                parts[one.kind] = own, part
        lagged = [one.kind != "present" for one in sets]
        return max(float(logsumexp(support[lagged])), 0), [part for _, part in parts.values()]


class PlainTest:
    """The F-test of a vector autoregression: of all lags together, and of each."""

    def __init__(self, equations: Equations, target: int, found: np.ndarray) -> None:
        self._equation = equations.of(target, found)
        self._owners = equations.design.rows.prepared.series.owners
        self.held = set(self._owners.tolist())

    def __call__(self, source: int, without: Sequence[int] = ()) -> tuple[float, list[Part]]:
        equation = self._equation.without(without) if without else self._equation
        (block,) = equation.blocks({int(self._owners[source]): 1})
        parts = [_classical("a line at one lag", lag, block, block.lines(lag=lag)) for lag in equation.lags]
        whole = _classical("lines at all lags", None, block, block.lines())
        return -np.log(max(whole.p_value, np.finfo(float).tiny)), [whole, *parts]


def _classical(way: str, lag: int | None, block: Block, places: np.ndarray) -> Part:
    some = replace(block, terms=block.terms[places], estimates=block.estimates[places])
    ratio = some.explained / len(places) / (block.unexplained / max(block.freedom, 1))
    return Part(way, lag, len(places), share([some]), float(np.exp(-surprise(ratio, len(places), block.freedom))))


def gather(system: System, pairs: Sequence[tuple[int, int]]) -> list[Evidence]:
    """For these tested (cause, effect) variables. Each model is fitted once for all its causes."""
    equations, names = system.equations, system.graph.names
    test_of = ModelTest if equations.curved else PlainTest
    found = {pair: Evidence(whole=-1) for pair in pairs}
    sources: dict[int, dict[int, int]] = defaultdict(dict)
    """For each column of an effect, the column of each of its causes."""
    for target in np.flatnonzero(np.isin(system.owners, [effect for _, effect in pairs])).tolist():
        effect = int(system.owners[target])
        test, equation = test_of(equations, target, system.causes[:, effect]), system.equation(target)
        for cause in (cause for cause, own in pairs if own == effect):
            for source in system.columns[cause].tolist():
                whole, parts = test(source)
                if whole <= found[cause, effect].whole:
                    continue
                for column in system.columns[effect].tolist():
                    sources[column].pop(cause, None)
                sources[target][cause], lag = source, int(system.lags[cause, effect])
                others = sorted(test.held - {cause, effect}, key=lambda one: -system.graph.scores[one, effect])
                without = {names[one]: test(source, [one])[0] for one in others[:_MOST_LEFT_OUT]}
                if len(others) > 1:
                    without[ALL_OTHERS] = test(source, list(set(range(len(names))) - {cause, effect}))[0]
                found[cause, effect] = evidence = Evidence(whole, parts, without)
                _add_sizes(evidence, system, source, target, *equation.blocks({cause: lag}))
    for label, prepared in without_each_nuisance(system.prepared):
        varied = equations.of_another(prepared)
        for target, columns in ((target, columns) for target, columns in sources.items() if columns):
            effect = int(system.owners[target])
            test = test_of(varied, target, system.causes[:, effect])
            for cause, source in columns.items():
                found[cause, effect].without[f"the {label}"] = test(source)[0]
    return [found[pair] for pair in pairs]


def _add_sizes(evidence: Evidence, system: System, source: int, target: int, block: Block) -> None:
    design, cause, effect = system.equations.design, system.owners[source], system.owners[target]
    earlier = design.rows.timeline.before(design.rows.rows, int(system.lags[cause, effect]))
    pair = np.array([design.recorded[source, earlier], design.recorded[target, design.rows.rows]])
    if (both := ~np.isnan(pair).any(axis=0)).any():
        evidence.correlation = float(np.prod(standard(pair[:, both]), axis=0).mean())
    if block.freedom >= 1 and len(system.columns[cause]) == len(system.columns[effect]) == 1:
        lines, units = block.lines(), design.basis.units
        evidence.lags = block.terms.lags[lines].tolist()
        _, *ends = block.intervals(lines, np.eye(len(lines)), system.equations.curved)
        evidence.bound = float(np.abs(ends).max() * units[target] / units[source])
