"""The method `ciln-plus`: prepare, fit, test and judge."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

import causalbench as cb
from causalbench_ciln.ciln import CITATION
from causalbench_ciln.stack import NETWORKS_PER_STACK

if TYPE_CHECKING:
    from causalbench.toolkit.model.fit import Dictionary
    from causalbench.toolkit.prepare.prepared import Prepared

Stages = Sequence[Sequence[cb.Part]]

MOST_COLUMNS, FEWEST_ROWS = 2000, 20
_MOST_UNITS = 32
_WORTH_A_MODEL = 3.0
"""-ln 0.05. Where only some targets are asked for, a source with this much evidence is modelled too, for the judge."""


class CilnPlus(cb.SeriesMethod):
    """A model and a test for each target, and a probability for each edge from a judge trained on simulations.

    Each target is modelled by its own past, each source's past (lines, curves and products, out to 100 steps) and
    nuisance terms for cycles, trends, shifts and levels; see `adjust`. CILN's networks learn beside it what is not
    additive. The p-value of j -> i compares the model with j against the model without it. A network that was trained
    on simulated messy systems then weighs all the evidence about the whole graph:

        score[j, i] = -ln(1 - probability that j -> i is a direct edge)

    At a false discovery rate of 0.05, an edge is asserted if its probability is over 0.8, or if that is over a third
    and its test passes. Where the judge finds that it acts within a step, at three times the probability of its
    reverse, the test counts dependence there too.

    The p-values test prediction, which a hidden driver or a noisy sensor can also improve. The probabilities allow for
    those, as far as the recording resembles some of the simulations. No result depends on the seed. A constant
    variable scores 0, untested. There may be 2,000 columns. Of the sources that a target's model does not use, all but
    the 100 most promising get p = 1. Of a recording with more than 100,000 rows, or with more than about 2 million
    cells, the models use a sample of the rows.
    """

    name = "ciln-plus"
    citation = f"An extension of: {CITATION}"
    account = (
        "Each series was modelled as a sum of terms of its own past, of the past of the other series (lines, splines "
        "and products, chosen stepwise) and of time, with neural networks for what is not additive. An edge was tested "
        "by F-tests of the model with its cause against the model without it, with a sandwich variance and merged by "
        "the harmonic mean of their p-values. A classifier trained on simulated systems gave each edge a probability."
    )
    requires = ("causalbench_ciln.cpu.lane_stack", "causalbench_ciln.plus.examine", "causalbench_ciln.plus.verdict")
    grouped = True
    p_values = True
    effects = "curved"
    takes_terms = True

    class Options(cb.AdjustOptions):
        lags: int | None = Field(None, ge=1, le=100)
        """The deepest lag of a cause. By default at most 100, and about a quarter of the recording or a trial."""

    def decline(self, series: cb.Series) -> str | None:
        if series.n_variables < 2 or "ordinary" not in series.roles:
            return "it needs two variables, and at least one that may have causes"
        if series.n_columns > MOST_COLUMNS:
            return f"{series.n_columns:,} columns are more than {MOST_COLUMNS:,}; use fewer"
        if (rows := series.count_windows(1, complete=False)) < FEWEST_ROWS:
            return f"too few rows: it needs {FEWEST_ROWS} that follow another row, and there are {rows}; give more rows"
        return None

    def split(self, series: cb.Series, stages: Stages, context: cb.Context) -> list[cb.Unit]:
        prepared = self._prepared(series, context)
        series, columns = prepared.series, prepared.own_order()
        asked = (np.array(series.roles)[series.owners] != "source")[columns]
        if not stages:
            return _units(columns[asked]) if len(np.unique(series.owners[columns])) > 1 else []
        if len(stages) > 1 or asked.all():
            return []
        return _units(columns[~asked & np.isin(columns, _promising(self._inputs(series, context), stages))])

    def run(self, series: cb.Series, context: cb.Context) -> cb.Graph:
        """With nothing to model, nothing is tested."""
        nothing = np.zeros((series.n_variables,) * 2)
        return cb.Graph(nothing, lags=np.nan * nothing, p_values=np.nan * nothing, probabilities=nothing)

    def work(self, series: cb.Series, unit: cb.Unit, context: cb.Context) -> dict[str, np.ndarray]:
        from causalbench_ciln.plus.examine import examine

        return examine(self._inputs(series, context), unit.inputs["targets"])

    def combine(self, series: cb.Series, stages: Stages, context: cb.Context) -> cb.Graph:
        from causalbench_ciln.plus.verdict import as_graph

        inputs = self._inputs(series, context)
        graph = as_graph(inputs, _tests(inputs, stages))
        return graph.select(np.argsort(_own_order(series)))

    def _prepared(self, series: cb.Series, context: cb.Context) -> "Prepared":
        from causalbench.toolkit.prepare.pipeline import prepare

        return (context.prepared or prepare(series, self.options.adjust)).select(_own_order(series))

    def _inputs(self, series: cb.Series, context: cb.Context) -> "Dictionary":
        from causalbench.toolkit.model.fit import Dictionary

        return Dictionary(self._prepared(series, context), self.options.lags)


def _own_order(series: cb.Series) -> np.ndarray:
    """Of the variables, from their values alone. Training would magnify the rounding errors of any other order."""
    from causalbench.toolkit.prepare.columns import signatures

    return np.argsort(np.bincount(series.owners, signatures(series.standardized().values.T)), kind="stable")


def _units(targets: np.ndarray) -> list[cb.Unit]:
    """Each holds whole stacks of networks, two for each target."""
    stack = NETWORKS_PER_STACK // 2
    size = stack * max(1, math.ceil(len(targets) / stack / _MOST_UNITS))
    return [cb.Unit({"targets": targets[start : start + size]}) for start in range(0, len(targets), size)]


def _tests(inputs: "Dictionary", stages: Stages) -> dict[str, np.ndarray]:
    from causalbench_ciln.plus.findings import collect

    parts = [part for stage in stages for part in stage]
    return collect(inputs, np.concatenate([part.inputs["targets"] for part in parts]), [part.outputs for part in parts])


def _promising(inputs: "Dictionary", stages: Stages) -> np.ndarray:
    """The columns that may act on one that is asked for, at a lag or within a step."""
    tests, series, varies = _tests(inputs, stages), inputs.prepared.series, inputs.prepared.varies
    ordinary = (np.array(series.roles)[series.owners] == "ordinary")[varies]
    evidence = np.maximum(tests["evidence"], tests["same_step"])[:, ordinary]
    return np.flatnonzero(varies)[evidence.max(axis=1, initial=0) > _WORTH_A_MODEL]
