"""Running a method through the engine, in this process, and watching its calls."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from unittest import SkipTest

import numpy as np

from causalbench.data.case import Case
from causalbench.data.digest import digest
from causalbench.engine.placement import Placement
from causalbench.engine.solve import solve
from causalbench.errors import InputError, MethodError
from causalbench.plugin.catalog import Catalog
from causalbench.plugin.component import given_options
from causalbench.plugin.method import Context, Method
from causalbench.testing.check import CheckFailed

CALLS = ("decline", "split", "work", "combine", "run", "predict")
# A change of scores is put down to chance if it is within this many times the change that another random stream
# makes, plus this share of the scores' spread, which covers rounding and solvers' tolerances.
CHANCE_FACTOR, SLACK = 4, 0.05


@dataclass
class Run:
    """One job: its result, or else the reason why the method declined or failed."""

    result: Any = None
    declined: str | None = None
    error: str | None = None
    edited_input: list[str] = field(default_factory=list)
    """The calls that changed the data they were given."""


class Trial:
    """A method and a case with a known answer. The runs that several checks need are made once."""

    def __init__(self, method: Method, case: Case, catalog: Catalog) -> None:
        self.method, self.case, self._catalog = method, case, catalog

    def run(
        self,
        case: Case,
        *,
        protocol: str = "group-out",
        seed: int = 0,
        other_stream: bool = False,
        between_calls: Callable[[float], None] | None = None,
    ) -> Run:
        """`other_stream` changes the method's random numbers alone; another seed would also reorder the data."""
        run, catalog = Run(), self._catalog
        here = Placement(workers=0, device="cpu")
        try:
            method = catalog.resolve(_watched(self.method, run, other_stream), **given_options(self.method))
            run.result = solve(
                case, method, catalog, seed=seed, placement=here, protocol=protocol, on_progress=between_calls
            )
        except (InputError, MethodError) as error:
            run.error = None if run.declined else str(error)
        return run

    @cached_property
    def first(self) -> Run:
        return self.run(self.case)

    def require_baseline(self) -> None:
        """Without the first run's result a check has nothing to go on."""
        if self.first.declined:
            raise SkipTest(f"the method declines the example: {self.first.declined}")
        if self.first.error:
            raise SkipTest("needs `shapes` to pass")

    @property
    def baseline(self) -> Run:
        self.require_baseline()
        return self.first

    def scores(self, case: Case, situation: str, **how: Any) -> np.ndarray:
        """The scores for a variant of the example, which a method that takes the example must also take."""
        run = self.run(case, **how)
        if run.result is None:
            raise CheckFailed(
                f"{situation}: {run.error or run.declined}",
                "let a job depend only on its data, its options and context.rng, and not on the order of columns",
            )
        return run.result.scores

    def change(self, scores: np.ndarray) -> float:
        """The root mean square difference from the baseline."""
        return float(np.sqrt(np.mean((scores - self.baseline.result.scores)[self.case.scored] ** 2)))

    @cached_property
    def repeats(self) -> bool:
        return self.change(self.scores(self.case, "on a second run")) == 0

    def require_repeatable(self) -> None:
        self.require_baseline()
        if not self.repeats:
            raise SkipTest("needs `determinism` to pass")

    def within_chance(self, scores: np.ndarray) -> bool:
        slack = SLACK * self.baseline.result.scores[self.case.scored].std()
        if self.change(scores) <= slack:
            return True
        chance = self.change(self.scores(self.case, "with another random stream", other_stream=True))
        return self.change(scores) <= slack + CHANCE_FACTOR * chance

    def require_answer(self, case: Case, situation: str, fix: str, **how: Any) -> None:
        """The method must give finite scores for an awkward case, or decline it."""
        self.require_baseline()
        if error := self.run(case, **how).error:
            raise CheckFailed(f"{situation}: {error}", f"{fix}, or return a reason from `decline`")


def _content(data: Any) -> str:
    return digest(data.to_record().arrays)


def _watched(method: Method, run: Run, other_stream: bool) -> type[Method]:
    def watch(name: str) -> Callable[..., Any]:
        def call(self: Method, data: Any, /, *rest: Any, **named: Any) -> Any:
            if other_stream:
                rest = tuple(replace(one, rng=one.rng.spawn(1)[0]) if isinstance(one, Context) else one for one in rest)
            before = _content(data)
            returned = getattr(super(watched, self), name)(data, *rest, **named)
            if _content(data) != before:
                run.edited_input.append(name)
            if name == "decline":
                run.declined = returned
            return returned

        return call

    body = {name: watch(name) for name in CALLS if hasattr(method, name)}
    watched: Any = type(type(method).__name__, (type(method),), {"name": method.name, **body})
    return watched
