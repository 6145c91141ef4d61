"""What `discover --out` and `compare --out` write."""

import json
import platform
import warnings
from collections.abc import Mapping, Sequence
from importlib.metadata import distributions
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causalbench.data.graph import Graph
from causalbench.errors import InputError
from causalbench.notices import flag, notice
from causalbench.report import unlisted
from causalbench.report.export.background import Background
from causalbench.report.output_folder import OutputFolder, checksum
from causalbench.store.csv_text import table_as_csv
from causalbench.version import __version__

if TYPE_CHECKING:
    import pandas as pd

DIFFERENCES = "differences.csv"
_FIGURES = {f"{kind}.{suffix}": kind for kind in ("graph", "heatmap") for suffix in ("png", "pdf")}
_FILES = ("edges.csv", "links.csv", "graph.graphml", "graph.dot", "record.json", "report.html", *_FIGURES)
_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "torch")


def prepare_folder(folder: Path, inputs: Sequence[Path], files: Sequence[str] = _FILES) -> None:
    """Fail before the work, rather than after it."""
    if clashes := {(folder / name).resolve() for name in files} & {path.resolve() for path in inputs}:
        raise InputError(f"{flag('out')} would overwrite the input {min(clashes)}; choose another folder")
    _of("compare" if DIFFERENCES in files else "discover", folder).prepare(files)


def _of(command: str, folder: Path) -> OutputFolder:
    return OutputFolder(folder, command, lambda: unlisted.of_compare(folder) + unlisted.of_discover(folder))


def write_folder(
    folder: Path,
    graph: Graph,
    fdr: float,
    inputs: Sequence[Path],
    options: Mapping[str, Any],
    notices: Sequence[str],
    background: Background | None = None,
) -> None:
    from causalbench.report.export.network import as_dot, as_graphml

    network = graph.to_networkx(fdr)
    record = {
        "inputs": [{"file": str(path), "sha256": checksum(path)} for path in inputs],
        "options": {**options, "fdr": fdr},
        "variables": graph.names,
        "details": graph.details,
        "adjustments": graph.adjustments,
        "warnings": notices,
        "versions": {"causalbench": __version__, "python": platform.python_version(), **_library_versions()},
    }
    texts = {
        "graph.graphml": as_graphml(network),
        "graph.dot": as_dot(network),
        "record.json": json.dumps(record, indent=2, default=str) + "\n",
    }
    tables = {"edges.csv": _as_csv(graph.edges(fdr)), "links.csv": _as_csv(graph.links())}
    drawn = _draw(graph, fdr, notices, background or Background())
    _of("discover", folder).write({name: text.encode() for name, text in texts.items()} | tables | drawn)


def write_differences(folder: Path, table: "pd.DataFrame") -> None:
    _of("compare", folder).write({DIFFERENCES: _as_csv(table)})


def _as_csv(table: "pd.DataFrame") -> bytes:
    return table_as_csv(table.columns, table.astype(object).where(table.notna(), "").itertuples(index=False))


def _draw(graph: Graph, fdr: float, notices: Sequence[str], background: Background) -> dict[str, bytes]:
    from causalbench.report.export.page import page
    from causalbench.report.figures.style import rendered

    with warnings.catch_warnings(record=True) as caught:
        drawn = {"report.html": page(graph, fdr, notices, background).encode()}
        figures = {kind: graph.plot(kind=kind, fdr=fdr) for kind in ("graph", "heatmap")}
        drawn |= {name: rendered(figures[kind], name.rpartition(".")[2]) for name, kind in _FIGURES.items()}
    # Matplotlib warns once for each letter in each figure.
    no_font = "the figures' font lacks some letters of the names; graph.dot and graph.graphml have them"
    for message in dict.fromkeys(no_font if "missing from font" in str(one) else str(one.message) for one in caught):
        notice(message)
    return drawn


def _library_versions() -> dict[str, str | None]:
    return {name: next((one.version for one in distributions(name=name)), None) for name in _LIBRARIES}
