"""What the judge learns from: the evidence about simulated recordings, with their truth."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import causalbench as cb
from causalbench.toolkit.model.fit import Dictionary
from causalbench.toolkit.model.inputs import Inputs
from causalbench.toolkit.prepare.pipeline import prepare
from causalbench.toolkit.systems.messy import draw, draw_small
from causalbench_ciln.judge.evidence import gather, glance
from causalbench_ciln.plus.examine import examine
from causalbench_ciln.plus.findings import collect

FIRST_TESTED, FIRST_GLANCED, FIRST_SMALL = 1_000_000, 2_000_000, 3_000_000
"""The seeds of three parts, and lower ones are never trained on. Of the second part the judge gets no tests."""
_WITHIN_A_STEP = 0.5
_LARGE_COLUMNS, _LARGE_CELLS, _ONE_LARGE_IN = 16, 50_000, 4
_SAMPLED_SEEDS = range(8)


class Example(NamedTuple):
    pairs: np.ndarray
    columns: np.ndarray
    answers: np.ndarray
    """(cause, effect, question), for each of `network.QUESTIONS`."""


def is_tested(seed: int, series: cb.Series) -> bool:
    """The few large systems would take most of the time, so only some of them get the tests."""
    large = series.n_columns > _LARGE_COLUMNS or series.values.size > _LARGE_CELLS
    return not FIRST_GLANCED <= seed < FIRST_SMALL and (not large or seed % _ONE_LARGE_IN == 0)


def example(seed: int) -> Example | None:
    """None if the recording has no two columns that vary on their own."""
    messy = draw(seed) if seed < FIRST_SMALL else draw_small(seed)
    prepared = prepare(messy.series)
    if prepared.varies.sum() < 2:
        return None
    if is_tested(seed, messy.series):
        inputs, targets = Dictionary(prepared), prepared.own_order()
        evidence = gather(inputs, collect(inputs, targets, [examine(inputs, targets)]))
    else:
        evidence = glance(Inputs(prepared))
    answers = np.stack([np.isfinite(messy.delays), messy.delays < _WITHIN_A_STEP, messy.confounded], axis=2)
    return Example(*evidence, answers[np.ix_(prepared.varies, prepared.varies)])


def widths(examples: Sequence[Example]) -> tuple[int, int]:
    """The features of a pair and of a column. An example without the tests lacks the last ones."""
    return max((one.pairs.shape[2], one.columns.shape[1]) for one in examples)


def sample() -> list[Example]:
    """A few that have every feature, and that no training sees."""
    return [one for seed in _SAMPLED_SEEDS if is_tested(seed, draw(seed).series) and (one := example(seed))]


def summary(examples: Sequence[Example]) -> np.ndarray:
    """The mean size of each feature. For the `sample`, it moves if the evidence or the generator does."""
    pairs = np.mean([np.abs(one.pairs).mean(axis=(0, 1), dtype=float) for one in examples], axis=0)
    return np.append(pairs, np.mean([np.abs(one.columns).mean(axis=0, dtype=float) for one in examples], axis=0))


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """The file is whole or absent."""
    with path.with_suffix(".part").open("wb") as file:
        np.savez(file, **arrays)
    path.with_suffix(".part").replace(path)


def write_shard(path: Path, seeds: Iterable[int]) -> None:
    examples = {seed: one._asdict() for seed in seeds if (one := example(seed))}
    write_arrays(path, {f"{seed} {name}": array for seed, one in examples.items() for name, array in one.items()})


def read_shard(path: Path) -> Iterator[Example]:
    with np.load(path) as arrays:
        for seed in dict.fromkeys(name.split()[0] for name in arrays):
            yield Example(*(arrays[f"{seed} {name}"] for name in Example._fields))
