"""Making methods, data sets and transforms from SPECs or a user's own objects, here and again on a worker."""

import contextlib
import copy
import math
import pickle
import reprlib
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from causalbench.errors import InputError, locate
from causalbench.plugin import metrics
from causalbench.plugin.component import Component, build, given_options
from causalbench.plugin.dataset import Dataset
from causalbench.plugin.declarations import require_declared
from causalbench.plugin.external import External
from causalbench.plugin.fingerprint import Fingerprint
from causalbench.plugin.given import Snapshot
from causalbench.plugin.imports import forget_edited
from causalbench.plugin.loose import LoosePlugin
from causalbench.plugin.method import Method, with_used
from causalbench.plugin.metric import Comparison
from causalbench.plugin.plugins import BASES, Plugins
from causalbench.plugin.spec import format_options, parse_spec

MAX_NESTING = 8
"""Methods that use each other more deeply than this are taken to go round in a circle."""
CODE_LENGTH = 12
_BUILT_IN_METRICS = frozenset(metrics.causalbench_metrics())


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

    @classmethod
    def of(cls, component: Component) -> "Handle":
        family = with_used(component)
        requires = tuple(dict.fromkeys(module for one in family for module in one.requires))
        uses = tuple(one.name for one in family[1:])
        return cls(component.noun, component.name, given_options(component), requires, uses, component._place)


@dataclass(frozen=True)
class Shipment:
    """What a worker makes its catalog from. It loads no other plugin, so no other can harm it."""

    modules: frozenset[str]
    loose: tuple[LoosePlugin, ...]
    given: tuple[bytes, ...]
    externals: tuple[External, ...]


class Catalog(Plugins):
    def __init__(self, loose: Sequence[LoosePlugin] = (), modules: Collection[str] | None = None) -> None:
        super().__init__(loose, modules)
        self._given: list[Any] = []
        """The user's classes and instances; on a worker, pickled until they are first needed."""
        self._snapshots: dict[int, Snapshot] = {}
        """By the id of a given object or of its class."""

    def method(self, spec: str) -> Method:
        return self.resolve(spec)

    def dataset(self, spec: str) -> Dataset:
        return self.component(Dataset.noun, spec, {})

    def resolve(self, method: Any, /, **overrides: Any) -> Method:
        """A method that is ready to run, from a SPEC, a class or an instance. The user's object is left as it is."""
        return self.component(Method.noun, method, overrides)

    def component(self, noun: str, source: Any, overrides: Mapping[str, Any], depth: int = 0) -> Any:
        """As `resolve`, for a "method", a "data set" or a "transform"."""
        if isinstance(source, str):
            name, options = parse_spec(source)
            return self._make(self.registered(noun, name), {**options, **overrides}, depth=depth)
        kind = source if isinstance(source, type) else type(source)
        is_base = kind.__module__.startswith("causalbench.plugin.") and not hasattr(kind, "external")
        if is_base or not (issubclass(kind, BASES[noun]) and hasattr(kind, "kind")):
            also = ", or a cb.Case" * (noun == Dataset.noun)
            found = reprlib.repr(source) if source is kind else f"a {kind.__name__}"
            raise InputError(f"expected a name, or a {noun} class or instance of your own{also}, not {found}")
        if source._place is not None:
            return self.varied(source, overrides)
        plain = source is kind or vars(source).keys() - {"_used"} == {"options"}
        if plain and kind in self.origins and self.registered(noun, source.name) is kind:
            return self._make(kind, {**({} if source is kind else given_options(source)), **overrides})
        # A subclass that has no name of its own goes by its class's, not by that of the method it extends.
        name = vars(source).get("name") or vars(kind).get("name") or kind.__name__
        require_declared(kind, name)
        self._given.append(kind if source is kind else build(source, overrides, name))
        return self._make(self._given[-1], overrides, name, len(self._given) - 1)

    def varied(self, method: Method, changes: Mapping[str, Any]) -> Method:
        """A method of this catalog's with some options changed, made from the same class or instance."""
        if not changes:
            return method
        source = type(method) if method._place is None else self._given[method._place]
        return self._make(source, {**given_options(method), **changes}, method.name, method._place)

    def _make(
        self, source: Any, options: Mapping[str, Any], name: str = "", place: int | None = None, depth: int = 0
    ) -> Any:
        component = build(source, options, name)
        if place is not None:
            vars(component)["_place"] = place
        if isinstance(component, Method) and (specs := component.uses()):
            if isinstance(specs, str):
                raise InputError(f"`uses` of {component.name} must return a list of SPECs")
            if depth == MAX_NESTING:
                raise InputError(f"{component.name} uses methods that use it in turn")
            vars(component)["_used"] = {spec: self.component(Method.noun, spec, {}, depth + 1) for spec in specs}
        return component

    def classes_behind(self, components: Iterable[Component]) -> list[type[Component]]:
        """The registered classes that the components are, extend or use."""
        kinds = (kind for component in components for one in with_used(component) for kind in type(one).__mro__)
        return [kind for kind in dict.fromkeys(kinds) if kind in self.origins and kind in self.components]

    def shipment(self, kinds: Iterable[type]) -> Shipment:
        """For workers that are to run these registered classes, and all the given objects."""
        needed = [self.origins[kind] for kind in kinds]
        loose = {one.label: one.loose.plugin for one in self.origins.values() if one.loose and one in needed}
        given = tuple(self._snapshot(source).pickled() for source in self._given)
        externals = tuple(origin.external for origin in needed if origin.external)
        return Shipment(frozenset(origin.module for origin in needed), tuple(loose.values()), given, externals)

    @classmethod
    def received(cls, shipment: Shipment) -> "Catalog":
        catalog = cls(shipment.loose, shipment.modules)
        catalog._given = list(shipment.given)
        for external in shipment.externals:
            catalog.add_external(external)
        return catalog

    def can_ship(self) -> bool:
        try:
            self.shipment(())
        except InputError:
            return False
        return True

    def rebuild(self, handle: Handle) -> Any:
        return self._make(self._source(handle), handle.options, handle.name)

    def imports_for(self, handle: Handle) -> contextlib.AbstractContextManager[None]:
        source = self._source(handle)
        used = (self.registered(Method.noun, name) for name in handle.uses)
        return self.imports_of(source if isinstance(source, type) else type(source), *used)

    def _source(self, handle: Handle) -> Any:
        if handle.given is None:
            return self.registered(handle.noun, handle.name)
        if isinstance(self._given[handle.given], bytes):
            self._given[handle.given] = pickle.loads(self._given[handle.given])  # From this run's own driver.
        return self._given[handle.given]

    def _snapshot(self, source: Any) -> Snapshot:
        if id(source) not in self._snapshots:
            self._snapshots[id(source)] = Snapshot(source, self._packages)
        return self._snapshots[id(source)]

    def fingerprint(self, component: Component) -> Fingerprint:
        if component._place is None:
            return self.class_fingerprint(type(component))
        snapshot = self._snapshot(self._given[component._place])
        bases = [self.class_fingerprint(base) for base in type(component).__mro__ if base in self.origins]
        return Fingerprint(snapshot.digest, frozenset(snapshot.libraries).union(*(one.libraries for one in bases)))

    def codes(self, *components: Component) -> dict[str, str]:
        """What a row says made it: a digest of each component and each method that it uses, whatever their options."""
        codes = {}
        for one in (one for component in components for one in with_used(component)):
            name = f"{one.noun} {one.name}"
            codes[name] = (self.fingerprint(one) if one._place is None else self._snapshot(type(one))).digest
            # An instance's attributes may follow from its options, so they stand apart from its class.
            if one._place is not None and vars(one).keys() - {"options", "name", "_used", "_place"}:
                codes[f"{name}({format_options(given_options(one))})"] = self.fingerprint(one).digest
        return {name: code[:CODE_LENGTH] for name, code in codes.items()}

    def metric_codes(self, names: Iterable[str]) -> dict[str, str]:
        """Likewise for those of the named metrics that plugins supply."""
        supplied = (self.metrics[name] for name in names if self.metrics[name] not in _BUILT_IN_METRICS)
        return {f"metric {metric.name}": self.class_fingerprint(metric).digest[:CODE_LENGTH] for metric in supplied}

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
