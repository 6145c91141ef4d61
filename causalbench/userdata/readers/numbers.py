"""A column of cells as numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causalbench.errors import InputError
from causalbench.userdata.readers.spellings import MISSING, NUMBER, tidy
from causalbench.userdata.readers.table import Dialect, Table
from causalbench.userdata.readers.units import split_quantities


@dataclass(frozen=True)
class Amounts:
    values: np.ndarray
    unit: str = ""
    """The unit that the cells themselves give."""


def read_numbers(table: Table, name: str, dialect: Dialect) -> np.ndarray | None:
    amounts = read_amounts(table, name, dialect)
    return amounts.values if amounts else None


def read_amounts(table: Table, name: str, dialect: Dialect) -> Amounts | None:
    """The column with NaN for what is missing, or None if it is mostly text. A stray word is an error."""
    column = table.cells[name]
    if column.dtype.kind == "c":
        raise InputError(f"{table.source}: {name!r} holds complex numbers; use their real part or their size")
    if column.dtype.kind in "mM":
        return None
    if column.dtype.kind in "biuf":
        values, unit = column.to_numpy(np.float64, na_value=np.nan), ""
    elif (parsed := _parse(table, name, dialect)) is None:
        return None
    else:
        values, unit = parsed.values, parsed.unit
    if dialect.missing:
        values = np.where(np.isin(values, read_codes(dialect.missing)), np.nan, values)
    if (infinite := np.flatnonzero(np.isinf(values))).size:
        raise InputError(
            f"{table.place(infinite[0])}: {name!r} is infinite; correct the value, or mark it missing with NaN"
        )
    return Amounts(values, unit)


def read_codes(codes: Sequence[str]) -> np.ndarray:
    """The numbers among what the user gave to --missing or --keep."""
    numbers = _to_floats(pd.Series([tidy(code).replace(",", ".") for code in codes], dtype="string"), ".")
    return numbers[~np.isnan(numbers)]


def _parse(table: Table, name: str, dialect: Dialect) -> Amounts | None:
    cells = table.cells[name].to_numpy(object, na_value=np.nan)
    written = np.array([not isinstance(cell, float | int) for cell in cells], bool)
    values = np.where(written, np.nan, cells).astype(np.float64)
    # Each spelling once, or one long text in a million rows would fill the memory.
    positions: dict[str, int] = {}
    codes = np.array([positions.setdefault(str(cell), len(positions)) for cell in cells[written]], int)
    spellings = pd.Series(list(positions), dtype="string")
    numbers, filled = _read_spellings(spellings, table, name, dialect)
    values[written] = numbers[codes]

    strays = np.flatnonzero(written)[filled[codes] & np.isnan(values[written])]
    if len(strays) > np.count_nonzero(~np.isnan(values)):
        if np.nan_to_num(values[~written]).any() or not (quantities := split_quantities(spellings[filled])):
            return None
        digits, factors, unit = quantities
        numbers[filled] = _read_spellings(digits, table, name, dialect)[0] * factors
        values[written] = numbers[codes]
        return None if np.isnan(numbers[filled]).any() else Amounts(values, unit)
    if len(strays):
        stray = str(cells[strays[0]]).strip()[:60]
        raise InputError(
            f"{table.place(strays[0])}: {stray!r} in the column {name!r} is not a number; "
            "correct it, or name it with --missing if it stands for a missing value"
        )
    signs = set(re.findall("[%$€£¥]", "".join(spellings[filled].head(100))))
    return Amounts(values, signs.pop() if len(signs) == 1 else "")


def _read_spellings(spellings: pd.Series, table: Table, name: str, dialect: Dialect) -> tuple[np.ndarray, np.ndarray]:
    """Each text as a number or NaN, and whether it is anything but a mark for missing."""
    texts = spellings.copy()
    fits = _fits(texts)
    # Tidying is slow, and most cells need none.
    odd = ~fits.any(axis=1)
    texts[odd] = texts[odd].map(tidy)
    fits[odd] = _fits(texts[odd])

    counts = fits.sum()
    settled = counts.idxmax() if counts.min() < counts.max() else None
    mark = dialect.decimal or settled or table.decimal or _undecided_mark(table, name, texts)
    filled = ~texts.isin(MISSING | {tidy(code) for code in dialect.missing}).to_numpy(bool)
    return _to_floats(texts.where(filled & fits[mark]), mark).copy(), filled


def _fits(texts: pd.Series) -> pd.DataFrame:
    """Whether each text is a number, by decimal mark."""
    return pd.DataFrame({mark: texts.str.fullmatch(number.pattern) for mark, number in NUMBER.items()}, dtype=bool)


def _undecided_mark(table: Table, name: str, texts: pd.Series) -> str:
    """The mark for a column in which no cell settles it."""
    marked = texts[texts.str.fullmatch(r"[-+]?\d+[.,]\d{3}")].head(1).tolist()
    # Where every number has the mark, the two readings differ only in scale.
    if marked and texts.str.fullmatch(r"[-+]?\d+").any():
        raise InputError(
            f"{table.source}: {marked[0]!r} in the column {name!r} may have a decimal mark or a thousands mark; "
            "say which the file uses for decimals with --decimal . or --decimal ,"
        )
    return "," if marked and "," in marked[0] else "."


def _to_floats(texts: pd.Series, mark: str) -> np.ndarray:
    plain = texts.str.replace(r"[, '’]" if mark == "." else r"[. '’]", "", regex=True).str.replace(",", ".")
    return pd.to_numeric(plain.astype(object), errors="coerce").to_numpy(np.float64, na_value=np.nan)
