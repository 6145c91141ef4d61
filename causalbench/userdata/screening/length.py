"""Whether there are enough rows, and how many windows gaps cost."""

from bisect import bisect_left

from causalbench.errors import InputError
from causalbench.notices import counted, flag, notice
from causalbench.userdata.screening.recording import Recording

FEWEST_WINDOWS = 10
"""No method gets less. Each may ask for more."""


def check_upright(rows: int, columns: int) -> None:
    if columns > rows > 0:
        raise InputError(
            f"the data has {counted(columns, 'column')} but only {counted(rows, 'row')}. Is it transposed? "
            "It needs one row a time step and one column a variable, and more rows than columns"
        )


def note_wide_trials(recording: Recording) -> None:
    """Epochs are often stored as (trials, channels, steps), which only the trials' shape gives away."""
    longest, columns = max(map(len, recording.series.trajectories)), recording.series.n_columns
    if columns > longest > 1 and not recording.gaps:
        notice(
            f"the trials have {columns:,} columns but at most {counted(longest, 'row')}. Are they transposed? "
            "They are read as one row a time step and one column a variable"
        )


def find_shortage(recording: Recording, lags: int) -> str | None:
    """Why no method could use so few rows, or None."""
    windows = recording.series.count_windows
    if windows(lags) >= FEWEST_WINDOWS:
        return None
    usable = bisect_left(range(1, lags), True, key=lambda fewer: windows(fewer) < FEWEST_WINDOWS)
    advice = f"the largest usable lag is {usable}" if usable else "no lag is usable, so give more rows"
    return (
        f"too few rows: lags={lags} needs {FEWEST_WINDOWS} complete windows ({FEWEST_WINDOWS + lags} rows without a "
        f"gap) and there are {windows(lags)}; {advice}"
    )


def blame(recording: Recording) -> str:
    """What has cut the windows short, as the end of a message about a shortage."""
    missing = recording.count_missing()
    worst = int(missing.argmax())
    text = ""
    if missing[worst]:
        name = recording.series.names[worst]
        text += (
            f". {name!r} is missing in {missing[worst]:,} of {recording.rows:,} rows; "
            f"{flag('columns')} can leave it out"
        )
    lengths = [len(trajectory) for trajectory in recording.series.trajectories]
    if len(lengths) > 1 and not recording.gaps:
        text += f". No window spans two trials, and the longest of {len(lengths):,} has {counted(max(lengths), 'row')}"
    if recording.gaps:
        text += f". The time has {counted(recording.gaps, 'gap')}; {flag('time', 'none')} takes the rows as consecutive"
    return text


def note_dropped_windows(recording: Recording, lags: int) -> None:
    series = recording.series
    missing = int(recording.count_missing().sum())
    causes = [f"{counted(recording.gaps, 'gap')} in time"] if recording.gaps else []
    causes += [counted(missing, "missing value")] if missing else []
    if causes:
        used = series.count_windows(lags)
        unbroken = max(used, recording.rows - lags * (len(series.trajectories) - recording.gaps))
        notice(f"{' and '.join(causes)} dropped {unbroken - used:,} of {counted(unbroken, 'window')} at lags={lags}")
