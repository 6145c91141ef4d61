"""The questions that `discover` answers after its graph: their flags, and the answers as text or JSON."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import typer

from causalbench.data.effect import DEFAULT_STEPS, Response, Why
from causalbench.data.graph import Graph
from causalbench.errors import InputError
from causalbench.report.export.wording import legend_of, plain_records
from causalbench.text import printable


def _flag(*names: str, **more: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Questions", **more)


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
    response: Annotated[
        list[str] | None, _flag(metavar="cause:effect", help="The effect over time, and in the end. Repeatable.")
    ] = None
    steps: Annotated[int, _flag(metavar="N", min=0, help="How many steps of each response to give.")] = DEFAULT_STEPS
    shape: Annotated[
        str, _flag(metavar="step|pulse", help="Whether the cause stays one unit higher, or is so for one step.")
    ] = "step"
    what_if: Annotated[
        list[str] | None,
        _flag(metavar="NAME=VALUE", help="Hold a variable at a value, or with NAME=@FILE on a path. Repeatable."),
    ] = None
    why: Annotated[
        list[str] | None, _flag(metavar="cause:effect", help="Why a pair is an edge, or is not. Repeatable.")
    ] = None
    robustness: Annotated[bool, _flag("--robustness", help="Repeat the analysis in six to ten other ways.")] = False
    residuals: Annotated[bool, _flag("--residuals", help="Check what the model of each series leaves unexplained.")] = (
        False
    )
    paragraph: Annotated[bool, _flag("--paragraph", help="Print a paragraph of methods for a paper.")] = False

    @cached_property
    def paths(self) -> dict[str, Any] | None:
        paths: dict[str, Any] = {}
        for text in self.what_if or []:
            name, _, value = (part.strip() for part in text.rpartition("="))
            if not name or not value or name in paths:
                raise InputError(
                    f"--what-if takes each variable once, with a value or a file, such as law=0, not {text!r}"
                )
            paths[name] = _lines_of(Path(value[1:])) if value.startswith("@") else value
        return paths or None

    def _responses(self, graph: Graph) -> list[Response]:
        return [graph.response(*pair, self.steps, self.shape) for pair in _pairs(self.response, graph, "response")]

    def _whys(self, graph: Graph) -> list[Why]:
        return [graph.why(*pair) for pair in _pairs(self.why, graph, "why")]

    def as_lines(self, graph: Graph, width: int) -> Iterator[list[str]]:
        """Those of each answer."""
        from causalbench.report.export.explanations import lines_of, residual_lines, robustness_lines

        yield from (lines_of(response, width) for response in self._responses(graph))
        if self.paths:
            yield lines_of(graph.what_if(self.paths), width)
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
        if self.response:
            fields = ("cause", "effect", "shape", "gain", "half_time", "through", "notes", "table")
            record["responses"] = [_record(response, fields) for response in self._responses(graph)]
        if self.paths:
            record["what_if"] = _record(graph.what_if(self.paths), ("held", "total", "edges", "notes", "table"))
        if self.why:
            facts = ("cause", "effect", "sentences", "parts", "without", "bound")
            record["why"] = [_record(why, facts) for why in self._whys(graph)]
        if self.robustness:
            record["robustness"] = plain_records(graph.robustness())
        if self.residuals:
            record["residuals"] = plain_records(graph.residuals())
        if self.paragraph:
            record["paragraph"] = graph.methods()
        return record


def _pairs(texts: list[str] | None, graph: Graph, flag: str) -> list[tuple[str, str]]:
    from causalbench.userdata.screening.knowledge import edge_named

    legend = legend_of(graph)
    names = list(dict.fromkeys([*graph.names, *(column for name in graph.names for column in legend.columns(name))]))
    return [edge_named(text, names, flag) for text in texts or []]


def _record(answer: Any, fields: tuple[str, ...]) -> dict[str, Any]:
    import pandas as pd

    values = {name: getattr(answer, name) for name in fields}
    return {name: plain_records(one) if isinstance(one, pd.DataFrame) else one for name, one in values.items()}
