"""The steps that `discover` and `compare` share: choosing the method, screening the data, and running it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from causalbench.api.arguments import as_texts
from causalbench.data.case import Case
from causalbench.data.graph import Graph
from causalbench.data.series import Series
from causalbench.engine.placement import Placement
from causalbench.engine.solve import require_kind, solve
from causalbench.errors import InputError
from causalbench.plugin.catalog import load_catalog
from causalbench.plugin.component import AdjustOptions
from causalbench.plugin.method import SeriesMethod
from causalbench.toolkit.prepare.kinds import checked_kinds
from causalbench.toolkit.prepare.pipeline import prepare
from causalbench.toolkit.prepare.prepared import Prepared
from causalbench.userdata.readers.trials import Roles
from causalbench.userdata.screening.knowledge import Knowledge
from causalbench.userdata.screening.recording import Recording
from causalbench.userdata.screening.series import Screened, require_windows, screen


class Inquiry:
    """One method with its settings, all checked before any data is read."""

    def __init__(
        self, method: Any, lags: int | None, adjust: Any, fdr: float, seed: int, placement: Placement, plugins: Any
    ) -> None:
        self._catalog = load_catalog(as_texts(plugins))
        chosen = self._catalog.resolve(method, **({} if lags is None else {"lags": lags}))
        require_kind(chosen, "series")
        assert isinstance(chosen, SeriesMethod)
        self.method, self.fdr, self._seed, self._placement = chosen, fdr, seed, placement
        self._kinds = checked_kinds(adjust)
        if isinstance(chosen.options, AdjustOptions) and self._kinds == checked_kinds("auto"):
            self._kinds = checked_kinds(chosen.options.adjust)
        self._depth = _as_depth(getattr(chosen.options, "lags", None))

    def screen(self, recording: Recording, known: Mapping[str, Any], *, difference: bool) -> Screened:
        """`known` holds the keywords exogenous, controls, targets and forbid."""
        if known["targets"] is not None and not as_texts(known["targets"]):
            raise InputError("--targets names no variable; give at least one, or leave it out")
        exogenous, controls, targets = (as_texts(known[keyword]) for keyword in ("exogenous", "controls", "targets"))
        knowledge = Knowledge.about(list(recording.variables), exogenous, controls, targets, known["forbid"])
        return screen(recording, self.method, self._depth, knowledge, difference=difference)

    def prepare(self, screened: Screened, series: Series) -> Prepared:
        """The screened series, or a part of it."""
        prepared = prepare(series, self._kinds)
        if not self.method.takes_terms:
            try:
                require_windows(screened.by_column(prepared.series), self.method, self._depth)
            except InputError as error:
                if np.isnan(prepared.series.values).sum() == np.isnan(series.values).sum():
                    raise
                raise InputError(f"{error}. Filled-in cells count as missing; --adjust none keeps them") from None
        return prepared

    def find(self, screened: Screened, prepared: Prepared, on_progress: Callable[[float], None] | None) -> Graph:
        """The method's graph, with the variables in the order of the screened series."""
        graph = solve(
            Case(prepared.series),
            self.method,
            self._catalog,
            seed=self._seed,
            placement=self._placement,
            prepared=prepared,
            on_progress=on_progress,
        )
        assert isinstance(graph, Graph)
        if isinstance(used := graph.details.get("lags", getattr(self.method.options, "lags", None)), int):
            graph.details.setdefault("lags_searched", used)
        graph.details["fdr"] = self.fdr
        return screened.knowledge.impose(graph, prepared.series)

    def depth(self, graph: Graph) -> int:
        """The lags that the method's final model or its findings reach."""
        depths = [_as_depth(graph.details.get("lags", self._depth))]
        if graph.lags is not None and (found := graph.significant()) is not None:
            depths += np.nan_to_num(graph.lags[found]).round().astype(int).tolist()
        return max(depths)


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
        raise InputError("--columns names no column; give at least one, or leave it out")
    if wanted:
        wanted += [name for name in as_texts(controls) if name not in members]
    return Roles(time, trial, wanted, members, as_texts(categorical))


def _as_depth(lags: Any) -> int:
    """A method's `lags` as a number. One that chooses its own, or has no such option, looks at least one step back."""
    return max(1, int(lags)) if isinstance(lags, int | float) else 1
