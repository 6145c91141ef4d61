"""`causalbench.read_case`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from causalbench.api.arguments import as_readable, as_texts, files_among, naming_keywords
from causalbench.data.case import Case
from causalbench.errors import InputError

if TYPE_CHECKING:
    from causalbench.userdata.readers.table import Dialect
    from causalbench.userdata.screening.recording import Recording


@naming_keywords
def read_case(
    data: Any,
    truth: Any = None,
    *,
    time: str | None = None,
    trial: str | None = None,
    columns: Sequence[str] | None = None,
    groups: Mapping[str, Sequence[str]] | None = None,
    categorical: Sequence[str] = (),
    join: bool = False,
    difference: bool = False,
    header: int | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    missing: str | Sequence[str] = (),
    keep: float | Sequence[float | str] = (),
    step: str | float | None = None,
    sheet: str | None = None,
    axes: str | None = None,
) -> Case:
    """A recording and its known edges as a case for `run`. `data` and the keywords are those of `discover`.

    `truth` is a file or a data frame with the columns `cause` and `effect`; every other pair is then absent. With a
    column `state` that says "present" or "absent", every other pair is unscored. Constant and collinear columns are
    left out with a warning, as in `discover`, and so are their edges.
    """
    from causalbench.api.inquiry import column_roles
    from causalbench.userdata.readers.recording import read_recording
    from causalbench.userdata.readers.table import Dialect
    from causalbench.userdata.screening.categories import with_indicators
    from causalbench.userdata.screening.order import grouped
    from causalbench.userdata.truth.matrix import read_truth

    data = as_readable(data, time, trial)
    dialect = Dialect(header, decimal, date_format, as_texts(missing), sheet, axes, as_texts(keep), *as_texts(step))
    recording = read_recording(data, column_roles(time, trial, columns, groups, categorical, ()), dialect, join=join)
    usable = with_indicators(_without_redundant(recording.differenced() if difference else recording))
    series = grouped(usable.series, usable.variables)
    if truth is None:
        return Case(series)
    names = list(recording.variables)
    if columns is not None:
        # One truth serves any choice of the columns.
        names = list(dict.fromkeys([*names, *(one for one in _columns(data, dialect) if one not in recording.groups)]))
    kept = [names.index(name) for name in series.names]
    return Case(series, read_truth(truth, names, in_order=columns is None)[kept][:, kept])


def _without_redundant(recording: "Recording") -> "Recording":
    from causalbench.userdata.screening.redundancy import find_computed, find_flat

    for find in (find_flat, find_computed):
        series = recording.series if find is find_flat else recording.series.standardized()
        redundant = find(series.values, series.names) if recording.rows else list(series.names)
        if len({recording.groups.get(name, name) for name in series.names if name not in redundant}) < 2:
            raise InputError("a graph needs at least two numeric variables that vary on their own; add or choose more")
        recording = recording.without(redundant)
    return recording


def _columns(data: Any, dialect: "Dialect") -> list[str]:
    from causalbench.userdata.readers.files import read_file

    in_files = [name for path in files_among(data) for name in read_file(path, dialect).names]
    return in_files or [str(name) for name in getattr(data, "columns", ())]
