"""A result's other forms. Each imports its drawing or graph library when it is called."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from causalbench.data.effect import Effect, Response, WhatIf, Why
from causalbench.data.graph import Graph

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure


class ResultViews:
    def text(self, result: Graph | Response | WhatIf | Why) -> str:
        from causalbench.report.export.explanations import lines_of
        from causalbench.report.export.summary import as_lines

        if isinstance(result, Graph):
            return "\n".join(as_lines(result, result.fdr, for_all="edges() gives all"))
        return "\n".join(lines_of(result))

    def figure(self, result: Graph | Effect | Response | WhatIf, path: str | Path | None, **options: Any) -> "Figure":
        from causalbench.report.export.figures import plot

        return plot(result, path, **options)

    def html(self, graph: Graph) -> str:
        from causalbench.report.export.summary import as_html

        return as_html(graph)

    def network(self, graph: Graph, fdr: float) -> "nx.DiGraph":
        from causalbench.report.export.network import as_network

        return as_network(graph, fdr)
