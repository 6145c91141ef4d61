"""`causalbench.discover`."""

import contextlib
import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causalbench.api.arguments import as_readable, as_texts, checked_fdr, files_among, naming_keywords
from causalbench.data.graph import DEFAULT_FDR, Graph
from causalbench.notices import keeping

if TYPE_CHECKING:
    from causalbench.api.inquiry import Inquiry
    from causalbench.plugin.method import SeriesMethod
    from causalbench.report.export.account import Background
    from causalbench.toolkit.prepare.prepared import Prepared
    from causalbench.userdata.screening.recording import Recording
    from causalbench.userdata.screening.series import Screened

DEFAULT_METHOD = "ciln-plus"
# The keywords that do not change the answer, or that the record has under another heading.
_UNRECORDED = ("data", "out", "workers", "address", "on_progress")


@naming_keywords
def discover(
    data: Any,
    method: Any = DEFAULT_METHOD,
    *,
    lags: int | None = None,
    seed: int = 0,
    fdr: float = DEFAULT_FDR,
    out: str | Path | None = None,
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
    names a folder for the page, tables and figures. `on_progress` gets the finished share of the current stage.
    """
    options = {name: value for name, value in locals().items() if name not in _UNRECORDED}

    from causalbench.api.inquiry import Inquiry, column_roles
    from causalbench.engine.placement import Placement
    from causalbench.report.export.folder import prepare_folder, write_folder
    from causalbench.userdata.readers.recording import read_recording
    from causalbench.userdata.readers.table import Dialect

    inquiry = Inquiry(method, lags, adjust, checked_fdr(fdr), seed, Placement(workers, address, device), plugins)
    data = as_readable(data, time, trial)
    roles = column_roles(time, trial, columns, groups, categorical, controls)
    dialect = Dialect(header, decimal, date_format, as_texts(missing), sheet, axes, as_texts(keep), *as_texts(step))
    files = files_among(data)
    if out is not None:
        prepare_folder(Path(out), files)

    with contextlib.nullcontext(()) if out is None else keeping() as warned:
        screened = inquiry.screen(read_recording(data, roles, dialect, join=join), options, difference=difference)
        prepared = inquiry.prepare(screened, screened.series)
        graph = inquiry.find(screened, prepared, on_progress)
        if not inquiry.method.takes_terms:
            _note_assumptions(screened.by_column(prepared.adjusted), graph, inquiry.depth(graph), difference)
        graph = _explained(inquiry, screened, prepared, graph)
    if out is not None:
        options["method"] = method if isinstance(method, str) else inquiry.method.name
        background = _background(inquiry.method, screened, prepared)
        write_folder(Path(out), graph, graph.fdr, files, options, list(warned), background)
    return graph


def _note_assumptions(analysed: "Recording", graph: Graph, depth: int, differenced: bool) -> None:
    """Warn of what a method cannot allow for if it takes no terms."""
    from causalbench.userdata.screening.assumptions import note_drift, note_same_step
    from causalbench.userdata.screening.length import note_dropped_windows

    note_drift(analysed.series, differenced=differenced)
    note_dropped_windows(analysed, depth)
    if not graph.looks_within_steps:
        note_same_step(analysed.series)


def _explained(inquiry: "Inquiry", screened: "Screened", prepared: "Prepared", graph: Graph) -> Graph:
    from causalbench.toolkit.effects.estimates import with_effects
    from causalbench.userdata.screening.order import reordered

    method, legend = inquiry.method, screened.legend
    if method.effects:
        graph = with_effects(graph, prepared, inquiry.depth(graph), legend, curved=method.effects == "curved")
    wording = {
        "step_seconds": screened.recording.series.calendar.step_seconds,
        "units": dict(legend.units),
        "categories": dict(legend.categories),
    }
    facts = {"method": method.name, "rows": screened.recording.rows, **graph.details}
    graph.details = facts | {name: value for name, value in wording.items() if value}
    return reordered(graph, screened.names)


def _background(method: "SeriesMethod", screened: "Screened", prepared: "Prepared") -> "Background":
    from causalbench.report.export.account import Background

    return Background(
        recorded=screened.recording.series,
        adjusted=screened.by_column(prepared.adjusted).series if prepared.sentences else None,
        summary=inspect.cleandoc(type(method).__doc__ or "").partition("\n")[0],
        citation=method.citation,
        effects=method.effects,
        knowledge=screened.knowledge.sentences(),
    )
