"""The files that release 0.2 wrote, which kept no list of them, told from a user's by what they hold."""

import re
from pathlib import Path

_PLOTTED = rb".*Matplotlib"
_OPENINGS = {
    "edges.csv": rb"cause,effect,score,lag,p_value,q_value,significant",
    "links.csv": rb"first,second,kind,score\r?\n",
    "graph.graphml": rb'.*<key id="links" for="graph"',
    "graph.dot": rb'digraph \{\r?\n  "[^\n]*" \[label="',
    "report.html": rb".*<title>What drives what</title>",
    **{f"{kind}.{suffix}": _PLOTTED for kind in ("graph", "heatmap") for suffix in ("png", "pdf")},
}
_RECORD = rb'\{\s*"inputs": \[.*"versions": \{\s*"causalbench": '
_DIFFERENCES = rb"cause,effect,lag,slope_first,slope_second,difference,difference_low,difference_high,p_value,"
_MOST_BYTES = 10**7


def of_discover(folder: Path) -> list[str]:
    """Only beside the record, since a user may save a graph's edges or figures under the same names."""
    if not _opens_with(folder / "record.json", _RECORD):
        return []
    return ["record.json", *(name for name, opening in _OPENINGS.items() if _opens_with(folder / name, opening))]


def of_compare(folder: Path) -> list[str]:
    return ["differences.csv"] if _opens_with(folder / "differences.csv", _DIFFERENCES) else []


def of_report(figures: Path) -> list[str]:
    """For the figures' folder beside a report. Each figure was written in three formats."""
    trios = ([svg.with_suffix(suffix) for suffix in (".svg", ".pdf", ".png")] for svg in figures.glob("*.svg"))
    return [path.name for trio in trios if all(_opens_with(path, _PLOTTED) for path in trio) for path in trio]


def _opens_with(path: Path, pattern: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.match(pattern, file.read(_MOST_BYTES), re.DOTALL))
