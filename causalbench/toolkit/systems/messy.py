"""One recording of one or two random systems, with its truth."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from causalbench.data.calendar import Calendar
from causalbench.data.series import Series
from causalbench.toolkit.systems import cascades, loops, rivers
from causalbench.toolkit.systems.dice import Dice, Frame, System
from causalbench.toolkit.systems.outcomes import outcomes
from causalbench.toolkit.systems.sensors import record
from causalbench.toolkit.systems.structural import structural

KINDS = {
    "plant": (cascades.plant, 15),
    "outdoors": (cascades.outdoors, 19),
    "web": (cascades.web, 13),
    "strangers": (cascades.strangers, 6),
    "river": (rivers.river, 10),
    "network": (loops.network, 20),
    "populations": (loops.populations, 3),
    "exchanges": (loops.exchanges, 3),
    "controlled": (loops.controlled, 5),
    "machine": (loops.machine, 6),
    "textbook": (loops.textbook, 0),
    "structural": (structural, 0),
    "driven": (loops.driven, 0),
    "flood": (rivers.flood, 0),
    "outcomes": (outcomes, 0),
    "correlated": (loops.correlated, 0),
}
"""Each with its share, in percent, of the seeds that have no fixed kind."""
_FIXED = dict.fromkeys(range(0, 30, 5), "textbook") | {1: "structural", 16: "structural"}
_FIXED |= {7: "driven", 22: "driven", 11: "flood"}
"""By the seed's remainder after division by 30."""
_SMALL = {"outcomes": 44, "structural": 18, "plant": 10, "outdoors": 6, "web": 5, "strangers": 5, "driven": 4}
_SMALL |= {"textbook": 2, "populations": 2, "controlled": 2, "machine": 2}
"""The shares among small systems, apart from every eighth seed."""
_FLAWLESS = ("textbook", "structural", "driven", "correlated")
_AMOUNTS = ("river", "flood", "populations", "outcomes")
_PERIODS = {7: 86_400, 12: 2_629_746, 24: 3600, 48: 1800, 52.18: 604_800, 96: 900, 288: 300, 365.25: 86_400}
"""In rows, with the seconds a row that make it a week, a year or a day."""


@dataclass(frozen=True)
class Messy:
    series: Series
    delays: np.ndarray
    """(cause, effect): in rows, and infinite where there is no edge. A path through hidden series is an edge."""
    confounded: np.ndarray
    """The pairs that share a hidden driver."""
    kind: str


def draw(seed: int, kind: str | None = None, variables: int | None = None, rows: int | None = None) -> Messy:
    """What is not given is drawn: 2 to 100 series, and 30 to 20,000 rows."""
    dice = Dice(np.random.PCG64(seed))
    kind = kind or _FIXED.get(seed % 30) or dice.pick({name: share for name, (_, share) in KINDS.items()})
    wide = dice.chance(0.15 if kind in ("network", "river", "web", "textbook") else 0.01)
    count = variables or int(dice.between(16, 101) if wide else dice.between(4 if kind == "driven" else 2, 16))
    frame = _frame(dice, kind, rows or _rows(dice, kind, count))
    apart = int(dice.integers(1, count - 1)) if count > 3 and dice.chance(0.2) else 0
    parts = [KINDS[kind][0](dice, frame, count - apart)]
    if apart:
        parts.append((KINDS[kind][0] if apart > 1 and dice.chance(0.6) else cascades.strangers)(dice, frame, apart))

    values = np.vstack([part.values[~part.hidden] for part in parts])
    exact = np.concatenate([part.exact[~part.hidden] for part in parts])
    if kind in _FLAWLESS:
        values = values[:, -frame.rows * frame.pace :: frame.pace].T
    else:
        values = record(dice, frame, values, exact, natural=kind in _AMOUNTS).T
    truths = [_truth(part) for part in parts]
    delays = block_diag(*(1 + delays for delays, _ in truths))
    series = Series(np.split(values, range(frame.trial_rows, frame.rows, frame.trial_rows)))
    if frame.period in _PERIODS and frame.trial_rows == frame.rows and dice.chance(0.7):
        steps = np.arange(frame.rows)
        series = series.replace(calendar=Calendar(0 * steps, steps, steps * _PERIODS[frame.period]))
    return Messy(series, np.where(delays > 0, delays - 1, np.inf), block_diag(*(shared for _, shared in truths)), kind)


def draw_small(seed: int) -> Messy:
    """Of the size that most recordings have: 2 to 8 series. Most act within a step, which is the hardest to judge."""
    dice = Dice(np.random.PCG64(seed).jumped())
    kind = dice.pick(_SMALL) if seed % 8 else "correlated"
    return draw(seed, kind, int(dice.between(4 if kind == "driven" else 2, 9)), int(dice.between(50, 4000)))


def _rows(dice: Dice, kind: str, count: int) -> int:
    """Few recordings are both long and wide, since those take long to analyse."""
    most = 20_000 if dice.chance(0.3 if kind == "river" else 0.08) else 6000
    fewest = 30 if dice.chance(0.3) and kind != "river" else 200
    fewest = 800 if kind == "flood" else fewest
    return int(dice.between(max(fewest, 2 * count), min(most, max(1000, 3 * most * 100 / count**1.5))))


def _frame(dice: Dice, kind: str, rows: int) -> Frame:
    paces = {"river": (4, 8), "exchanges": (4, 10), "populations": (2, 6), "network": (1, 1, 1, 1, 3, 6)}
    paces |= {"textbook": (1, 1, 1, 1, 1, 1, 3, 6), "structural": (1,), "machine": (1, 1, 1, 2, 4)}
    paces |= {"driven": (1, 1, 1, 3), "flood": (1,), "outcomes": (1, 1, 3), "correlated": (1,)}
    periods = [period for period in (*_PERIODS, dice.between(5, 100)) if 2.5 * period < rows]
    with_seasons = {"outdoors": 0.9, "outcomes": 0.75, "river": 0.5, "plant": 0.08, "flood": 0}
    seasonal = dice.chance(with_seasons.get(kind, 0.25) * (kind not in _FLAWLESS))
    trial_rows = rows
    in_trials = {"network": 0.3, "textbook": 0.35, "machine": 0.3, "river": 0, "flood": 0, "outdoors": 0.03}
    if dice.chance(in_trials.get(kind, 0.1)):
        trial_rows = int(dice.between(8, max(rows / 2, 9)) if dice.chance(0.5) else dice.between(8, min(40, rows / 2)))
    period = dice.choice(periods) if seasonal and periods else 0
    return Frame(rows, int(dice.choice(paces.get(kind, (1, 1, 2, 4, 8)))), float(period), trial_rows)


def _truth(system: System) -> tuple[np.ndarray, np.ndarray]:
    delays, seen = system.delays, np.ix_(~system.hidden, ~system.hidden)
    for hidden in np.flatnonzero(system.hidden):
        delays = np.minimum(delays, delays[:, [hidden]] + delays[hidden])
    reached = np.isfinite(delays[system.hidden])
    others = ~np.eye(len(delays), dtype=bool)
    return np.where(others, delays, np.inf)[seen], ((reached.T @ reached) & others)[seen]
