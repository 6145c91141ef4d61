"""A benchmark's rows, arranged by method, case and seed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

import numpy as np

from causalbench.errors import InputError
from causalbench.plugin.dataset import Protocol
from causalbench.plugin.spec import parse_options
from causalbench.registry.jobs import DEFAULT_METRICS
from causalbench.report.kinds import KINDS
from causalbench.report.labels import (
    Variant,
    by_name,
    case_labels,
    case_of,
    family_name,
    grouped,
    method_of,
    short_labels,
)
from causalbench.report.results import Results
from causalbench.report.view import WHOLE, View
from causalbench.store.rows import BenchmarkInfo, PublishedFigure, Row

SECONDS = "seconds"
MANY_SEEDS = 20
_DIGITS = 12
"""Means that agree to this many decimals differ by rounding alone."""


@dataclass(frozen=True)
class Sample:
    """One method's values of a metric: a list for each case, with an entry for each seed that has a value."""

    values: list[list[float]]
    expected: int
    """How many values it would have with no job missing."""

    @property
    def flat(self) -> list[float]:
        return [value for case in self.values for value in case]

    @property
    def complete(self) -> bool:
        return len(self.flat) == self.expected

    @property
    def mean(self) -> float:
        """Every case counts the same, however many seeds it has."""
        means = [sum(case) / len(case) for case in self.values if case]
        return sum(means) / len(means) if means else math.nan

    @property
    def spread(self) -> float:
        return float(np.std(self.flat, ddof=1)) if len(self.flat) > 1 else math.nan


class Board:
    """The jobs of one benchmark that belong in one table: of one kind, real or not, and with a truth or without."""

    def __init__(self, title: str, info: BenchmarkInfo, rows: Sequence[Row], has_truth: bool, view: View) -> None:
        self.title, self.info, self.rows, self.has_truth, self.view = title, info, rows, has_truth, view
        self.kind, self.shown = rows[0].kind, KINDS[rows[0].kind]
        self.real = any(row.real for row in rows)
        self.methods = short_labels(map(method_of, rows))
        self.picks = view.picked(self.methods)
        if self.picks:
            self.methods = self._authors_labels()
        self.counted = _with_refusals(rows) if info.count_refusals else rows
        """The rows as means take them."""
        self._by_case = grouped(self.counted, case_of)
        self.cases = case_labels(self._by_case)
        self._jobs = grouped(self.counted, lambda row: (method_of(row), case_of(row)))
        measured = dict.fromkeys(name for row in rows for name in row.metrics)
        asked, own = (
            [name for name in dict.fromkeys(names) if name in measured]
            for names in (view.metrics, [*_own_metrics(info, self.kind), *view.added_metrics])
        )
        self.metrics = asked or own or list(measured)
        self._samples: dict[tuple[Variant, str, Variant | None], Sample] = {}
        self._seeds = {metric: self._expected_seeds(metric) for metric in [*measured, SECONDS]}
        self.many_seeds = max(map(len, self._seeds[SECONDS].values())) >= MANY_SEEDS
        """With this many, a case's mean is worth an interval of its own."""

    def _authors_labels(self) -> dict[Variant, str]:
        """A display name stands for the name and the options that its pick spells out."""
        labels = {method: self.methods[method] for method in self.picks}
        for pick, family in grouped(self.picks, self.picks.__getitem__).items():
            if pick.label:
                renamed = {
                    method: method._replace(name=pick.label, options="" if pick.is_exactly(method) else method.options)
                    for method in family
                }
                short = short_labels(renamed.values())
                labels |= {method: short[renamed[method]] for method in family}
        for label, alike in grouped(labels, labels.__getitem__).items():
            if len(alike) > 1:
                raise InputError(
                    f"{alike[0].spec} and {alike[1].spec} would both be called {label!r}; label them apart"
                )
        return labels

    def entrant(self, method: Variant) -> str:
        """The name that a method has across benchmarks, whatever options each gives it."""
        pick = self.picks.get(method)
        return (pick.label or pick.spec) if pick else family_name(method)

    @cached_property
    def entrants(self) -> dict[str, Variant]:
        """One variant of each method. Taking the best would choose on the truth."""
        families = by_name(self.methods, self.entrant)
        return {name: self._foremost(family) for name, family in families.items()}

    @cached_property
    def against(self) -> Variant | None:
        """The method that the author compares the others with, if it ran here."""
        found = self.view.against.among(self.methods) if self.view.against else []
        return self._foremost(found) if found else None

    def _foremost(self, family: Sequence[Variant]) -> Variant:
        """A tuned variant before any other, and then the first that the registry last listed."""

        def place(method: Variant) -> tuple[bool, float]:
            entry = [method.name, method.options, method.protocol]
            return not method.tuned, self.info.listed.index(entry) if entry in self.info.listed else math.inf

        return min(family, key=place)

    def _expected_seeds(self, metric: str) -> dict[Variant, dict[int, str]]:
        """The seeds that any method was given, with their data's keys, less those where the metric is not defined."""
        seeds = {}
        for case, rows in self._by_case.items():
            finished = {row.seed for row in rows if row.status == "ok"}
            defined = {row.seed for row in rows if value_of(row, metric) is not None}
            seeds[case] = {row.seed: row.case_key for row in rows if row.seed in defined or row.seed not in finished}
        return seeds

    def jobs(self, method: Variant, case: Variant | None = None) -> list[Row]:
        return [row for one in ([case] if case else self.cases) for row in self._jobs.get((method, one), ())]

    def finished(self, method: Variant, case: Variant | None = None) -> list[Row]:
        return [row for row in self.jobs(method, case) if row.status == "ok"]

    def refusals(self, method: Variant, case: Variant | None = None) -> int:
        """How many of the finished jobs are refusals that count."""
        return sum(bool(row.without_edges) for row in self.finished(method, case))

    def sample(self, method: Variant, metric: str, case: Variant | None = None) -> Sample:
        """Kept, since every table and figure asks again."""
        if (method, metric, case) not in self._samples:
            self._samples[method, metric, case] = self._gather(method, metric, case)
        return self._samples[method, metric, case]

    def _gather(self, method: Variant, metric: str, case: Variant | None) -> Sample:
        cases = [case] if case else self.cases
        values = [[value_of(row, metric) for row in self.jobs(method, one)] for one in cases]
        return Sample(
            [[value for value in one if value is not None] for one in values],
            sum(self._expected(method, metric, one) for one in cases),
        )

    def _expected(self, method: Variant, metric: str, case: Variant) -> int:
        """A seed that only gives another method a second go at the same data is not missing."""
        own = self.jobs(method, case)
        seeds, seen = {row.seed for row in own}, {row.case_key for row in own if row.case_key}
        return sum(seed in seeds or key not in seen for seed, key in self._seeds[metric][case].items())

    def timed_elsewhere(self, method: Variant) -> bool:
        """Whether some of its times are from another machine than those of the latest run."""
        return any(_machine(row) != self._latest_machine for row in self.finished(method) if row.environment)

    @cached_property
    def _latest_machine(self) -> tuple[bool, str]:
        return _machine(max(self.rows, key=lambda row: (bool(row.environment), row.started)))

    def has(self, method: Variant, metric: str) -> bool:
        return any(value_of(row, metric) is not None for row in self.jobs(method))

    def gives(self, method: Variant, metric: str) -> bool:
        """False if the method finished jobs and the metric is defined for none of them."""
        return self.has(method, metric) or not self.finished(method)

    def sign(self, metric: str) -> int:
        """1 if more is better, and -1 if less is."""
        return -1 if metric == SECONDS or metric in self.info.lower_is_better else 1

    def heading(self, metric: str) -> str:
        return metric if self.sign(metric) > 0 else f"{metric} ↓"

    def signed_means(self, metric: str, case: Variant | None = None) -> dict[Variant, float]:
        """Those of the methods that lack no job, with the sign that makes more better."""
        samples = {method: self.sample(method, metric, case) for method in self.methods}
        whole = {method: sample for method, sample in samples.items() if sample.flat and sample.complete}
        return {method: round(self.sign(metric) * sample.mean, _DIGITS) for method, sample in whole.items()}

    def order(self) -> list[Variant]:
        """The author's, or else the ranking."""
        return list(self.picks) or self.ranking()

    def ranking(self) -> list[Variant]:
        """Best first by the leading metric. Methods with missing jobs come after all the others."""

        def place(method: Variant) -> tuple[bool, float]:
            sample = self.sample(method, self.metrics[0])
            return not sample.complete, -self.sign(self.metrics[0]) * sample.mean if sample.flat else math.inf

        return sorted(self.methods, key=place) if self.metrics else list(self.methods)

    def published(self, metric: str) -> list[PublishedFigure]:
        return [
            figure
            for figure in self.info.published
            if figure.metric == metric and Variant(figure.dataset, figure.case) in self.cases
        ]

    def beside(self, figure: PublishedFigure) -> list[Variant]:
        """The methods with exactly the published options, or else those that have more, under its protocol."""
        theirs, any_protocol = parse_options(figure.options), figure.protocol not in get_args(Protocol)
        family = {
            method: parse_options(method.options)
            for method in self.methods
            if method.name == figure.method and (any_protocol or method.protocol == figure.protocol)
        }
        exact = [method for method, ours in family.items() if ours == theirs]
        return exact or [method for method, ours in family.items() if theirs.items() <= ours.items()]


def _machine(row: Row) -> tuple[bool, str]:
    return row.shipped, row.environment.get("cpu", "")


def _with_refusals(rows: Sequence[Row]) -> list[Row]:
    """Each refusal as a job that found no edge, in the metrics that its method has elsewhere: a ranker gains no F1."""
    given = {method: {name for row in own for name in row.metrics} for method, own in grouped(rows, method_of).items()}

    def counted(row: Row) -> Row:
        metrics = {name: value for name, value in row.without_edges.items() if name in given[method_of(row)]}
        return replace(row, status="ok", metrics=metrics) if metrics else row

    return list(map(counted, rows))


def _own_metrics(info: BenchmarkInfo, kind: str) -> list[str]:
    """A benchmark that names no metrics stores the defaults of all its kinds, and each table wants its own."""
    series, pairs = DEFAULT_METRICS["series"], DEFAULT_METRICS["pairs"]
    unnamed = info.metrics in ([], series, pairs, series + pairs, pairs + series)
    return DEFAULT_METRICS[kind] if unnamed else info.metrics


def value_of(row: Row, metric: str) -> float | None:
    if row.status != "ok":
        return None
    value = row.seconds if metric == SECONDS else row.metrics.get(metric)
    return value if value is not None and math.isfinite(value) else None


def make_boards(results: Results, view: View = WHOLE) -> list[Board]:
    boards = []
    for name, rows in grouped(results.rows, lambda row: row.benchmark).items():
        info = results.benchmarks.get(name) or BenchmarkInfo(name, "", [], [], [])
        parts = _parts(results, view.shown(rows))
        mixed = len({kind for kind, *_ in parts}) > 1
        for (kind, real, has_truth), part in parts.items():
            remarks = [kind] * mixed + ["real" if real else "simulated"] * ((kind, not real, has_truth) in parts)
            if not has_truth and any(other == kind and truth for other, _, truth in parts):
                remarks.append("no ground truth")
            boards.append(Board(", ".join([name, *remarks]), info, part, has_truth, view))
    return boards


def _parts(results: Results, rows: Sequence[Row]) -> dict[tuple[str, bool, bool], list[Row]]:
    """By kind, whether the data are real, and whether they have a truth."""

    def has_truth(jobs: Sequence[Row]) -> bool | None:
        if any(row.metrics for row in jobs):
            return True
        reference = next(filter(None, (results.reference(row) for row in jobs if row.case_key)), None)
        return None if reference is None else reference.truth is not None

    truths = {case: has_truth(jobs) for case, jobs in grouped(rows, case_of).items()}
    # A case that never loaded goes with the others, where its jobs show as missing.
    unknown = True in truths.values() or False not in truths.values()
    real = {row.dataset for row in rows if row.real}  # The first release's rows do not say.
    return grouped(
        rows, lambda row: (row.kind, row.dataset in real, unknown if (truth := truths[case_of(row)]) is None else truth)
    )
