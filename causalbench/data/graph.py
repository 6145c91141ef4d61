"""What a series method finds: which edges it asserts, and those as tables."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from causalbench.data.graph_arrays import GraphArrays
from causalbench.data.questions import Questions
from causalbench.data.views import view

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from matplotlib.figure import Figure

DEFAULT_FDR = 0.05
EVEN_ODDS = 0.5


class Graph(GraphArrays, Questions):
    """Edge strengths: `scores[j, i]` is the strength of j -> i. The diagonal is ignored, and may be NaN.

    The other arrays are optional and have the same layout: `lags` holds each edge's dominant lag, `p_values` its
    p-value, `selected` the method's own yes or no, `probabilities` the chance that it is a direct edge, and `restarts`
    stacks the scores of several runs. NaN in `lags`, `p_values` or `probabilities` means that this edge has none.
    `details` holds plain facts about the fit, such as the lags used.

    `by_edge` names further (cause, effect) arrays, and `by_lag` names (cause, effect, lag) arrays whose lags count
    from 0, which is within a step. `by_link` holds dependence without an arrow: for "same-step" or "hidden driver", a
    symmetric array that is positive for each linked pair. `adjustments` says in sentences what was done to the data.

    `by_edge["withheld"]` is 1 where an edge may pass its test and still is not asserted. Nor is one with a probability
    of at most a third. Without `p_values` and `selected`, the edges that pass are those that are more likely than not.
    `answers` serves the questions from `effect` to `methods`. It holds the recording, so it is not stored.
    """

    LEAST_PROBABILITY = 1 / 3
    """Up to this probability, passing a test is not enough. The cut gives about the best F1 on `messy-system`."""

    @property
    def fdr(self) -> float:
        """The false discovery rate that applies where none is named: the one that `discover` was given."""
        return float(self.details.get("fdr", DEFAULT_FDR))

    @property
    def q_values(self) -> np.ndarray | None:
        """Benjamini-Hochberg q-values over the tested edges between different variables."""
        return None if self.p_values is None else benjamini_hochberg(np.where(self._between, self.p_values, np.nan))

    def sufficient_probability(self, fdr: float | None = None) -> float:
        """Above this, an edge is asserted whatever its q-value: 0.8 at a rate of 0.05.

        The rate is a mean over edges, most of which are surer than the last. So the last one's chance of being false
        may be about four times the rate (Efron, Annals of Statistics 35, 2007).
        """
        return max(1 - 4 * self._rate(fdr), EVEN_ODDS)

    def significant(self, fdr: float | None = None) -> np.ndarray | None:
        """The edges that the method asserts: very probable ones, and those that pass its test unless held back."""
        passing = self._passing(fdr)
        return None if passing is None else passing & ~self._held_back

    def weaker(self, fdr: float | None = None) -> np.ndarray | None:
        """The edges that pass the test but are improbable, or withheld as small or open to a hidden driver."""
        passing = self._passing(fdr)
        return None if passing is None else passing & self._held_back

    def verdicts(self, fdr: float | None = None) -> np.ndarray:
        """For each pair "yes" if it is asserted, "weaker", "likely" if it is only more likely than not, or "no".

        A pair has None if it was ruled out, or the method asserts no edges.
        """
        verdicts, passing = np.full(self.scores.shape, None), self._passing(fdr)
        if passing is not None:
            likely = False if self.probabilities is None else self.probabilities > EVEN_ODDS
            words = np.where(passing, np.where(self._held_back, "weaker", "yes"), np.where(likely, "likely", "no"))
            verdicts = np.where(self._between & ~self.ruled_out, words.astype(object), verdicts)
        return verdicts

    @property
    def looks_within_steps(self) -> bool:
        """Whether the method also sought dependence within a step."""
        by_lag = any(np.nan_to_num(array[:, :, 0]).any() for array in self.by_lag.values())
        return bool(self.by_link or by_lag or (self.lags is not None and (self.lags[self._between] == 0).any()))

    @property
    def ruled_out(self) -> np.ndarray:
        """The edges that the user's prior knowledge excludes."""
        return self.by_edge.get("ruled out", np.zeros(self.scores.shape)) > 0

    @property
    def _held_back(self) -> np.ndarray:
        withheld = self.by_edge.get("withheld", np.zeros(self.scores.shape)) > 0
        return withheld if self.probabilities is None else withheld | (self.probabilities <= self.LEAST_PROBABILITY)

    def _passing(self, fdr: float | None) -> np.ndarray | None:
        """The method's own selection, or else the edges that a q-value or a probability supports at `fdr`."""
        if self.selected is not None:
            return self.selected & self._between
        if (q_values := self.q_values) is not None:
            sure = False if self.probabilities is None else self.probabilities > self.sufficient_probability(fdr)
            return (q_values <= self._rate(fdr)) | (sure & self._between)
        return None if self.probabilities is None else (self.probabilities > EVEN_ODDS) & self._between

    def _rate(self, fdr: float | None) -> float:
        return self.fdr if fdr is None else fdr

    def edges(self, fdr: float | None = None) -> "pd.DataFrame":
        """Every ordered pair of different variables, strongest first. What the method cannot give is missing."""
        import pandas as pd

        causes, effects = np.nonzero(self._between)
        order = np.argsort(-self.scores[causes, effects], kind="stable")
        causes, effects = causes[order], effects[order]

        def column(matrix: np.ndarray | None) -> np.ndarray:
            return np.full(len(causes), np.nan) if matrix is None else matrix[causes, effects]

        names, lags = np.array(self.names, dtype=object), column(self.lags).round()
        significant = np.where(column(self.ruled_out), 0, column(self.significant(fdr)))
        kinds = np.where(lags == 0, "same-step", "lagged").astype(object)
        kinds[np.isnan(lags)] = None
        return pd.DataFrame(
            {
                "cause": names[causes],
                "effect": names[effects],
                "score": column(self.scores),
                "lag": pd.array(lags, dtype="Int64"),
                "p_value": column(self.p_values),
                "q_value": column(self.q_values),
                "significant": pd.array(significant, dtype="boolean"),
                **{name: column(self.by_edge.get(name)) for name in ("slope", "slope_low", "slope_high")},
                "sign": pd.array(np.sign(column(self.by_edge.get("sign"))), dtype="Int64"),
                "share": column(self.by_edge.get("share")),
                "kind": kinds,
                "weaker": pd.array(column(self.weaker(fdr)), dtype="boolean"),
                "unstable": pd.array(np.sign(column(self.by_edge.get("unstable"))) ** 2, dtype="boolean"),
                "probability": column(self.probabilities),
            }
        )

    def links(self) -> "pd.DataFrame":
        """Dependence without an arrow, strongest first: first, second, kind and score."""
        import pandas as pd

        found = [
            (self.names[first], self.names[second], kind, strengths[first, second])
            for kind, strengths in self.by_link.items()
            for first, second in np.argwhere(np.triu(strengths, 1) > 0)
        ]
        table = pd.DataFrame(sorted(found, key=lambda link: -link[3]), columns=["first", "second", "kind", "score"])
        return table.astype({"score": float})

    def to_networkx(self, fdr: float | None = None) -> "nx.DiGraph":
        """The significant edges, or all if the method tests none, with the columns of `edges`.

        Links have no direction, so they are not edges: the network's `graph["links"]` lists them.
        """
        return view("network:as_network")(self, self._rate(fdr))

    def plot(
        self,
        path: str | Path | None = None,
        *,
        kind: Literal["graph", "heatmap", "robustness"] = "graph",
        fdr: float | None = None,
    ) -> "Figure":
        """A drawing of the significant edges, a heat map of all, or `robustness`. A .pdf, .png or .svg is saved."""
        return view("figures:plot")(self, path, kind=kind, fdr=self._rate(fdr))

    def __str__(self) -> str:
        return "\n".join(view("summary:as_lines")(self, self.fdr, for_all="edges() gives all"))

    def _repr_html_(self) -> str:
        return view("summary:as_html")(self)


def benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    """The q-value of each p-value. NaN is no test: it stays NaN and is not counted."""
    tested = ~np.isnan(p_values)
    some = p_values[tested]
    falling = np.argsort(-some)
    adjusted = np.empty_like(some)
    adjusted[falling] = np.minimum.accumulate(some[falling] * len(some) / np.arange(len(some), 0, -1))
    q_values = np.full(p_values.shape, np.nan)
    q_values[tested] = adjusted
    return q_values
