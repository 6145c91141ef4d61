"""Digests of plugins' code and weights, so that an edit is never served an old result."""

import ast
import functools
import importlib.util
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from causalbench.data.digest import digest

_IMPORTED = re.compile(rb"^\s*(?:from|import)\s+(\w+)", re.MULTILINE)
_DEFINES_DATA = re.compile(rb"\nclass \w+\((cb|causalbench)\.(SeriesDataset|PairDataset|Transform)\):")


def files_under(folder: Path) -> Iterator[Path]:
    """The files that make up a package: not compiled caches, hidden files or the results of a run inside it."""
    for path in sorted(folder.iterdir()):
        if path.name == "__pycache__" or path.name.startswith("."):
            continue
        if path.is_dir() and not (path / "store" / "format.json").exists():
            yield from files_under(path)
        elif path.is_file():
            yield path


def digest_files(files: Mapping[str, bytes]) -> str:
    return digest({name: _statements(content) if name.endswith(".py") else content for name, content in files.items()})


@functools.lru_cache(maxsize=1024)
def _statements(source: bytes) -> bytes:
    """Python source without what cannot change a result: comments, layout, and docstrings that it does not read."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return source
    waiting: list[ast.stmt | ast.Module] = [] if b"__doc__" in source else [tree]
    while waiting:
        if isinstance(node := waiting.pop(), ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [
                one for one in node.body if not isinstance(one, ast.Expr) or type(one.value) is not ast.Constant
            ]
            waiting += node.body
    try:
        return ast.unparse(tree).encode()
    except RecursionError:  # A generated formula of some hundred terms.
        return source


@dataclass(frozen=True)
class Fingerprint:
    digest: str
    libraries: frozenset[str]
    """The top-level packages that the code imports."""


def fingerprint_of(
    files: Mapping[str, bytes], roots: Iterable[str], plugin_packages: Collection[str], siblings: Collection[str] = ()
) -> Fingerprint:
    """Of a plugin's files and the plugin packages that they import, directly or not.

    The toolkit's modules, those that define a data set or a transform, and the `siblings`, which are subpackages that
    are plugins of their own, count only if imports lead to them from the modules in `roots`.
    """
    own = dict(files)
    for imported in imported_packages(files, plugin_packages).values():
        own.update(imported)
    everything = toolkit_files() | own
    names = {module_name(name): name for name in everything if name.endswith(".py")}
    reached, waiting = set[str](), list(roots)
    while waiting:
        if (module := waiting.pop()) not in reached:
            reached.add(module)
            waiting += _imports(names[module], everything[names[module]]) if module in names else ()
    counted = {name for name in own if not (name.endswith(".py") and _DEFINES_DATA.search(own[name]))}
    for sibling in siblings:
        if not any(f"{module}.".startswith(f"{sibling}.") for module in reached):
            counted -= {name for name in own if name.startswith(sibling.replace(".", "/") + "/")}
    counted |= {names[module] for module in reached & names.keys()}
    libraries = frozenset(module.partition(".")[0] for module in reached)
    return Fingerprint(digest_files({name: everything[name] for name in counted}), libraries)


def module_name(file: str) -> str:
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


@functools.lru_cache(maxsize=1024)
def _imports(file: str, source: bytes) -> tuple[str, ...]:
    """Every name that may be a module which the source imports, also inside functions."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return ()  # Nothing can import it either.
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parents = file.split("/")[: -node.level] if node.level else []
            module = ".".join([*parents, *filter(None, [node.module])])
            found += [module, *(f"{module}.{alias.name}" for alias in node.names)]
    return tuple(found)


@functools.cache
def toolkit_files() -> dict[str, bytes]:
    """The part of the core that runs as part of a plugin."""
    core = Path(__file__).parents[1]
    paths = [core / "nn.py", *files_under(core / "toolkit")]
    return {path.relative_to(core.parent).as_posix(): path.read_bytes() for path in paths}


def imported_packages(files: Mapping[str, bytes], among: Collection[str]) -> dict[str, dict[str, bytes]]:
    """The content of each of these packages that the files import, directly or not."""
    found: dict[str, dict[str, bytes]] = {}
    waiting = [files]
    while waiting:
        sources = [content for name, content in waiting.pop().items() if name.endswith(".py")]
        imported = {name.decode() for source in sources for name in _IMPORTED.findall(source)}
        for package in imported.intersection(among) - found.keys():
            found[package] = package_files(package)
            waiting.append(found[package])
    return found


def package_files(package: str) -> dict[str, bytes]:
    return {name: path.read_bytes() for name, path in package_paths(package).items()}


def package_paths(package: str) -> dict[str, Path]:
    """The files of a top-level package or module, by relative path."""
    if (spec := importlib.util.find_spec(package)) is None:
        return {}
    folders = [Path(folder) for folder in spec.submodule_search_locations or ()]
    if not folders:
        return {f"{package}.py": Path(str(spec.origin))}
    return {
        f"{package}/{path.relative_to(folder).as_posix()}": path for folder in folders for path in files_under(folder)
    }
