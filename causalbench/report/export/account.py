"""How a graph was found, as a paragraph for a paper."""

from collections.abc import Sequence
from dataclasses import dataclass

from causalbench.data.graph import Graph
from causalbench.data.series import Series
from causalbench.notices import counted
from causalbench.report.export.wording import reach
from causalbench.version import __version__

_BENJAMINI_HOCHBERG = (
    "Benjamini and Hochberg, Controlling the false discovery rate: a practical and powerful approach to multiple "
    "testing, Journal of the Royal Statistical Society B 57, 1995"
)
_WHITE = (
    "White, A heteroskedasticity-consistent covariance matrix estimator and a direct test for heteroskedasticity, "
    "Econometrica 48, 1980"
)


@dataclass(frozen=True)
class Background:
    """What the page tells beyond the graph."""

    recorded: Series | None = None
    adjusted: Series | None = None
    """In the user's units, if anything was adjusted. In both, each column is a variable."""
    summary: str = ""
    """The method in one line."""
    citation: str = ""
    effects: str | None = None
    """The method's kind of regression for effects."""
    knowledge: Sequence[str] = ()
    """What the user knew beforehand, in sentences."""


def account(graph: Graph, fdr: float, background: Background) -> tuple[str, list[str]]:
    """The paragraph, and the works that it cites by number."""
    works: list[str] = []

    def cite(work: str) -> str:
        works.append(f"{work.rstrip('.')}.")
        return f" [{len(works)}]"

    details, summary = graph.details, background.summary.rstrip(".")
    rows = f" over {counted(int(details['rows']), 'time step')}" if "rows" in details else ""
    method = f" with the method {details['method']}" if "method" in details else ""
    method += cite(background.citation) if background.citation else ""
    sentences = [f"We analysed {counted(len(graph.names), 'variable')}{rows}{method} in causalbench {__version__}."]
    sentences += [f"In brief: {summary}."] if summary else []
    sentences += [*background.knowledge, *graph.adjustments]
    sentences += [f"Lags of up to {reach(graph)} were searched."] if reach(graph) else []
    if graph.selected is not None:
        sentences.append("Edges were selected by the method's own rule.")
    elif graph.q_values is not None:
        tests = counted(int((graph.q_values >= 0).sum()), "tested edge")
        rule = f"the Benjamini-Hochberg rule{cite(_BENJAMINI_HOCHBERG)} at a false discovery rate of {fdr:g}"
        sentences.append(f"The p-values of {tests} were put through {rule}.")
    if graph.probabilities is not None:
        least = "one half" if graph.p_values is None and graph.selected is None else "a third"
        sentences.append(f"An edge was asserted only if the method gave it a probability of over {least}.")
    if background.effects == "linear":
        sentences.append("Slopes and their 95% intervals are those of a vector autoregression, by least squares.")
    elif background.effects == "curved":
        sentences.append(
            "Slopes are mean derivatives in a weighted regression of each effect on its own past, its found causes and "
            "the nuisance terms, piecewise linear in each cause whose response bends. Their 95% intervals use "
            "the larger of "
            f"the classical and the sandwich variance{cite(_WHITE)}."
        )
    return " ".join(sentences), works
