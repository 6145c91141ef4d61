"""The table of `compare`, for a terminal."""

import textwrap
from itertools import combinations
from typing import TYPE_CHECKING, Any

from causalbench.notices import counted
from causalbench.report.export.summary import edge_table, q_value_cell, wrapped
from causalbench.report.export.wording import plain_records, rounded

if TYPE_CHECKING:
    import pandas as pd

_HEADER = ("cause", "", "effect", "lag", "first", "second", "difference", "q-value", "differs")
_MOST_SIGNIFICANT, _MOST_OTHERS = 100, 10
_FOOTNOTE = (
    "The slopes are at the lag shown, in the data's own units, and ± spans the 95% interval. The q-value covers all "
    "lags and the shape of the response, so an edge can differ though these two slopes agree."
)


def comparison_lines(table: "pd.DataFrame", fdr: float, width: int) -> list[str]:
    unit = "Subjects or trials are" if table.attrs["by_subject"] else "Rows are"
    found = f"{table['significant'].sum()} of {counted(len(table), 'edge')}"
    opening = [
        f"Different at a false discovery rate of {fdr:g}: {found}.",
        f"{unit} the unit of the tests, which cover {counted(table.attrs['lags'], 'lag')}.",
    ]
    lines = wrapped([*opening, *table.attrs["adjustments"]], width)
    for first, second in combinations(table.attrs["conditions"], 2):
        rows = table[(table["first"] == first) & (table["second"] == second)]
        differing, others = rows[rows["significant"]], rows[~rows["significant"]]
        shown = plain_records(differing.head(_MOST_SIGNIFICANT)) + plain_records(others.head(_MOST_OTHERS))
        lines += ["", *wrapped([f"First: {first}. Second: {second}."], width)]
        lines += edge_table([_HEADER, *map(_cells, shown)], width)
        if rest := len(rows) - len(shown):
            lines.append(f"... and {counted(rest, 'more edge')}; --json and --out give all")
    return [*lines, "", *textwrap.wrap(_FOOTNOTE, width)]


def _cells(edge: dict[str, Any]) -> tuple[str, ...]:
    sizes = ["-"] * 3
    if edge["difference"] is not None:
        reach = edge["difference_high"] - edge["difference"]
        slopes = [edge["slope_first"], edge["slope_second"]]
        first, second, difference, margin = rounded([*slopes, edge["difference"], reach], reach)
        sizes = [first, second, f"{difference} ± {margin}"]
    verdict = "yes" if edge["significant"] else "no"
    return edge["cause"], "", edge["effect"], str(edge["lag"]), *sizes, q_value_cell(edge["q_value"]), verdict
