"""Find cause and effect in data, and compare the methods that do.

The public interface is `__all__`, `causalbench.nn`, `causalbench.testing`, and what `causalbench.toolkit` names.
"""

from causalbench.interrupts import ending_quietly

with ending_quietly():
    from causalbench.api.compare import compare
    from causalbench.api.discover import discover
    from causalbench.api.orient import orient
    from causalbench.api.read_case import read_case
    from causalbench.api.run import run
    from causalbench.data.calendar import Calendar
    from causalbench.data.case import Case
    from causalbench.data.graph import Graph
    from causalbench.data.pairs import Directions, Pairs
    from causalbench.data.series import Series
    from causalbench.errors import InputError, MethodError
    from causalbench.plugin.component import AdjustOptions, Options
    from causalbench.plugin.dataset import Download, PairDataset, SeriesDataset
    from causalbench.plugin.hooks import hookimpl
    from causalbench.plugin.method import Context, Fold, PairLearner, PairMethod, Part, SeriesMethod, Unit
    from causalbench.plugin.metric import Comparison, Metric
    from causalbench.plugin.transform import Transform
    from causalbench.version import __version__

__all__ = [
    "AdjustOptions",
    "Calendar",
    "Case",
    "Comparison",
    "Context",
    "Directions",
    "Download",
    "Fold",
    "Graph",
    "InputError",
    "MethodError",
    "Metric",
    "Options",
    "PairDataset",
    "PairLearner",
    "PairMethod",
    "Pairs",
    "Part",
    "Series",
    "SeriesDataset",
    "SeriesMethod",
    "Transform",
    "Unit",
    "__version__",
    "compare",
    "discover",
    "hookimpl",
    "orient",
    "read_case",
    "run",
]
