"""Telling the rows that the latest code made from the others, which a report must not pool with them."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from causalbench.notices import counted, listed
from causalbench.report.labels import case_of, method_of
from causalbench.store.rows import Row

_OF_DATA = ("data set ", "transform ")


class Versions:
    """The latest code of a method, data set, transform or metric is the one that the latest run used.

    So is the latest tuning of a method for a case.
    """

    def __init__(self, rows: Sequence[Row]) -> None:
        by_age = sorted(rows, key=attrgetter("started"))
        self._latest = {name: code for row in by_age for name, code in row.codes.items()}
        self._tunings = {_entry(row): row.tuning for row in by_age}
        self._identified = {(row.benchmark, row.method) for row in rows if row.codes}
        makers = [(row, *made) for row in rows for made in row.codes.items() if made[0].startswith(_OF_DATA)]
        latest_data = {(name, row.place): row.case_key for row, name, code in makers if code == self._latest[name]}
        self._gave_same_data: dict[tuple[str, str], set[bool]] = defaultdict(set)
        for row, name, code in makers:
            if row.case_key and (key := latest_data.get((name, row.place))):
                self._gave_same_data[name, code].add(key == row.case_key)

    def outdated(self, row: Row) -> list[str]:
        """What has been edited since it made the row. An edit that is seen to leave the data alone does not count."""
        if not row.codes:
            return [f"method {row.method}"] * ((row.benchmark, row.method) in self._identified)
        return [
            name
            for name, code in row.codes.items()
            if code != self._latest[name] and self._gave_same_data.get((name, code)) != {True}
        ] + [f"tuning of {row.method}"] * (row.tuning != self._tunings[_entry(row)])


def _entry(row: Row) -> tuple[object, ...]:
    """What the rows of one cell in a table share."""
    return row.benchmark, method_of(row), case_of(row)


def left_out(name: str, rows: Sequence[Row]) -> str:
    """The sentence for the rows that an earlier version of `name` made."""
    where = f"in {listed(dict.fromkeys(row.benchmark for row in rows))}"
    if name.startswith("metric "):
        return (
            f"Left out: {counted(len(rows), 'value')} {where} from an earlier version of the {name}. "
            "`report --plugin` measures them again."
        )
    seeds = sorted({row.seed for row in rows})
    which = f"seed {seeds[0]}" if len(seeds) == 1 else f"{len(seeds)} seeds from {seeds[0]} to {seeds[-1]}"
    return (
        f"Left out: {counted(len(rows), 'row')} {where} ({which}) from an earlier version of the {name}. "
        "Running those jobs again brings them up to date."
    )
