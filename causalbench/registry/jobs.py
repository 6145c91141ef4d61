"""What a user asks for, and the jobs that it comes to."""

import re
import reprlib
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

from causalbench.errors import InputError
from causalbench.plugin.component import Component, given_options
from causalbench.plugin.dataset import Dataset
from causalbench.plugin.method import Method
from causalbench.plugin.spec import THEN, format_options, format_spec
from causalbench.plugin.transform import Transform
from causalbench.store.rows import BenchmarkInfo

MAX_JOBS = 1_000_000
DEFAULT_METRICS = {"series": ["auroc", "auprc"], "pairs": ["weighted_accuracy", "accuracy"]}

Chain = tuple[Transform, ...]
"""Transforms that are applied one after the other."""


class SeededCase(NamedTuple):
    dataset: Dataset
    transforms: Chain
    seed: int

    @property
    def spec(self) -> str:
        return spec_text(self.dataset, *self.transforms)


@dataclass(frozen=True)
class Choice:
    """How tuning came by a job's method."""

    entered: Method
    """The method as the user gave it, which names the row."""
    setting: str
    description: str
    seen: frozenset[str]
    """The keys of the development cases."""


@dataclass(frozen=True, eq=False)
class Job:
    benchmark: str
    dataset: Dataset
    method: Method
    protocol: str
    seed: int
    transforms: Chain = ()
    choice: Choice | None = None


@dataclass
class Request:
    """What the user asked for. Each part that is given replaces that part of the benchmarks.

    A data set, method or transform is a SPEC, a class or an instance. A data set may also be a `Case`. Each part but
    `tune` may be given as None, one or several, and becomes a list. Seeds may also be text, such as "0-9,30".
    """

    benchmarks: Any = None
    datasets: Any = None
    methods: Any = None
    seeds: Any = None
    protocols: Any = None
    transforms: Any = None
    tune: int | None = None
    tune_on: Any = None
    tune_seeds: Any = None

    def __post_init__(self) -> None:
        for part in vars(self).keys() - {"tune"}:
            given = getattr(self, part)
            setattr(self, part, parse_seeds(given) if "seeds" in part and isinstance(given, str) else as_list(given))
        for given in (*self.benchmarks, *self.protocols):
            if not isinstance(given, str):
                raise InputError(f"expected a name, not {reprlib.repr(given)}; give objects as methods= or datasets=")


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]
    benchmarks: list[BenchmarkInfo]


def as_list(given: Any) -> list[Any]:
    if given is None:
        return []
    # A data frame would be taken for a list of its columns' names.
    several = isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "columns")
    return list(given) if several else [given]


def options_text(component: Component) -> str:
    return format_options(given_options(component))


def spec_text(*components: Component) -> str:
    """The SPEC of one component, or of a chain of transforms."""
    return THEN.join(format_spec(one.name, options_text(one)) for one in components)


def case_texts(dataset: Dataset, chain: Chain) -> tuple[str, str, str]:
    """What a row has as its `dataset`, `case` and `transform`."""
    return dataset.name, options_text(dataset), spec_text(*chain)


def checked_seed(seed: Any) -> int:
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**63:
        raise InputError(f"a seed must be a whole number from 0 to 2**63 - 1, not {seed!r}")
    return int(seed)


def parse_seeds(text: str) -> list[int]:
    seeds: list[int] = []
    for part in text.split(","):
        found = re.fullmatch(r"\s*(\d{1,19})(?:\s*-\s*(\d{1,19}))?\s*", part)
        if not found or int(found[2] or found[1]) < int(found[1]):
            raise InputError(f"seeds are whole numbers or rising ranges between commas, such as 0-9,30, not {text!r}")
        first, last = int(found[1]), int(found[2] or found[1])
        require_few(len(seeds) + last - first + 1)
        seeds += range(first, last + 1)
    return seeds


def require_few(jobs: int) -> None:
    if jobs > MAX_JOBS:
        raise InputError(
            f"this asks for {jobs:,} jobs and one run takes {MAX_JOBS:,}; use a smaller grid or fewer seeds"
        )
