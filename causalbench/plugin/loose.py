"""Plugins given as a file: gathered with the neighbours they use, so that any worker can load the same code."""

import ast
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from causalbench.errors import InputError
from causalbench.notices import flag
from causalbench.plugin.fingerprint import files_under

MAX_BYTES = 64 * 2**20


@dataclass(frozen=True)
class LoosePlugin:
    path: Path
    files: dict[str, bytes]
    """Content by path relative to the plugin's folder."""

    @classmethod
    def gather(cls, file: str | Path) -> "LoosePlugin":
        path = Path(file).expanduser().absolute()
        if not path.is_file():
            raise InputError(f"the plugin file {file} does not exist; {flag('plugin')} takes the path of a .py file")
        files: dict[str, bytes] = {}
        waiting, size = [path], 0
        while waiting:
            found = waiting.pop()
            relative = found.relative_to(path.parent).as_posix()
            if relative in files:
                continue
            size += found.stat().st_size
            if size > MAX_BYTES:
                raise InputError(
                    f"{path.name} and the files it uses exceed {MAX_BYTES // 2**20} MB at {relative}; "
                    "install it as a package, or name large files by their full path"
                )
            files[relative] = found.read_bytes()
            if found.suffix == ".py":
                waiting.extend(_neighbours_used(files[relative], path.parent))
        return cls(path, files)


def _neighbours_used(source: bytes, folder: Path) -> Iterator[Path]:
    """The modules and packages in `folder` that the source imports, and the files under it that it names."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return  # Loading the plugin reports this, with its line.
    modules, words = set[str](), set[str]()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0 and node.module:
            modules.add(node.module)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and not Path(node.value).is_absolute():
            words.update(node.value.split("/"))
    for name in {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"causalbench"}:
        if (folder / f"{name}.py").is_file():
            yield folder / f"{name}.py"
        elif any((folder / name).glob("*.py")):
            yield from files_under(folder / name)
    yield from _files_named(words, folder)


def _files_named(words: Collection[str], folder: Path) -> Iterator[Path]:
    """The files with every part of their path among the words, as in "nets/a.npy" or `here / "nets" / "a.npy"`."""
    for path in folder.iterdir():
        if path.name in words and path.is_file():
            yield path
        elif path.name in words and path.is_dir():
            yield from _files_named(words, path)
