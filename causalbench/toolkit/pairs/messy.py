"""Generated pairs with the flaws of field data, in the order in which they arise: design, nature, sampling, record."""

import numpy as np

from causalbench.toolkit.pairs.generator import FAMILIES, Columns
from causalbench.toolkit.pairs.ingredients import Rng, cause_values, curve, log_uniform, noise_values, unit, warp
from causalbench.toolkit.pairs.recording import coarsened, recorded, varies

SPARE_ROWS = 2
"""This many times the rows are drawn, so that selection has some to discard."""


def _wandering(rng: Rng, rows: int) -> np.ndarray:
    """A series whose neighbouring rows are alike, in some cases with seasons."""
    memory = np.exp(-np.arange(rows) / log_uniform(rng, 1, rows / 8))
    values = unit(np.fft.irfft(np.fft.rfft(rng.standard_normal(rows)) * np.fft.rfft(memory), rows))
    if rng.random() < 0.4:
        phase = 2 * np.pi * (np.linspace(0, log_uniform(rng, 1, 30), rows) + rng.random())
        values = values + log_uniform(rng, 0.5, 4) * np.sin(phase)
    return unit(values)


def _designed(rng: Rng, rows: int) -> np.ndarray:
    """Levels that someone set, such as doses or times: evenly or geometrically spaced, and about equally used."""
    levels = np.linspace(0, 1, round(log_uniform(rng, 2, rows)))
    if rng.random() < 0.25:
        levels = np.exp(rng.uniform(1, 5) * levels)
    if rng.random() < 0.6:
        return unit(rng.permutation(np.resize(levels, rows)))
    shares = np.exp(rng.normal(0, 1) * np.linspace(-1, 1, len(levels)) + rng.normal(0, 0.3, len(levels)))
    return unit(rng.choice(levels, rows, p=shares / shares.sum()))


def _observed(rng: Rng, rows: int, in_time: bool) -> np.ndarray:
    if in_time:
        values = _wandering(rng, rows)
        return warp(rng, values, log_uniform(rng, 1, 4)) if rng.random() < 0.5 else values
    match rng.choice(3, p=[0.5, 0.25, 0.25]):
        case 0:
            return cause_values(rng, rows)
        case 1:
            # Sizes, as of firms or animals.
            return unit(np.exp(log_uniform(rng, 0.15, 1.5) * cause_values(rng, rows).clip(-4, 4)))
        case _:
            # Bounded, as are ages and shares.
            return unit(rng.beta(log_uniform(rng, 0.8, 3), log_uniform(rng, 1, 6), rows))


def _response(rng: Rng, cause: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Most real responses rise or fall throughout, and many are amounts, whose scatter grows with their size."""
    above_zero = cause - cause.min() + log_uniform(rng, 0.05, 5)
    match rng.choice(4, p=[0.3, 0.3, 0.15, 0.25]):
        case 0:
            signal = cause
        case 1:
            signal = np.log(above_zero)
        case 2:
            signal = -np.exp(-above_zero / log_uniform(rng, 0.4, 3))
        case _:
            signal = curve(rng, cause)
    signal = unit(signal) * rng.choice([-1, 1], p=[0.3, 0.7])
    match rng.choice(4, p=[0.35, 0.3, 0.25, 0.1]):
        case 0:
            return signal + others
        case 1:
            return np.exp(log_uniform(rng, 0.1, 1.4) * unit(signal + others).clip(-5, 5))
        case 2:
            level = signal - signal.min() + log_uniform(rng, 0.1, 4)
            return level * np.exp(np.clip(others / level.mean(), -3, 3))
        case _:
            return np.tanh(rng.uniform(0.3, 1) * unit(signal + others) + rng.uniform(-1, 1))


def _amount(rng: Rng, rows: int) -> np.ndarray:
    """Positive and skewed, with a mean of 1."""
    if rng.random() < 0.5:
        values = rng.gamma(log_uniform(rng, 0.8, 8), size=rows)
    else:
        values = np.exp(rng.uniform(0.3, 1.3) * rng.standard_normal(rows))
    return values / values.mean()


def amounts(rng: Rng, rows: int) -> Columns:
    """Two quantities with a natural zero, such as a part and its total. People often take the logarithms of both."""
    cause = _amount(rng, rows)
    signal = cause ** (1 if rng.random() < 0.6 else log_uniform(rng, 0.4, 2.5))
    match rng.choice(3, p=[0.45, 0.25, 0.3]):
        case 0:
            effect = signal + log_uniform(rng, 0.15, 2) * _amount(rng, rows)
        case 1:
            effect = signal + log_uniform(rng, 0.1, 1.5) * signal.std() * noise_values(rng, rows)
            effect += log_uniform(rng, 0.05, 3) - min(effect.min(), 0)
        case _:
            effect = signal * _amount(rng, rows) ** log_uniform(rng, 0.15, 1)
    return (np.log(cause), np.log(effect)) if rng.random() < 0.6 else (cause, effect)


def _effect(rng: Rng, cause: np.ndarray, others: np.ndarray, family: str) -> Columns:
    if not np.ptp(cause):
        return cause, cause
    if family == "mixed" and rng.random() < 0.75:
        return cause, _response(rng, cause, log_uniform(rng, 0.15, 4) * others)
    cause, effect = FAMILIES[rng.choice(list(FAMILIES)) if family == "mixed" else family](rng, cause)
    return cause, unit(effect) + log_uniform(rng, 0.03, 0.7) * others


def _other_causes(rng: Rng, rows: int, in_time: bool) -> np.ndarray:
    others = noise_values(rng, rows)
    return unit(others + log_uniform(rng, 0.3, 5) * _wandering(rng, rows)) if in_time else others


def _natural(rng: Rng, rows: int, family: str) -> tuple[Columns, bool]:
    """A cause and its effect, and whether the cause is coarse by nature, so that the effect follows its levels."""
    if family == "mixed" and rng.random() < 0.15:
        return amounts(rng, rows), False
    in_time, designed, coarse = rng.random(3) < (0.2, 0.12, 0.25)
    cause = _designed(rng, rows) if designed else _observed(rng, rows, in_time)
    others = _other_causes(rng, rows, in_time)
    if rng.random() < 0.25:
        # Rows come in clusters, such as sites or subjects, which may also fix the cause.
        cluster = rng.integers(round(log_uniform(rng, 2, rows / 4)), size=rows)
        others = unit(others + log_uniform(rng, 0.3, 3) * others[cluster])
        if not designed:
            cause = unit(cause[cluster] + rng.choice([0, log_uniform(rng, 0.2, 2)]) * cause)
    if not designed and rng.random() < 0.35:
        # Partial confounding: one of the effect's other causes also moves the cause.
        hidden = _observed(rng, rows, in_time)
        cause = unit(cause + rng.uniform(0.2, 1) * hidden)
        others = unit(others + rng.uniform(0.3, 1.5) * curve(rng, hidden))
    if coarse and not designed:
        cause = coarsened(rng, cause)
    return _effect(rng, cause, others, family), coarse or designed


def _selected(rng: Rng, columns: Columns, rows: int) -> np.ndarray:
    """The first `rows` rows that get into the study, which may depend on the cause, the effect or both."""
    sample = np.column_stack([unit(column) for column in columns])
    if rng.random() < 0.2:
        leaning = rng.standard_normal(2) * [(1, 0), (0, 1), (1, 1)][rng.choice(3, p=[0.5, 0.25, 0.25])]
        merit = unit(sample @ leaning) + log_uniform(rng, 0.01, 1) * rng.standard_normal(len(sample))
        sample = sample[merit >= np.quantile(merit, rng.uniform(0.05, 0.45))]
    return sample[:rows]


def _measured(rng: Rng, values: np.ndarray) -> np.ndarray:
    if rng.random() < 0.25 and len(np.unique(values)) == len(values):
        return values + log_uniform(rng, 0.02, 0.4) * rng.standard_normal(len(values))
    return values


def draw_messy_pair(rng: Rng, rows: int, family: str = "mixed") -> np.ndarray:
    """One standardised (rows, 2) sample with the cause first."""
    while True:
        columns, coarse = _natural(rng, SPARE_ROWS * rows, family)
        measured = np.column_stack([_measured(rng, column) for column in _selected(rng, columns, rows).T])
        if varies(measured) and varies(sample := recorded(rng, measured, (coarse, False))):
            return sample


def draw_uncaused_pair(rng: Rng, rows: int) -> np.ndarray:
    """A sample in which neither column causes the other. Most have a common cause, and the rest are unrelated."""
    while True:
        in_time, unrelated, tidy = rng.random(3) < (0.2, 0.2, 0.4)
        if unrelated:
            columns = [_observed(rng, rows, in_time) for _ in range(2)]
        else:
            hidden = _observed(rng, rows, in_time)
            columns = [_effect(rng, hidden, _other_causes(rng, rows, in_time) / 2, "mixed")[1] for _ in range(2)]
        sample = np.column_stack([unit(column) for column in columns])
        if varies(sample) and (tidy or varies(sample := recorded(rng, sample))):
            return sample
