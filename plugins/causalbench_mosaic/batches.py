"""Planning an ensemble as units, each a batch of networks, and collecting what they return."""

import math
from collections.abc import Sequence

import numpy as np

import causalbench as cb

CITATION = "Wu and Fukumizu, Causal Mosaic: cause-effect inference via nonlinear ICA and ensemble method, AISTATS 2020"
REQUIRES = ("torch", "numba")
FEWEST_UNITS, LARGEST_STACK = 8, 256
"""Units come in eights, so that 2, 4 or 8 GPUs get equal work. The plan never depends on how many there are."""
GPU_GAINS_FROM = math.inf
"""A core trains 300 networks in seconds and a GPU has not been timed, so only `--device cuda` sends them there."""
SMALLEST_SUBSET = 4
# A subset takes at most half of the labelled pairs, so that the rest can judge the network.
FEWEST_LABELS = 2 * SMALLEST_SUBSET


def too_few_labels(found: int, needed: int) -> str | None:
    return f"needs at least {needed} labelled pairs to learn from, and has {found}" if found < needed else None


def cause_first(sample: np.ndarray, label: float) -> np.ndarray:
    return np.ascontiguousarray(sample if label > 0 else sample[:, ::-1])


def plan(pairs: cb.Pairs, networks: int, restarts: int, largest_subset: int, rng: np.random.Generator) -> list[cb.Unit]:
    """Units of equal size that train `networks` networks on random subsets of the labelled pairs."""
    labelled = np.flatnonzero(pairs.labelled)
    sizes = rng.integers(SMALLEST_SUBSET, min(largest_subset, len(labelled) // 2), networks, endpoint=True)
    subsets = [sorted(rng.choice(labelled, size, replace=False).tolist()) for size in sizes]
    units = min(networks, FEWEST_UNITS * math.ceil(networks * restarts / (FEWEST_UNITS * LARGEST_STACK)))
    return [cb.Unit({"first": first}, trains_on=subsets[first::units], gpu=True) for first in range(units)]


def collected(parts: Sequence[cb.Part], output: str, pairs: cb.Pairs) -> np.ndarray:
    """One output of the networks in `parts`, as (networks, pairs)."""
    return np.concatenate([np.empty((0, len(pairs))), *(part.outputs[output] for part in parts)])
