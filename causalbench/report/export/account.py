"""How a graph was found, as a paragraph for a paper."""

import inspect
from collections.abc import Sequence

import numpy as np

from causalbench.data.graph import Graph
from causalbench.data.legend import Legend
from causalbench.data.series import Series
from causalbench.notices import counted
from causalbench.plugin.method import SeriesMethod
from causalbench.report.export.wording import duration, legend_of, reach, what_it_takes
from causalbench.version import __version__

_BENJAMINI_HOCHBERG = (
    "Benjamini and Hochberg, Controlling the false discovery rate: a practical and powerful approach to multiple "
    "testing, Journal of the Royal Statistical Society B 57, 1995"
)
_WHITE = (
    "White, A heteroskedasticity-consistent covariance matrix estimator and a direct test for heteroskedasticity, "
    "Econometrica 48, 1980"
)
_BOX_JENKINS = "Box and Jenkins, Time Series Analysis: Forecasting and Control, 1970"
_KRINSKY_ROBB = (
    "Krinsky and Robb, On approximating the statistical properties of elasticities, Review of Economics and "
    "Statistics 68, 1986"
)


def account(graph: Graph, method: SeriesMethod, series: Series, knowledge: Sequence[str]) -> tuple[str, list[str]]:
    """The paragraph, and the works that it cites by number. `knowledge` is what the user knew, in sentences."""
    works: list[str] = []
    legend = legend_of(graph)

    def cite(work: str) -> str:
        works.append(f"{work.rstrip('.')}.")
        return f" [{len(works)}]"

    name = method.name + (cite(method.citation) if method.citation else "")
    sentences = [f"We analysed {_data(graph, series, legend)} with the method {name} of causalbench {__version__}."]
    sentences += filter(None, [_description(method)])
    if searched := reach(graph, legend):
        within = ", and within a step" if graph.looks_within_steps else ""
        sentences.append(f"Causes were sought at lags of up to {searched}{within}.")
    if method.effects == "linear" and (order := graph.details.get("lags")) != graph.details.get("lags_searched"):
        sentences.append(f"The order chosen was {order}.")
    sentences += knowledge
    sentences += map(_without_heading, graph.adjustments)

    if graph.selected is not None:
        sentences.append("Edges were selected by the method's own rule.")
    elif graph.q_values is not None:
        tests = counted(int((graph.q_values >= 0).sum()), "tested edge")
        rule = f"the Benjamini-Hochberg rule{cite(_BENJAMINI_HOCHBERG)} at a false discovery rate of {graph.fdr:g}"
        sentences.append(f"The p-values of {tests} were put through {rule}.")
    if graph.probabilities is not None and graph.selected is None and graph.p_values is not None:
        sentences.append(f"An edge was asserted if it had {what_it_takes(graph, graph.fdr)}.")
    elif graph.probabilities is not None:
        least = "one half" if graph.selected is None else "a third"
        sentences.append(f"An edge was asserted only if its probability was over {least}.")
    if graph.significant() is None:
        return " ".join(sentences), works

    if method.effects == "linear":
        sentences.append("Effects are those of a vector autoregression, fitted by least squares.")
    else:
        sentences.append(
            f"Effects come from a transfer function{cite(_BOX_JENKINS)} for each series: a weighted regression on its "
            "own past, its found causes and the nuisance terms, piecewise linear in each cause where that is needed, "
            f"with the larger of the classical and the sandwich covariance{cite(_WHITE)}."
        )
    sentences.append(
        "A response is the change over time when the cause is held one unit higher. Its 95% band comes from draws of "
        f"the coefficients{cite(_KRINSKY_ROBB)}, and takes the graph and the chosen terms as given."
    )
    return " ".join(sentences), works


def _without_heading(adjustment: str) -> str:
    text = adjustment.partition(": ")[2] or adjustment
    return f"We {text}" if text.startswith("allowed") else text[0].upper() + text[1:]


def _data(graph: Graph, series: Series, legend: Legend) -> str:
    trials, missing = len(np.unique(series.calendar.trials)), np.isnan(series.values).mean()
    text = f"{'the changes from step to step of ' * legend.differenced}{counted(len(graph.names), 'variable')}"
    text += f" over {counted(sum(series.lengths), 'time step')}"
    text += "" if "step" in (step := duration(1, legend.step_seconds)) else f" of {step}"
    text += f" in {trials:,} trials" if trials > 1 else ""
    return text + (f" ({max(missing, 0.001):.1%} of the values missing)" if missing else "")


def _description(method: SeriesMethod) -> str:
    """Of the model and the test: the method's own `account`, or else the first line of its docstring."""
    summary = inspect.cleandoc(type(method).__doc__ or "").partition("\n")[0].rstrip(".")
    return method.account or (summary and f"In brief: {summary}.")
