"""`causalbench.compare`."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from causalbench.api.arguments import as_readable, as_texts, checked_fdr, files_among, naming_keywords
from causalbench.api.discover import DEFAULT_METHOD
from causalbench.data.graph import DEFAULT_FDR, Graph
from causalbench.data.series import Series
from causalbench.errors import InputError
from causalbench.notices import counted, listed, notice

if TYPE_CHECKING:
    import pandas as pd

    from causalbench.api.inquiry import Inquiry
    from causalbench.toolkit.prepare.prepared import Prepared
    from causalbench.userdata.conditions import Conditions
    from causalbench.userdata.screening.series import Screened

_FEWEST_SUBJECTS = 3
"""On each side. The spread of two subjects says too little for any difference to be found."""


@naming_keywords
def compare(
    first: Any,
    second: Any = None,
    *,
    condition: str | None = None,
    method: Any = DEFAULT_METHOD,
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
) -> "pd.DataFrame":
    """Find which edges differ between two recordings, or between the values of one table's `condition` column.

    The table has a row for each edge and pair of conditions, surest difference first: the slope in each, second minus
    first with its 95% interval, and a q-value. With three or more trials on each side, they are the unit of the test.
    The `method` chooses the lags and the causes to hold fixed, and `out` names a folder for differences.csv. The
    other keywords are those of `discover`.
    """
    from causalbench.api.inquiry import Inquiry, column_roles
    from causalbench.engine.placement import Placement
    from causalbench.report.export.folder import DIFFERENCES, prepare_folder, write_differences
    from causalbench.userdata.conditions import read_by_condition, read_two
    from causalbench.userdata.readers.table import Dialect

    if (second is None) == (condition is None):
        raise InputError("give two recordings to compare, or else one and its --condition column")
    inquiry = Inquiry(method, lags, adjust, checked_fdr(fdr), seed, Placement(workers, address, device), plugins)
    roles = column_roles(time, trial, columns, groups, categorical, controls)
    dialect = Dialect(header, decimal, date_format, as_texts(missing), sheet, axes, as_texts(keep), *as_texts(step))
    first, second = (as_readable(data, time, trial) for data in (first, second))
    if out is not None:
        prepare_folder(Path(out), files_among(first) + files_among(second), [DIFFERENCES])
    if condition is None:
        conditions = read_two(first, second, roles, dialect)
    else:
        conditions = read_by_condition(first, condition, roles, dialect)
    known = {"exogenous": exogenous, "controls": controls, "targets": targets, "forbid": forbid}
    screened = inquiry.screen(conditions.recording, known, difference=difference)
    table = _differences(inquiry, conditions, screened, on_progress)
    if out is not None:
        write_differences(Path(out), table)
    return table


def _differences(
    inquiry: "Inquiry", conditions: "Conditions", screened: "Screened", on_progress: Callable[[float], None] | None
) -> "pd.DataFrame":
    import pandas as pd

    from causalbench.toolkit.effects.differences import Differences
    from causalbench.toolkit.effects.equation import Equations
    from causalbench.toolkit.effects.readings import Ruler
    from causalbench.toolkit.prepare.prepared import Prepared

    series, labels = screened.series, conditions.labels
    rows = [conditions.of_trial[series.calendar.trials] == number for number in range(len(labels))]
    sides, graphs = [], []
    for own_rows, label in zip(rows, labels, strict=True):
        try:
            sides.append(inquiry.prepare(screened, _part(series, own_rows)))
            graph = inquiry.find(screened, sides[-1], on_progress)
        except InputError as error:
            raise InputError(f"in {label!r}: {error}") from None
        graphs.append(_without_constants(graph, sides[-1], label))
    depth, ruler = max(map(inquiry.depth, graphs)), Ruler(Prepared.as_recorded(series), rows)
    parts = [Equations(side, depth, ruler, curved=inquiry.method.effects != "linear") for side in sides]
    subjects = [
        conditions.subjects[side.series.calendar.trials[part.readings.rows.rows]]
        for side, part in zip(sides, parts, strict=True)
    ]
    by_subject = _are_enough([len(np.unique(own)) for own in subjects], labels)

    pairs, names, tables = list(combinations(range(len(labels)), 2)), np.array(series.names, object), []
    for pair in pairs:
        own = [subjects[side] for side in pair] if by_subject else None
        measures = Differences([parts[side] for side in pair], [graphs[side] for side in pair], own).by_edge()
        causes, effects = np.nonzero(~np.isnan(measures["p_value"]))
        table = {"cause": names[causes], "effect": names[effects]}
        table |= {name: array[causes, effects] for name, array in measures.items()}
        tables.append(pd.DataFrame(table).assign(first=labels[pair[0]], second=labels[pair[1]]))
    found = pd.concat(tables).astype({"lag": "Int64"})
    if found.empty:
        fix = "give more rows in which the variables move" + (", or lower --lags" if depth > 1 else "")
        raise InputError(f"no edge can be compared at {counted(depth, 'lag')}; {fix}")
    # Each pair of conditions gets an equal part of the error rate.
    found["q_value"] = (found["q_value"] * len(pairs)).clip(upper=1)
    found.insert(found.columns.get_loc("q_value") + 1, "significant", found["q_value"] <= inquiry.fdr)
    found = found.sort_values(["q_value", "p_value", "cause", "effect"], ignore_index=True)
    sentences = [
        f"In {label!r}: {sentence}" for label, side in zip(labels, sides, strict=True) for sentence in side.sentences
    ]
    found.attrs = {"adjustments": sentences, "by_subject": by_subject, "lags": depth}
    return found


def _without_constants(graph: Graph, side: "Prepared", label: str) -> Graph:
    """A variable that never moves on its own on one side has no slope there."""
    still = np.bincount(side.series.owners, side.varies) == 0
    if not still.any():
        return graph
    names = listed(np.array(graph.names, object)[still])
    notice(f"left out the edges of {names}: constant, empty or computed from others in {label!r}")
    return graph.replace(by_edge=graph.by_edge | {"ruled out": graph.ruled_out | still | still[:, None]})


def _part(series: Series, rows: np.ndarray) -> Series:
    """The trajectories that these rows make up."""
    firsts = np.cumsum([0, *series.lengths[:-1]])
    kept = [one for one, first in zip(series.trajectories, firsts, strict=True) if len(one) and rows[first]]
    if not kept:
        raise InputError("no rows are left")
    return series.replace(trajectories=kept, calendar=series.calendar.take(rows))


def _are_enough(counts: Sequence[int], labels: Sequence[str]) -> bool:
    """Whether the subjects on each side are enough to be the unit."""
    if min(counts) < _FEWEST_SUBJECTS and max(counts) > 1:
        notice(
            f"{labels[counts.index(min(counts))]!r} has fewer than {_FEWEST_SUBJECTS} trials or subjects, so rows are "
            "the unit: a difference holds for these recordings, and may not for other subjects"
        )
    return min(counts) >= _FEWEST_SUBJECTS
