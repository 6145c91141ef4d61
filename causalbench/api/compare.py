"""`causalbench.compare`."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from causalbench.api.arguments import DEFAULT_METHOD, as_readable, as_texts, checked_fdr, files_among, naming_keywords
from causalbench.data.graph import DEFAULT_FDR
from causalbench.errors import InputError
from causalbench.notices import counted, flag, listed, notice

if TYPE_CHECKING:
    import pandas as pd

    from causalbench.api.inquiry import Inquiry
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
        raise InputError(f"give two recordings to compare, or else one and its {flag('condition')} column")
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

    from causalbench.api.robustness import without_constants
    from causalbench.toolkit.effects.design import Basis
    from causalbench.toolkit.effects.differences import Differences
    from causalbench.toolkit.prepare.prepared import Prepared
    from causalbench.userdata.screening.series import part_of

    series, labels = screened.series, conditions.labels
    rows = [conditions.of_trial[series.calendar.trials] == number for number in range(len(labels))]
    sides, graphs = [], []
    for own_rows, label in zip(rows, labels, strict=True):
        try:
            sides.append(inquiry.prepare(screened, part_of(series, own_rows)))
            graph = inquiry.fit_test_and_judge(screened, sides[-1], on_progress)
        except InputError as error:
            raise InputError(f"in {label!r}: {error}") from None
        graphs.append(without_constants(graph, sides[-1]))
        if still := np.array(series.names)[np.bincount(series.owners, sides[-1].varies) == 0].tolist():
            notice(f"left out the edges of {listed(still)}: constant, empty or computed from others in {label!r}")
    depth, basis = max(map(inquiry.depth, graphs)), Basis(Prepared.as_recorded(series), rows)
    parts = [inquiry.equations(side, depth, basis) for side in sides]
    subjects = [
        conditions.subjects[side.series.calendar.trials[part.design.rows.rows]]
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
        fix = "give more rows in which the variables move" + (f", or lower {flag('lags')}" if depth > 1 else "")
        raise InputError(f"no edge can be compared at {counted(depth, 'lag')}; {fix}")
    # Each pair of conditions gets an equal part of the error rate.
    found["q_value"] = (found["q_value"] * len(pairs)).clip(upper=1)
    found.insert(found.columns.get_loc("q_value") + 1, "significant", found["q_value"] <= inquiry.fdr)
    found = found.sort_values(["q_value", "p_value", "cause", "effect"], ignore_index=True)
    sentences = [
        f"In {label!r}: {sentence}" for label, side in zip(labels, sides, strict=True) for sentence in side.sentences
    ]
    found.attrs = {"adjustments": sentences, "by_subject": by_subject, "lags": depth, "conditions": list(labels)}
    return found


def _are_enough(counts: Sequence[int], labels: Sequence[str]) -> bool:
    """Whether the subjects on each side are enough to be the unit."""
    if min(counts) < _FEWEST_SUBJECTS and max(counts) > 1:
        notice(
            f"{labels[counts.index(min(counts))]!r} has fewer than {_FEWEST_SUBJECTS} trials or subjects, so rows are "
            "the unit: a difference holds for these recordings, and may not for other subjects"
        )
    return min(counts) >= _FEWEST_SUBJECTS
