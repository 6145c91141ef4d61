"""The method of the CILN paper."""

import copy
import math
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

import causalbench as cb
from causalbench.toolkit.shortage import too_short
from causalbench_ciln.channel import Additive, Blend
from causalbench_ciln.networks import Networks, Problem
from causalbench_ciln.schedules import QUICK_BATCH, train_as_published, train_quickly
from causalbench_ciln.stack import NETWORKS_PER_STACK, Stack
from causalbench_ciln.windows import FEWEST_WINDOWS, Windows, pad_targets

CITATION = (
    "Neural Causal Discovery with Learnable Input Noise (anonymous submission); "
    "a later version is Wu, Breuel, Skuhersky and Kautz, arXiv 2001.01885"
)

# These three are not measured. A GPU's step costs its launches, however few networks it holds.
FEWEST_COLUMNS_FOR_A_GPU = 100
FEWEST_GPU_UNITS = 8
"""Enough for the cards of a large node. Their real number must not change the units, and with them the result."""
NUMBERS_PER_GPU_UNIT = 2**22
"""Weights and activations: about as many as take a card longer than the launches do."""


class Ciln(cb.SeriesMethod):
    """Learnable noise: the bits that a network must be told about each source to predict a target.

    For each target, a network f and one relative noise scale χ_j for each source minimise (equation 5)

        mean (x_t - f(X + χ · std(X) · ε))² + λ Σ_j W_j,    W_j = (K M_j / 2) log(1 + 1/χ_j²),

    where X holds the K last steps of every source, M_j is source j's number of columns, and ε is Gaussian noise.
    The score of j -> target is W_j in bits.

    Assumes a stationary system with no hidden common causes, in which causes act on the mean of their effects
    within `lags` steps. Sources too weak to be worth their price all score near zero. Gives no p-values or lags.
    """

    name = "ciln"
    citation = CITATION
    requires = ("causalbench_ciln.cpu.lane_stack",)
    grouped = True
    gpu_share = 0.25
    gpu_by_unit = True
    gpu_gains_from = FEWEST_COLUMNS_FOR_A_GPU
    search_space = {"lags": (1, 2, 3, 5), "penalty": (0.003, 0.01, 0.03)}

    class Options(cb.Options):
        lags: int = Field(3, ge=1, le=1000)
        """How many past steps of each source the network sees (K)."""
        hidden: tuple[Annotated[int, Field(ge=1, le=512)], ...] = Field((8, 8), min_length=1, max_length=8)
        """The width of each hidden SELU layer."""
        penalty: float = Field(0.01, gt=0, le=1e6)
        """The price of a nat of information, in units of squared error (λ)."""
        restarts: int = Field(1, ge=1, le=1000)
        """Networks trained for each target from different starts. The score is their mean."""
        standardize_targets: bool = True
        """Scale targets to variance 1. Otherwise `penalty` is in the squared units of each target."""
        schedule: Literal["quick", "paper"] = "quick"
        """`quick` takes 2,000 steps; `paper` takes up to 10,000 epochs at rate 0.0001, with early stopping."""

    def decline(self, series: cb.Series) -> str | None:
        return too_short(series, self.options.lags, FEWEST_WINDOWS)

    def split(self, series: cb.Series, stages: Sequence[Sequence[cb.Part]], context: cb.Context) -> list[cb.Unit]:
        if stages:
            return []
        targets = np.tile(np.arange(series.n_variables), self.options.restarts)
        if context.gpu:
            stacks = np.array_split(targets, self._gpu_units(series, len(targets)))
        else:
            stacks = np.split(targets, range(NETWORKS_PER_STACK, len(targets), NETWORKS_PER_STACK))
        return [cb.Unit({"targets": stack}, gpu=True) for stack in stacks]

    def work(self, series: cb.Series, unit: cb.Unit, context: cb.Context) -> dict[str, np.ndarray]:
        windows = Windows.of(series, self.options.lags)
        targets, prices = self._targets(series, windows, unit.inputs["targets"])
        literal = self.options.schedule == "paper"
        trains = np.ones(targets.shape[:2], bool)
        if literal:
            trains[:, context.rng.permutation(len(windows))[: len(windows) // 5]] = False
        gate_of_input = np.tile(series.owners, windows.lags)
        problem = Problem(windows, targets, trains, gate_of_input, Additive() if literal else Blend())
        initial = Networks.initial(problem, self.options.hidden, context.rng)
        train = train_as_published if literal else train_quickly

        def bits(which: np.ndarray) -> np.ndarray:
            """Every call draws the same batches, so a network trains alike in any part of the unit."""
            part = problem.select(which)
            stack = _stack(part, initial.select(which), context.device)
            return train(stack, part, prices[which, None], copy.deepcopy(context.rng)) / np.log(2)

        networks = np.arange(len(targets))
        if context.device == "cpu":
            return {"bits": bits(networks)}
        from causalbench.nn import in_parts_that_fit

        return {"bits": np.concatenate(in_parts_that_fit(bits, networks))}

    def combine(self, series: cb.Series, stages: Sequence[Sequence[cb.Part]], context: cb.Context) -> cb.Graph:
        bits = np.concatenate([part.outputs["bits"] for part in stages[0]])
        restarts = bits.reshape(-1, series.n_variables, series.n_variables).swapaxes(1, 2)
        return cb.Graph(
            restarts.mean(axis=0), restarts=restarts if len(restarts) > 1 else None, details={"lags": self.options.lags}
        )

    def _gpu_units(self, series: cb.Series, networks: int) -> int:
        hidden = self.options.hidden
        numbers = series.n_columns * self.options.lags * hidden[0] + QUICK_BATCH * sum(hidden)
        return min(networks, max(FEWEST_GPU_UNITS, math.ceil(networks * numbers / NUMBERS_PER_GPU_UNIT)))

    def _targets(self, series: cb.Series, windows: Windows, variables: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The targets and their prices. Shrinking a target and its price together leaves the minimum where it is."""
        present, owners = windows.present, series.owners
        spreads = np.ones(series.n_columns)
        if not self.options.standardize_targets:
            spreads = np.concatenate(series.trajectories)[windows.ends].std(axis=0)
            present = present / np.where(spreads > 0, present.std(axis=0), 1)
        # The floor keeps the price of a constant target within float32.
        scales = np.array([max(spreads[owners == variable].max(), 1e-6) for variable in variables])
        columns = [
            present[:, owners == variable] * (spreads[owners == variable] / scale)
            for variable, scale in zip(variables, scales, strict=True)
        ]
        return pad_targets(columns), self.options.penalty / scales**2


def _stack(problem: Problem, networks: Networks, device: str) -> Stack:
    if device == "cpu":
        from causalbench_ciln.cpu.lane_stack import LaneStack

        return LaneStack(problem, networks)
    from causalbench_ciln.torch_stack import TorchStack

    return TorchStack(problem, networks, device)
