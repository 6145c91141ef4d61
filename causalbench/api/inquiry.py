"""One method with its settings, and the stages of an analysis that `discover` and `compare` share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from causalbench.api.arguments import as_texts
from causalbench.data.case import Case
from causalbench.data.graph import Graph
from causalbench.data.series import Series
from causalbench.engine.placement import Placement
from causalbench.engine.solve import require_kind, solve
from causalbench.errors import InputError
from causalbench.notices import flag
from causalbench.plugin.catalog import Catalog, load_catalog
from causalbench.plugin.component import AdjustOptions
from causalbench.plugin.method import SeriesMethod
from causalbench.toolkit.effects.design import Basis
from causalbench.toolkit.effects.equation import Equations
from causalbench.toolkit.prepare.kinds import checked_kinds
from causalbench.toolkit.prepare.pipeline import prepare
from causalbench.toolkit.prepare.prepared import Prepared
from causalbench.userdata.readers.table import Roles
from causalbench.userdata.screening.knowledge import Knowledge
from causalbench.userdata.screening.recording import Recording
from causalbench.userdata.screening.series import Screened, screen


@dataclass(frozen=True)
class Inquiry:
    """All of it is checked before any data is read. A pickle holds the settings, and loads the plugins again."""

    spec: Any
    lags: int | None
    adjust: Any
    fdr: float
    seed: int
    placement: Placement
    plugins: Any

    def __post_init__(self) -> None:
        require_kind(self.method, "series")
        checked_kinds(self.adjust)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _catalog(self) -> Catalog:
        return load_catalog(as_texts(self.plugins))

    @cached_property
    def method(self) -> SeriesMethod:
        chosen: Any = self._catalog.resolve(self.spec, **({} if self.lags is None else {"lags": self.lags}))
        return chosen

    @property
    def longest_lag(self) -> int | None:
        """None if the method chooses its own, or has no such option."""
        lags = getattr(self.method.options, "lags", None)
        return max(1, int(lags)) if isinstance(lags, int | float) else None

    def screen(self, recording: Recording, known: Mapping[str, Any], *, difference: bool) -> Screened:
        """`known` holds the keywords exogenous, controls, targets and forbid."""
        if known["targets"] is not None and not as_texts(known["targets"]):
            raise InputError(f"{flag('targets')} names no variable; give at least one, or leave it out")
        exogenous, controls, targets = (as_texts(known[keyword]) for keyword in ("exogenous", "controls", "targets"))
        knowledge = Knowledge.about(list(recording.variables), exogenous, controls, targets, known["forbid"])
        return screen(recording, self.method, self.longest_lag or 1, knowledge, difference=difference)

    def prepare(self, screened: Screened, series: Series) -> Prepared:
        """The screened series, or a part of it."""
        kinds, options = checked_kinds(self.adjust), self.method.options
        if isinstance(options, AdjustOptions) and kinds == checked_kinds("auto"):
            kinds = checked_kinds(options.adjust)
        prepared = prepare(series, kinds)
        if not self.method.takes_terms:
            screened.require_windows(series, prepared.series, self.method, self.longest_lag or 1)
        return prepared

    def fit_test_and_judge(
        self, screened: Screened, prepared: Prepared, on_progress: Callable[[float], None] | None = None
    ) -> Graph:
        """The method's graph, with the variables in the order of the screened series."""
        graph = solve(
            Case(prepared.series),
            self.method,
            self._catalog,
            seed=self.seed,
            placement=self.placement,
            prepared=prepared,
            on_progress=on_progress,
        )
        assert isinstance(graph, Graph)
        if isinstance(used := graph.details.get("lags", self.longest_lag), int):
            graph.details.setdefault("lags_searched", used)
        graph.details["fdr"] = self.fdr
        return screened.knowledge.impose(graph, prepared.series)

    def depth(self, graph: Graph) -> int:
        """The lags that the method's final model or its findings reach."""
        used = graph.details.get("lags", self.longest_lag)
        depths = [1, int(used) if isinstance(used, int | float) else 1]
        if graph.lags is not None and (found := graph.significant()) is not None:
            depths += np.nan_to_num(graph.lags[found]).round().astype(int).tolist()
        return max(depths)

    def equations(self, prepared: Prepared, depth: int, shared: Basis | None = None) -> Equations:
        """Those from which the sizes of effects are read."""
        return Equations(prepared, depth, self.longest_lag, shared, curved=self.method.effects != "linear")


def column_roles(
    time: str | None,
    trial: str | None,
    columns: Sequence[str] | None,
    groups: Mapping[str, Sequence[str]] | None,
    categorical: Sequence[str],
    controls: Sequence[str],
) -> Roles:
    members = {str(name): as_texts(group) for name, group in (groups or {}).items()}
    wanted = None if columns is None else as_texts(columns)
    if wanted == []:
        raise InputError(f"{flag('columns')} names no column; give at least one, or leave it out")
    if wanted:
        wanted += [name for name in as_texts(controls) if name not in members]
    return Roles(time, trial, wanted, members, as_texts(categorical))
