"""Setting the user's rows beside the shipped ones, like for like."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from causalbench.notices import counted, listed
from causalbench.report.labels import method_of
from causalbench.store.codec import Reference
from causalbench.store.rows import Row

Joined = tuple[list[Row], list[str]]
"""Rows of one benchmark, and a sentence on each thing that was done to them."""


def rivals_of(own: Sequence[Row], shipped: Sequence[Row], reference: Callable[[Row], Reference | None]) -> Joined:
    """The shipped rows that may stand beside the user's, with the user's keys for the cases that both have."""
    notes = []
    codes = {method_of(row): row.code for row in own if row.status != "skipped"}
    if replaced := {row.method for row in shipped if codes.get(method_of(row), row.code) != row.code}:
        shipped = [row for row in shipped if codes.get(method_of(row), row.code) == row.code]
        notes.append(f"the shipped rows of {listed(sorted(replaced))} are left out, since yours come from other code.")
    loaded = {row.place: row for row in own if row.case_key}
    unlike = {row.case_key: row for row in shipped if loaded.get(row.place, row).case_key != row.case_key}
    keys = {
        key: loaded[row.place].case_key
        for key, row in unlike.items()
        if _same_truth(reference(row), reference(loaded[row.place]))
    }
    if keys:
        notes.append(
            f"the data of {counted(len(keys), 'case')} have the shipped truth but not exactly the shipped content, as "
            "after rounding on another processor. They are compared by seed."
        )
    if changed := unlike.keys() - keys.keys():
        notes.append(f"the shipped rows of {counted(len(changed), 'case')} are left out, since the truth has changed.")
    kept = [row for row in shipped if row.case_key not in changed]
    return [replace(row, case_key=keys.get(row.case_key, row.case_key)) for row in kept], notes


def _same_truth(one: Reference | None, other: Reference | None) -> bool:
    if one is None or other is None or one.truth is None or other.truth is None:
        return False
    return np.array_equal(one.truth, other.truth) and np.array_equal(one.scored, other.scored)


def common_ground(rows: Sequence[Row]) -> Joined:
    """Only the data that both the user and the leaderboard ran, so that every mean is over the same cases."""
    own, shipped = [row for row in rows if not row.shipped], [row for row in rows if row.shipped]
    if not (own and shipped):
        return list(rows), []
    ours, theirs = ({mark for row in side for mark in _marks(row)} for side in (own, shipped))
    if not (shared := ours & theirs):
        return list(rows), ["none of your cases and seeds is the leaderboard's; run the benchmark as it stands."]
    kept = [row for row in rows if not shared.isdisjoint(_marks(row))]
    notes = []
    if extra := len(own) - sum(not row.shipped for row in kept):
        notes.append(f"the leaderboard lacks the case or seed of {counted(extra, 'row')} of yours, left out here.")
    if (some := len({row.place for row in kept if row.shipped})) < (whole := len({row.place for row in shipped})):
        notes.append(f"the rivals are shown on only the {some} of their {whole} cases and seeds that you ran.")
    if {row.tuning for row in own if row.tuning} - {row.tuning for row in shipped}:
        notes.append("your tuning differs from the rivals', so the comparison is not like for like.")
    return kept, notes


def _marks(row: Row) -> Iterator[object]:
    """Another seed on the same recording is the same data, and a case that failed to load has only its name."""
    yield row.place
    if row.case_key:
        yield row.case_key
