"""A column of cells as numbers, and the chosen columns as variables."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causalbench.errors import InputError
from causalbench.notices import flag, listed, notice
from causalbench.userdata.readers.levels import read_levels
from causalbench.userdata.readers.spellings import (
    MISSING,
    NUMBER,
    is_quantity,
    kind_of,
    split_quantities,
    spread_sample,
    tidy,
)
from causalbench.userdata.readers.table import Dialect, Table


@dataclass(frozen=True)
class Variable:
    name: str
    values: np.ndarray
    unit: str = ""
    labels: Sequence[str] | None = None
    """The label of each code, if the variable is categorical."""


def read_variables(
    table: Table, chosen: Sequence[str], dialect: Dialect, *, required: bool, categorical: Sequence[str] | None = None
) -> list[Variable]:
    """Text is left out, or refused if `required`, unless it is `categorical`. That is None where nothing can be."""
    variables, texts = [], []
    for name in chosen:
        if name in (categorical or ()):
            codes, labels = read_levels(table.cells[name], name, dialect.missing)
            variables.append(Variable(name, codes, labels=labels))
        elif variable := read_numbers(table, name, dialect):
            variables.append(variable)
        else:
            texts.append(name)
    fix = "" if categorical is None else f"; {flag('categorical')} reads a column as categories"
    if texts and required:
        raise InputError(
            f"{table.source}: the column {texts[0]!r} does not hold numbers; choose other {flag('columns')}{fix}"
        )
    if texts:
        notice(f"left out {listed(texts)}: text, not numbers{fix}")
    if not variables:
        raise InputError(f"{table.source} has no column of numbers to use as a variable")
    return variables


def read_numbers(table: Table, name: str, dialect: Dialect) -> Variable | None:
    """The column with NaN for what is missing, or None if it is mostly text. A stray word is an error."""
    column = table.cells[name]
    if column.dtype.kind == "c":
        raise InputError(f"{table.source}: {name!r} holds complex numbers; use their real part or their size")
    if column.dtype.kind in "biuf":
        values, unit = column.to_numpy(np.float64, na_value=np.nan), ""
    elif column.dtype.kind == "O" and (parsed := _parse(table, name, dialect)):
        values, unit = parsed
    else:
        return None
    if dialect.missing:
        values = np.where(np.isin(values, read_codes(dialect.missing)), np.nan, values)
    if (infinite := np.isinf(values)).any():
        place = table.place(int(infinite.argmax()))
        raise InputError(f"{place}: {name!r} is infinite; correct the value, or mark it missing with NaN")
    return Variable(name, values, unit or table.units.get(name, ""))


def as_numbers(table: Table, name: str) -> np.ndarray:
    """For a look at a column before it has a role: NaN for what is no number, and never an error."""
    column = table.cells[name]
    if not holds_numbers(column):
        return np.full(len(column), np.nan)
    with contextlib.suppress(InputError):
        if variable := read_numbers(table, name, Dialect()):
            return variable.values
    return pd.to_numeric(column.astype(object), errors="coerce").to_numpy().real.astype(np.float64)


def holds_numbers(column: pd.Series) -> bool:
    if column.dtype.kind != "O":
        return column.dtype.kind in "biufc"
    sample = [cell for cell in map(str, spread_sample(column)) if tidy(cell) not in MISSING]
    return 2 * sum(kind_of(cell) == "number" or is_quantity(cell) for cell in sample) > len(sample)


def read_codes(codes: Sequence[str]) -> list[float]:
    """The numbers among what the user gave to --missing or --keep."""
    numbers = _to_floats(pd.Series([tidy(code).replace(",", ".") for code in codes], dtype="string"), ".")
    return numbers[~np.isnan(numbers)].tolist()


def _parse(table: Table, name: str, dialect: Dialect) -> tuple[np.ndarray, str] | None:
    """The numbers, and the unit that the cells themselves give. Each spelling is read once."""
    codes, distinct = pd.factorize(table.cells[name].to_numpy(object), use_na_sentinel=False)
    written = np.array([not isinstance(cell, float | int) for cell in distinct], bool)
    texts = pd.Series(np.where(written, distinct, "")).astype("string").fillna("")
    numbers, filled = _read_texts(texts, table, name, dialect)
    numbers[~written] = distinct[~written]
    strays = (filled & np.isnan(numbers))[codes]
    if strays.sum() > np.isfinite(numbers[codes]).sum():
        if np.nan_to_num(numbers[~written]).any() or not (quantities := split_quantities(texts[filled])):
            return None
        digits, factors, unit = quantities
        numbers[filled] = _read_texts(digits, table, name, dialect)[0] * factors
        return None if np.isnan(numbers[filled]).any() else (numbers[codes], unit)
    if strays.any():
        row = int(strays.argmax())
        raise InputError(
            f"{table.place(row)}: {texts[codes[row]].strip()[:60]!r} in the column {name!r} is not a number; "
            f"correct it, or name it with {flag('missing')} if it stands for a missing value"
        )
    signs = set(re.findall("[%$€£¥]", "".join(texts[filled].head(100))))
    return numbers[codes], signs.pop() if len(signs) == 1 else ""


def _read_texts(texts: pd.Series, table: Table, name: str, dialect: Dialect) -> tuple[np.ndarray, np.ndarray]:
    """Each text as a number or NaN, and whether it is anything but a mark for missing."""
    # Tidying is slow, and most cells need none.
    texts = texts.map(lambda text: text if re.fullmatch(r"-?[0-9.,]+", text) else tidy(text)).astype("string")
    fits = pd.DataFrame({mark: texts.str.fullmatch(number.pattern) for mark, number in NUMBER.items()}, dtype=bool)
    counts = fits.sum()
    mark = dialect.decimal or (counts.idxmax() if counts.min() < counts.max() else table.decimal)
    if mark is None and (marked := texts[texts.str.fullmatch(r"[-+]?\d+[.,]\d{3}")].head(1).tolist()):
        # Where every number has the mark, the two readings differ only in scale.
        if texts.str.fullmatch(r"[-+]?\d+").any():
            raise InputError(
                f"{table.source}: {marked[0]!r} in the column {name!r} may have a decimal mark or a thousands mark; "
                f"say which the file uses for decimals with {flag('decimal', '.')} or {flag('decimal', ',')}"
            )
        mark = marked[0][-4]
    filled = ~texts.isin(MISSING | {tidy(code) for code in dialect.missing}).to_numpy(bool)
    return _to_floats(texts.where(filled & fits[mark or "."]), mark or "."), filled


def _to_floats(texts: pd.Series, mark: str) -> np.ndarray:
    plain = texts.str.replace(r"[, '’]" if mark == "." else r"[. '’]", "", regex=True).str.replace(",", ".")
    return pd.to_numeric(plain.astype(object), errors="coerce").to_numpy(np.float64, na_value=np.nan, copy=True)
