"""Classes and instances that are given as objects, as from a notebook, and so have no file to stand for them.

They are keyed, and sent to workers, by what is in memory: their code and every value of the user's that it refers to.
"""

import copyreg
import dis
import functools
import importlib.metadata
import importlib.util
import io
import site
import sys
import sysconfig
import types
import uuid
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from causalbench.data.digest import digest
from causalbench.errors import InputError, describe
from causalbench.notices import flag
from causalbench.plugin.fingerprint import digest_files, files_under, package_files, toolkit_files

# What Python and pydantic derive from a class's body, or note about its place in a file.
_DERIVED = ("__pydantic_", "_abc_", "__dict__", "__weakref__", "__signature__", "__firstlineno__", "__slotnames__")
# From Python 3.14 annotations are computed on demand, by a function that holds all of the above.
_DERIVED_ANNOTATIONS = ("__annotate_func__", "__annotations_cache__")
_CODE_FIELDS = ("co_code", "co_consts", "co_names", "co_varnames", "co_freevars", "co_argcount", "co_exceptiontable")
_CACHED_FUNCTION = type(functools.cache(print))


class Snapshot:
    """One object as it is now. `digest` changes with anything that could change what the object does."""

    def __init__(self, source: Any, plugin_packages: Collection[str]) -> None:
        self._source, self._plugin_packages = source, plugin_packages
        self._facts: list[str] = []
        self._seen: dict[int, tuple[int, Any]] = {}
        self._own_modules: set[str] = set()
        self.libraries: set[str] = set()
        """The installed packages that it refers to."""
        try:
            self._add(source)
        except Exception:  # It holds something that cannot be read, such as a lock, so no result is ever reused.
            self._note(uuid.uuid4())
        self.digest = digest(self._facts)

    def pickled(self) -> bytes:
        import cloudpickle

        class Pickler(cloudpickle.Pickler):
            def reducer_override(self, value: Any) -> Any:
                # A function under `functools.cache` would travel as a name, which means nothing to a worker.
                if isinstance(value, _CACHED_FUNCTION) and value.__module__ in own_modules:
                    return _cached, (value.__wrapped__, value.cache_parameters())
                return super().reducer_override(value)

        own_modules, stream = self._own_modules, io.BytesIO()
        names = own_modules - cloudpickle.list_registry_pickle_by_value()
        modules = [sys.modules[name] for name in names if name in sys.modules]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            Pickler(stream).dump(self._source)
            return stream.getvalue()
        except Exception as error:
            name = getattr(self._source, "name", None) or self._source.__name__
            raise InputError(
                f"{name} cannot be sent to workers ({describe(error)}); "
                f"make such values inside its calls, or use {flag('workers', 0)}"
            ) from None
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)

    def _note(self, *facts: Any) -> None:
        self._facts.append(repr(facts))

    def _add(self, value: Any) -> None:
        if value is None or value is ... or type(value) in (bool, int, float, complex, str, bytes):
            self._note(value)
        elif type(value) is tuple:
            self._add_all("tuple", value)
        elif id(value) in self._seen:
            self._note("again", self._seen[id(value)][0])
        else:
            self._seen[id(value)] = len(self._seen), value  # Kept alive, so that no later value takes its id.
            self._add_new(value)

    def _add_all(self, label: str, values: Collection[Any]) -> None:
        self._note(label, len(values))
        for value in values:
            self._add(value)

    def _add_new(self, value: Any) -> None:
        if type(value) in (list, set, frozenset):
            self._add_all(type(value).__name__, value if type(value) is list else sorted(value, key=repr))
        elif type(value) in (dict, types.MappingProxyType):
            self._add_all("dict", value.items())
        elif type(value) is np.ndarray and not value.dtype.hasobject:
            self._note(value.dtype, digest(value))
        elif isinstance(value, types.CodeType):
            self._add_all("code", [getattr(value, name) for name in _CODE_FIELDS])
        elif isinstance(value, types.ModuleType):
            self._add_module(value)
        elif isinstance(value, types.FunctionType):
            self._add_function(value)
        elif isinstance(value, type):
            self._add_class(value)
        elif isinstance(value, property):
            self._add((value.fget, value.fset))
        elif isinstance(value, functools.cached_property):
            self._add(value.func)
        elif hasattr(value, "__wrapped__") or hasattr(value, "py_func"):  # A decorator's object, or numba's.
            self._add((type(value), getattr(value, "__wrapped__", None) or value.py_func))
        else:
            reduce = copyreg.dispatch_table.get(type(value))  # type: ignore[attr-defined]
            parts = reduce(value) if reduce else value.__reduce_ex__(4)
            self._add((type(value), *(list(part) if isinstance(part, Iterator) else part for part in parts)))

    def _add_module(self, module: types.ModuleType) -> None:
        self._note(module.__name__)
        if self._is_own(module.__name__):
            self._add({name: one for name, one in vars(module).items() if not name.startswith("__")})

    def _add_class(self, kind: type) -> None:
        self._note(kind.__qualname__)
        if _is_native(kind):
            return
        # A class that its module does not hold was made by a function, or by `exec` without a module's name.
        held: Any = sys.modules.get(kind.__module__)
        for name in kind.__qualname__.split("."):
            held = getattr(held, name, None)
        if self._is_own(kind.__module__) or held is not kind:
            derived = _DERIVED + _DERIVED_ANNOTATIONS
            body = {name: one for name, one in vars(kind).items() if not name.startswith(derived)}
            self._add((kind.__bases__, body, repr(getattr(kind, "model_fields", None))))

    def _add_function(self, function: types.FunctionType) -> None:
        self._note(function.__qualname__)
        # A library's decorator holds the user's function in its closure.
        self._add(tuple(cell.cell_contents for cell in function.__closure__ or ()))
        if not self._is_own(function.__globals__.get("__name__", "")):
            return
        self._add((function.__code__, function.__defaults__, function.__kwdefaults__, vars(function)))
        for step in _instructions(function.__code__):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
                self._add(function.__globals__[step.argval])
            elif step.opname == "IMPORT_NAME":
                self._add_import(step.argval.partition(".")[0] or function.__globals__["__package__"].partition(".")[0])

    def _add_import(self, package: str) -> None:
        """A module that a function imports when it runs: its files, and what is already loaded from them."""
        if self._is_own(package) and (path := _file_of(package)):
            place = path.parent if path.stem == "__init__" else path
            paths = files_under(place) if place.is_dir() else [place]
            self._note(digest_files({str(one): one.read_bytes() for one in paths if one.suffix == ".py"}))
            self._add(sys.modules.get(package))

    def _is_own(self, module: str) -> bool:
        """Whether the module is the user's. If it is not, its version or its files go into the digest."""
        package = module.partition(".")[0]
        if package not in self.libraries:
            if package == "causalbench":
                self._note(digest_files(toolkit_files()))
            elif package in self._plugin_packages:
                self._note(digest_files(package_files(package)), digest_files(toolkit_files()))
            elif not _is_installed(package):
                self._own_modules.add(module)
                return True
            self.libraries.add(package)
        self._note(module)
        return False


def _is_native(kind: type) -> bool:
    """Whether compiled code defines the class. Only such code gives a class these kinds of member."""
    slots = (types.WrapperDescriptorType, types.MethodDescriptorType)
    return any(isinstance(member, slots) and member.__objclass__ is kind for member in vars(kind).values())


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)


def _file_of(package: str) -> Path | None:
    """A top-level module's file, or the folder of a package that has no __init__.py."""
    if module := sys.modules.get(package):
        place = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), None)
    else:
        spec = importlib.util.find_spec(package) if package else None
        place = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), None))
    return Path(place) if place else None


def _is_installed(package: str) -> bool:
    if package in sys.stdlib_module_names:
        return True
    if package == "__main__" or (path := _file_of(package)) is None:
        return False
    folders = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return any(map(path.is_relative_to, folders)) or _has_record(package, path.resolve())


@functools.cache
def _has_record(package: str, path: Path) -> bool:
    """Whether an installer put it where it is, as `pip --target`, Nix and a cluster's modules do."""
    folder = path.parents[1] if path.stem == "__init__" else path.parent
    records = (one.read_text("RECORD") or "" for one in importlib.metadata.distributions(path=[str(folder)]))
    return any(line.startswith((f"{package}/", f"{path.name},")) for record in records for line in record.splitlines())
