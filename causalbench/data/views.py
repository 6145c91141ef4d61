"""The forms of a result that higher layers make: text, figures and networks."""

import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure


class Views(Protocol):
    def text(self, result: Any) -> str: ...

    def figure(self, result: Any, path: str | Path | None, **options: Any) -> "Figure": ...

    def html(self, graph: Any) -> str: ...

    def network(self, graph: Any, fdr: float) -> "nx.DiGraph": ...


class Viewed:
    @property
    def views(self) -> Views:
        """Looked up by name when they are needed, so that this layer imports none above it."""
        return pkgutil.resolve_name("causalbench.api.views:ResultViews")()
