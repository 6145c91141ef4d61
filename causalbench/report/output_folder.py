"""A folder that a command shares with the user's own files. Its files are replaced all together, or not at all."""

import contextlib
import errno
import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from causalbench.errors import InputError
from causalbench.notices import flag


@dataclass(frozen=True)
class OutputFolder:
    """A hidden list has the checksum of each file that `command` wrote, so one that was edited since is safe too."""

    path: Path
    command: str
    find_unlisted: Callable[[], Iterable[str]]
    """The command's own files in a folder that has no list, as release 0.2 left it."""

    def prepare(self, names: Iterable[str]) -> None:
        """Fail before the work, rather than after it. Leaves no trace."""
        with self._scratch():
            self._refuse_others(names, self._own_checksums())

    def write(self, contents: Mapping[str, bytes]) -> None:
        with self._scratch() as scratch:
            own = self._own_checksums()
            self._refuse_others(contents, own)
            own |= {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
            files = {self._list_name: json.dumps(own, indent=2, sort_keys=True).encode(), **contents}
            for name, content in files.items():
                (scratch / name).write_bytes(content)
            _swap(list(files), scratch, self.path)

    @property
    def _list_name(self) -> str:
        return f".causalbench-{self.command}.json"

    def _own_checksums(self) -> dict[str, str]:
        try:
            return dict(json.loads((self.path / self._list_name).read_bytes()))
        except (FileNotFoundError, TypeError, ValueError):
            return {name: checksum(self.path / name) for name in self.find_unlisted()}

    def _refuse_others(self, names: Iterable[str], own: Mapping[str, str]) -> None:
        for name in names:
            path = self.path / name
            if os.path.lexists(path) and not (name in own and path.is_file() and checksum(path) == own[name]):
                writer = f"`{self.command}`"
                problem = f"has changed since {writer} wrote it" if name in own else f"is not from {writer}"
                raise InputError(f"{path} {problem} and would be lost; move it, or choose another {flag('out')}")

    @contextlib.contextmanager
    def _scratch(self) -> Iterator[Path]:
        """Within the folder, from where a file moves into place without being copied."""
        absent = [folder for folder in (self.path, *self.path.parents) if not os.path.lexists(folder)]
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".causalbench-", dir=self.path) as scratch:
                yield Path(scratch)
        except OSError as error:
            problem, fix = error.strerror or error, f"choose another {flag('out')}"
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                problem, fix = "the disk is full", f"free some space, or {fix}"
            raise InputError(f"cannot write to the folder {self.path}: {problem}. Nothing has changed; {fix}") from None
        finally:
            for folder in absent:
                with contextlib.suppress(OSError):  # It stays if anything was written.
                    folder.rmdir()


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _swap(names: Sequence[str], scratch: Path, folder: Path) -> None:
    """All old files leave before a new one comes, so that not even a killed process leaves some of each."""
    (old := scratch / "old").mkdir()
    moves = [(folder / name, old / name) for name in reversed(names) if (folder / name).exists()]
    moves += [(scratch / name, folder / name) for name in names]
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.replace(source)
        raise
