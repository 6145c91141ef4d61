"""A column of labels, such as subjects or wind directions, as whole numbers."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from causalbench.userdata.readers.spellings import MISSING, NUMBER, tidy
from causalbench.userdata.screening.limits import check_levels

_MISSING_LEVEL = MISSING - {"none", "nil", "nd"}


def read_levels(column: pd.Series, name: str, missing: Sequence[str] = ()) -> tuple[np.ndarray, list[str]]:
    """The codes 0, 1, ... with NaN for what is missing, and each code's label."""
    codes, spellings = spell(column)
    absent = _MISSING_LEVEL | {tidy(code).removesuffix(".0") for code in missing}
    labels = in_level_order(spelling for spelling in spellings if tidy(spelling) not in absent)
    check_levels(len(labels), name)
    return recode(np.where(codes < 0, np.nan, codes), spellings, labels), labels


def spell(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """The distinct cells as text, and each row's position among them, or -1 if it is empty. 7.0 is 7."""
    codes, cells = pd.factorize(column)
    return codes, [re.sub(r"^(-?\d+)\.0$", r"\1", str(cell).strip()) for cell in cells]


def label_key(spelling: str) -> str:
    """What is left of a label however it was typed."""
    return " ".join(unicodedata.normalize("NFKC", spelling).casefold().split()).rstrip(".")


def in_level_order(spellings: Iterable[str]) -> list[str]:
    """One spelling of each label: numbers by size, then words by the alphabet, whatever the order of the rows."""
    labels = {label_key(spelling): spelling for spelling in sorted(spellings, reverse=True)}
    sizes = {key: float(key) for key in labels if NUMBER["."].fullmatch(key) and not re.search("[, '’]", key)}
    return [labels[key] for key in sorted(labels, key=lambda key: (sizes.get(key, np.inf), key))]


def recode(codes: np.ndarray, old: Sequence[str], new: Sequence[str]) -> np.ndarray:
    """Positions among the `old` labels as positions among the `new`."""
    positions = {label_key(label): position for position, label in enumerate(new)}
    table = np.array([*(positions.get(label_key(label), np.nan) for label in old), np.nan])
    return table[np.nan_to_num(codes, nan=-1).astype(int)]


def read_key(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's number among the labels, in the order in which they first come, and the labels. Empty is one too."""
    codes, spellings = spell(column)
    spellings.append("")
    merged = pd.factorize(np.array([label_key(spelling) for spelling in spellings], object))[0]
    return merged[codes], [spellings[first] for first in np.unique(merged, return_index=True)[1]]
