"""The look that all figures share, and saving them."""

import functools
import io
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar

import matplotlib
from matplotlib.figure import Figure

from causalbench.text import printable

# Okabe and Ito's palette without its yellow, which is faint on white. Markers and dashes differ as well.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8A8A8A")
_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<")
_DASHES = ("-", "--", ":")
MAX_LINES = 16

_SETTINGS: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titley": 1,  # Or each drawing measures all that is around the axes, to place their title.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    "savefig.dpi": 150,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "causalbench",
}
# Without a date, the same results give the same file.
_METADATA: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def styled(draw: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    @functools.wraps(draw)
    def with_settings(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        with matplotlib.rc_context(_SETTINGS):
            return draw(*args, **kwargs)

    return with_settings


def look(index: int) -> dict[str, Any]:
    """The colour, marker and dashes of the line with this number."""
    return {
        "color": _COLOURS[index % len(_COLOURS)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linestyle": _DASHES[index // len(_COLOURS) % len(_DASHES)],
    }


def caption(name: str, limit: int = 40) -> str:
    """A name that cannot crowd out the plot. Its end is kept, since that is where names tend to differ."""
    name = printable(name)
    return name if len(name) <= limit else f"{name[: limit // 2]}…{name[1 - (limit - limit // 2) :]}"


@styled
def rendered(figure: Figure, extension: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=extension, metadata=_METADATA.get(extension))
    # Laying out is half of the cost, and another format needs no new layout.
    figure.set_layout_engine(None)
    return buffer.getvalue()


@dataclass
class Drawing:
    name: str
    caption: str
    figure: Figure
    files: dict[str, bytes] = field(default_factory=dict)
    """By extension, where they have been rendered for a report's folder."""

    @property
    def svg(self) -> bytes:
        return self.files.get("svg") or rendered(self.figure, "svg")
