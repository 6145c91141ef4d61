"""Which checks a plugin gets, by what it is and what it declares."""

import functools
from collections.abc import Callable
from typing import Any
from unittest import SkipTest

from causalbench.errors import InputError
from causalbench.plugin.catalog import Catalog
from causalbench.plugin.dataset import Dataset
from causalbench.plugin.declarations import require_declared
from causalbench.plugin.method import Method, PairLearner, PairMethod, SeriesMethod
from causalbench.plugin.transform import Transform
from causalbench.testing import dataset_checks, method_checks, pair_checks, series_checks, transform_checks
from causalbench.testing.check import Check, CheckFailed
from causalbench.testing.examples import known_pairs, known_series
from causalbench.testing.options import require_portable
from causalbench.testing.trial import Trial


def checks_for(plugin: Method | Dataset | Transform, catalog: Catalog | None = None) -> list[Check]:
    """The checks for a method, data set or transform with these options. Nothing runs until a check is called.

    The methods that it uses are looked up in `catalog`, or else among the installed plugins.
    """
    catalog = catalog or Catalog()
    if isinstance(plugin, Method) and plugin.uses() and not plugin._used:
        plugin = catalog.resolve(plugin)
    subject: Trial | dataset_checks.Loader | Transform
    functions: list[Callable[[Any], None]]
    if isinstance(plugin, Dataset):
        subject, functions = dataset_checks.Loader(plugin), _for_dataset(plugin)
    elif isinstance(plugin, Transform):
        subject, functions = plugin, [transform_checks.applies, transform_checks.determinism]
    elif isinstance(plugin, SeriesMethod):
        subject, functions = Trial(plugin, known_series(), catalog), _for_method(plugin) + _for_series(plugin)
    elif isinstance(plugin, PairMethod):
        subject, functions = Trial(plugin, known_pairs(), catalog), _for_method(plugin) + _for_pairs(plugin)
    else:
        raise InputError(f"checks_for takes an instance of a method or data set, as in MyMethod(), not {plugin!r}")

    require_declared(type(plugin), getattr(plugin, "name", None))

    def run(function: Callable[[Any], None]) -> None:
        if reason := plugin.unavailable():
            raise SkipTest(f"{plugin.name} {reason}")
        try:
            require_portable(plugin)
        except CheckFailed:
            raise SkipTest("needs `pickling` to pass") from None
        function(subject)

    return [
        Check("pickling", functools.partial(require_portable, plugin)),
        *(Check(function.__name__.replace("_", "-"), functools.partial(run, function)) for function in functions),
    ]


def _for_method(method: Method) -> list[Any]:
    staged = type(method).split is not Method.split
    return [
        method_checks.shapes,
        method_checks.unmodified_input,
        method_checks.determinism,
        *[method_checks.no_carried_state] * staged,
    ]


def _for_series(method: SeriesMethod) -> list[Any]:
    return [
        series_checks.orientation,
        series_checks.permuted_variables,
        series_checks.finite_scores,
        series_checks.gaps,
        series_checks.short_series,
        *[series_checks.grouped_variables] * method.grouped,
        *[series_checks.p_values] * method.p_values,
    ]


def _for_pairs(method: PairMethod) -> list[Any]:
    return [
        pair_checks.orientation,
        pair_checks.swapped_columns,
        pair_checks.finite_scores,
        *[pair_checks.held_out_labels, pair_checks.no_labels] * isinstance(method, PairLearner),
    ]


def _for_dataset(dataset: Dataset) -> list[Any]:
    return [
        *[dataset_checks.grid] * bool(dataset.grid),
        dataset_checks.loads,
        dataset_checks.truth,
        *[dataset_checks.determinism, dataset_checks.seeds] * dataset.reproducible,
    ]
