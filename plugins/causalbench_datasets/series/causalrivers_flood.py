"""The flood set of the CausalRivers benchmark."""

import hashlib
import io
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any, Literal

import numpy as np
from pydantic import Field

import causalbench as cb
from causalbench_datasets.series.dates import calendar_of
from causalbench_datasets.series.edge_list import on_edges, truth_matrix
from causalbench_datasets.series.sources import GITHUB

FILE = cb.Download(
    "causalrivers_flood/rivers_ts_flood.csv",
    f"{GITHUB}/TCD-Arena/TCD-Arena/65b6af5e4cb0647accbd48b93fb88ad28a8c7ef4/synthetic_ds_generator/tools_and_examples"
    "/semi_synthetic_bases/rivers_ts_flood.csv",
    "86aa0b64bf399c44588e1ae2e3aea9e38ef5514226c1ce65a801f2c80f0f2f66",
)
RECORDED_MINUTES = 15
SUBGRAPH_GAUGES = 5
# The benchmark's graph, which the file of readings does not hold.
NEXT_UPSTREAM = {
    152: (153,),
    174: (120, 152, 175, 824),
    175: (176, 376, 378, 393, 395, 569, 956, 990, 1083),
    176: (77, 119, 177, 257, 398, 431, 475, 546, 847, 1071),
    257: (59,),
    376: (377,),
    378: (377,),
    398: (399,),
    431: (640, 844),
    546: (547,),
    547: (706,),
    700: (701,),
    701: (702,),
    956: (957,),
    957: (709, 958),
    990: (700, 1084),
    1071: (1072,),
    1084: (1085,),
    1085: (1086,),
}
EDGES = [(cause, effect) for effect, causes in NEXT_UPSTREAM.items() for cause in causes]


class CausalRiversFlood(cb.SeriesDataset):
    """Discharge at 42 river gauges through one flood, whole or five gauges at a time.

    Every 15 minutes from 9 September to 10 October 2024: 3,010 rows. The 42 edges join each gauge to the next one
    downstream. As in the paper, the 29 empty cells are filled linearly, or with the last value at the end, and rows
    before all of a case's gauges have started are dropped.

    The paper's cases are the 2,139 connected subgraphs of five gauges, each fitted on its five columns alone, and its
    figure is their mean AUROC. With part=subgraph the seed picks one from a shuffled list: seeds 0 to 199 are a sample
    of 200 without repeats, and seeds 0 to 2,138 are all of them. They overlap, so they are not independent trials and
    an interval over seeds says nothing about other rivers.

    Units leak the direction, since discharge grows downstream. Run it both raw and standardised, beside `size-ratio`.
    """

    name = "causalrivers-flood"
    citation = "Stein, Shadaydeh, Blunk, Penzel and Denzler, CausalRivers, ICLR 2025."
    terms = "Datenlizenz Deutschland, BY 2.0: with attribution."
    grid = {"standardize": [False, True]}
    reproducible = True
    real = True

    class Options(cb.Options):
        part: Literal["whole", "subgraph"] = "whole"
        """All 42 gauges, or the five that the seed picks."""
        standardize: bool = False
        """Give each gauge mean 0 and variance 1, which hides its size."""
        minutes: int = Field(RECORDED_MINUTES, ge=RECORDED_MINUTES, le=1440, multiple_of=RECORDED_MINUTES)
        """The length of a step. Readings go to the nearest step, and are averaged."""

    def __init__(self, /, **options: Any) -> None:
        super().__init__(**options)
        self.seeded = self.options.part == "subgraph"  # type: ignore[misc]
        self.quick_to_load = self.seeded and self.options.minutes == RECORDED_MINUTES

    def downloads(self) -> list[cb.Download]:
        return [FILE]

    def load(self, seed: int, files: Mapping[str, bytes]) -> cb.Case:
        gauges = subgraphs()[seed % len(subgraphs())] if self.seeded else sorted({*np.ravel(EDGES).tolist()})
        names = [str(gauge) for gauge in gauges]
        times, readings = _readings(files[FILE.path], self.options.minutes)
        values = np.column_stack([readings[name] for name in names])
        started = ~np.isnan(values).any(axis=1)
        series = cb.Series(values[started], names, calendar=calendar_of(times[started]))
        inside = [(str(cause), str(effect)) for cause, effect in EDGES if cause in gauges and effect in gauges]
        truth = truth_matrix(inside, names)
        series = series.standardized() if self.options.standardize else series
        return cb.Case(series, truth, signs=on_edges(truth, 1))


@lru_cache(maxsize=1)
def _readings(content: bytes, minutes: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The times, and each gauge's values, missing only before it starts. Thousands of subgraphs share them."""
    cells = np.loadtxt(io.BytesIO(content), dtype=object, delimiter=",", encoding="ascii")
    names, times = cells[0, 1:].tolist(), cells[1:, 0].astype("datetime64[s]")
    values = np.where(cells[1:, 1:] == "", np.nan, cells[1:, 1:]).astype(float)
    if minutes > RECORDED_MINUTES:
        times, values = _averaged(times, values, minutes)
    return times, dict(zip(names, map(_filled, values.T), strict=True))


def _averaged(times: np.ndarray, values: np.ndarray, minutes: int) -> tuple[np.ndarray, np.ndarray]:
    import pandas as pd

    columns = dict(enumerate(np.asfortranarray(values).T))  # The last digit of a mean depends on the layout.
    table = pd.DataFrame(columns, copy=False).groupby(pd.DatetimeIndex(times).round(f"{minutes}min")).mean()
    return table.index.to_numpy(), table.to_numpy()


def _filled(column: np.ndarray) -> np.ndarray:
    seen = np.flatnonzero(~np.isnan(column))
    return np.interp(np.arange(len(column)), seen, column[seen], left=np.nan)


@cache
def subgraphs() -> list[list[int]]:
    """The gauges of every connected subgraph, shuffled by a hash so that no library's version can reorder them."""
    groups = {frozenset(edge) for edge in EDGES}
    for _ in range(SUBGRAPH_GAUGES - 2):
        groups = {group.union(edge) for group in groups for edge in EDGES if len(group.intersection(edge)) == 1}
    return sorted(map(sorted, groups), key=lambda gauges: hashlib.sha256(str(gauges).encode()).digest())
