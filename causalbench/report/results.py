"""The rows that a report shows, from one results folder or several, and the way to their scores."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from causalbench.plugin.catalog import Catalog
from causalbench.plugin.metric import Comparison
from causalbench.report.joining import Joined, common_ground, rivals_of
from causalbench.report.labels import grouped
from causalbench.report.versions import Versions, left_out
from causalbench.store.codec import Reference, Result
from causalbench.store.folder import Store
from causalbench.store.rows import BenchmarkInfo, Row
from causalbench.store.shipped import Shipped


class Results:
    """The latest code's rows. Of two for one job, the later folder's counts, unless only the earlier finished."""

    def __init__(self, sources: Iterable[tuple[Store, Sequence[Row]]]) -> None:
        self.benchmarks: dict[str, BenchmarkInfo] = {}
        self._holders: list[Store | Shipped] = []
        self._reference = functools.lru_cache(maxsize=1024)(self._find_reference)
        rows: list[Row] = []
        for store, own in sources:
            self.benchmarks |= store.benchmarks()
            self._holders.insert(0, store)
            rows += own
        retired = {(name, *case) for name, info in self.benchmarks.items() for case in info.retired}
        self._outdated: dict[str, list[Row]] = defaultdict(list)
        self._remarks: list[str] = []
        self.rows = _one_for_each_job(self._latest(rows, retired))

    @property
    def notes(self) -> list[str]:
        """What was left out, and why."""
        return [left_out(name, rows) for name, rows in self._outdated.items()] + self._remarks

    def _latest(self, rows: Sequence[Row], retired: Collection[tuple[str, ...]]) -> list[Row]:
        versions, kept = Versions(rows), []
        for row in (row for row in rows if (row.benchmark, row.dataset, row.case, row.transform) not in retired):
            names = versions.outdated(row)
            makers = [name for name in names if not name.startswith("metric ")]
            for name in makers[:1] or names:
                self._outdated[name].append(row)
            if not makers:
                metrics = {name: value for name, value in row.metrics.items() if f"metric {name}" not in names}
                kept.append(replace(row, metrics=metrics) if names else row)
        return kept

    def join(self, shipped: Shipped, rows: Sequence[Row], *, like_for_like: bool = True) -> None:
        """Add these shipped rows. They are a record of their own code, so no later edit makes them outdated."""
        self._holders.append(shipped)
        own, joined = grouped(self.rows, lambda row: row.benchmark), []
        for name, theirs in grouped(rows, lambda row: row.benchmark).items():
            ours, info = own.pop(name, []), shipped.benchmarks()[name]
            both = _one_for_each_job([*self._noted(name, rivals_of(ours, theirs, self.reference)), *ours])
            joined += self._noted(name, common_ground(both)) if like_for_like else both
            self.benchmarks[name] = replace(info, lower_is_better=self.benchmarks.get(name, info).lower_is_better)
        self.rows = joined + [row for others in own.values() for row in others]

    def _noted(self, benchmark: str, joined: Joined) -> list[Row]:
        self._remarks += [f"In {benchmark}, {note}" for note in joined[1]]
        return joined[0]

    def measure(self, catalog: Catalog, names: Sequence[str]) -> None:
        """Apply these metrics to the stored scores. A built-in one is measured only where a row lacks it."""
        anew = [name for name in names if catalog.metric_codes([name])]

        def measured(row: Row) -> Row:
            kept = {name: value for name, value in (row.without_edges or row.metrics).items() if name not in anew}
            if not (wanted := [name for name in names if name not in kept]) or not (reference := self.reference(row)):
                return row
            if row.without_edges:
                return replace(row, without_edges=kept | catalog.measure(row.kind, reference.compare_nothing(), wanted))
            return replace(row, metrics=kept | catalog.measure(row.kind, self.comparison(row), wanted))

        self.rows = list(map(measured, self.rows))
        for name in anew:
            self._outdated.pop(f"metric {name}", None)
        lower = [name for name in names if not catalog.metrics[name].higher_is_better]
        for key, info in self.benchmarks.items():
            others = [name for name in info.lower_is_better if name not in names]
            self.benchmarks[key] = replace(info, lower_is_better=others + lower)

    def result(self, row: Row) -> Result | None:
        return next(filter(None, (holder.result(row) for holder in self._holders)), None)

    def reference(self, row: Row) -> Reference | None:
        return self._reference(row.case_key)

    def _find_reference(self, case_key: str) -> Reference | None:
        return next(filter(None, (holder.reference(case_key) for holder in self._holders)), None)

    def comparison(self, row: Row) -> Comparison | None:
        result, reference = self.result(row), self.reference(row)
        return reference.compare(result) if result and reference else None


def _one_for_each_job(rows: Iterable[Row]) -> list[Row]:
    found: dict[tuple[object, ...], Row] = {}
    for row in rows:
        if row.status == "ok" or found.get(row.identity, row).status != "ok":
            found[row.identity] = row
    return list(found.values())
