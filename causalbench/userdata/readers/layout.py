"""Where the table is among the rows of a text file or a sheet, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from causalbench.errors import InputError
from causalbench.notices import flag
from causalbench.userdata.readers.spellings import DATE, FLAG, MISSING, VALUES, Kind, kind_of
from causalbench.userdata.readers.units import is_quantity, is_unit

_SUMMARY = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt|mean|average|avg|median|min|max|std|count):?")
_UNITS_LABEL = re.compile(r"#? ?(?:units?|einheit(?:en)?):?", re.IGNORECASE)
# 1980 is also written Y1980, or gdp_1980 where each variable has a column for each period.
_NAMED_PERIOD = re.compile(r"(.*?)[ _.]?((?:1[7-9]|2[01])\d\d(?:0[1-9]|1[0-2]|\D.*)?)")
_MARKED = re.compile(rf"[<>≤≥]=? ?-?[\d.,]+(?:[eE][-+]?\d+)?|-?[\d.,]+{FLAG}")
"""A detection limit, or a value with a flag."""
FEWEST_PERIODS = 5


@dataclass(frozen=True)
class Layout:
    """Positions count from 0. `header` is None where the columns have no names."""

    header: int | None
    start: int
    width: int
    valued: Sequence[int]
    """The columns that mostly hold numbers or dates."""
    is_doubtful: bool = False
    """Whether the row below the header would do as well."""


def find_layout(rows: Sequence[Sequence[str]], source: str, header: int | None) -> Layout:
    """The header and the first row of data. `header` is the user's word on it: a row counted from 1, or 0 for none."""
    filled = [index for index, row in enumerate(rows) if any(cell.strip() for cell in row)]
    if not filled:
        raise InputError(f"{source} is empty")
    if header and header - 1 not in filled:
        raise InputError(f"{source}: {flag('header', header)} is an empty line, or not among the first {len(rows)}")
    if header != 0 and (across := _find_header_of_periods(rows, [one for one in filled if one >= (header or 1) - 1])):
        return across
    candidates = [index for index in filled if index >= (header or 0)]
    body = [rows[index] for index in candidates[len(candidates) // 2 :][-40:]]
    width = Counter(map(len, body)).most_common(1)[0][0] if body else 0
    counts = [Counter(kind_of(row[column]) for row in body if column < len(row)) for column in range(width)]
    valued = [column for column, count in enumerate(counts) if count["number"] + count["date"] > count["word"]]
    if not valued and any(is_quantity(cell) for row in body for cell in row):
        return find_layout([["0.0" if is_quantity(cell) else cell for cell in row] for row in rows], source, header)
    if not valued:
        raise InputError(f"{source} has no rows of numbers; it needs one row an observation and one column a variable")

    def kinds(index: int) -> list[Kind]:
        return [kind_of(rows[index][column]) if column < len(rows[index]) else "blank" for column in valued]

    def has_values(index: int) -> bool:
        # A word in the place of the date opens a note on the columns, such as "Release date" or "Transform:".
        is_about = valued[0] == 0 and counts[0]["date"] > 0 and kinds(index)[0] == "word"
        return any(kind in VALUES for kind in kinds(index)) and not is_about

    def opens_data(position: int) -> bool:
        index = candidates[position]
        # A short row of numbers above the data is a note on it, such as its first and last year.
        if len(rows[index]) < max(min(width, 2), width / 3) or not has_values(index):
            return False
        # A logger's column of states holds words among its numbers.
        is_dated = "date" in kinds(index) and any(count["date"] for count in counts)
        if "word" in kinds(index) and not (width > 2 and is_dated and all(rows[index][:width])):
            return False
        # Export details such as "Station;4711" look like data, until a row of names follows.
        return not any(set(kinds(later)) == {"word"} for later in candidates[position + 1 : -3][:10])

    first = next((index for position, index in enumerate(candidates) if opens_data(position)), candidates[-1])
    # Rows of data that hold text differ from headings: their words come three times or more, or are marked numbers.
    full = [index for index in candidates if index < first and len(rows[index]) >= width]
    words = {one: [rows[one][at].strip() for at in valued if kind_of(rows[one][at]) == "word"] for one in full}
    uses = Counter(word for own in words.values() for word in set(own))
    unlike_names = {word for word in uses if uses[word] > 2 or (_MARKED.fullmatch(word) and not is_quantity(word))}
    wordy = {one for one, own in words.items() if own and unlike_names >= set(own)}
    while first - 1 in wordy:
        first -= 1
    is_doubtful = False
    if header is not None:
        names = header - 1 if header else None
    elif above := [one for one in filled if one < first and one not in wordy and _could_name(rows[one], width)][-8:]:
        merits = {index: (not has_values(index), _count_names(rows[index], width)) for index in above}
        *rivals, names = [index for index in above if merits[index] == max(merits.values())]
        # Where no date shows which rows are data, the first of them may hold only words.
        if rivals == filled[:1] == [names - 1] and not any(count["date"] for count in counts):
            names, is_doubtful = rivals[0], True
    else:
        names = first if _numbers_the_columns(rows[first]) and _has_decimals(body) else None
    if names is not None:
        first = next((index for index in filled if index > names and (has_values(index) or index in wordy)), first)
    return Layout(names, first, width, valued, is_doubtful)


def _find_header_of_periods(rows: Sequence[Sequence[str]], filled: Sequence[int]) -> Layout | None:
    """Years are numbers and flagged values are words, so such a table needs a test of its own."""
    for index, below in pairwise(filled[:30]):
        # A year may stand above its quarters or months.
        columns = zip(_spread(rows[index]), rows[below], strict=False)
        joined = [f"{year} {part}" if kind_of(part) == "word" else "" for year, part in columns]
        for header, names in ((below, joined), (index, rows[index])):
            if 0 < len(periods := find_periods(names)) < len(names) and not find_periods(rows[below]):
                start = next((one for one in filled if one > header and any(rows[one][1:])), below)
                return Layout(header, start, len(names), [names.index(name) for name in periods])
        if sum(kind_of(cell) == "number" for cell in rows[index]) >= FEWEST_PERIODS:
            break
    return None


def _could_name(row: Sequence[str], width: int) -> bool:
    """Whether the row is more than a title, which has just its first cell filled."""
    is_title = width > 1 and not any(cell.strip() for cell in row[1:])
    return any(kind_of(cell) == "word" for cell in row) and not is_title and not is_formats(row)


def _count_names(row: Sequence[str], width: int) -> float:
    """Higher for the row of names than for one of groups above it, of units below it, or of prose."""
    words = {cell.strip() for cell in row if kind_of(cell) == "word"}
    surplus = sum(bool(cell.strip()) for cell in row[width + 1 :])
    return min(width, sum(0.5 if marks_unit(word) or word.endswith(":") else 1 for word in words)) - surplus


def _numbers_the_columns(row: Sequence[str]) -> bool:
    """Whether the row is the 0, 1, 2, ... that a data frame without names is saved with."""
    cells = [cell.strip() for cell in row if cell.strip()]
    return len(cells) > 1 and any(cells == [str(first + step) for step in range(len(cells))] for first in (0, 1))


def _has_decimals(rows: Sequence[Sequence[str]]) -> bool:
    return any(re.search(r"\d[.,]\d", cell) for row in rows for cell in row)


def may_lack_header(rows: Sequence[Sequence[str]], layout: Layout) -> bool:
    """Whether a header may have been overlooked: rows were passed over, or the first differs from the rest."""
    is_unlike = _has_decimals(rows[-40:]) and not _has_decimals([rows[layout.start]])
    return is_unlike or any(map(any, rows[: layout.start]))


def is_note(row: Sequence[str], above: str, layout: Layout, *, before_header: bool) -> bool:
    """Whether a row below the data is empty, a note or a total. `above` is the text of the rows before it."""
    cells = [cell.strip() for cell in row if cell.strip()]
    words = [cell for cell in cells if kind_of(cell) == "word" and not is_quantity(cell)]
    # NOAA gives its code for missing as a lone number, and offices number their footnotes.
    if not cells or (2 * len(row) < layout.width and (words or len(cells) == 1)):
        return True
    values = sum(kind_of(re.sub(FLAG, "", cell)) in VALUES or is_quantity(cell) for cell in cells)
    # A word that other rows share is a label, such as the subject Max.
    if (words and not values) or any(_SUMMARY.fullmatch(word.lower()) and word not in above for word in words):
        return True
    is_misshapen = len(row) != layout.width and 2 * values <= len(cells)
    return cells[0] in words and 0 in layout.valued and (before_header or is_misshapen or cells[0].startswith("#"))


def is_formats(row: Sequence[str]) -> bool:
    """Whether the row gives each field's width and type, as in the RDB files of the US Geological Survey."""
    cells = [cell.strip().lower() for cell in row]
    return all(re.fullmatch(r"\d*[sdn]", cell) for cell in cells) and any(re.fullmatch(r"\d+n", one) for one in cells)


def find_periods(names: Sequence[str]) -> dict[str, tuple[str, str]]:
    """The names that end in a period, as the word before it and the period; none if the row is no such header."""
    periods = {}
    for name in names:
        plain = re.sub(rf" \[\w+\]$|{FLAG}", "", name.strip())
        found = _NAMED_PERIOD.fullmatch(plain)
        if DATE.fullmatch(plain):
            periods[name] = "", plain
        elif found and kind_of(found[1]) in ("word", "blank") and (found[2].isdecimal() or DATE.fullmatch(found[2])):
            periods[name] = found[1], found[2]
        elif kind_of(name) == "number":
            return {}
    word, count = (Counter(word for word, _ in periods.values()).most_common() or [("", 0)])[0]
    years = [int(period) for own, period in periods.values() if own == word and period.isdecimal()]
    in_order = years in (sorted(set(years)), sorted(set(years), reverse=True))
    return periods if in_order and count >= FEWEST_PERIODS else {}


def marks_unit(cell: str) -> bool:
    return is_unit(cell) or bool(re.fullmatch(r"[\[(].*[\])]", cell))


def read_headings(
    rows: Sequence[Sequence[str]], header: int, start: int, names: Sequence[str]
) -> list[tuple[tuple[str, ...], str]]:
    """Each column's name in its parts, such as Close and AAA, and its unit, from the rows around the header."""
    width, names = len(names), [name.strip() for name in names]
    around = [rows[header - 1] if header else [], *rows[header + 1 : start]]
    # Cells line up with the names only in a full row.
    upper, *lower = ([cell.strip() for cell in row[:width]] if len(row) >= width else [""] * width for row in around)
    lower = [row for row in lower if any(row) and not is_formats(row)]
    units = next((row for row in [*lower, upper] if _is_units(row)), [""] * width)
    lower = [row for row in lower if row is not units]
    # pandas and Eurostat write the name of the first column in a row of its own, below the other names.
    is_apart = lower and not any(lower[-1][1:]) and (len(lower) > 1 or any(upper[1:]) or find_periods(names))
    first_name = lower.pop()[0] if is_apart else ""

    levels = [names]
    for candidate in ([_spread(upper), names], [_spread(names), *lower], [_spread(upper), _spread(names), *lower]):
        if _has_repeats(levels) and not _has_repeats(candidate) and not any(map(_is_units, candidate)):
            levels = candidate
    parts = [tuple(filter(None, dict.fromkeys(column))) for column in zip(*levels, strict=True)]
    return list(zip([(first_name,), *parts[1:]] if first_name else parts, map(_unit, units), strict=True))


def _is_units(row: Sequence[str]) -> bool:
    cells = [cell for cell in row if cell.lower() not in MISSING]
    return bool(cells) and (bool(_UNITS_LABEL.fullmatch(row[0])) or 2 * sum(map(marks_unit, cells)) >= len(cells))


def _unit(cell: str) -> str:
    unit = re.sub(r"^[\[(](.*)[\])]$", r"\1", cell).strip()
    return "" if unit.lower() in MISSING or _UNITS_LABEL.fullmatch(unit) else unit


def _spread(row: Sequence[str]) -> list[str]:
    """A merged cell holds its text only in its first column."""
    return [*accumulate(row, lambda before, cell: cell or before, initial="")][1:]


def _has_repeats(levels: Sequence[Sequence[str]]) -> bool:
    names = [column for column in zip(*levels, strict=True) if any(column)]
    return len(set(names)) < len(names)
