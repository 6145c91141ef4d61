"""The graphs that the methods found on one case, beside its truth."""

import io
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from matplotlib.image import imsave

from causalbench.report.board import Board
from causalbench.report.figures.heatmap import COLOURS, Panel, heat_maps, shades
from causalbench.report.figures.style import Drawing
from causalbench.report.labels import Variant
from causalbench.report.results import Results

MAX_METHODS = 14
MAX_DRAWN_PANELS = 18
MIN_VARIABLES = 3
_SHADES = 11


class CaseMaps(NamedTuple):
    title: str
    names: tuple[str, ...]
    truth: np.ndarray | None
    panels: list[Panel]


def case_maps(results: Results, board: Board, case: Variant) -> CaseMaps | None:
    """For the first seed that the most methods finished. Two variables have no map: the tables say as much."""
    jobs = [(method, row) for method in board.ranking() for row in board.finished(method, case)]
    if not board.shown.has_maps or not jobs:
        return None
    [((seed, key), _)] = Counter((row.seed, row.case_key) for _, row in jobs).most_common(1)
    jobs = [(method, row) for method, row in jobs if (row.seed, row.case_key) == (seed, key)]
    reference = results.reference(jobs[0][1])
    if reference is None or len(reference.names) < MIN_VARIABLES:
        return None
    panels = [
        Panel(board.methods[method], one.scores) for method, row in jobs[:MAX_METHODS] if (one := results.result(row))
    ]
    truth = None if reference.truth is None else np.where(reference.scored, reference.truth, np.nan)
    title = f"{case.spec}, seed {seed}" + f" (the first {MAX_METHODS} methods)" * (len(jobs) > MAX_METHODS)
    return CaseMaps(title, reference.names, truth, panels) if panels else None


def map_drawings(results: Results, board: Board) -> Iterator[Drawing]:
    """Labelled figures of every case if there are few, or else of the middle one."""
    cases = list(board.cases)
    few = len(cases) * (len(board.methods) + 1) <= MAX_DRAWN_PANELS
    for case in cases if few else [cases[len(cases) // 2]]:
        if maps := case_maps(results, board, case):
            name = "maps" if len(cases) == 1 else f"maps-{board.cases[case]}"
            yield Drawing(name, maps.title, heat_maps(maps.panels, maps.names, maps.truth))


def thumbnail(scores: np.ndarray) -> bytes:
    """A PNG with a pixel for each edge. The page holds hundreds of these, where figures would take minutes."""
    cells, scale = shades(scores)
    buffer = io.BytesIO()
    # Fewer shades compress far better, and the eye tells no more apart.
    stepped = (scale(cells) * _SHADES).round() / _SHADES
    imsave(buffer, COLOURS(stepped, bytes=True), format="png", origin="upper")
    return buffer.getvalue()
