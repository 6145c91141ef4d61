"""Rewrites the manual's tables that stand between `<!-- BENCHMARK -->` and `<!-- end -->`, from stored results.

Usage: python docs/generate_rates.py RESULTS... Where two folders hold the same job, the later one counts.
"""

import math
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean

from causalbench.report.intervals import seed_interval
from causalbench.store.folder import Store
from causalbench.store.rows import Row

PLACE = re.compile(r"^(<!-- (?!end )([\w-]+) -->\n).*?(?=^<!-- end -->)", re.DOTALL | re.MULTILINE)
HEADINGS = {"ciln-plus": "`ciln-plus`", "adjusted": "`granger`, adjusted", "granger": "`granger`"}
RIVER_METRICS = {"auroc": "AUROC", "auprc": "Average precision", "f1": "F1", "orientation": "Orientation"}

Cell = Callable[[Sequence[Row]], str]


def values(rows: Sequence[Row], metric: str) -> list[float]:
    return [value for row in rows if not math.isnan(value := row.metrics.get(metric, math.nan))]


def rates(rows: Sequence[Row]) -> str:
    if all(row.status == "skipped" for row in rows):
        return "declined"
    false, power = values(rows, "fdr"), values(rows, "power")
    low, high = seed_interval(false, "fdr")
    return f"{mean(false):.2f} ({low:.2f} to {high:.2f})" + (f", {mean(power):.2f}" if power else "")


def mean_of(metric: str) -> Cell:
    return lambda rows: f"{mean(values(rows, metric)):.3f}"


def table(benchmark: str, rows: Sequence[Row]) -> str:
    columns: dict[str, tuple[str, Cell]]
    if benchmark in ("danube", "causalrivers-flood"):
        columns = {heading: ("ciln-plus", mean_of(metric)) for metric, heading in RIVER_METRICS.items()}
    elif benchmark == "ciln-plus-accuracy":
        columns = {"AUROC": ("ciln-plus", mean_of("auroc"))}
    else:
        columns = {HEADINGS[row.method]: (row.method, rates) for row in rows}
    by_case = defaultdict(list)
    for row in rows:
        spec = f"{row.dataset}:{row.case}".rstrip(":")
        by_case[f"`{spec}`" + (f" with `{row.transform}`" if row.transform else "")].append(row)
    lines = [["Data", "Runs", *columns], ["---"] * (2 + len(columns))]
    for case, some in by_case.items():
        cells = [cell([row for row in some if row.method == method]) for method, cell in columns.values()]
        lines.append([case, str(len({row.seed for row in some})), *cells])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def main(folders: Sequence[str]) -> None:
    stored = (sorted(Store(Path(folder)).rows(), key=lambda row: row.position) for folder in folders)
    by_benchmark = defaultdict(list)
    for row in {row.identity: row for rows in stored for row in rows}.values():
        if row.method in HEADINGS and not row.tuning:
            by_benchmark[row.dataset if row.benchmark == "custom" else row.benchmark].append(row)

    def refill(place: re.Match[str]) -> str:
        rows = by_benchmark.get(place[2], [])
        if unfinished := [row for row in rows if row.status not in ("ok", "skipped")]:
            sys.exit(f"{place[2]} has {len(unfinished)} jobs that did not finish; run it again")
        return place[1] + table(place[2], rows) if rows else place[0]

    for page in Path(__file__).parent.glob("*.md"):
        page.write_text(PLACE.sub(refill, page.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
