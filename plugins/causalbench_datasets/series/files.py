"""The user's own recordings."""

import glob
import tomllib
import warnings
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import causalbench as cb

TRUTH = "truth.*"
OPTIONS = "options.toml"
_USUAL_DATA = ("data.*", "tidy.*")
_NOT_DATA = ("readme", "license", "licence", "sha256sums", OPTIONS, "~$", "thumbs.db", "desktop.ini")
_PLACES = {"path", "truth", "data", "case"}


class Files(cb.SeriesDataset):
    """Your own recording and its known edges, or a folder of them.

    Write `files:path=plant.csv,truth=edges.csv`. The truth has the columns `cause,effect`, and then every other pair is
    absent. With a third column `state` that says `present` or `absent`, every other pair is unscored. The data are read
    as by `discover`, and each option from `time` on is its flag of that name.

    With `path=FOLDER`, each subfolder that holds a `truth.csv` (or `.xlsx`, and so on) is a case. An `options.toml`
    beside it holds that case's own options.
    """

    name = "files"
    seeded = False
    real = True
    reads_local_files = True

    class Options(cb.Options):
        path: str | list[str]
        """A file, a list of files that are trials, or a folder of cases."""
        truth: str | None = None
        """The file of known edges; without one there are no scores. In a folder, its name in each case."""
        data: str | None = None
        """In a folder, the name or pattern of each case's data, if not `data.*`, `tidy.*` or the only other file."""
        case: str | None = None
        """In a folder, the one subfolder to run."""
        time: str | None = None
        """The time column; `none` takes the rows as they come."""
        trial: str | None = None
        """The column that tells trials apart."""
        columns: str | list[str] | None = None
        """Use only these columns, and the edges among them."""
        groups: dict[str, list[str]] | None = None
        """Columns to take as one variable, as in `{"position":["x","y"]}`."""
        categorical: str | list[str] = []
        """Columns of categories, as words or as codes."""
        join: bool = False
        """The files are different variables, matched on time."""
        difference: bool = False
        """Use the changes from step to step."""
        header: int | None = None
        """The line that holds the names; 0 if there is none."""
        decimal: str | None = None
        """The decimal mark. A comma needs double quotes."""
        date_format: str | None = None
        """Such as %d/%m/%Y."""
        missing: str | list[str] = []
        """More spellings of missing, such as -1."""
        keep: float | list[float] = []
        """Values such as -999 that are data, and no codes for missing."""
        step: str | None = None
        """The step for a log or a list of events, such as 5min or 0.5."""
        sheet: str | None = None
        """The sheet of a workbook, or array of an .npz, .mat or .nc."""
        axes: str | None = None
        """The axes of an array, if not trials,steps,variables in that order."""

    def members(self) -> list[dict[str, str]]:
        if (folder := self._folder) is None:
            return []
        truth = self.options.truth or TRUTH
        # The results of a run, which may well be written here, are no case.
        inside = [one for one in _matching(folder, "*") if one.is_dir() and not (one / "store/format.json").exists()]
        cases = [one.name for one in inside if _matching(one, truth)]
        if self.options.case is not None:
            if self.options.case not in cases:
                raise cb.InputError(f"{folder} has no case {self.options.case!r}; it has {', '.join(cases) or 'none'}")
            return []
        if not cases and not _matching(folder, truth):
            raise cb.InputError(
                f"no subfolder of {folder} holds a {truth}; give each case one, with its data and truth"
            )
        if cases and (others := [one.name for one in inside if one.name not in cases]):
            warnings.warn(f"{folder}: left out {', '.join(others)}, for want of a {truth}", stacklevel=1)
        return [{"case": name} for name in cases]

    def overlaps(self, other: Self) -> bool:
        own, others = ([(path / (one.options.case or "")).resolve() for path in one._paths] for one in (self, other))
        return any(path.is_relative_to(theirs) or theirs.is_relative_to(path) for path in own for theirs in others)

    def load(self, seed: int, files: Mapping[str, bytes]) -> cb.Case:
        return self._case

    @property
    def _paths(self) -> list[Path]:
        given = self.options.path
        return [Path(path).expanduser() for path in ([given] if isinstance(given, str) else given)]

    @property
    def _folder(self) -> Path | None:
        return self._paths[0] if len(self._paths) == 1 and self._paths[0].is_dir() else None

    @cached_property
    def _case(self) -> cb.Case:
        options = self.options
        if self._folder is None:
            if options.data is not None or options.case is not None:
                raise cb.InputError(f"`data` and `case` are for a folder, and {options.path} is none; leave them out")
            truth = Path(options.truth).expanduser() if options.truth else None
            return cb.read_case(self._paths, truth, **options.model_dump(exclude=_PLACES))
        folder = self._folder / (options.case or "")
        try:
            options = Files(**options.model_dump() | _own_options(folder / OPTIONS)).options
            truth = _only(_matching(folder, options.truth or TRUTH), "truth")
            data = _data_in(folder, options.data, truth)
            return cb.read_case(data, truth, **options.model_dump(exclude=_PLACES))
        except cb.InputError as error:
            raise cb.InputError(str(error) if str(folder) in str(error) else f"{folder}: {error}") from None


def _matching(folder: Path, pattern: str) -> list[Path]:
    """Unlike `Path.glob`, this passes over hidden files and takes an absolute path."""
    return [folder / name for name in sorted(glob.glob(pattern, root_dir=folder))]  # noqa: PTH207


def _only(paths: list[Path], option: str) -> Path:
    if len(paths) != 1:
        found = ", ".join(path.name for path in paths) or "no file"
        raise cb.InputError(f"found {found} for the {option}; name one with {option}=NAME")
    return paths[0]


def _data_in(folder: Path, pattern: str | None, truth: Path) -> list[Path]:
    def files(pattern: str) -> list[Path]:
        found = (path for path in _matching(folder, pattern) if path.is_file() and path != truth)
        return [path for path in found if not path.name.lower().startswith(_NOT_DATA)]

    if pattern is None:
        return [_only(next(filter(None, map(files, [*_USUAL_DATA, "*"])), []), "data")]
    if not (found := files(pattern)):
        raise cb.InputError(f"no file matches data={pattern}; correct the name or pattern")
    return found


def _own_options(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    except (OSError, ValueError) as error:
        raise cb.InputError(f'cannot read {path} ({error}); write lines such as trial = "subject"') from None
