"""Diaries, whose rows are numbered within each day. The night between two days is more than one step."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from causalbench.notices import listed, notice
from causalbench.userdata.readers.counters import NUMBERED, read_counts
from causalbench.userdata.readers.dates import as_text
from causalbench.userdata.readers.table import Dialect, Table
from causalbench.userdata.readers.times import DAY, Clock, checked, read_clock

_PROMPT_NAME = re.compile(
    r"(?:(?:day|daily|esm|ema|settlement|trading)[ _.]?)?(?:(?P<sure>beep|prompt|ping|notification|occasion)|signal|obs"
    r"|observation|measurement|assessment|survey|questionnaire|moment|trigger|alarm|entry|report|session|block|wave"
    r"|slot|period|interval|time[ _]?point|time[ _]?of[ _]?day|messzeitpunkt|time|t|ema|esm)"
    rf"(?:{NUMBERED}|[ _]?(?:of|in|within|per)[ _]?day)"
)
_PARTS_OF_DAY = {"morning": 1, "noon": 2, "midday": 2, "afternoon": 3, "evening": 4, "bedtime": 5, "night": 5}
_MOST_PROMPTS = 23
_SLOTS = (24, 48, 96, 144, 288)
"""So many numbered parts fill a day, and leave no night."""


def read_diary(
    table: Table, days: Sequence[list[str]], names: Sequence[str], trials: np.ndarray, dialect: Dialect
) -> Clock | None:
    """The time from one of `days` and one of `names`, if that one counts the rows of each day."""
    prompts = [name for name in names if is_prompt(name) or (days and _PROMPT_NAME.fullmatch(name.lower()))]
    if not prompts:
        return None
    # A timestamp does not give the day: its midnight may be that of another zone.
    clocks = (read_clock(table, columns, dialect) for columns in days if table.cells[columns].duplicated().any())
    day = next((one for one in clocks if not one.dated or len(np.unique(one.times % DAY)) <= 2), None)
    numbers = None if day is None else np.round((day.times - day.times.min()) / DAY) if day.dated else day.times
    for name in sorted(prompts, key=lambda name: (not is_prompt(name), table.cells[name].nunique())):
        if (found := _place_rows(table, name, numbers, trials)) is None:
            continue
        (numbers, places), columns = found, [*(day.columns if day else ()), name]
        per_day, said = int(np.nanmax(places)) + 1, f"{table.source}: read {listed(columns)} as the time"
        if day and per_day in _SLOTS and not is_prompt(name):
            notice(f"{said}, in {per_day} parts a day")
            times = day.times * (1 if day.dated else DAY) + places * DAY / per_day
            return checked(table, Clock(columns, times, day.dated))
        notice(f"{said}: up to {per_day} prompts a day, and each night a gap")
        night = (per_day + 1) // 2  # Half as long as the waking day.
        return checked(table, Clock(columns, numbers * (per_day + night) + places, dated=False, in_steps=True))
    return None


def is_prompt(name: str) -> bool:
    """Whether the name means a prompt even where nothing else points to a diary."""
    return bool((named := _PROMPT_NAME.fullmatch(name.lower())) and named["sure"])


def _place_rows(
    table: Table, name: str, days: np.ndarray | None, trials: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Each row's day and its place in it, from 0. Without `days`, one begins wherever the count starts again."""
    column, sure = table.cells[name], is_prompt(name)
    worded = as_text(column.head(50)).str.lower().isin(_PARTS_OF_DAY).all()
    numbers = as_text(column).str.lower().map(_PARTS_OF_DAY).to_numpy() if worded else read_counts(table, name)
    counts = pd.Series(numbers)
    if (counts % 1 != 0).mean() > 0.1:
        return None
    places = counts.rank(method="dense") - 1
    rises, count = places.groupby(trials).diff(), places.nunique()
    if days is None:
        if not sure or count < 3 or (rises == 1).mean() < 0.5 or (rises < 0).mean() < 0.02:
            return None
        days = (rises <= 0).groupby(trials).cumsum().to_numpy(float)
    by_day = places.groupby([trials, days])
    per_day, rises = by_day.nunique(), rises[pd.Series(days).groupby(trials).diff() == 0]
    # A long table has each prompt several times, and a shuffled one has them in no order.
    in_order = ((rises[rises != 0] if sure else rises) > 0).mean() > 0.9
    if per_day.median() < 2 or not (in_order or per_day.sum() > 0.98 * len(places)):
        return None
    if count >= 2 * per_day.max():  # The count runs on through the days.
        return (days, (places - by_day.transform("min")).to_numpy()) if sure and in_order else None
    return (days, places.to_numpy()) if sure or count <= _MOST_PROMPTS or count in _SLOTS else None
