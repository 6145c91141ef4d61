"""From a series to what its models need. No recorded value is changed."""

from dataclasses import replace
from typing import Any

import numpy as np

from causalbench.data.series import Series
from causalbench.toolkit.prepare import sentences
from causalbench.toolkit.prepare.derived import find_derived
from causalbench.toolkit.prepare.filled import find_filled
from causalbench.toolkit.prepare.kinds import checked_kinds
from causalbench.toolkit.prepare.prepared import Prepared
from causalbench.toolkit.prepare.scales import choose_scales
from causalbench.toolkit.prepare.search import Search

_FEWEST_ROWS = 12
"""With fewer, no search has the rows to find anything."""


def prepare(series: Series, kinds: Any = "auto") -> Prepared:
    wanted = checked_kinds(kinds)
    prepared = Prepared.as_recorded(series, wanted)
    if series.count_windows(1, complete=False) < _FEWEST_ROWS or not prepared.varies.any():
        return prepared
    prepared = _without_made_up_values(prepared)
    if "skew" in wanted:
        scales = choose_scales(prepared.recorded, prepared.timeline)
        prepared = replace(
            prepared, scales=tuple(scales), sentences=prepared.sentences + sentences.skew(series, scales)
        )
    if {"subjects", "cycles", "trends", "shifts"} & set(wanted):
        search = Search(prepared.scaled, prepared.timeline, wanted)
        found = sentences.nuisance(series, search.nuisance, search.shown_by)
        prepared = replace(prepared, nuisance=search.nuisance, sentences=prepared.sentences + found)
    return prepared


def _without_made_up_values(prepared: Prepared) -> Prepared:
    series, values, varying = prepared.series, prepared.series.values, np.flatnonzero(prepared.varies)
    names = [series.names[owner] for owner in series.owners[varying]]
    derived = find_derived(prepared.recorded[varying], names)
    found = tuple(f"Derived: {names[one.column]!r} is {one.relation(names)}. It has no edges." for one in derived)
    blank = varying[[one.column for one in derived]]
    if "filled" in prepared.kinds:
        filled = np.array([find_filled(column, prepared.timeline) for column in prepared.recorded])
        filled[blank] = False
        values[filled.T] = np.nan
        found += sentences.filled(series, filled)
    values[:, blank] = 0
    return replace(prepared, series=series.with_values(values), sentences=found) if found else prepared
