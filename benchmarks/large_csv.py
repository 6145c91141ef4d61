"""CPU time to read and check a CSV file of a million rows and 20 columns, as a multiple of `pandas.read_csv`.

`--tiny` takes 20,000 rows, where the fixed costs weigh more.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv

from causalbench.plugin.catalog import load_catalog
from causalbench.userdata.readers.recording import read_recording
from causalbench.userdata.readers.table import Dialect, Roles
from causalbench.userdata.screening.knowledge import Knowledge
from causalbench.userdata.screening.series import screen

COLUMNS = 20


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = work(*arguments, **options)
    return time.process_time() - start, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true")
    rows = 20_000 if parser.parse_args().tiny else 1_000_000
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, COLUMNS))).add_prefix("v")
    dates = pd.date_range("2020-01-01", periods=rows, freq="min", unit="s")
    method = load_catalog().method("granger")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        for name, frame in {
            "all digits": values,
            "four decimals and dates": values.round(4).assign(time=dates),
        }.items():
            pyarrow.csv.write_csv(pyarrow.Table.from_pandas(frame), path)
            plain = timed(pd.read_csv, path)[0]
            reading, recording = timed(read_recording, path, Roles(), Dialect())
            checking, screened = timed(screen, recording, method, 3, Knowledge(), difference=False)
            assert (screened.recording.rows, len(screened.names)) == (rows, COLUMNS)
            print(
                f"{name}: pandas {plain:.2f} s, reading {reading:.2f} s, checking {checking:.2f} s: "
                f"{(reading + checking) / plain:.1f} times"
            )
            del recording, screened


if __name__ == "__main__":
    main()
