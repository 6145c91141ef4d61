"""Checks for data sets."""

import itertools
from functools import cached_property
from unittest import SkipTest

from causalbench.data.case import Case
from causalbench.engine.tasks import Load
from causalbench.engine.worker import attempt
from causalbench.errors import describe
from causalbench.plugin.catalog import Catalog, Handle
from causalbench.plugin.component import given_options
from causalbench.plugin.dataset import Dataset
from causalbench.plugin.downloads import fetch, files_of
from causalbench.store.codec import case_key
from causalbench.testing.check import CheckFailed


class Loader:
    """Loads a data set's cases as a worker does."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    def load(self, seed: int) -> Case:
        dataset, catalog = self.dataset, Catalog()
        try:
            files = {download.path: fetch(download) for download in files_of(dataset)}
        except Exception as error:
            raise CheckFailed(
                describe(error), "give each cb.Download a relative path, a lasting URL and the file's SHA-256"
            ) from None
        handle = Handle.of(catalog.component(dataset.noun, type(dataset), given_options(dataset)))
        outcome = attempt(Load(handle, seed, files), None, catalog)
        if outcome.status != "ok":
            data = "cb.Series" if dataset.kind == "series" else "cb.Pairs"
            raise CheckFailed(f"with seed {seed}: {outcome.reason}", f"return a cb.Case of a {data} from `load`")
        return outcome.value

    @cached_property
    def first(self) -> Case | CheckFailed:
        try:
            return self.load(0)
        except CheckFailed as failure:
            return failure

    @property
    def case(self) -> Case:
        if isinstance(self.first, CheckFailed):
            raise SkipTest("needs `loads` to pass")
        return self.first

    def same_with(self, seed: int) -> bool:
        return case_key(self.case) == case_key(self.load(seed))

    @cached_property
    def repeats(self) -> bool:
        return self.same_with(0)


def grid(loader: Loader) -> None:
    dataset = loader.dataset
    fix = "map each of the grid's options to a list of values that the option accepts"
    given = dataset.options.model_dump(exclude_unset=True)
    for values in itertools.product(*dataset.grid.values()):
        chosen = dict(zip(dataset.grid, values, strict=True))
        try:
            files_of(type(dataset)(**given | chosen))
        except Exception as error:
            raise CheckFailed(f"at {chosen} in the grid: {describe(error)}", fix) from None


def loads(loader: Loader) -> None:
    if isinstance(loader.first, CheckFailed):
        raise loader.first


def truth(loader: Loader) -> None:
    case = loader.case
    if case.truth is None:
        raise SkipTest("the data set has no ground truth")
    scored = case.truth[case.scored]
    if not scored.size:
        raise CheckFailed("nothing is scored", "make `scored` true for the edges or pairs that metrics are to use")
    if loader.dataset.kind == "pairs":
        return
    if not scored.any():
        raise SkipTest("no scored edge is true, which suits a test of false discoveries and gives no AUROC")
    # Two variables may well drive each other.
    if scored.all() and scored.size > 2:
        raise CheckFailed(
            "every scored edge is true, so AUROC is not defined",
            "make truth[j, i] non-zero only where j -> i, or leave the truth out if it is unknown",
        )


def determinism(loader: Loader) -> None:
    if not loader.repeats:
        raise CheckFailed(
            "two loads with the same seed gave different cases",
            "draw every random number from np.random.default_rng(seed), or set reproducible = False",
        )


def seeds(loader: Loader) -> None:
    if not loader.repeats:
        raise SkipTest("needs `determinism` to pass")
    same = loader.same_with(1)
    if same and loader.dataset.seeded:
        raise CheckFailed("seeds 0 and 1 gave the same case", "use the seed in `load`, or set seeded = False")
    if not same and not loader.dataset.seeded:
        raise CheckFailed(
            "seeds 0 and 1 gave different cases, but every seed of a run would get the same one", "set seeded = True"
        )
