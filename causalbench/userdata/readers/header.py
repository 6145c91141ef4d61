"""The rows above the data as each column's name and unit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from causalbench.userdata.readers.spellings import DATE, MISSING, kind_of
from causalbench.userdata.readers.units import is_unit

_FORMAT = re.compile(r"\d*[sdn]", re.IGNORECASE)
_UNITS_LABEL = re.compile(r"#? ?(?:units?|einheit(?:en)?):?", re.IGNORECASE)
# 1980 is also written Y1980, X1980 and "1980 [YR1980]", and a month 1980M01.
_PERIOD = re.compile(r"(?:[XYF]|YR|year[ _]?)?((?:1[7-9]|2[01])\d\d)(?:[-_ ]?M(\d\d?))?(?: \[YR.*\])?", re.IGNORECASE)
FEWEST_PERIODS = 5


@dataclass(frozen=True)
class Heading:
    """What stands above one column. A name over several rows has several parts, such as Close and AAA."""

    parts: Sequence[str] = field(default_factory=tuple)
    unit: str = ""


def is_formats(row: Sequence[str]) -> bool:
    """Whether the row gives each field's width and type, as in the RDB files of the US Geological Survey."""
    cells = [cell.strip() for cell in row]
    return all(map(_FORMAT.fullmatch, cells)) and any(re.fullmatch(r"\d+[nN]", cell) for cell in cells)


def find_periods(names: Sequence[str]) -> dict[str, str]:
    """The names that are years or dates, each in a plain spelling; none if the row is not a header of periods."""
    periods = {}
    for name in names:
        if period := _PERIOD.fullmatch(name.strip()):
            periods[name] = "-".join(filter(None, period.groups()))
        elif DATE.fullmatch(name.strip()):
            periods[name] = name.strip()
        elif kind_of(name) == "number":
            return {}
    years = [int(period) for period in periods.values() if period.isdecimal()]
    in_order = years in (sorted(set(years)), sorted(set(years), reverse=True))
    return periods if in_order and len(periods) >= FEWEST_PERIODS else {}


def marks_unit(cell: str) -> bool:
    return is_unit(cell) or bool(re.fullmatch(r"[\[(].*[\])]", cell))


def read_headings(above: Sequence[str], names: Sequence[str], below: Sequence[Sequence[str]]) -> list[Heading]:
    """`above` is the row just above the names, and `below` the rows between the names and the data."""
    width = len(names)
    names = _fit(names, width)
    rows = [_fit(row, width) for row in below if any(cell.strip() for cell in row) and not is_formats(row)]
    upper = _fit(above, width)
    units = next((row for row in [*rows, upper] if _is_units(row)), [""] * width)
    rows = [row for row in rows if row is not units]
    # pandas writes the name of its index in a row of its own, below those of the columns.
    index_name = rows.pop()[0] if rows and not any(rows[-1][1:]) and (len(rows) > 1 or any(upper[1:])) else ""

    levels = [names]
    for candidate in ([_spread(upper), names], [_spread(names), *rows], [_spread(upper), _spread(names), *rows]):
        if _has_repeats(levels) and not _has_repeats(candidate) and not any(map(_is_units, candidate)):
            levels = candidate
    parts = [tuple(part for part in column if part) for column in zip(*levels, strict=True)]
    if index_name:
        parts[0] = (index_name,)
    return [Heading(some, _unit(unit)) for some, unit in zip(parts, units, strict=True)]


def _fit(row: Sequence[str], width: int) -> list[str]:
    return [cell.strip() for cell in row[:width]] + [""] * (width - len(row))


def _is_units(row: Sequence[str]) -> bool:
    cells = [cell for cell in row if cell.lower() not in MISSING]
    return bool(cells) and (bool(_UNITS_LABEL.fullmatch(row[0])) or 2 * sum(map(marks_unit, cells)) >= len(cells))


def _unit(cell: str) -> str:
    unit = re.sub(r"^[\[(](.*)[\])]$", r"\1", cell).strip()
    return "" if unit.lower() in MISSING or _UNITS_LABEL.fullmatch(unit) else unit


def _spread(row: Sequence[str]) -> list[str]:
    """A merged cell holds its text only in its first column."""
    spread = list(row)
    for column in range(1, len(row)):
        spread[column] = row[column] or spread[column - 1]
    return spread


def _has_repeats(levels: Sequence[Sequence[str]]) -> bool:
    names = [column for column in zip(*levels, strict=True) if any(column)]
    return len(set(names)) < len(names)
