"""How often `discover` is right on kinds of recording that cleaning the data first gets wrong.

    python benchmarks/hard_inputs.py [SEEDS] [--tiny]

Each seed draws its own sizes. Unless a kind says otherwise, x -> y at lag 1 is the only edge, and y keeps half of its
last value. Right means that exactly the true edges are asserted, and that the slope is within a tenth of the true one
or has it in its 95% interval.
"""

import argparse
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import causalbench as cb

FIRST_SEED = 100
KINDS = {}


class Recording(NamedTuple):
    table: pd.DataFrame
    slope: float | None = None
    edges: frozenset = frozenset({("x", "y")})
    options: dict = {}


def kind(function):
    KINDS[function.__name__] = function
    return function


def remembering(values, memory=0.5):
    return lfilter([1], [1, -memory], values)


def noise(rng, *shape, memory=0.5):
    return remembering(rng.normal(size=shape), memory)


def driven(rng, x, slope, lag=1):
    y = remembering(lfilter([0] * lag + [slope], [1], x) + rng.normal(size=x.shape))
    return pd.DataFrame({"x": x.ravel(), "y": y.ravel(), "z": noise(rng, *x.shape).ravel()})


def plain(rng):
    slope = rng.uniform(0.4, 0.8)
    return driven(rng, noise(rng, rng.integers(400, 1200)), slope), slope


def in_trials(table, trials, slope=None, edges=frozenset()):
    return Recording(table.assign(trial=table.index // (len(table) // trials)), slope, edges, {"trial": "trial"})


@kind
def blocks_on_and_off(rng):
    steps, slope = np.arange(rng.integers(400, 1200)), rng.uniform(1.5, 3)
    table = driven(rng, steps // rng.integers(10, 40) % 2.0, slope)
    return Recording(table.assign(z=table["z"] + 2 * np.sin(2 * np.pi * steps / rng.uniform(7, 30))), slope)


@kind
def a_price_set_each_month(rng):
    slope = rng.uniform(1, 2)
    return Recording(driven(rng, rng.normal(size=rng.integers(18, 48)).repeat(30), slope), slope)


@kind
def pulses(rng):
    x, slope = rng.normal(size=rng.integers(500, 1500)), rng.uniform(0.15, 0.3)
    x[rng.choice(len(x) - 20, rng.integers(6, 12), replace=False)] += rng.uniform(25, 60)
    return Recording(driven(rng, x, slope, lag=rng.integers(1, 8)), slope)


@kind
def one_step(rng):
    steps, slope = np.arange(rng.integers(200, 1000)), rng.uniform(8, 20)
    return Recording(driven(rng, 1.0 * (steps > len(steps) * rng.uniform(0.3, 0.7)), slope), slope)


@kind
def five_events(rng):
    x, slope = np.zeros(rng.integers(300, 1500)), rng.uniform(8, 15)
    x[rng.choice(len(x) - 5, 5, replace=False)] = 1
    return Recording(driven(rng, x, slope), slope)


@kind
def thirty_rows(rng):
    slope = rng.uniform(1.3, 2)
    return Recording(driven(rng, noise(rng, rng.integers(28, 40)), slope), slope)


@kind
def resonance(rng):
    (x, shocks, z), slope = rng.normal(size=(3, rng.integers(500, 1500))), rng.uniform(0.7, 1.5)
    kept, turn = rng.uniform(0.95, 0.99), 2 * np.pi / rng.uniform(8, 30)
    y = lfilter([1], [1, -2 * kept * np.cos(turn), kept**2], lfilter([0, slope], [1], x) + shocks)
    return Recording(pd.DataFrame({"x": x, "y": y, "z": z}), slope)


@kind
def a_rounded_duplicate(rng):
    table, slope = plain(rng)
    return Recording(table.assign(again=(rng.uniform(1.5, 4) * table["x"] + 32).round(rng.integers(1, 3))), slope)


@kind
def slow_bystanders(rng):
    slope = rng.uniform(0.4, 0.8)
    table = driven(rng, noise(rng, rng.integers(1500, 3000)), slope)
    slow = remembering(noise(rng, 3, len(table), memory=0.99), rng.uniform(0.9, 0.98))
    slow += 0.02 * slow.std() * rng.normal(size=slow.shape)
    return Recording(table.assign(**dict(zip("abc", slow, strict=True))), slope)


@kind
def feedback_with_shared_noise(rng):
    values, slope, back = rng.normal(size=(rng.integers(600, 1500), 3)), rng.uniform(0.5, 0.9), rng.uniform(0.25, 0.4)
    values[:, 1] += rng.uniform(0.4, 1) * values[:, 0]
    for step in range(1, len(values)):
        values[step] += values[step - 1] @ [[0.5, slope, 0], [-back, 0.5, 0], [0, 0, 0.5]]
    return Recording(pd.DataFrame(values, columns=[*"xyz"]), slope, frozenset({("x", "y"), ("y", "x")}))


@kind
def skewed_trials(rng):
    trials, rows, slope = rng.integers(8, 30), rng.integers(30, 80), rng.uniform(0.4, 0.8)
    table = driven(rng, np.exp(0.7 * noise(rng, trials, rows) + rng.normal(0, 0.7, (trials, 1))), slope)
    table[["y", "z"]] += rng.normal(0, 3, (trials, 2)).repeat(rows, axis=0)
    return in_trials(table, trials, slope, frozenset({("x", "y")}))


@kind
def shocks_shared_by_a_panel(rng):
    units, years = rng.integers(15, 50), rng.integers(15, 40)
    shared = noise(rng, years + 2, memory=0.7)
    table = {name: (noise(rng, units, years) + shared[lag:][:years]).ravel() for lag, name in enumerate("xyz")}
    return in_trials(pd.DataFrame(table).assign(year=np.tile(1980 + np.arange(years), units)), units)


@kind
def a_stimulus_in_each_trial(rng):
    trials, rows = rng.integers(15, 50), rng.integers(30, 80)
    table, moment = driven(rng, noise(rng, trials, rows), 0), rows // 3
    for name, peak in [("x", moment), ("y", moment + rng.integers(2, 6))]:
        table[name] += np.tile(rng.uniform(2, 5) * np.exp(-(((np.arange(rows) - peak) / 3) ** 2)), trials)
    return in_trials(table, trials)


@kind
def a_marker_for_outages(rng):
    table, slope = plain(rng)
    for start in rng.choice(len(table) - 10, rng.integers(4, 12), replace=False):
        table.loc[start : start + 2, "z"] = table.loc[start + 1 : start + 3, "x"] = -999
    return Recording(table, slope)


@kind
def a_moving_mean(rng):
    table, slope = plain(rng)
    return Recording(table.assign(mean=table["x"].rolling(rng.integers(3, 12), center=True).mean()), slope)


@kind
def diaries(rng):
    """Overnight, y lifts z by way of something that was not recorded."""
    subjects, days, beeps, slope = rng.integers(8, 20), rng.integers(7, 14), rng.integers(6, 10), rng.uniform(0.4, 0.8)
    table = driven(rng, noise(rng, subjects * days, beeps), slope)
    table = table.assign(day=table.index // beeps % days + 1, beep=table.index % beeps + 1)
    table["z"] += (table["beep"] == 1) * table["y"].shift(fill_value=0)
    return in_trials(table, subjects, slope, frozenset({("x", "y")}))


def is_right(name, seed):
    rng = np.random.default_rng([seed, len(name)])
    with warnings.catch_warnings(action="ignore"):
        if name == "comparing_with_missing_cells":
            return _compares_rightly(rng)
        recording = KINDS[name](rng)
        edges = cb.discover(recording.table, workers=0, **recording.options).edges().query("significant")
    edges = edges.set_index(["cause", "effect"])
    if set(edges.index) != recording.edges:
        return False
    return recording.slope is None or _agrees(edges.loc["x", "y"], "slope", recording.slope)


def _compares_rightly(rng):
    slopes, rows = (rng.uniform(0.8, 1), rng.uniform(0.2, 0.4)), rng.integers(800, 1500)
    sides = [driven(rng, noise(rng, rows), slope).mask(rng.random((rows, 3)) < 0.25) for slope in slopes]
    edges = cb.compare(*sides, workers=0).query("significant").set_index(["cause", "effect"])
    return set(edges.index) == {("x", "y")} and _agrees(edges.iloc[0], "difference", slopes[1] - slopes[0])


def _agrees(edge, measure, true):
    return abs(edge[measure] / true - 1) < 0.1 or edge[f"{measure}_low"] <= true <= edge[f"{measure}_high"]


NAMES = [*KINDS, "comparing_with_missing_cells"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="?", default=10)
    parser.add_argument("--tiny", action="store_true", help="only check that the script runs")
    given = parser.parse_args()
    names, count = (["thirty_rows"], 1) if given.tiny else (NAMES, given.seeds)
    for name in names:
        right = sum(is_right(name, FIRST_SEED + seed) for seed in range(count))
        print(f"{name.replace('_', ' '):32} right in {right} of {count}", flush=True)
