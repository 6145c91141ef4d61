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
from causalbench.userdata.readers.spellings import MISSING, decimal_mark, kind_of, spread_sample, tidy, to_number
from causalbench.userdata.readers.table import Dialect, Table
from causalbench.userdata.readers.units import is_quantity, split_quantities


@dataclass(frozen=True)
class Variable:
    name: str
    values: np.ndarray
    unit: str = ""
    labels: Sequence[str] | None = None
    """The label of each code, if the variable is categorical."""


def read_variables(
    table: Table, chosen: Sequence[str], dialect: Dialect, *, required: bool, categorical: Sequence[str], fix: str = ""
) -> list[Variable]:
    """Text is left out, or refused if `required`, unless it is `categorical`. Either message ends in the `fix`."""
    variables, texts = [], []
    for name in chosen:
        if name in categorical:
            codes, labels = read_levels(table.cells[name], name, dialect.missing)
            variables.append(Variable(name, codes, labels=labels))
        elif variable := read_numbers(table, name, dialect):
            variables.append(variable)
        else:
            texts.append(name)
    if texts and required:
        raise InputError(f"{table.source}: {texts[0]!r} does not hold numbers; choose other {flag('columns')}{fix}")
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
    return [to_number(tidy(code).replace(",", "."), ".") for code in codes if kind_of(code) == "number"]


def _parse(table: Table, name: str, dialect: Dialect) -> tuple[np.ndarray, str] | None:
    """The numbers, and the unit that the cells themselves give. Each spelling is read once."""
    codes, cells = pd.factorize(table.cells[name].to_numpy(object), use_na_sentinel=False)
    numbers = np.array([cell if isinstance(cell, float | int) else np.nan for cell in cells], float)
    absent = MISSING | {tidy(code) for code in dialect.missing}
    written = np.isnan(numbers) & [tidy(str(cell)) not in absent for cell in cells]
    texts = [str(cell).strip() for cell in cells[written]]
    digits, factors, unit = split_quantities(texts, alone=not np.nan_to_num(numbers).any())
    mark = dialect.decimal or decimal_mark(digits) or table.decimal or _undecided_mark(table, name, digits)
    numbers[written] = factors * [to_number(text, mark) for text in digits]
    strays = (written & np.isnan(numbers))[codes]
    if 0 < strays.sum() <= np.isfinite(numbers[codes]).sum():
        row = int(strays.argmax())
        problem = f"{str(cells[codes[row]]).strip()[:60]!r} in the column {name!r} is not a number"
        raise InputError(f"{table.place(row)}: {problem}; correct it, or name it with {flag('missing')}")
    return None if strays.any() else (numbers[codes], unit)


def _undecided_mark(table: Table, name: str, texts: Sequence[str]) -> str:
    marked = next((text for text in texts if re.fullmatch(r"[-+]?\d+[.,]\d{3}", text)), "")
    # Where every number has the mark, the two readings differ only in scale.
    if marked and any(text.lstrip("-+").isdecimal() for text in texts):
        problem = f"{marked!r} in the column {name!r} may have a decimal mark or a thousands mark"
        raise InputError(f"{table.source}: {problem}; give {flag('decimal', '.')} or {flag('decimal', ',')}")
    return "," if "," in marked else "."
