"""The base classes of data sets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

from causalbench.data.case import Case
from causalbench.plugin.component import Component, Options

Protocol = Literal["pair-out", "group-out", "holdout", "no-labels"]


@dataclass(frozen=True)
class Download:
    """A file that is fetched on first use. `path` is its place inside the data folder, with forward slashes."""

    path: str
    url: str
    sha256: str
    stand_in: tuple[str, str] | None = None
    """The path and SHA-256 of a file that `load` gets instead, where the data folder has that one and not this."""


class Dataset(Component):
    """Loads one case for each choice of options."""

    noun = "data set"
    terms: ClassVar[str] = ""
    """The licence or conditions of use."""
    grid: ClassVar[Mapping[str, Sequence[Any]]] = {}
    """The values to run for options that the user leaves out, such as every network of a collection."""
    real: bool = False
    """Whether the data were measured, and not simulated. Reports rank the two apart."""
    seeded: bool = True
    """Whether the case depends on the seed."""
    reproducible: bool = False
    """Whether the code, options, seed and downloads fix the case, so that a stored copy can stand in for `load`."""
    quick_to_load: bool = False
    """Whether `load` is about as fast as reading a stored copy, so that none is kept. Finished jobs are still known."""
    reads_local_files: bool = False
    """Whether `load` opens the user's own files, which workers may not see. It then runs in the command's process."""

    def members(self) -> Sequence[Mapping[str, Any]]:
        """Like `grid`, for a collection that depends on the options: the further options of each of its cases."""
        return ()

    def overlaps(self, other: Self, /) -> bool:
        """Whether it may hold some of the same recording as with the `other` options, which rules out tuning on it."""
        return self.seeded or all(getattr(self.options, key) == getattr(other.options, key) for key in self.grid)

    def downloads(self) -> Sequence[Download]:
        """The files that `load` needs."""
        return ()

    def load(self, seed: int, files: Mapping[str, bytes], /) -> Case:
        """Make the case. `files` holds the verified content of each download, by its path."""
        raise NotImplementedError(f"{type(self).__name__} must define load")


class SeriesDataset(Dataset):
    kind = "series"


class PairDataset(Dataset):
    kind = "pairs"
    protocol: ClassVar[Protocol] = "group-out"
    """How learners are evaluated when the benchmark does not say."""


class GivenCase(Dataset):
    """A case that the user gives in place of a data set."""

    name = "case"
    protocol: ClassVar[Protocol] = PairDataset.protocol

    class Options(Options):
        id: str
        """A short digest of its content, which tells its rows from those of other cases."""

    def __init__(self, case: Case, id: str) -> None:
        super().__init__(id=id)
        self.case = case.replace()
        vars(self)["kind"] = case.data.kind

    def overlaps(self, other: Self, /) -> bool:
        return bool(self.options == other.options)
