"""Units of measurement: in a column's name, in a row of their own, or after each number."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from causalbench.userdata.readers.spellings import tidy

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
_QUANTITY = re.compile(r"([-+−]?[\d.,'’ ]*\d(?:[eE][-+]?\d+)?)( ?)([^\d\s.,:+-]\S*)")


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
    return bool((match := _QUANTITY.fullmatch(cell.strip())) and is_unit(match[3]))


def split_quantities(texts: Sequence[str], *, alone: bool) -> tuple[list[str], np.ndarray, str]:
    """Cells such as "203 ms" and "1.2 s" as their tidy numbers, factors to the commonest unit, and that unit.

    They are split only if all are amounts of one thing, and they stand `alone`: only zero needs no unit.
    """
    matches = [_QUANTITY.fullmatch(text) for text in texts]
    found = [match for match in matches if match]
    if (
        found
        and alone
        and all(match or re.fullmatch("[0.,]+", text) for match, text in zip(matches, texts, strict=True))
    ):
        units = [unit for unit, _ in Counter(match[3] for match in found).most_common()]
        are_magnitudes = len(units) > 1 and set(units) <= set(_MAGNITUDES)
        scales = {unit: ("", _MAGNITUDES[unit]) if are_magnitudes else _scale(unit) for unit in units}
        # An unknown word counts if it stands apart, as in "12 people", but 12B may be a seat.
        are_units = are_magnitudes or is_unit(units[0]) or all(match[2] for match in found)
        if are_units and len({base for base, _ in scales.values()}) == 1:
            factors = np.array([scales[match[3]][1] if match else 1 for match in matches], float)
            digits = [tidy(match[1]) if match else "0" for match in matches]
            return (digits, factors, "") if are_magnitudes else (digits, factors / scales[units[0]][1], units[0])
    signs = set(re.findall("[%$€£¥]", "".join(texts[:100])))
    return [*map(tidy, texts)], np.ones(len(texts)), signs.pop() if len(signs) == 1 else ""


def _scale(unit: str) -> tuple[str, float]:
    """The unit without its prefix, and the prefix's factor: kB/s is 1,000 B/s."""
    amount, slash, per = unicodedata.normalize("NFKC", unit).partition("/")
    base, factor = _SCALES.get(amount, (amount, 1))
    return base + slash + per, factor
