"""Reading and writing a results folder."""

import contextlib
import json
import warnings
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

from causalbench.data.digest import digest
from causalbench.data.stored import Record
from causalbench.errors import InputError
from causalbench.notices import flag
from causalbench.plugin.metric import IDENTITY
from causalbench.store.codec import Reference, Result, decode_result
from causalbench.store.records import read_record, replacing, write_record
from causalbench.store.rows import BenchmarkInfo, Row

FORMAT = 1

Shelf = Literal["sources", "cases", "data", "units", "jobs"]
Value = TypeVar("Value")
_DAMAGE = (AttributeError, KeyError, TypeError, ValueError)
"""What reading a damaged JSON file can raise."""


class Store:
    """Every file is replaced atomically and named after what it holds, so several runs can share a folder."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        self._root = self.folder / "store"
        self._marker = self._root / "format.json"
        self._shelves = {shelf: self._root / shelf for shelf in (*get_args(Shelf), "rows", "trials", "logs")}
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{self.folder} is a file; results need a folder")
        if self._marker.exists():
            version = _read_json(self._marker, lambda marker: int(marker["format"]))
            if version is not None and version > FORMAT:
                raise InputError(
                    f"{self.folder} has format {version} and this causalbench reads up to {FORMAT}; upgrade causalbench"
                )

    @classmethod
    def existing(cls, folder: str | Path) -> "Store":
        store = cls(folder)
        if not store._marker.exists():
            raise InputError(f"{folder} holds no results; give a folder that `causalbench run --out` wrote")
        return store

    def create(self) -> None:
        tables = ["results.csv", "edges.csv", *["tuning.csv"] * self._shelves["trials"].exists()]
        for path in (self.folder / name for name in tables):
            if path.exists() and not (self._marker.exists() and _is_table_of_jobs(path)):
                raise InputError(
                    f"{path} is not from a run and would be lost; move it, or choose another {flag('out')}"
                )
        with replacing(self._marker) as temporary:
            temporary.write_text(json.dumps({"format": FORMAT}), encoding="utf-8")
            self.rescue_path("any").parent.mkdir(parents=True, exist_ok=True)

    def get(self, shelf: Shelf, key: str) -> Record | None:
        return read_record(self._path(shelf, key))

    def put(self, shelf: Shelf, key: str, record: Record) -> None:
        write_record(self._path(shelf, key), record)

    def note_unfinished(self, job_key: str) -> None:
        """A job ran and gave no result. Any that is stored is another run's, and stays."""

    def has(self, shelf: Shelf, key: str) -> bool:
        """Whether there is a file, damaged or not."""
        return self._path(shelf, key).exists()

    def _path(self, shelf: Shelf, key: str) -> Path:
        return self._shelves[shelf] / f"{key}.npz"

    def rescue_path(self, name: str) -> Path:
        """Where tasks keep what they have printed, in files whose names start with this path, until they end."""
        return (self._shelves["logs"] / "running" / name).absolute()

    def rescued(self, name: str) -> str:
        """What tasks had printed when they were killed. It can be had once."""
        start = self.rescue_path(name)
        texts = []
        for path in start.parent.glob(f"{name}.*"):
            with contextlib.suppress(OSError):
                texts.append(path.read_bytes().decode(errors="replace"))
                path.unlink()
        return "".join(dict.fromkeys(texts))

    def put_log(self, key: str, output: bytes) -> None:
        path = self._shelves["logs"] / f"{key}.txt"
        if not output:
            path.unlink(missing_ok=True)
            return
        with replacing(path) as temporary:
            temporary.write_bytes(output)

    def log(self, row: Row) -> str:
        path = self._shelves["logs"] / f"{row.log}.txt"
        return path.read_bytes().decode(errors="replace") if path.is_file() else ""

    def put_row(self, row: Row, shelf: str = "rows") -> None:
        _write_json(self._shelves[shelf] / f"{digest(row.identity)}.json", vars(row))

    def put_benchmark(self, info: BenchmarkInfo, asked: Iterable[tuple[str, ...]] = ()) -> None:
        """`asked` are the cases of this run. Asking for a retired one brings it back."""
        if earlier := self.benchmarks().get(info.name):
            cases = info.cases or earlier.cases
            wanted = {*map(tuple, cases), *asked}
            info = replace(
                info,
                listed=info.listed + [one for one in earlier.listed if one not in info.listed],
                cases=cases,
                retired=[one for one in earlier.retired + earlier.cases if tuple(one) not in wanted],
            )
        _write_json(self._root / "benchmarks" / f"{digest(info.name)}.json", asdict(info))

    def rows(self, shelf: str = "rows") -> list[Row]:
        found = (_read_json(path, lambda row: Row(**row)) for path in self._shelves[shelf].glob("*.json"))
        return sorted(filter(None, found), key=lambda row: (row.benchmark, row.position, row.identity))

    def trials(self) -> list[Row]:
        """The rows of jobs on development cases, which stay out of results and reports."""
        return self.rows("trials")

    def require_room_for_trials(self) -> None:
        if (path := self.folder / "tuning.csv").exists() and not (self._root / "trials").exists():
            raise InputError(f"{path} would be replaced by this run's; move it, or choose another {flag('out')}")

    def benchmarks(self) -> dict[str, BenchmarkInfo]:
        found = (_read_json(path, BenchmarkInfo.from_json) for path in (self._root / "benchmarks").glob("*.json"))
        return {info.name: info for info in found if info}

    def result(self, row: Row) -> Result | None:
        """The raw scores of a job whose status is ok."""
        record = self.get("jobs", row.job_key) if row.status == "ok" else None
        return None if record is None else decode_result(record)

    def reference(self, case_key: str) -> Reference | None:
        """The names and truth of a case."""
        record = self.get("cases", case_key)
        return None if record is None else Reference.from_record(record)


class ForgetfulStore(Store):
    """For work that is to be done again: it hides what earlier runs stored. A result stays until its job has run."""

    def __init__(self, folder: str | Path) -> None:
        super().__init__(folder)
        self._fresh: set[tuple[Shelf, str]] = set()

    def get(self, shelf: Shelf, key: str) -> Record | None:
        if (shelf, key) in self._fresh:
            return super().get(shelf, key)
        if shelf == "units":  # It is about to run, and may fail.
            self._path(shelf, key).unlink(missing_ok=True)
        return None

    def note_unfinished(self, job_key: str) -> None:
        """Were the earlier result kept, the job would seem finished to the next run."""
        self._path("jobs", job_key).unlink(missing_ok=True)

    def put(self, shelf: Shelf, key: str, record: Record) -> None:
        super().put(shelf, key, record)
        self._fresh.add((shelf, key))


def _is_table_of_jobs(path: Path) -> bool:
    """Going by the header, since a user may have put their own table in the place of a run's."""
    with path.open("rb") as file:
        opening = file.read(200)
    return not opening or ",".join(IDENTITY).encode() in opening


def _write_json(path: Path, value: dict[str, Any]) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(json.dumps(value | {"checksum": digest(value)}).encode())


def _read_json(path: Path, build: Callable[[Any], Value]) -> Value | None:
    try:
        value = json.loads(path.read_bytes())
        if value.pop("checksum", None) not in (None, digest(value)):  # The first release wrote none.
            raise ValueError("wrong checksum")
        return build(value)
    except _DAMAGE:
        warnings.warn(f"{path} is damaged and is not used; running its benchmark again restores it", stacklevel=2)
        return None
