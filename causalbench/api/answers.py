"""The last stage of an analysis: answers to questions about a graph, from the recording that it was found in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from causalbench.api.inquiry import Inquiry
from causalbench.data.effect import Effect, Response, WhatIf, Why
from causalbench.data.graph import Graph
from causalbench.engine.placement import Placement
from causalbench.errors import InputError, unknown
from causalbench.notices import notice
from causalbench.report.export.account import account
from causalbench.report.export.background import Background
from causalbench.report.export.wording import plain_records, series_of
from causalbench.toolkit.effects.estimates import Estimates
from causalbench.toolkit.effects.system import System
from causalbench.toolkit.prepare.prepared import Prepared
from causalbench.userdata.screening.paths import read_paths
from causalbench.userdata.screening.series import Screened

if TYPE_CHECKING:
    import pandas as pd

MOST_STEPS = 10_000
SHAPES = ("step", "pulse")
_QUICK_VALUES = 20_000
"""Up to this size of recording, starting workers for each run of `robustness` would take longer than the run."""


@dataclass(frozen=True)
class Answers:
    """`graph` is the method's, in the order of the screened series. A pickle leaves the fits out, and redoes them."""

    inquiry: Inquiry
    screened: Screened
    prepared: Prepared
    graph: Graph

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _fitted(self) -> System:
        return System(self.inquiry.equations(self.prepared, self.inquiry.depth(self.graph)), self.graph)

    @property
    def _system(self) -> System:
        if self.graph.significant() is None:
            raise InputError(
                f"{self.inquiry.method.name} ranks edges and asserts none, so its graph has no effects; "
                "use a method that tests them, such as the default"
            )
        return self._fitted

    @cached_property
    def _worded(self) -> Graph:
        """With the details that its wording needs, and with the user's variables in their order."""
        details = {"method": self.inquiry.method.name, "rows": self.screened.recording.rows, **self.graph.details}
        details |= {name: value for name, value in vars(self.screened.legend).items() if value}
        return self._in_users_order(self.graph.replace(details=details))

    def _in_users_order(self, graph: Graph) -> Graph:
        return graph.select([graph.names.index(name) for name in self.screened.names])

    def explained(self) -> Graph:
        """The graph for the user: in their order, with the sizes of its edges, and able to answer questions."""
        graph = self.graph
        if self.inquiry.method.effects and graph.lags is not None and graph.significant() is not None:
            graph = graph.replace(by_edge=graph.by_edge | Estimates(self._system, self.screened.legend).by_edge())
        return self._in_users_order(graph).replace(details=self._worded.details, answers=self)

    def background(self, what_if: Mapping[str, Any] | None, robustness: bool) -> Background:
        """A question that cannot be answered must not cost the user the rest of the page."""
        adjusted = self.screened.by_column(self.prepared.adjusted).series if self.prepared.sentences else None
        background = Background(self.screened.recording.series, adjusted)
        try:
            background.robustness = self.robustness() if robustness else None
            background.what_if = None if what_if is None else self.what_if(what_if)
        except InputError as error:
            notice(f"the page leaves a question unanswered: {error}")
        return background

    def _pair(self, cause: str, effect: str) -> tuple[int, int]:
        source, target = self.screened.variable(cause), self.screened.variable(effect)
        if source == target:
            raise InputError(f"an edge joins two variables, but both are {self.graph.names[source]!r}")
        return source, target

    def effect(self, cause: str, effect: str) -> Effect:
        return Estimates(self._system, self.screened.legend).effect(*self._pair(cause, effect))

    def response(self, cause: str, effect: str, steps: int, shape: str) -> Response:
        import pandas as pd

        from causalbench.report.export import explanations
        from causalbench.toolkit.effects.draws import band
        from causalbench.toolkit.effects.dynamics import Dynamics

        if shape not in SHAPES:
            raise unknown("shape", str(shape), SHAPES)
        if not (isinstance(steps, Integral) and 0 <= steps <= MOST_STEPS):
            raise InputError(f"steps takes a whole number from 0 to {MOST_STEPS:,}, not {steps!r}")
        system, (source, target) = self._system, self._pair(cause, effect)
        if system.lags[source, target] < 0 and not system.mediators(source, target):
            raise InputError(
                f"{cause!r} -> {effect!r} was ruled out or could not be tested, and no other edges lead that way"
            )
        dynamics = Dynamics(system, self.screened.column(cause), self.screened.column(effect))
        path = dynamics.path(steps)
        estimate, low, high = band(path if shape == "step" else np.diff(path, axis=0, prepend=0))
        table = pd.DataFrame({"step": np.arange(steps + 1), "estimate": estimate, "low": low, "high": high})
        summary = dynamics.summary(turns=Estimates(system, self.screened.legend).turns(source, target))
        through = [self.graph.names[one] for one in dynamics.mediators]
        notes = explanations.response_notes(self.graph, source, target, len(through))
        return Response(str(cause), str(effect), shape, table, summary, through, notes, self.screened.legend)

    def what_if(self, paths: Mapping[str, Any]) -> WhatIf:
        from causalbench.report.export import explanations
        from causalbench.toolkit.effects.counterfactual import Counterfactual

        system, series, legend, labels = self._system, self.prepared.series, self.screened.legend, self.screened.labels
        held, notes = read_paths(paths, self.screened)
        for note in notes:
            notice(note.rstrip("."))
        counterfactual = Counterfactual(system, held)
        shown = {
            column: labels[column]
            for variable in map(series.names.index, self.screened.names)
            if variable not in system.owners[list(held)]
            for column in system.columns[variable].tolist()
        }
        table, total = counterfactual.tables(shown, self.screened.recording.row_labels())
        edges, assumed = (
            sorted((series.names[cause], series.names[effect]) for cause, effect in np.argwhere(marked))
            for marked in (counterfactual.edges, counterfactual.assumed)
        )
        notes += explanations.what_if_notes(assumed, [labels[column] for column in counterfactual.drifting()])
        change = series_of(
            f"{legend.as_analysed(str(name))} {f'held at {path!s}' if np.isscalar(path) else 'on the given path'}"
            for name, path in paths.items()
        )
        return WhatIf([str(name) for name in paths], change, table, total, edges, notes, legend)

    def why(self, pairs: Sequence[tuple[str, str]]) -> list[Why]:
        from causalbench.report.export import explanations
        from causalbench.toolkit.effects.evidence import gather

        places, system = [self._pair(*pair) for pair in pairs], self._fitted
        varies = np.bincount(system.owners, self.prepared.varies) > 0
        tested = [pair for pair in dict.fromkeys(places) if system.lags[pair] >= 0 and varies[list(pair)].all()]
        found = dict(zip(tested, gather(system, tested), strict=True))
        test = (
            "the default method's test of the past, without its networks" if system.equations.curved else "the F-test"
        )
        named = [(self.graph.names[cause], self.graph.names[effect]) for cause, effect in places]
        edges = self._worded.edges().set_index(["cause", "effect"], drop=False).loc[named]
        through = [[self.graph.names[one] for one in system.mediators(*pair)] for pair in places]
        return [
            explanations.why(self._worded, edge, found.get(pair), names, test)
            for pair, edge, names in zip(places, plain_records(edges), through, strict=True)
        ]

    @cached_property
    def _robustness(self) -> "pd.DataFrame":
        from causalbench.api.robustness import robustness

        inquiry = self.inquiry
        if inquiry.method.effects and self.prepared.recorded.size <= _QUICK_VALUES:
            inquiry = replace(inquiry, placement=Placement(workers=0))
        return robustness(inquiry, self.screened, self.prepared, self._system.graph)

    def robustness(self) -> "pd.DataFrame":
        return self._robustness.copy()

    def residuals(self) -> "pd.DataFrame":
        import pandas as pd

        from causalbench.toolkit.effects.residuals import CHECKS

        system, labels = self._system, self.screened.labels
        rows = [
            {"variable": labels[column], **system.transfer(column).checks}
            for variable in map(self.graph.names.index, self.screened.names)
            for column in system.columns[variable].tolist()
            if (system.lags[:, variable] >= 0).any() and self.prepared.varies[column]
        ]
        return pd.DataFrame(rows, columns=["variable", *CHECKS])

    def methods(self) -> tuple[str, list[str]]:
        return account(self._worded, self.inquiry.method, self.prepared.series, self.screened.knowledge.sentences())
