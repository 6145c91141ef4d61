"""How people write numbers, dates and "missing" in a cell."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "none", "nil", "missing", "nd", "n.d.", "\\n"}
    | {"-", "--", "---", "–", "—", ".", "..", "...", "?", "***", "****", ":", "[x]", "[z]", "[c]", "unavailable"}
    | {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)


def _number(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+)"
    return re.compile(rf"[-+]?(?:(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity)")


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
"""By decimal mark; for cells that `tidy` has been over."""

FLAG = r"(?<=[\d:])(?: +[a-zA-Z]{1,3}|[prePRE]| *[\[(](?:[a-zA-Z ,]+|\d)[\])]| *\*+)$"
"""What an office writes after a value, as in "12.3 p", "12.3 [e]" and "12.3*"."""

ZONES = {"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "mez": 1, "cest": 2, "mesz": 2, "eet": 2, "eest": 3}
ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
"""Hours ahead of UTC. pandas knows offsets, but not these names."""

_MONTH_NAMES = (
    "january januar jan,february februar feb,march märz mar mär mrz,april apr,may mai,june juni jun,july juli jul,"
    "august aug,september sept sep,october oktober oct okt,november nov,december dezember dec dez"
)
MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES.split(","), 1) for name in names.split()}
MONTHS |= {f"m{number:02}": number for number in range(1, 13)}
QUARTERS = {f"{word}{number}": number for word in ("q", "qtr", "qtr ", "quarter ") for number in range(1, 5)}
OPENING_MONTHS = {f"{word}{number}": 3 * number - 2 for word in ("q", "k", "t", "kw0") for number in range(1, 5)}
OPENING_MONTHS |= {"s1": 1, "h1": 1, "s2": 7, "h2": 7, "jj00": 1}
"""Of quarters, half-years and years, in the codes of statistical offices."""

_MONTH = rf"(?:{'|'.join(MONTHS)})\.?"
CLOCK = re.compile(
    r"\d+:\d\d(?::\d\d(?:[.,]\d+)?|\.\d+)?(?: ?[ap]m)?(?: ?- ?\d\d?:\d\d)?|\d\d?(?:\.\d[05]\.00| ?[ap]m)", re.IGNORECASE
)
DATE = re.compile(
    r"(?:(?:mo|tu|we|th|fr|sa|su|di|mi|do|so)[a-z]*[.,]* )?"
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?(?:[-/]\d\d?|\.(?:0?[1-9]|1[0-2]))[-/.](?:\d{4}|\d\d)"
    r"|\d{4}[-/]\d\d?|\d\d?/\d{4}|\d{8}(?=[t ])"
    rf"|\d{{4}}[-:_. ]?(?:{'|'.join(OPENING_MONTHS)}|(?:mm?|w)\d\d?(?:d\d\d)?|{_MONTH}(?:[- ]\d\d?)?)"
    rf"|(?:q[1-4][-/ ]|[1-4]q ?)\d{{4}}|(?:\d\d?\.?[- ]?)?{_MONTH}[- ]?(?:\d\d?,? )?\d{{2,4}})"
    rf"(?:(?:t|,? +)\d[\d:.,]*(?: ?[ap]m)? ?(?:{'|'.join(ZONES)}|[-+]\d\d:?(?:\d\d)?)?)?",
    re.IGNORECASE,
)

Kind = Literal["blank", "missing", "number", "date", "word"]
VALUES = ("number", "date")


def tidy(cell: str) -> str:
    """A cell in lower case, with plain digits, a leading minus and no currency sign, percent sign or flag [p]."""
    text = unicodedata.normalize("NFKC", cell).strip().lower()
    if text in MISSING or re.fullmatch(r"-?[0-9.,]+", text):
        return text
    text = text.replace("−", "-").replace("–", "-")
    if negative := re.fullmatch(r"\((.+)\)|(.+)-", text):
        text = "-" + (negative[1] or negative[2])
    text = re.sub(r"^(-?)[$€£¥] ?(?=[-\d])|(?<=\d) ?(?:[%$€£¥]|\[[pre]\])$", r"\1", text)
    text = re.sub(r"(?<=\d)d(?=[-+]\d\d+$)", "e", text)  # Fortran's exponent
    return {"true": "1", "false": "0"}.get(text, text)


@functools.lru_cache(maxsize=2**12)
def kind_of(cell: str) -> Kind:
    text = tidy(cell)
    if text in MISSING:
        return "missing" if text else "blank"
    if any(pattern.fullmatch(text) for pattern in NUMBER.values()):
        return "number"
    return "date" if DATE.fullmatch(text) or CLOCK.fullmatch(text) else "word"


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of most of the tidy cells that can be read in only one way, such as 0,125 but not 1,250."""
    lead = sum(bool(NUMBER["."].fullmatch(cell)) - bool(NUMBER[","].fullmatch(cell)) for cell in cells)
    return None if lead == 0 else "." if lead > 0 else ","


def to_number(text: str, mark: str) -> float:
    """A tidy cell with this decimal mark, or NaN."""
    return float(re.sub(rf"[^\w{mark}+-]", "", text).replace(",", ".")) if NUMBER[mark].fullmatch(text) else np.nan


def as_text(column: pd.Series) -> pd.Series:
    return column.astype("string").str.strip()


def spread_sample(column: pd.Series) -> pd.Series:
    """Up to 200 cells from all over the column, without the empty ones."""
    cells, rows = column.array, np.linspace(0, len(column) - 1, min(len(column), 200), dtype=int)
    # One by one, since Arrow would first copy a long column of text into one piece.
    return pd.Series([cells[row] for row in rows], dtype=column.dtype).dropna()


def mostly(pattern: str | re.Pattern[str], column: pd.Series) -> bool:
    """Whether the column is text, most of which has this form."""
    sample = as_text(spread_sample(column)) if column.dtype.kind == "O" else []
    return sum(bool(re.fullmatch(pattern, cell)) for cell in sample) > len(sample) / 2
