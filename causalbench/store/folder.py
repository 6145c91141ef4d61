"""Reading and writing a results folder."""

import hashlib
import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

from causalbench.data.stored import Record
from causalbench.errors import InputError
from causalbench.plugin.metric import IDENTITY
from causalbench.store.codec import Reference, Result, decode_reference, decode_result
from causalbench.store.records import as_read, digest, read_record, replacing, write_record
from causalbench.store.rows import BenchmarkInfo, PublishedFigure, Row, Span

FORMAT = 1

Shelf = Literal["sources", "cases", "data", "units", "jobs"]
Value = TypeVar("Value")
_DAMAGE = (AttributeError, KeyError, TypeError, ValueError)
"""What reading a damaged JSON file can raise."""
_READ_BACK = ("cases", "jobs")
"""The shelves that edges.csv is made from."""
_SMALL_BYTES, _MOST_KEPT = 4096, 16384
"""Decoding a small record costs far more than reading it. These bound the files that a run keeps to 64 MB."""


class Store:
    """Every file is replaced atomically and named after what it holds, so several runs can share a folder."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        self._root = self.folder / "store"
        self._marker = self._root / "format.json"
        self._shelves = {shelf: self._root / shelf for shelf in (*get_args(Shelf), "rows", "trials")}
        self._parsed_rows: dict[bytes, Row] = {}
        """By the content of their files, since a run reads every row for its tables and again for its page."""
        self._written: dict[tuple[Shelf, str], tuple[bytes, Record]] = {}
        """Small records with the content of their files, from when they are written until they are first read."""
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
                raise InputError(f"{path} is not from a run and would be lost; move it, or choose another --out")
        with replacing(self._marker) as temporary:
            temporary.write_text(json.dumps({"format": FORMAT}), encoding="utf-8")

    def get(self, shelf: Shelf, key: str) -> Record | None:
        content, record = self._written.pop((shelf, key), (None, None))
        if record and content == self._content(shelf, key):
            return record
        return read_record(self._path(shelf, key))

    def put(self, shelf: Shelf, key: str, record: Record) -> None:
        content = write_record(self._path(shelf, key), record)
        if shelf in _READ_BACK and len(content) <= _SMALL_BYTES and len(self._written) < _MOST_KEPT:
            self._written[shelf, key] = content, as_read(record)

    def has(self, shelf: Shelf, key: str) -> bool:
        """Whether there is a file, damaged or not."""
        return self._path(shelf, key).exists()

    def checksum(self, shelf: Shelf, key: str) -> str | None:
        """Of a record's file as it is now, damaged or not. None if it cannot be read."""
        content = self._content(shelf, key)
        return None if content is None else hashlib.sha256(content).hexdigest()

    def _content(self, shelf: Shelf, key: str) -> bytes | None:
        try:
            return self._path(shelf, key).read_bytes()
        except OSError:
            return None

    def _path(self, shelf: Shelf, key: str) -> Path:
        return self._shelves[shelf] / f"{key}.npz"

    def put_row(self, row: Row) -> None:
        self._put_row("rows", row)

    def put_trial(self, row: Row) -> None:
        """The row of a job on a development case, which stays out of results and reports."""
        self._put_row("trials", row)

    def _put_row(self, folder: str, row: Row) -> None:
        content = _write_json(self._shelves[folder] / f"{digest(row.identity)}.json", vars(row))
        self._parsed_rows[content] = row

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

    def rows(self) -> list[Row]:
        return self._rows_in("rows")

    def trials(self) -> list[Row]:
        return self._rows_in("trials")

    def require_room_for_trials(self) -> None:
        if (path := self.folder / "tuning.csv").exists() and not (self._root / "trials").exists():
            raise InputError(f"{path} would be replaced by this run's; move it, or choose another --out")

    def _rows_in(self, folder: str) -> list[Row]:
        found = map(self._row_at, self._shelves[folder].glob("*.json"))
        return sorted(filter(None, found), key=lambda row: (row.benchmark, row.position, row.identity))

    def _row_at(self, path: Path) -> Row | None:
        content = path.read_bytes()
        if content not in self._parsed_rows and (row := _parse_json(path, content, lambda row: Row(**row))):
            self._parsed_rows[content] = row
        return self._parsed_rows.get(content)

    def edge_spans(self) -> dict[str, Span]:
        """By a digest of what the lines were made from. They only save time, so losing them is not reported."""
        try:
            spans = _checked((self._root / "edges.json").read_bytes())
            return {origin: Span(*span) for origin, span in spans.items()}
        except (OSError, *_DAMAGE):
            return {}

    def put_edge_spans(self, spans: Mapping[str, Span]) -> None:
        _write_json(self._root / "edges.json", dict(spans))

    def benchmarks(self) -> dict[str, BenchmarkInfo]:
        def build(info: dict[str, Any]) -> BenchmarkInfo:
            info["published"] = [PublishedFigure(**one) for one in info["published"]]
            return BenchmarkInfo(**info)

        found = (_read_json(path, build) for path in (self._root / "benchmarks").glob("*.json"))
        return {info.name: info for info in found if info}

    def result(self, row: Row) -> Result | None:
        """The raw scores of a job whose status is ok."""
        record = self.get("jobs", row.job_key) if row.status == "ok" else None
        return None if record is None else decode_result(record)

    def reference(self, case_key: str) -> Reference | None:
        """The names and truth of a case."""
        record = self.get("cases", case_key)
        return None if record is None else decode_reference(record)


def _is_table_of_jobs(path: Path) -> bool:
    """Going by the header, since a user may have put their own table in the place of a run's."""
    with path.open("rb") as file:
        opening = file.read(200)
    return not opening or ",".join(IDENTITY).encode() in opening


def _write_json(path: Path, value: dict[str, Any]) -> bytes:
    """Returns the file's content."""
    content = json.dumps(value | {"checksum": digest(value)}).encode()
    with replacing(path) as temporary:
        temporary.write_bytes(content)
    return content


def _read_json(path: Path, build: Callable[[Any], Value]) -> Value | None:
    return _parse_json(path, path.read_bytes(), build)


def _parse_json(path: Path, content: bytes, build: Callable[[Any], Value]) -> Value | None:
    try:
        return build(_checked(content))
    except _DAMAGE:
        warnings.warn(f"{path} is damaged and is not used; running its benchmark again restores it", stacklevel=2)
        return None


def _checked(content: bytes) -> Any:
    value = json.loads(content)
    checksum = value.pop("checksum", None)  # The first release wrote none.
    if checksum not in (None, digest(value)):
        raise ValueError("wrong checksum")
    return value
