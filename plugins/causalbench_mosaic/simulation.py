"""The generated pairs that `mosaic-plus` learns from."""

import math

import numpy as np

from causalbench.toolkit.pairs.generator import draw_pair
from causalbench.toolkit.pairs.ingredients import Rng, log_uniform
from causalbench.toolkit.pairs.messy import amounts, draw_messy_pair, draw_uncaused_pair
from causalbench.toolkit.pairs.outliers import without_outliers
from causalbench.toolkit.pairs.recording import rerecorded, varies
from causalbench_mosaic.footprints import MAX_ROWS, footprints

PAIRS_OF_ONE_LENGTH = 10


def _draw_recorded_pair(rng: Rng, rows: int) -> np.ndarray:
    return rerecorded(rng, draw_pair(rng, rows))


def _draw_amounts(rng: Rng, rows: int) -> np.ndarray:
    """Logged, a part and its total can fit a straight line backwards. Only many examples teach a network that."""
    return np.column_stack(amounts(rng, rows))


GENERATORS = {
    "tidy": (draw_pair, 0.22),
    "recorded": (_draw_recorded_pair, 0.16),
    "messy": (draw_messy_pair, 0.42),
    "uncaused": (draw_uncaused_pair, 0.12),
    "amounts": (_draw_amounts, 0.08),
}
"""Each with its share of the pairs."""


def simulated(kind: str, pairs: int, seed: int) -> np.ndarray:
    """The footprints of about so many cause-first pairs, from random streams that no seed of `varied-pairs` shares."""
    return np.concatenate([_batch(kind, seed, batch) for batch in range(math.ceil(pairs / PAIRS_OF_ONE_LENGTH))])


def _batch(kind: str, seed: int, batch: int) -> np.ndarray:
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(list(GENERATORS).index(kind), batch)))
    rows = round(min(log_uniform(rng, 20 if rng.random() < 0.2 else 80, 2000), MAX_ROWS))
    draw, _ = GENERATORS[kind]
    samples = [without_outliers(draw(rng, rows)) for _ in range(PAIRS_OF_ONE_LENGTH)]
    shortest = min(map(len, samples))
    return footprints([sample[:shortest] for sample in samples if varies(sample[:shortest])]).astype(np.float32)
