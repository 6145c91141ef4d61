"""The questions that a graph from `discover` answers."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from causalbench.data.effect import DEFAULT_STEPS, Effect, Response, WhatIf, Why
from causalbench.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


class Answers(Protocol):
    """What `discover` adds to a graph. Each method is the graph's of the same name."""

    def effect(self, cause: str, effect: str) -> Effect: ...

    def response(self, cause: str, effect: str, steps: int, shape: str) -> Response: ...

    def what_if(self, paths: Mapping[str, Any]) -> WhatIf: ...

    def why(self, pairs: Sequence[tuple[str, str]]) -> list[Why]: ...

    def robustness(self) -> "pd.DataFrame": ...

    def residuals(self) -> "pd.DataFrame": ...

    def methods(self) -> tuple[str, list[str]]: ...


class Questions:
    answers: Answers | None

    def _answers(self) -> Answers:
        if self.answers is None:
            raise InputError(
                "this graph has no effects, since it does not hold its recording; ask the one that `discover` returns"
            )
        return self.answers

    def effect(self, cause: str, effect: str) -> Effect:
        """The direct effect of `cause`: its slope at each lag and its curve, with 95% intervals."""
        return self._answers().effect(cause, effect)

    def response(self, cause: str, effect: str, steps: int = DEFAULT_STEPS, shape: str = "step") -> Response:
        """How `effect` moves over time, through its own past and other series, when `cause` is one unit higher.

        The unit lasts, or with shape="pulse" is there for one step. A group or a variable with many categories is
        named by one of its columns, such as "wind = east".
        """
        return self._answers().response(cause, effect, steps, shape)

    def what_if(self, paths: Mapping[str, Any]) -> WhatIf:
        """The other series as they would have been with these on other paths, along the edges that were found.

        A path is one value, a value for each row, or a function of the recorded values. NaN leaves a row as it was.
        """
        return self._answers().what_if(paths)

    def why(self, cause: str, effect: str) -> Why:
        """For any pair: the test and its parts, what took its evidence away, and the sizes that the data rule out."""
        return self._answers().why([(cause, effect)])[0]

    def robustness(self) -> "pd.DataFrame":
        """The `verdicts` on each asserted or likely edge, with a column for each other way to analyse the data.

        That takes six to ten more runs, once. `plot(kind="robustness")` draws the table.
        """
        return self._answers().robustness()

    def residuals(self) -> "pd.DataFrame":
        """For each series that may have causes, checks of what its equation leaves unexplained."""
        return self._answers().residuals()

    def methods(self) -> str:
        """A paragraph for a paper on how the graph and its effects were found, and then its references."""
        paragraph, works = self._answers().methods()
        return "\n".join([paragraph, "", *(f"[{number}] {work}" for number, work in enumerate(works, 1))])
