"""The questions that `discover` answers after its graph: their flags, and the answers as text or JSON."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from causalbench.data.graph import Graph
from causalbench.errors import InputError
from causalbench.report.export.wording import legend_of, plain_records
from causalbench.text import printable

if TYPE_CHECKING:
    from causalbench.data import effect


def _flag(*names: str, **more: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Questions", **more)


Responses = Annotated[
    list[str] | None, _flag(metavar="cause:effect", help="The effect over time, and in the end. Repeatable.")
]
Steps = Annotated[int, _flag(metavar="N", min=0, help="How many steps of each response to give.")]
Shape = Annotated[
    str, _flag(metavar="step|pulse", help="Whether the cause stays one unit higher, or is so for one step.")
]
WhatIf = Annotated[
    list[str] | None,
    _flag(metavar="NAME=VALUE", help="Hold a variable at a value, or with NAME=@FILE on a path. Repeatable."),
]
Whys = Annotated[list[str] | None, _flag(metavar="cause:effect", help="Why a pair is an edge, or is not. Repeatable.")]
Robustness = Annotated[bool, _flag("--robustness", help="Repeat the analysis in six to ten other ways.")]
Residuals = Annotated[bool, _flag("--residuals", help="Check what the model of each series leaves unexplained.")]
Paragraph = Annotated[bool, _flag("--paragraph", help="Print a paragraph of methods for a paper.")]
ONLY_PRINTED = ("response", "steps", "shape", "why", "residuals", "paragraph")
"""The flags that are methods of the graph in Python, and no keywords."""


def read_what_if(texts: list[str] | None) -> dict[str, Any] | None:
    paths: dict[str, Any] = {}
    for text in texts or []:
        name, _, value = (part.strip() for part in text.rpartition("="))
        if not name or not value or name in paths:
            raise InputError(f"--what-if takes each variable once, with a value or a file, such as law=0, not {text!r}")
        paths[name] = _lines_of(Path(value[1:])) if value.startswith("@") else value
    return paths or None


def _lines_of(path: Path) -> list[str]:
    """An empty line leaves its row as it was."""
    try:
        return [line.strip() or "nan" for line in path.read_text("utf-8-sig").splitlines()]
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"cannot read {path} for --what-if ({error}); give a text file with a line for each row"
        ) from None


@dataclass(frozen=True)
class Questions:
    responses: list[str]
    steps: int
    shape: str
    what_if: dict[str, Any] | None
    whys: list[str]
    robustness: bool
    residuals: bool
    paragraph: bool

    def _responses(self, graph: Graph) -> "list[effect.Response]":
        return [graph.response(*pair, self.steps, self.shape) for pair in _pairs(self.responses, graph, "response")]

    def _whys(self, graph: Graph) -> "list[effect.Why]":
        return [graph.why(*pair) for pair in _pairs(self.whys, graph, "why")]

    def as_lines(self, graph: Graph, width: int) -> Iterator[list[str]]:
        """Those of each answer."""
        from causalbench.report.export.explanations import lines_of, residual_lines, robustness_lines

        yield from (lines_of(response, width) for response in self._responses(graph))
        if self.what_if:
            yield lines_of(graph.what_if(self.what_if), width)
        yield from (lines_of(why, width) for why in self._whys(graph))
        if self.robustness:
            yield robustness_lines(graph.robustness(), width)
        if self.residuals:
            yield residual_lines(graph.residuals(), width)
        if self.paragraph:
            yield [textwrap.fill(printable(line), width) for line in graph.methods().split("\n")]

    def as_record(self, graph: Graph) -> dict[str, Any]:
        """With a key for each kind that was asked for."""
        record: dict[str, Any] = {}
        if self.responses:
            fields = ("cause", "effect", "shape", "gain", "half_time", "through", "notes", "table")
            record["responses"] = [_record(response, fields) for response in self._responses(graph)]
        if self.what_if:
            record["what_if"] = _record(graph.what_if(self.what_if), ("held", "total", "edges", "notes", "table"))
        if self.whys:
            facts = ("cause", "effect", "sentences", "parts", "without", "bound")
            record["why"] = [_record(why, facts) for why in self._whys(graph)]
        if self.robustness:
            record["robustness"] = plain_records(graph.robustness())
        if self.residuals:
            record["residuals"] = plain_records(graph.residuals())
        if self.paragraph:
            record["paragraph"] = graph.methods()
        return record


def _pairs(texts: list[str], graph: Graph, flag: str) -> list[tuple[str, str]]:
    from causalbench.userdata.screening.knowledge import edge_named

    legend = legend_of(graph)
    names = list(dict.fromkeys([*graph.names, *(column for name in graph.names for column in legend.columns(name))]))
    return [edge_named(text, names, flag) for text in texts]


def _record(answer: Any, fields: tuple[str, ...]) -> dict[str, Any]:
    import pandas as pd

    values = {name: getattr(answer, name) for name in fields}
    return {name: plain_records(one) if isinstance(one, pd.DataFrame) else one for name, one in values.items()}
