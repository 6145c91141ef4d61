"""The trained judge. `causalbench train-judge` makes its weights."""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from causalbench_ciln.judge.evidence import Evidence
from causalbench_ciln.judge.network import log_odds

WEIGHTS = Path(__file__).with_name("weights.npz")
Member = Mapping[str, np.ndarray]


def save(path: Path, members: Sequence[Member], sample: np.ndarray) -> None:
    """`sample` is a `corpus.summary`, by which a test knows that the weights still fit the evidence."""
    arrays: dict[str, Any] = {"sample": sample}
    for number, member in enumerate(members):
        arrays |= {f"{number}/{name}": one.astype(np.float16) for name, one in member.items()}
    np.savez_compressed(path, **arrays)


@functools.cache
def load(path: Path = WEIGHTS) -> list[Member]:
    members: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    with np.load(path) as arrays:
        for key in set(arrays) - {"sample"}:
            number, name = key.split("/")
            members[number][name] = arrays[key].astype(np.float32)
    return [members[number] for number in sorted(members)]


def answers(evidence: Evidence, ruled_out: np.ndarray, members: Sequence[Member] = ()) -> np.ndarray:
    """(cause, effect, question): the members' mean log odds."""
    pairs = np.concatenate([evidence.pairs, ruled_out[:, :, None]], axis=2)[None]
    columns = evidence.columns.astype(np.float32)[None]
    del evidence  # Unless the caller keeps it, this frees 360 MB among 1,000 columns.
    return np.mean([log_odds(member, pairs, columns)[0] for member in members or load()], axis=0, dtype=float)
