"""The shapes that the series baselines share."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil

import numpy as np
from pydantic import Field

import causalbench as cb
from causalbench.toolkit.shortage import too_short

Stages = Sequence[Sequence[cb.Part]]


class Lagged(cb.SeriesMethod):
    """Looks a given number of steps back."""

    fewest_windows = 10

    class Options(cb.Options):
        lags: int = Field(3, ge=1, le=1000)
        """Steps of the past to use."""

    def decline(self, series: cb.Series) -> str | None:
        return too_short(series, self.options.lags, self.fewest_windows)


class ByTargets(Lagged):
    """Each unit gets a span of `targets` and the job's `seed`, and gives those columns of the graph's arrays."""

    def targets_per_unit(self, series: cb.Series) -> float:
        raise NotImplementedError

    def split(self, series: cb.Series, stages: Stages, context: cb.Context) -> list[cb.Unit]:
        if stages:
            return []
        seed, blocks = draw_seed(context), spans(series.n_variables, self.targets_per_unit(series))
        return [cb.Unit({"targets": list(block), "seed": seed}) for block in blocks]

    def combine(self, series: cb.Series, stages: Stages, context: cb.Context) -> cb.Graph:
        (parts,) = stages
        arrays = {name: np.hstack([part.outputs[name] for part in parts]) for name in parts[0].outputs}
        return cb.Graph(arrays["scores"], lags=arrays.get("lags"), details={"lags": self.options.lags})


def draw_seed(context: cb.Context) -> int:
    """A seed for what all the units of a job must draw alike."""
    return int(context.rng.integers(2**32))


def spans(count: int, most: float) -> list[tuple[int, int]]:
    """range(count) cut into equal pieces of at most `most`, or of one if that is less, as (start, stop)."""
    pieces = ceil(count / max(1, int(most)))
    return list(pairwise(piece * count // pieces for piece in range(pieces + 1)))
