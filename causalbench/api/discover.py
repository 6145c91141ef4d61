"""`causalbench.discover`."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from causalbench.api.arguments import DEFAULT_METHOD, as_readable, as_texts, checked_fdr, files_among, naming_keywords
from causalbench.data.graph import DEFAULT_FDR, Graph
from causalbench.notices import keeping

# The keywords that do not change the answer, or that the record has under another heading.
_UNRECORDED = ("data", "out", "what_if", "robustness", "workers", "address", "on_progress")


@naming_keywords
def discover(
    data: Any,
    method: Any = DEFAULT_METHOD,
    *,
    lags: int | None = None,
    seed: int = 0,
    fdr: float = DEFAULT_FDR,
    out: str | Path | None = None,
    what_if: Mapping[str, Any] | None = None,
    robustness: bool = False,
    adjust: str | Sequence[str] = "auto",
    exogenous: Sequence[str] = (),
    controls: Sequence[str] = (),
    forbid: Sequence[tuple[str, str] | str] = (),
    targets: Sequence[str] | None = None,
    categorical: Sequence[str] = (),
    time: str | None = None,
    trial: str | None = None,
    columns: Sequence[str] | None = None,
    groups: Mapping[str, Sequence[str]] | None = None,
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
    workers: int | None = None,
    address: str | None = None,
    device: str = "auto",
    plugins: str | Path | Sequence[str | Path] = (),
    on_progress: Callable[[float], None] | None = None,
) -> Graph:
    """Find which variables drive which, as `causalbench discover` does; each keyword is the flag of the same name.

    `data` is a data frame, a dict of arrays, an xarray Dataset, a (steps, variables) array, a path or a `Series`; a
    list of them holds trials. NaN means missing. Constant and collinear columns are left out with a warning, so
    `graph.names` says what each row and column of `graph.scores` is.

    `adjust` allows for the flaws that the data show: "auto", "none" or a list of kinds. Nothing here causes the
    `exogenous` variables; `controls` are adjusted for and left out of the graph; `forbid` rules out (cause, effect)
    pairs; `targets` asks only for the edges into some variables. `fdr` becomes the graph's default rate, and `out`
    names a folder for the page, tables and figures. The page also answers `what_if`, and has the table of
    `robustness` if that is true. `on_progress` gets the finished share of a stage.
    """
    options = {name: value for name, value in locals().items() if name not in _UNRECORDED}

    from causalbench.api.answers import Answers
    from causalbench.api.inquiry import Inquiry, column_roles
    from causalbench.engine.placement import Placement
    from causalbench.report.export.folder import prepare_folder, write_folder
    from causalbench.userdata.readers.recording import read_recording
    from causalbench.userdata.readers.table import Dialect
    from causalbench.userdata.screening.assumptions import note_assumptions
    from causalbench.userdata.screening.paths import read_paths

    inquiry = Inquiry(method, lags, adjust, checked_fdr(fdr), seed, Placement(workers, address, device), plugins)
    data = as_readable(data, time, trial)
    roles = column_roles(time, trial, columns, groups, categorical, controls)
    dialect = Dialect(header, decimal, date_format, as_texts(missing), sheet, axes, as_texts(keep), *as_texts(step))
    files = files_among(data)
    if out is not None:
        prepare_folder(Path(out), files)

    with contextlib.nullcontext(()) if out is None else keeping() as warned:
        recording = read_recording(data, roles, dialect, join=join)
        screened = inquiry.screen(recording, options, difference=difference)
        if what_if is not None:
            read_paths(what_if, screened)  # To refuse a bad one before the work.
        prepared = inquiry.prepare(screened, screened.series)
        found = inquiry.fit_test_and_judge(screened, prepared, on_progress)
        if not inquiry.method.takes_terms:
            note_assumptions(screened.by_column(prepared.adjusted), found, inquiry.depth(found), differenced=difference)
        answers = Answers(inquiry, screened, prepared, found)
        graph = answers.explained()
    if out is not None:
        options["method"] = method if isinstance(method, str) else inquiry.method.name
        write_folder(Path(out), graph, graph.fdr, files, options, list(warned), answers.background(what_if, robustness))
    return graph
