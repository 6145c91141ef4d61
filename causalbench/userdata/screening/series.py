"""Every check on a recording, in order."""

import math
from dataclasses import dataclass

import numpy as np

from causalbench.data.legend import Legend
from causalbench.data.series import Series
from causalbench.errors import InputError, unknown
from causalbench.notices import flag, listed
from causalbench.plugin.method import SeriesMethod
from causalbench.toolkit.prepare.columns import signatures
from causalbench.userdata.screening.categories import with_indicators
from causalbench.userdata.screening.knowledge import Knowledge
from causalbench.userdata.screening.length import FEWEST_WINDOWS, blame, check_upright, find_shortage, note_wide_trials
from causalbench.userdata.screening.limits import check_lags
from causalbench.userdata.screening.order import columns_in_own_order, grouped
from causalbench.userdata.screening.recording import Recording
from causalbench.userdata.screening.redundancy import find_computed, find_flat

_ORDERED_ROWS = 100_000
"""So many are enough to tell columns apart."""


@dataclass(frozen=True)
class Screened:
    recording: Recording
    """Without the columns that no method could use, and in the user's order."""
    series: Series
    """Its variables are grouped, have their roles, and are in an order of their own."""
    knowledge: Knowledge
    legend: Legend

    @property
    def names(self) -> list[str]:
        """The variables of the result, in the user's order."""
        roles = dict(zip(self.series.names, self.series.roles, strict=True))
        return [name for name in self.recording.variables if roles[name] != "control"]

    @property
    def labels(self) -> list[str]:
        """The name by which the user knows each column of the series."""
        return [label for name in self.series.names for label in self.legend.columns(name)]

    def variable(self, given: object) -> int:
        """The place in the series of a variable of the result, by its name or by that of one of its columns."""
        name, series = str(given), self.series
        places = dict(zip(self.labels, series.owners.tolist(), strict=True))
        places |= {own: place for place, own in enumerate(series.names)}
        if name not in places:
            raise unknown("variable", name, places)
        if series.roles[places[name]] == "control":
            raise InputError(f"{name!r} is a control, and so outside the graph; make it an ordinary variable to ask")
        return places[name]

    def column(self, given: object) -> int:
        """The place in the series of a column, by its name or by that of a variable that has no other."""
        name, variable = str(given), self.variable(given)
        own = self.legend.columns(self.series.names[variable])
        if len(own) > 1 and name not in own:
            raise InputError(f"{name!r} has several columns; name one of {listed(own)}")
        return int(np.searchsorted(self.series.owners, variable)) + (own.index(name) if name in own else 0)

    def by_column(self, series: Series) -> Recording:
        """A form of `series` with each column a variable, under the name that the user knows it by."""
        names, separate = self.labels, Recording.of(series).series
        gaps = len(series.trajectories) - len(np.unique(series.calendar.trials))
        return Recording(separate.replace(names=names) if len(set(names)) == len(names) else separate, gaps=gaps)

    def require_windows(self, given: Series, prepared: Series, method: SeriesMethod, lags: int) -> None:
        """For a method that needs complete windows, of a series as it was `given` and as it was `prepared`."""
        try:
            _require_windows(self.by_column(prepared), method, lags)
        except InputError as error:
            if np.isnan(prepared.values).sum() == np.isnan(given.values).sum():
                raise
            raise InputError(
                f"{error}. Filled-in cells count as missing; {flag('adjust', 'none')} keeps them"
            ) from None


def part_of(series: Series, rows: np.ndarray) -> Series:
    """The marked rows. Those of each trajectory are consecutive."""
    marks = np.split(rows, np.cumsum(series.lengths)[:-1])
    kept = [one[marked] for one, marked in zip(series.trajectories, marks, strict=True) if marked.any()]
    if not kept:
        raise InputError("no rows are left")
    return series.replace(trajectories=kept, calendar=series.calendar.take(rows))


def screen(
    recording: Recording, method: SeriesMethod, lags: int, knowledge: Knowledge, *, difference: bool
) -> Screened:
    """The recording made fit for the method."""
    recording = _usable(recording, method, lags, difference)
    expanded = with_indicators(recording)
    sample = Series(_values(expanded.series)[:: math.ceil(expanded.rows / _ORDERED_ROWS)]).standardized()
    members = columns_in_own_order(expanded.variables, signatures(_values(sample).T))
    members |= {name: expanded.variables[name] for name in expanded.labels}
    series = knowledge.assign(grouped(expanded.series, members))
    check_lags(lags, series.n_columns)
    if not method.grouped and (many := [name for name, labels in expanded.labels.items() if len(labels) > 2]):
        raise InputError(
            f"{method.name} takes one column a variable, and {many[0]!r} needs one for each category; use another "
            f"{flag('method')} such as the default, or merge its categories into two"
        )

    groups = {
        name: [expanded.series.names[one] for one in members[name]]
        for name in set(recording.groups.values()) & {*members}
    }
    units = {name: unit for name, unit in recording.units.items() if name in members and name not in groups}
    return Screened(
        recording,
        series,
        knowledge,
        Legend(units, dict(expanded.labels), groups, series.calendar.step_seconds, difference),
    )


def _usable(recording: Recording, method: SeriesMethod, lags: int, difference: bool) -> Recording:
    """The recording without flat and collinear columns, differenced if asked."""
    check_upright(recording.rows, recording.series.n_columns)
    note_wide_trials(recording)
    check_lags(lags, recording.series.n_columns)
    if recording.rows < 3:
        raise InputError(find_shortage(recording, lags))
    recording = _without(recording, find_flat(_values(recording.series), recording.series.names))
    if difference:
        recording = recording.differenced()
    if recording.series.count_windows(lags, complete=False) < FEWEST_WINDOWS:
        _require_windows(recording, method, lags)
    if difference:
        recording = _without(recording, find_flat(_values(recording.series), recording.series.names))
    standard = recording.series.standardized()
    return _without(recording, find_computed(_values(standard), standard.names))


def _require_windows(recording: Recording, method: SeriesMethod, lags: int) -> None:
    if shortage := find_shortage(recording, lags):
        # The method's own reason has the number of rows that would really do.
        raise InputError((method.decline(recording.series) or shortage) + blame(recording))


def _values(series: Series) -> np.ndarray:
    return series.trajectories[0] if len(series.trajectories) == 1 else np.concatenate(series.trajectories)


def _without(recording: Recording, names: list[str]) -> Recording:
    left = {recording.groups.get(name, name) for name in recording.series.names if name not in names}
    if len(left) < 2:
        found = f"only {listed(left)} is" if left else "none is"
        raise InputError(f"a graph needs at least two numeric variables that vary on their own, and {found} left")
    return recording.without(names)
