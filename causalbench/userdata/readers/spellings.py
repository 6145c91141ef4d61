"""How people write numbers, dates and "missing" in a cell."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "none", "nil", "missing", "nd", "n.d.", "\\n"}
    | {"-", "--", "---", "–", "—", ".", "..", "...", "?", "***", "****"}
    | {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)


def _number(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+)"
    return re.compile(rf"[-+]?(?:(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity)")


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
"""By decimal mark; for cells that `tidy` has been over."""

FLAG = r"(?<=\d)(?: +[a-zA-Z]{1,3}| *[\[(][a-zA-Z ,]+[\])]| *\*+)$"
"""What an office writes after a value, as in "12.3 p", "12.3 [e]" and "12.3*". The k of 12k has no space before it."""

ZONES = {"UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2, "EEST": 3} | {
    f"{zone}{season}T": hours + summer
    for zone, hours in {"E": -5, "C": -6, "M": -7, "P": -8}.items()
    for summer, season in enumerate("SD")
}
"""Hours ahead of UTC. pandas knows offsets, but not these names."""

_MONTH_NAMES = (
    "january januar jan,february februar feb,march märz mar mär mrz,april apr,may mai,june juni jun,july juli jul,"
    "august aug,september sept sep,october oktober oct okt,november nov,december dezember dec dez"
)
MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES.split(","), 1) for name in names.split()}
QUARTERS = {f"{word}{number}": number for word in ("q", "qtr", "qtr ", "quarter ") for number in range(1, 5)}
PERIODS = MONTHS | QUARTERS | {f"m{number:02}": number for number in range(1, 13)}
"""The number of a month or a quarter within its year, by its name in lower case."""

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
CLOCK = re.compile(r"\d+:\d\d(?::\d\d(?:[.,]\d+)?|\.\d+)?(?: ?[ap]m)?", re.IGNORECASE)
DATE = re.compile(
    r"(?:[a-z]{3,9},? )?"
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|\d{4}[-/]\d\d?|\d\d?/\d{4}|\d{4}[-: ]?q[1-4]"
    r"|\d{4}-?w\d\d|\d{8}(?=t)"
    rf"|(?:\d\d?\.?[- ]?)?{_MONTH}[- ]?(?:\d\d?,? )?\d{{2,4}})"
    rf"(?:(?:t|,? +)\d[\d:.,]*(?: ?[ap]m)? ?(?:z|{'|'.join(ZONES)}|[-+]\d\d:?(?:\d\d)?)?)?",
    re.IGNORECASE,
)

Kind = Literal["blank", "missing", "number", "date", "word"]
VALUES = ("number", "date")


def tidy(cell: str) -> str:
    """A cell in lower case, with plain digits, a leading minus and no currency or percent sign."""
    text = unicodedata.normalize("NFKC", cell).strip().lower()
    if text in MISSING:
        return text
    text = text.replace("−", "-").replace("–", "-")
    if negative := re.fullmatch(r"\((.+)\)|(.+)-", text):
        text = "-" + (negative[1] or negative[2])
    text = re.sub(r"^(-?)[$€£¥] ?(?=[-\d])|(?<=\d) ?[%$€£¥]$", r"\1", text)
    text = re.sub(r"(?<=\d)d(?=[-+]\d\d+$)", "e", text)  # Fortran's exponent
    return {"true": "1", "false": "0"}.get(text, text)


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
