"""Checks for transforms."""

from unittest import SkipTest

from causalbench.data.case import Case
from causalbench.engine.tasks import Alter
from causalbench.engine.worker import attempt
from causalbench.plugin.catalog import Catalog, Handle
from causalbench.plugin.component import given_options
from causalbench.plugin.transform import Transform
from causalbench.store.codec import case_key
from causalbench.testing.check import CheckFailed
from causalbench.testing.examples import known_series


def _applied(transform: Transform) -> Case:
    catalog = Catalog()
    handle = Handle.of(catalog.component(transform.noun, type(transform), given_options(transform)))
    outcome = attempt(Alter(handle, identity="0", position=0), known_series(), catalog)
    if outcome.status != "ok":
        raise CheckFailed(f"on a small, clean example: {outcome.reason}", "return case.replace(data=...) from `apply`")
    return outcome.value


def applies(transform: Transform) -> None:
    if _applied(transform).truth is None:
        raise CheckFailed("the case has lost its truth", "return case.replace(data=...), which keeps all else")


def determinism(transform: Transform) -> None:
    try:
        same = case_key(_applied(transform)) == case_key(_applied(transform))
    except CheckFailed:
        raise SkipTest("needs `applies` to pass") from None
    if not same:
        raise CheckFailed("the same seed gave two different cases", "draw every random number from `rng`")
