"""Generated pairs with the flaws of field data, in the order in which they arise: design, nature, sampling, record."""

import numpy as np

from causalbench.toolkit.pairs.generator import FAMILIES
from causalbench.toolkit.pairs.ingredients import Rng, cause_values, log_uniform, noise_values, unit
from causalbench.toolkit.pairs.recording import rerecorded, varies

SPARE_ROWS = 2
"""This many times the rows are drawn, so that selection has some to discard."""


def _wandering(rng: Rng, rows: int) -> np.ndarray:
    """A series whose neighbouring rows are alike."""
    memory = np.exp(-np.arange(rows) / log_uniform(rng, 1, rows / 8))
    return unit(np.fft.irfft(np.fft.rfft(rng.standard_normal(rows)) * np.fft.rfft(memory), rows))


def _natural(rng: Rng, rows: int, family: str) -> np.ndarray:
    in_time, designed, clustered, confounded = rng.random(4) < (0.2, 0.12, 0.25, 0.35)
    cause, others = (_wandering(rng, rows) if in_time else draw(rng, rows) for draw in (cause_values, noise_values))
    if clustered:
        cluster = rng.integers(round(log_uniform(rng, 2, rows / 4)), size=rows)
        others = unit(others + log_uniform(rng, 0.3, 3) * others[cluster])
    if designed:
        # Levels that someone set, such as doses or times.
        cause = rng.permutation(np.arange(rows) % round(log_uniform(rng, 2, rows)))
    elif confounded:
        cause = cause + rng.uniform(0.2, 1) * others
    cause, effect = FAMILIES[rng.choice(list(FAMILIES)) if family == "mixed" else family](rng, unit(cause))
    return np.column_stack([unit(cause), unit(effect) + log_uniform(rng, 0.03, 0.7) * others])


def draw_messy_pair(rng: Rng, rows: int, family: str = "mixed") -> np.ndarray:
    """One standardised (rows, 2) sample with the cause first."""
    while True:
        sample = _natural(rng, SPARE_ROWS * rows, family)
        if rng.random() < 0.2:
            # Which rows get into the study depends on both columns.
            merit = unit(sample @ rng.standard_normal(2)) + rng.normal(0, log_uniform(rng, 0.01, 1), len(sample))
            sample = sample[merit >= np.quantile(merit, rng.uniform(0.05, 0.45))]
        if varies(sample[:rows]):
            return rerecorded(rng, sample[:rows])
