"""The answers to questions about a graph. Sizes are in the user's own units, and intervals are 95%."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from causalbench.data.legend import Legend
from causalbench.data.views import view

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

DEFAULT_STEPS = 20
SUMMARY_MEASURES = (
    "gain", "gain_low", "gain_high", "half_time", "peak", "peak_low", "peak_high", "peak_step", "sign", "turns",
)  # fmt: skip


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


class Plotted:
    def plot(self, path: str | Path | None = None) -> "Figure":
        """The figure, which is saved if a .pdf, .png or .svg is named."""
        return view("figures:plot")(self, path)


class Worded:
    def __repr__(self) -> str:
        return "\n".join(view("explanations:lines_of")(self))


@dataclass(frozen=True, eq=False)
class Effect(Plotted):
    """One edge's direct effect.

    Where a variable has several columns or categories, the tables have rows for each, which their further columns
    `cause` and `effect` name.
    """

    cause: str
    effect: str
    lag: int
    """The edge's lag, at which the curve is taken."""
    by_lag: "pd.DataFrame"
    """lag, slope, slope_low, slope_high: the mean change for one unit of the cause, with all other inputs fixed."""
    curve: "pd.DataFrame"
    """value, response, response_low, response_high: how far the effect lies from its mean at each value of the cause.
    The other variables and the effect's own past are fixed; the cause's other lags follow it as they do in the data."""
    legend: Legend

    def __repr__(self) -> str:
        return f"<Effect: {self.cause} -> {self.effect} at lag {self.lag}; see .by_lag, .curve and .plot()>"


@dataclass(frozen=True)
class ResponseSummary:
    """The response to a lasting unit of a cause, in brief."""

    gain: Interval | None
    """The effect in the long run. None if the response does not settle, or the data cannot show that it does."""
    half_time: int | None
    """The first step at which half of the gain is reached, if the gain's interval leaves out 0."""
    peak: Interval
    """The largest effect in the first steps, by its interval's end nearer to 0. Without a gain, the clearest."""
    peak_step: int
    sign: int
    """1 or -1, and 0 if the response is clearly on both sides of 0 in turn, or `turns`."""
    turns: bool
    """Whether the effect both rises and falls with the cause's value, so that the numbers are only its mean slope."""

    @property
    def is_clear(self) -> bool:
        return self.turns or self.peak.excludes_zero or bool(self.gain and self.gain.excludes_zero)

    @property
    def steps_to_show(self) -> int:
        """Enough to see the peak, and most of the way to the gain."""
        return max(DEFAULT_STEPS, self.peak_step + 5, 4 * (self.half_time or 0))

    def measures(self) -> dict[str, float]:
        """As entries of a graph's `by_edge`."""
        half_time = math.nan if self.half_time is None else self.half_time
        numbers = (*(self.gain or [math.nan] * 3), half_time, *self.peak, self.peak_step, self.sign, self.turns)
        return dict(zip(SUMMARY_MEASURES, numbers, strict=True))

    @classmethod
    def of(cls, by_edge: Mapping[str, Any], cause: int, effect: int) -> "ResponseSummary | None":
        numbers = [float(by_edge[name][cause, effect]) if name in by_edge else math.nan for name in SUMMARY_MEASURES]
        gain, peak, (half_time, step, sign, turns) = numbers[:3], numbers[4:7], [numbers[3], *numbers[7:]]
        if math.isnan(step):
            return None
        long_run = None if math.isnan(gain[0]) else Interval(*gain), None if math.isnan(half_time) else int(half_time)
        return cls(*long_run, Interval(*peak), int(step), int(sign), bool(turns))


@dataclass(frozen=True, eq=False, repr=False)
class Response(Plotted, Worded):
    """How the effect moves when the cause is raised by one unit, and is otherwise held where it would have been."""

    cause: str
    effect: str
    shape: str
    """The unit lasts ("step"), or is there for one step ("pulse")."""
    table: "pd.DataFrame"
    """step, estimate, low, high."""
    summary: ResponseSummary
    through: Sequence[str]
    """The other variables that pass the effect on."""
    notes: Sequence[str]
    legend: Legend

    @property
    def gain(self) -> Interval | None:
        """The long-run effect of a lasting unit, which is also the total effect of a pulse; None if there is none."""
        return self.summary.gain

    @property
    def half_time(self) -> int | None:
        """In steps."""
        return self.summary.half_time


@dataclass(frozen=True, eq=False, repr=False)
class WhatIf(Plotted, Worded):
    """The recording as it would have been with some variables on other paths, and with the same noise."""

    held: Sequence[str]
    change: str
    """In words."""
    table: "pd.DataFrame"
    """time, variable, observed, estimate, low, high; and first the trial, if there are several."""
    total: "pd.DataFrame"
    """For each variable, over the `rows` from the first change on: the `observed` sum, and the `difference` that the
    change makes to it, with `low` and `high`. `percent` is of the sum, for a variable that is never negative."""
    edges: Sequence[tuple[str, str]]
    """Those along which the change was passed on."""
    notes: Sequence[str]
    legend: Legend


@dataclass(frozen=True, eq=False, repr=False)
class Why(Worded):
    """What the data say about one ordered pair."""

    cause: str
    effect: str
    sentences: Sequence[str]
    parts: "pd.DataFrame"
    """way, lag, terms, share, p_value: each way in which the cause might act, tested alone."""
    without: "pd.DataFrame"
    """left_out, p_value, took_evidence: the whole test again with a series or a nuisance term left out of the model."""
    bound: float | None
    """The data rule out a direct slope that is larger than this in size, at each lag that has a slope of its own."""
