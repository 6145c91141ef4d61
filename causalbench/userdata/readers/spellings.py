"""How people write numbers, units, dates and "missing" in a cell."""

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
_PREFIXES = {"": 1, "n": 1e-9, "u": 1e-6, "μ": 1e-6, "m": 1e-3, "c": 1e-2, "h": 1e2, "k": 1e3, "K": 1e3, "M": 1e6}
_PREFIXES |= {"G": 1e9, "T": 1e12, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40}
_BASES = "s m g l L V A W Wh J N T S Pa Hz bar mol Ω B b bit bps".split()  # noqa: SIM905
_SECONDS = {"sec": 1, "min": 60, "mins": 60, "h": 3600, "hour": 3600, "hours": 3600, "day": 86_400, "days": 86_400}
_SCALES = {prefix + base: (base, factor) for prefix, factor in _PREFIXES.items() for base in _BASES}
_SCALES |= {name: ("s", seconds) for name, seconds in _SECONDS.items()}
_MAGNITUDES = {"k": 1e3, "K": 1e3, "M": 1e6, "Mil": 1e6, "B": 1e9, "Bil": 1e9}
_OTHER_UNIT = re.compile(
    r"\S*[/%‰°^$€£¥]\S*|[kcm]?m[23]|[CFK]|deg ?[CF]?|cfs|pp[mbt]|dBA?|[br]pm|mmHg|psi|in|ft|mi|lbs?|mph|kn|kcal|lu?x"
    r"|percent|years?|USD|EUR|GBP|JPY|CHF"
)
_QUANTITY = r"^([-+−]?[\d.,'’ ]*\d(?:[eE][-+]?\d+)?) ?([^\d\s.,:+-]\S*)?$"


def _number(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+)"
    return re.compile(rf"[-+]?(?:(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity)")


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
"""By decimal mark; for cells that `tidy` has been over."""

FLAG = r"(?<=\d)(?: +[a-zA-Z]{1,3}|[pre]| *[\[(][a-zA-Z ,]+[\])]| *\*+)$"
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

_MONTH = rf"(?:{'|'.join(MONTHS)})\.?"
CLOCK = re.compile(r"\d+:\d\d(?::\d\d(?:[.,]\d+)?|\.\d+)?(?: ?[ap]m)?(?: ?- ?\d\d?:\d\d)?", re.IGNORECASE)
DATE = re.compile(
    r"(?:(?:mo|tu|we|th|fr|sa|su|di|mi|do|so)[a-z]*[.,]* )?"
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|\d{4}[-/]\d\d?|\d\d?/\d{4}|\d{8}(?=[t ])"
    rf"|\d{{4}}[-:_ ]?(?:q[1-4]|[mw]\d\d?|{_MONTH}(?:[- ]\d\d?)?)|q[1-4][-/ ]\d{{4}}"
    rf"|(?:\d\d?\.?[- ]?)?{_MONTH}[- ]?(?:\d\d?,? )?\d{{2,4}})"
    rf"(?:(?:t|,? +)\d[\d:.,]*(?: ?[ap]m)? ?(?:{'|'.join(ZONES)}|[-+]\d\d:?(?:\d\d)?)?)?",
    re.IGNORECASE,
)

Kind = Literal["blank", "missing", "number", "date", "word"]
VALUES = ("number", "date")


def tidy(cell: str) -> str:
    """A cell in lower case, with plain digits, a leading minus and no currency sign, percent sign or flag [p]."""
    text = unicodedata.normalize("NFKC", cell).strip().lower()
    if text in MISSING:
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


def as_text(column: pd.Series) -> pd.Series:
    return column.astype("string").str.strip()


def spread_sample(column: pd.Series) -> pd.Series:
    """Up to 200 cells from all over the column, without the empty ones."""
    return pd.Series(column.array[np.linspace(0, len(column) - 1, min(len(column), 200), dtype=int)]).dropna()


def mostly(pattern: str | re.Pattern[str], column: pd.Series) -> bool:
    """Whether the column is text, most of which has this form."""
    sample = as_text(spread_sample(column)) if column.dtype.kind == "O" else []
    return sum(bool(re.fullmatch(pattern, cell)) for cell in sample) > len(sample) / 2


def is_unit(text: str) -> bool:
    plain = unicodedata.normalize("NFKC", text)
    return plain in _SCALES or bool(_OTHER_UNIT.fullmatch(plain))


def unit_in_name(name: str) -> str:
    """As in "level (cm)". Square brackets hold a unit by custom, while round ones may hold any remark."""
    if match := re.search(r"\[([^\[\]]*[^\[\]\d -][^\[\]]*)\]$", name):
        return match[1].strip()
    match = re.search(r"\((?:in )?([^()]+)\)$", name)
    return match[1] if match and is_unit(match[1]) else ""


def is_quantity(cell: str) -> bool:
    match = re.match(_QUANTITY, cell.strip())
    return bool(match and match[2] and is_unit(match[2]))


def split_quantities(texts: pd.Series) -> tuple[pd.Series, np.ndarray, str] | None:
    """Cells such as "203 ms" and "1.2 s" as their numbers, factors to the commonest unit, and that unit.

    None unless all cells are amounts of one thing.
    """
    numbers, units = (part for _, part in texts.str.strip().str.extract(_QUANTITY).items())
    found = list(units.value_counts().index)
    # Only zero means the same without its unit.
    if not found or numbers.hasnans or numbers[units.isna()].str.contains("[1-9]").any():
        return None
    if len(found) > 1 and set(found) <= set(_MAGNITUDES):
        return numbers, units.map(_MAGNITUDES).to_numpy(float, na_value=1), ""
    # An unknown word counts if it stands apart, as in "12 people", but 12B may be a seat.
    if not is_unit(found[0]) and not texts[units.notna()].str.contains(r"\d \S+\s*$").all():
        return None
    scales = {unit: _scale(unit) for unit in found}
    if len({base for base, _ in scales.values()}) > 1:
        return None
    factors = {unit: factor / scales[found[0]][1] for unit, (_, factor) in scales.items()}
    return numbers, units.map(factors).to_numpy(float, na_value=1), found[0]


def _scale(unit: str) -> tuple[str, float]:
    """The unit without its prefix, and the prefix's factor: kB/s is 1,000 B/s."""
    amount, slash, per = unicodedata.normalize("NFKC", unit).partition("/")
    base, factor = _SCALES.get(amount, (amount, 1))
    return base + slash + per, factor
