"""Lines of CSV in which text can steer neither a spreadsheet nor a terminal, and NaN is an empty cell."""

import csv
import io
import math
from collections.abc import Iterable
from typing import Any

from causalbench.text import printable, spreadsheet_safe


def cell(value: Any) -> Any:
    if isinstance(value, str):
        return spreadsheet_safe("\n".join(map(printable, value.split("\n"))))  # A quoted cell may span lines.
    return "" if isinstance(value, float) and math.isnan(value) else value


def as_csv(lines: Iterable[Iterable[Any]]) -> bytes:
    """Of values that have been through `cell`, or that need no care."""
    text = io.StringIO(newline="")
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue().encode("utf-8", "backslashreplace")


def table_as_csv(header: Iterable[str], lines: Iterable[Iterable[Any]]) -> bytes:
    return as_csv(map(cell, line) for line in [header, *lines])
