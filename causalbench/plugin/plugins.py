"""Finding plugins, and looking up what they register."""

import contextlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pluggy

from causalbench.errors import InputError, locate, unknown
from causalbench.plugin import hooks, metrics
from causalbench.plugin.component import AdjustOptions, Component
from causalbench.plugin.dataset import Dataset
from causalbench.plugin.declarations import require_declared
from causalbench.plugin.external import External
from causalbench.plugin.fingerprint import Fingerprint, fingerprint_of, module_name, package_files
from causalbench.plugin.imports import LooseImporter
from causalbench.plugin.loose import LoosePlugin
from causalbench.plugin.method import Method
from causalbench.plugin.metric import Metric
from causalbench.plugin.transform import Transform
from causalbench.streams import prints_to_stderr

DISTRIBUTION = "causalbench-toolkit"
BASES: dict[str, type] = {"method": Method, "data set": Dataset, "transform": Transform, "metric": Metric}


@dataclass(frozen=True)
class Origin:
    """Where something was registered: an installed module, a loose file, or a registry's command."""

    label: str
    module: str = ""
    loose: LooseImporter | None = None
    external: External | None = None

    def imports(self) -> contextlib.AbstractContextManager[None]:
        return self.loose.active() if self.loose else contextlib.nullcontext()


class Plugins:
    """Everything that the installed plugins and the given loose ones register.

    A plugin that cannot be used is described in `problems`, and the rest still work.
    """

    def __init__(self, loose: Sequence[LoosePlugin] = (), modules: Collection[str] | None = None) -> None:
        """`modules` narrows the installed plugins to these."""
        self._tables: dict[str, dict[str, Any]] = {noun: {} for noun in BASES}
        self.methods, self.datasets, self.transforms, self.metrics = self._tables.values()
        self.commands: dict[str, Callable[..., Any]] = {}
        self.registries: list[Path] = []
        self.origins: dict[type, Origin] = {}
        self.problems: list[str] = []
        self._fingerprints: dict[type, Fingerprint] = {}
        self._files: dict[str, dict[str, bytes]] = {}
        self._add(Origin("causalbench", "causalbench"), lambda: metrics)
        # Built-ins go first, so that installing a package cannot change what a built-in name means.
        installed = [(point.dist.name if point.dist else "", point) for point in entry_points(group="causalbench")]
        self._modules = {point.module for _, point in installed}
        self._packages = {module.partition(".")[0] for module in self._modules}
        for owner, point in sorted(installed, key=lambda entry: (entry[0] != DISTRIBUTION, entry[0], entry[1].name)):
            if modules is None or point.module in modules:
                self._add(Origin(f"{point.name} ({owner})", point.module), point.load)
        for importer in map(LooseImporter, loose):
            self._add(Origin(str(importer.plugin.path), loose=importer), importer.load)

    def add_external(self, external: External) -> None:
        method = external.method()
        require_declared(method, external.name)
        if taken := self.methods.get(external.name):
            owner = self.origins[taken].label
            raise InputError(f"the command {external.name} takes a name that is in use by {owner}; rename it")
        self.methods[external.name], self.origins[method] = method, Origin(external.name, external=external)
        self._fingerprints[method] = Fingerprint(external.code, frozenset())

    def registered(self, noun: str, name: str) -> Any:
        if name not in self._tables[noun]:
            raise unknown(noun, name, self._tables[noun])
        return self._tables[noun][name]

    @property
    def components(self) -> list[type[Component]]:
        return [*self.methods.values(), *self.datasets.values(), *self.transforms.values()]

    @contextlib.contextmanager
    def imports_of(self, *kinds: type) -> Iterator[None]:
        """The context in which the classes' code finds its own neighbours."""
        with contextlib.ExitStack() as stack:
            for kind in reversed(kinds):
                if registered := next((base for base in kind.__mro__ if base in self.origins), None):
                    stack.enter_context(self.origins[registered].imports())
            yield

    def class_fingerprint(self, kind: type) -> Fingerprint:
        """Of the plugin that registered the class, less the data sets that the class ignores."""
        if kind not in self._fingerprints:
            origin = self.origins[kind]
            package = origin.module.partition(".")[0]
            if origin.label not in self._files:
                self._files[origin.label] = origin.loose.plugin.files if origin.loose else package_files(package)
            files = self._files[origin.label]
            roots = [*(base.__module__ for base in kind.__mro__), *getattr(kind, "requires", ())]
            roots += map(module_name, files) if origin.loose else ()
            if issubclass(getattr(kind, "Options", object), AdjustOptions):
                roots.append("causalbench.toolkit.prepare.pipeline")
            siblings = [one for one in self._modules if one.startswith(f"{package}.") and one != origin.module]
            self._fingerprints[kind] = fingerprint_of(files, roots, self._packages - {package}, siblings)
        return self._fingerprints[kind]

    def _add(self, origin: Origin, load: Callable[[], object]) -> None:
        manager = pluggy.PluginManager("causalbench")
        manager.add_hookspecs(hooks)
        try:
            with prints_to_stderr(), origin.imports():
                plugin = load()
                manager.register(plugin)
                manager.check_pending()
                if origin.loose and not manager.get_hookcallers(plugin):
                    raise InputError("it registers nothing; add a hook such as @cb.hookimpl def causalbench_methods()")
                self._register(origin, manager.hook)
        except (Exception, SystemExit) as error:
            self.problems.append(f"the plugin {origin.label} failed to load: {locate(error)}")

    def _register(self, origin: Origin, hook: pluggy.HookRelay) -> None:
        calls = (
            hook.causalbench_methods,
            hook.causalbench_datasets,
            hook.causalbench_transforms,
            hook.causalbench_metrics,
        )
        for noun, call in zip(BASES, calls, strict=True):
            for kind in (one for returned in call() for one in returned):
                try:
                    self._register_class(origin, noun, kind)
                except InputError as error:
                    self.problems.append(f"the plugin {origin.label} has a {noun} that is left out: {error}")
        self.registries += [Path(path) for paths in hook.causalbench_benchmarks() for path in paths]
        for name, command in (one for commands in hook.causalbench_commands() for one in commands.items()):
            if self.commands.setdefault(name, command) is not command:
                self.problems.append(f"the plugin {origin.label} takes the command name {name!r}, which is in use")

    def _register_class(self, origin: Origin, noun: str, kind: Any) -> None:
        if not (isinstance(kind, type) and issubclass(kind, BASES[noun])):
            raise InputError(f"{kind!r} is not a {noun} class; return classes, not instances")
        name: Any = getattr(kind, "name", None)
        require_declared(kind, name)
        if taken := self._tables[noun].get(name):
            # A file named on the command line is what the user asked for.
            self.problems.append(
                f"the plugin {origin.label} takes the {noun} name {name!r}, which is in use by "
                f"{self.origins[taken].label}; {'using the file' if origin.loose else 'rename it to use it'}"
            )
        if origin.loose or not taken:
            self._tables[noun][name], self.origins[kind] = kind, origin
