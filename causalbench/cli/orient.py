"""`causalbench orient`."""

import json
import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.cells import cell_len

from causalbench.api.orient import DEFAULT_METHOD, Verdict, judge
from causalbench.cli.common import Address, Device, Plugins, Workers, notify, results
from causalbench.cli.files import Decimal, Header, Json, Keep, Method, Missing, Seed, Sheet, show_stages, split_names
from causalbench.text import printable

_ASSUMPTIONS = "Assumes that one column causes the other, with no hidden common cause and no feedback."
_SURENESS = ((0.9, "a strong lean"), (0.75, "a moderate lean"))


def orient(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Each holds one pair of columns.")],
    method: Method = DEFAULT_METHOD,
    columns: Annotated[str | None, typer.Option(metavar="a,b", help="The two columns, if a file has more.")] = None,
    labelled: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Pairs to learn from, each with its cause in the first column.")
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
    header: Header = None,
    decimal: Decimal = None,
    missing: Missing = None,
    keep: Keep = None,
    sheet: Sheet = None,
    workers: Workers = None,
    address: Address = None,
    device: Device = "auto",
    plugins: Plugins = None,
) -> None:
    """Find which of two columns is the cause, for each file."""
    from causalbench.engine.placement import Placement
    from causalbench.userdata.readers.table import Dialect

    dialect = Dialect(header, decimal, missing=missing or (), sheet=sheet, keep=keep or ())
    placement = Placement(workers, address, device)
    wanted = None if columns is None else split_names(columns)
    with show_stages() as update:
        verdicts = judge(files, method, wanted, labelled, seed, dialect, placement, plugins or (), update)
    if as_json:
        for verdict in verdicts:
            if verdict.reason or verdict.caveat:
                notify(f"warning: {': '.join(_describe(verdict))}")
        typer.echo(json.dumps({"pairs": [_record(verdict) for verdict in verdicts]}))
    else:
        results.print("\n".join(_as_lines(verdicts, results.width)), soft_wrap=True)
    if any(verdict.score is None for verdict in verdicts):
        raise typer.Exit(1)


def _record(verdict: Verdict) -> dict[str, Any]:
    cause, effect = _cause_first(verdict) if verdict.score and not verdict.reason else (None, None)
    score = None if verdict.score is None else abs(verdict.score)
    return {"file": verdict.source, "cause": cause, "effect": effect, "score": score}


def _as_lines(verdicts: list[Verdict], width: int) -> list[str]:
    """A line a pair. Where that is too long, the answer stays beside the file and the rest goes below."""
    lines = []
    for verdict in verdicts:
        answer, detail = map(printable, _describe(verdict))
        if cell_len(line := f"{answer}: {detail}") <= width:
            lines.append(line)
        else:
            parts = textwrap.wrap(detail, max(width - 4, 20), break_long_words=False, break_on_hyphens=False)
            lines += [answer, *(f"    {part}" for part in parts)]
    return [*lines, "", *textwrap.wrap(_ASSUMPTIONS, width)]


def _describe(verdict: Verdict) -> tuple[str, str]:
    """The answer, and how sure it is or why there is none."""
    if verdict.score is None:
        return "declined", str(verdict.reason)
    if verdict.reason or not verdict.score:
        return f"{verdict.source}: undecided", verdict.reason or "the method finds both directions equally good"
    if verdict.probability is None:
        sureness = "larger is surer"
    else:
        chance = verdict.probability if verdict.score > 0 else 1 - verdict.probability
        words = next((words for least, words in _SURENESS if chance >= least), "a weak lean")
        sureness = f"probability {min(chance, 0.99):.2f}, {words}"
    detail = f"score {abs(verdict.score):.3g} ({sureness})" + (f", but {verdict.caveat}" if verdict.caveat else "")
    return f"{verdict.source}: {' -> '.join(_cause_first(verdict))}", detail


def _cause_first(verdict: Verdict) -> tuple[str, str]:
    first, second = verdict.columns
    return (first, second) if (verdict.score or 0) > 0 else (second, first)
