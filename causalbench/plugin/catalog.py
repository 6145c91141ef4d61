"""Finding plugins, and looking up what they register."""

import contextlib
import copy
import math
import pickle
import reprlib
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pluggy

from causalbench.errors import InputError, locate, unknown
from causalbench.plugin import hooks, metrics
from causalbench.plugin.component import AdjustOptions, Built, Component, build, copied, given_options
from causalbench.plugin.dataset import Dataset
from causalbench.plugin.declarations import require_declared, require_sound
from causalbench.plugin.external import External
from causalbench.plugin.fingerprint import Fingerprint, fingerprint_of, module_name, package_files
from causalbench.plugin.given import Snapshot
from causalbench.plugin.imports import LooseImporter, forget_edited
from causalbench.plugin.loose import LoosePlugin
from causalbench.plugin.method import Method, with_used
from causalbench.plugin.metric import Comparison, Metric
from causalbench.plugin.spec import format_options, parse_spec
from causalbench.plugin.transform import Transform
from causalbench.streams import prints_to_stderr

DISTRIBUTION = "causalbench-toolkit"
MAX_NESTING = 8
"""Methods that use each other more deeply than this are taken to go round in a circle."""
CODE_LENGTH = 12
_BUILT_IN_METRICS = frozenset(metrics.causalbench_metrics())
BASES: dict[str, type[Component]] = {base.noun: base for base in (Method, Dataset, Transform)}


@dataclass(frozen=True)
class Origin:
    """Where something was registered: an installed module, a loose file, or a registry's command."""

    label: str
    module: str = ""
    loose: LooseImporter | None = None
    external: External | None = None

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]

    def imports(self) -> contextlib.AbstractContextManager[None]:
        return self.loose.active() if self.loose else contextlib.nullcontext()


@dataclass(frozen=True)
class Handle:
    """All that a worker needs to make a component anew."""

    noun: str
    name: str
    options: Mapping[str, Any]
    requires: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    given: int | None = None
    """Its place among the objects that the user gave, if it is one."""


@dataclass(frozen=True)
class Shipment:
    """What a worker makes its catalog from. It loads no other plugin, so no other can harm it."""

    modules: frozenset[str]
    loose: tuple[LoosePlugin, ...]
    given: tuple[bytes, ...]
    externals: tuple[External, ...]


class Catalog:
    """Everything that the installed plugins and the given loose ones register, and the objects that the user gives.

    A plugin that cannot be used is described in `problems`, and the rest still work.
    """

    def __init__(self, loose: Sequence[LoosePlugin] = (), modules: Collection[str] | None = None) -> None:
        """`modules` narrows the installed plugins to these."""
        self.methods: dict[str, type[Method]] = {}
        self.datasets: dict[str, type[Dataset]] = {}
        self.transforms: dict[str, type[Transform]] = {}
        self.metrics: dict[str, type[Metric]] = {}
        self.commands: dict[str, Callable[..., Any]] = {}
        self.registries: list[Path] = []
        self.origins: dict[type, Origin] = {}
        self.problems: list[str] = []
        self._fingerprints: dict[type, Fingerprint] = {}
        self._files: dict[str, dict[str, bytes]] = {}
        self._given: list[Any] = []
        """Classes and instances; on a worker, pickled until they are first needed."""
        self._snapshots: dict[int, Snapshot] = {}
        self._class_codes: dict[type, str] = {}
        self._places: dict[int, tuple[int, Component]] = {}
        """By the id of a component that was made from a given object: that object's place, and the component."""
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

    @classmethod
    def received(cls, shipment: Shipment) -> "Catalog":
        catalog = cls(shipment.loose, shipment.modules)
        catalog._given = list(shipment.given)
        for external in shipment.externals:
            catalog.add_external(external)
        return catalog

    def shipment(self, kinds: Iterable[type]) -> Shipment:
        """For workers that are to run these registered classes, and all the given objects."""
        needed = [self.origins[kind] for kind in kinds]
        loose = {one.label: one.loose.plugin for one in self.origins.values() if one.loose and one in needed}
        given = tuple(self._snapshot(place).pickled() for place in range(len(self._given)))
        externals = tuple(origin.external for origin in needed if origin.external)
        return Shipment(frozenset(origin.module for origin in needed), tuple(loose.values()), given, externals)

    def add_external(self, external: External) -> None:
        method = external.method()
        require_declared(method, external.name)
        if taken := self.methods.get(external.name):
            owner = self.origins[taken].label
            raise InputError(f"the command {external.name} takes a name that is in use by {owner}; rename it")
        self.methods[external.name], self.origins[method] = method, Origin(external.name, external=external)
        self._fingerprints[method] = Fingerprint(external.code, frozenset())

    def can_ship(self) -> bool:
        try:
            self.shipment(())
        except InputError:
            return False
        return True

    def method(self, spec: str, **overrides: Any) -> Method:
        return self.resolve(spec, **overrides)

    def dataset(self, spec: str, **overrides: Any) -> Dataset:
        return self.component(Dataset.noun, spec, overrides)

    def resolve(self, method: Any, /, **overrides: Any) -> Method:
        """A method that is ready to run, from a SPEC, a class or an instance. The user's object is left as it is."""
        return self.component(Method.noun, method, overrides)

    def component(self, noun: str, source: Any, overrides: Mapping[str, Any]) -> Any:
        """As `resolve`, for a "method", a "data set" or a "transform"."""
        if isinstance(source, str):
            name, options = parse_spec(source)
            return self._with_used(build(self.registered(noun, name), {**options, **overrides}))
        if id(source) in self._places and not overrides:
            return source
        kind = source if isinstance(source, type) else type(source)
        is_base = kind.__module__.startswith("causalbench.plugin.") and not hasattr(kind, "external")
        if is_base or not (issubclass(kind, BASES[noun]) and hasattr(kind, "kind")):
            also = ", or a cb.Case" * (noun == Dataset.noun)
            found = reprlib.repr(source) if source is kind else f"a {kind.__name__}"
            raise InputError(f"expected a name, or a {noun} class or instance of your own{also}, not {found}")
        plain = source is kind or vars(source).keys() - {"_used"} == {"options"}
        if plain and kind in self.origins and self.registered(noun, kind.name) is kind:
            options = {} if source is kind else given_options(source)
            return self._with_used(build(kind, {**options, **overrides}))
        return self._with_used(self._adopt(source, overrides))

    def varied(self, method: Method, changes: Mapping[str, Any]) -> Method:
        """A method of this catalog's with some options changed, made from the same class or instance."""
        if not changes:
            return method
        options = {**given_options(method), **changes}
        if id(method) not in self._places:
            return self._with_used(build(type(method), options))
        # It keeps its place, since workers may have been sent the given objects already.
        source = self._given[place := self._places[id(method)][0]]
        varied: Any = (build if isinstance(source, type) else copied)(source, options, method.name)
        self._places[id(varied)] = place, varied
        return self._with_used(varied)

    def _adopt(self, source: Any, overrides: Mapping[str, Any]) -> Any:
        """A subclass that has no name of its own goes by its class's, not by that of the method it extends."""
        kind = source if isinstance(source, type) else type(source)
        name = vars(source).get("name") or vars(kind).get("name") or kind.__name__
        require_declared(kind, name)
        if source is kind:
            component = build(kind, overrides, name)
        else:
            source = component = copied(source, overrides, name)
        self._places[id(component)] = len(self._given), component
        self._given.append(source)
        return component

    def _with_used(self, component: Built, depth: int = 0) -> Built:
        if not isinstance(component, Method):
            return component
        specs = component.uses()
        if isinstance(specs, str):
            raise InputError(f"`uses` of {component.name} must return a list of SPECs")
        if specs and depth == MAX_NESTING:
            raise InputError(f"{component.name} uses methods that use it in turn")
        used = {}
        for spec in specs:
            name, options = parse_spec(spec)
            used[spec] = self._with_used(build(self.method_class(name), options), depth + 1)
        if used:
            component._used = used
        return component

    def handle(self, component: Component) -> Handle:
        family = with_used(component)
        requires = tuple(dict.fromkeys(module for one in family for module in one.requires))
        place = self._places.get(id(component), [None])[0]
        uses = tuple(one.name for one in family[1:])
        return Handle(component.noun, component.name, given_options(component), requires, uses, place)

    def rebuild(self, handle: Handle) -> Any:
        source = self._source(handle)
        if isinstance(source, type):
            component = source(**handle.options)
        else:
            component = copied(source, {} if handle.options == given_options(source) else handle.options, handle.name)
        if handle.given is not None:
            vars(component)["name"] = handle.name
        return self._with_used(component)

    def _source(self, handle: Handle) -> Any:
        if handle.given is None:
            return self.registered(handle.noun, handle.name)
        if isinstance(self._given[handle.given], bytes):
            self._given[handle.given] = pickle.loads(self._given[handle.given])  # From this run's own driver.
        return self._given[handle.given]

    def registered(self, noun: str, name: str) -> Any:
        tables: dict[str, Mapping[str, type]] = {
            Method.noun: self.methods,
            Dataset.noun: self.datasets,
            Transform.noun: self.transforms,
        }
        if name not in tables[noun]:
            raise unknown(noun, name, tables[noun])
        return tables[noun][name]

    def method_class(self, name: str) -> type[Method]:
        return self.registered(Method.noun, name)

    @property
    def components(self) -> list[type[Component]]:
        return [*self.methods.values(), *self.datasets.values(), *self.transforms.values()]

    def classes_behind(self, components: Iterable[Component]) -> list[type[Component]]:
        """The registered classes that the components are, extend or use."""
        kinds = (kind for component in components for one in with_used(component) for kind in type(one).__mro__)
        return [kind for kind in dict.fromkeys(kinds) if kind in self.origins and kind in self.components]

    @contextlib.contextmanager
    def imports_of(self, *kinds: type) -> Iterator[None]:
        """The context in which the classes' code finds its own neighbours."""
        with contextlib.ExitStack() as stack:
            for kind in reversed(kinds):
                if registered := next((base for base in kind.__mro__ if base in self.origins), None):
                    stack.enter_context(self.origins[registered].imports())
            yield

    def imports_for(self, handle: Handle) -> contextlib.AbstractContextManager[None]:
        source = self._source(handle)
        kind = source if isinstance(source, type) else type(source)
        return self.imports_of(kind, *map(self.method_class, handle.uses))

    def fingerprint(self, component: Component | type) -> Fingerprint:
        """Of a given object, or of the plugin that registered a class, less the data sets that the class ignores."""
        if id(component) in self._places:
            snapshot = self._snapshot(self._places[id(component)][0])
            bases = [self.fingerprint(base) for base in type(component).__mro__ if base in self.origins]
            return Fingerprint(snapshot.digest, frozenset(snapshot.libraries).union(*(one.libraries for one in bases)))
        kind = component if isinstance(component, type) else type(component)
        if kind not in self._fingerprints:
            origin = self.origins[kind]
            if origin.label not in self._files:
                self._files[origin.label] = origin.loose.plugin.files if origin.loose else package_files(origin.package)
            files = self._files[origin.label]
            roots = [*(base.__module__ for base in kind.__mro__), *getattr(kind, "requires", ())]
            roots += map(module_name, files) if origin.loose else ()
            roots += ["causalbench.toolkit.prepare.pipeline"] * issubclass(
                getattr(kind, "Options", object), AdjustOptions
            )
            siblings = [one for one in self._modules if one.startswith(f"{origin.package}.") and one != origin.module]
            self._fingerprints[kind] = fingerprint_of(files, roots, self._packages - {origin.package}, siblings)
        return self._fingerprints[kind]

    def codes(self, *components: Component) -> dict[str, str]:
        """What a row says made it: a digest of each component and each method that it uses, whatever their options."""
        codes = {}
        for one in (one for component in components for one in with_used(component)):
            name = f"{one.noun} {one.name}"
            if id(one) not in self._places:
                codes[name] = self.fingerprint(one).digest
                continue
            # An instance's attributes may follow from its options, so they stand apart from its class.
            place, state = self._places[id(one)][0], vars(one).keys() - {"options", "name", "_used"}
            codes[name] = self._class_code(type(one))
            if state:
                codes[f"{name}({format_options(given_options(one))})"] = self._snapshot(place).digest
        return {name: code[:CODE_LENGTH] for name, code in codes.items()}

    def _class_code(self, kind: type) -> str:
        if kind not in self._class_codes:
            self._class_codes[kind] = Snapshot(kind, self._packages).digest
        return self._class_codes[kind]

    def metric_codes(self, names: Iterable[str]) -> dict[str, str]:
        """Likewise for those of the named metrics that plugins supply."""
        supplied = (self.metrics[name] for name in names if self.metrics[name] not in _BUILT_IN_METRICS)
        return {f"metric {metric.name}": self.fingerprint(metric).digest[:CODE_LENGTH] for metric in supplied}

    def measure(self, kind: str, comparison: Comparison | None, names: Iterable[str] = ()) -> dict[str, float]:
        """The named metrics, or all, where they are defined."""
        values = {}
        for metric in (self.metrics[name] for name in names or self.metrics):
            if comparison is None or kind not in metric.kinds:
                continue
            try:
                with self.imports_of(metric):  # A plugin's metric is free to edit its own copy.
                    value = metric().measure(comparison if metric in _BUILT_IN_METRICS else copy.deepcopy(comparison))
                if value is not None and math.isfinite(value):
                    values[metric.name] = float(value)
            except (Exception, SystemExit) as error:
                warnings.warn(f"the metric {metric.name} failed and is left empty: {locate(error)}", stacklevel=2)
        return values

    def _snapshot(self, place: int) -> Snapshot:
        if place not in self._snapshots:
            self._snapshots[place] = Snapshot(self._given[place], self._packages)
        return self._snapshots[place]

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
        tables: list[tuple[str, type, dict[str, Any], pluggy.HookCaller]] = [
            ("method", Method, self.methods, hook.causalbench_methods),
            ("data set", Dataset, self.datasets, hook.causalbench_datasets),
            ("transform", Transform, self.transforms, hook.causalbench_transforms),
            ("metric", Metric, self.metrics, hook.causalbench_metrics),
        ]
        for what, base, table, call in tables:
            for registered in (one for returned in call() for one in returned):
                try:
                    require_sound(registered, what, base)
                except InputError as error:
                    self.problems.append(f"the plugin {origin.label} has a {what} that is left out: {error}")
                    continue
                if (name := registered.name) in table:
                    clash = f"the plugin {origin.label} takes the {what} name {name!r}, which is in use by "
                    clash += self.origins[table[name]].label
                    # A file named on the command line is what the user asked for.
                    self.problems.append(f"{clash}; {'using the file' if origin.loose else 'rename it to use it'}")
                    if not origin.loose:
                        continue
                table[name] = registered
                self.origins[registered] = origin
        self.registries += [Path(path) for paths in hook.causalbench_benchmarks() for path in paths]
        for name, command in (one for commands in hook.causalbench_commands() for one in commands.items()):
            if self.commands.setdefault(name, command) is not command:
                self.problems.append(f"the plugin {origin.label} takes the command name {name!r}, which is in use")


def refresh_installed() -> None:
    """A notebook may have imported a plugin before an edit, and its old code must not be stored under the new key."""
    forget_edited({point.module.partition(".")[0] for point in entry_points(group="causalbench")})


def load_catalog(plugin_files: Sequence[str | Path] = ()) -> Catalog:
    """The catalog for a user's command, with a warning for each problem."""
    gathered = {plugin.path.resolve(): plugin for plugin in map(LoosePlugin.gather, plugin_files)}
    catalog = Catalog(list(gathered.values()))
    for problem in catalog.problems:
        warnings.warn(problem, stacklevel=2)
    return catalog
