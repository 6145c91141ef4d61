"""Real recordings from many fields, with graphs that are known in part."""

import io
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import causalbench as cb
from causalbench_datasets.series.sources import GITHUB

HERE = Path(__file__).parent
SOURCES = tomllib.loads((HERE / "sources.toml").read_text(encoding="utf-8"))
_NUMBERS = "%.10g"
"""As in a stored table, so that it and the originals give the very same case."""


class Recordings(cb.SeriesDataset):
    """Twenty real recordings, from furnaces to epidemics, whose graphs are known in part.

    They have 2 to 18 series and 37 to 5,000 rows, with the dates and trials that `discover` would read. Only pairs
    whose answer follows from physics, the design of an experiment or a published graph are scored. The graphs of
    `alarms_18v_wireless`, `irma_yeast` and `severn_gauges` are their publishers'; the other seventeen are
    model-labelled. Each label has its reason, in the folder `labels` of this data set's package.
    """

    name = "recordings"
    citation = " ".join(f"`{name}`: {source['citation']}" for name, source in SOURCES.items())
    terms = " ".join(f"`{name}`: {source['terms']}" for name, source in SOURCES.items())
    requires = ("pandas", "rdata")
    grid = {"recording": list(SOURCES)}
    seeded = False
    reproducible = True
    real = True

    class Options(cb.Options):
        recording: Literal[tuple(SOURCES)] = "gas_furnace"  # type: ignore[valid-type]
        """Which recording."""

    @property
    def _table_path(self) -> str:
        return f"recordings/{self.options.recording}/tidy.csv"

    def downloads(self) -> list[cb.Download]:
        name = self.options.recording
        source = SOURCES[name]
        table = self._table_path, source["table"]
        return [
            cb.Download(f"recordings/{name}/{file}", f"{GITHUB}/{source['folder']}/{file}", checksum, stand_in=table)
            for file, checksum in source["files"].items()
        ]

    def load(self, seed: int, files: Mapping[str, bytes]) -> cb.Case:
        import pandas as pd

        from causalbench_datasets.series.recordings import recipes

        name = self.options.recording
        if (text := files.get(self._table_path)) is None:
            made = getattr(recipes, name)(*(io.BytesIO(files[download.path]) for download in self.downloads()))
            text = made.to_csv(index=False, float_format=_NUMBERS).encode()
        table = pd.read_csv(io.BytesIO(text))
        time, trial = (column if column in table else None for column in ("time", "trial"))
        return cb.read_case(table, HERE / "labels" / f"{name}.csv", time=time, trial=trial)
