"""What the user knows beforehand about which edges can exist."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from causalbench.data.graph import Graph
from causalbench.data.series import Series
from causalbench.errors import InputError, unknown
from causalbench.notices import flag, listed

_FORM = "takes edges as cause:effect, or in Python as (cause, effect) pairs"


@dataclass(frozen=True)
class Knowledge:
    """All by the names of variables."""

    exogenous: Sequence[str] = ()
    controls: Sequence[str] = ()
    targets: Sequence[str] = ()
    forbid: Sequence[tuple[str, str]] = ()

    @classmethod
    def about(
        cls,
        names: Sequence[str],
        exogenous: Iterable[str],
        controls: Iterable[str],
        targets: Iterable[str],
        forbid: Any,
    ) -> "Knowledge":
        """The knowledge in the data's own spelling, or an error if it is misspelt or contradicts itself."""

        def found(given: Iterable[str], option: str) -> list[str]:
            return list(dict.fromkeys(_find(name, names, option) for name in given))

        edges = [edge_named(one, names, "forbid") for one in _as_edges(forbid)]
        knowledge = cls(found(exogenous, "exogenous"), found(controls, "controls"), found(targets, "targets"), edges)
        knowledge._refuse_contradictions()
        return knowledge

    def _refuse_contradictions(self) -> None:
        for name in self.targets:
            if name in self.exogenous:
                raise InputError(
                    f"{name!r} is in both {flag('targets')} and {flag('exogenous')}, which says that nothing causes it"
                )
            if name in self.controls:
                raise InputError(
                    f"{name!r} is in both {flag('targets')} and {flag('controls')}, which leaves it out of the graph"
                )
        for cause, effect in self.forbid:
            if cause == effect:
                raise InputError(f"{flag('forbid')} names {cause!r} as its own cause; an edge joins two variables")
            if hidden := [name for name in (cause, effect) if name in self.controls]:
                raise InputError(
                    f"{hidden[0]!r} is in both {flag('forbid')} and {flag('controls')}, which leaves it without edges"
                )

    def assign(self, series: Series) -> Series:
        """The series with the roles that this knowledge gives its variables. Some edge must remain possible."""
        if self.targets and not set(self.targets) & set(series.names):
            raise InputError(f"every one of {flag('targets')} was left out of the data: {listed(self.targets)}")
        series = series.replace(roles=[self._role(*one) for one in zip(series.names, series.roles, strict=True)])
        if not self.possible(series).any():
            raise InputError(
                f"no edge is left to look for; loosen {flag('exogenous')}, {flag('controls')}, "
                f"{flag('targets')} or {flag('forbid')}"
            )
        return series.replace(forbidden=self._forbidden(series)) if self.forbid else series

    def _role(self, name: str, given: str) -> str:
        if name in self.controls:
            return "control"
        if name in self.exogenous:
            return "exogenous"
        return "source" if self.targets and name not in self.targets and given == "ordinary" else given

    def possible(self, series: Series) -> np.ndarray:
        """The edges to look for, in a series that has its roles."""
        roles = np.array(series.roles)
        return np.outer(roles != "control", roles == "ordinary") & ~self._forbidden(series)

    def _forbidden(self, series: Series) -> np.ndarray:
        places = {name: place for place, name in enumerate(series.names)}
        forbidden = np.eye(len(places), dtype=bool)
        for cause, effect in self.forbid:
            if cause in places and effect in places:
                forbidden[places[cause], places[effect]] = True
        return forbidden

    def impose(self, graph: Graph, series: Series) -> Graph:
        """The graph in which each ruled-out edge has a score and any probability of 0, and is no test."""
        ruled_out = ~self.possible(series) & ~np.eye(series.n_variables, dtype=bool)
        if not ruled_out.any():
            return graph

        def cleared(array: np.ndarray | None, filler: float) -> np.ndarray | None:
            return None if array is None else np.where(ruled_out, filler, array)

        return graph.replace(
            scores=cleared(graph.scores, 0),
            lags=cleared(graph.lags, np.nan),
            p_values=cleared(graph.p_values, np.nan),
            selected=cleared(graph.selected, 0),
            probabilities=cleared(graph.probabilities, 0),
            restarts=cleared(graph.restarts, 0),
            by_edge={name: cleared(array, np.nan) for name, array in graph.by_edge.items()} | {"ruled out": ruled_out},
            by_lag={name: np.where(ruled_out[:, :, None], np.nan, array) for name, array in graph.by_lag.items()},
        )

    def sentences(self) -> list[str]:
        """For a paper's paragraph on the method."""
        forms = {
            "No variable was allowed to cause {}.": self.exogenous,
            "We adjusted for {}, outside the graph.": self.controls,
            "Only edges into {} were sought.": self.targets,
            "We ruled out {} beforehand.": [f"{cause} -> {effect}" for cause, effect in self.forbid],
        }
        return [form.format(", ".join(names)) for form, names in forms.items() if names]


def _matches(name: str, names: Sequence[str]) -> list[str]:
    """Letter case and spacing matter only where they tell two variables apart."""
    if name in names:
        return [name]
    return [one for one in names if one.casefold().split() == name.casefold().split()]


def _find(name: str, names: Sequence[str], option: str) -> str:
    if len(matches := _matches(name, names)) != 1:
        raise InputError(f"in {flag(option)}: {unknown('variable', name, names)}")
    return matches[0]


def _as_edges(forbid: Any) -> list[Any]:
    if forbid is None:
        return []
    if isinstance(forbid, str):
        return [forbid]
    if not isinstance(forbid, Iterable):
        raise InputError(f"{flag('forbid')} {_FORM}, not {forbid!r}")
    lone_pair = isinstance(forbid, tuple) and all(isinstance(one, str) and ":" not in one for one in forbid)
    return [forbid] if lone_pair and forbid else list(forbid)


def edge_named(given: Any, names: Sequence[str], option: str) -> tuple[str, str]:
    if isinstance(given, str):
        # A name may hold a colon itself, so the cut is where both sides are names.
        cuts = [[given[:place], given[place + 1 :]] for place, letter in enumerate(given) if letter == ":"]
        sound = [cut for cut in cuts if all(_matches(side, names) for side in cut)]
        ends = next(iter(sound + cuts), [])
    else:
        ends = [str(name) for name in given] if isinstance(given, Iterable) else []
    if len(ends) != 2:
        raise InputError(f"{flag(option)} {_FORM}, not {given!r}")
    return _find(ends[0], names, option), _find(ends[1], names, option)
