"""Several readings as one: trials of the same variables, or different variables at the same times."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from causalbench.errors import InputError
from causalbench.notices import counted, listed, notice
from causalbench.userdata.readers.levels import in_level_order, recode
from causalbench.userdata.readers.table import clean_name
from causalbench.userdata.readers.trials import Reading, Trial
from causalbench.userdata.readers.variables import Variable


def stack(readings: Sequence[Reading]) -> Reading:
    """All trials, with the columns in the first reading's order."""
    first = readings[0]
    if len(readings) == 1:
        return first
    for other in readings:
        if differing := sorted(set(other.names) ^ set(first.names)):
            raise InputError(
                f"{first.source} and {other.source} differ in the columns {listed(differing)}; trials need the same "
                "columns (choose them with --columns), and files of different variables need --join"
            )
    by_name = [dict(zip(reading.names, reading.variables, strict=True)) for reading in readings]
    variables = [_merge([own[name] for own in by_name]) for name in first.names]
    return Reading(first.source, variables, [trial for reading in readings for trial in _aligned(reading, variables)])


def _merge(versions: Sequence[Variable]) -> Variable:
    first = versions[0]
    if first.labels is not None:
        return replace(first, labels=in_level_order(label for one in versions for label in one.labels or ()))
    units = list(dict.fromkeys(one.unit for one in versions if one.unit))
    if len(units) > 1:
        notice(f"{first.name!r} has different units in different trials ({listed(units)}), and none was converted")
    return replace(first, unit=units[0] if len(units) == 1 else "")


def _aligned(reading: Reading, variables: Sequence[Variable]) -> list[Trial]:
    """The reading's trials with these variables' order and codes."""
    order = [reading.names.index(variable.name) for variable in variables]
    trials = [replace(trial, values=trial.values[:, order]) for trial in reading.trials]
    for column, variable in enumerate(variables):
        for trial in trials if variable.labels else ():
            own_labels = reading.variables[order[column]].labels
            trial.values[:, column] = recode(trial.values[:, column], own_labels or (), variable.labels or ())
    return trials


def refuse_copies(sources: Iterable[tuple[str, Sequence[Trial]]]) -> None:
    """A second copy of a file would count as new evidence, and make chance edges significant."""
    seen: dict[bytes, str] = {}
    for source, trials in sources:
        digest = hashlib.sha256(b"".join(trial.values.tobytes() for trial in trials)).digest()
        if digest in seen:
            raise InputError(
                f"{source} holds the same values as {seen[digest]}, which would count twice; leave one out"
            )
        seen[digest] = source


def join_on_time(titled: Sequence[tuple[str, Reading]]) -> Reading:
    """The rows at the times that all readings have. Each variable is named after its reading's title."""
    variables: list[Variable] = []
    for title, reading in titled:
        if reading.trials[0].times is None:
            raise InputError(f"{reading.source} has no time column to join on; name it with --time")
        for variable in reading.variables:
            parts = [title] if title and len(reading.variables) == 1 else filter(None, [title, variable.name])
            variables.append(replace(variable, name=clean_name(".".join(parts))))
    if twice := [name for name, uses in Counter(variable.name for variable in variables).items() if uses > 1]:
        raise InputError(f"several tables have the column {twice[0]!r}; put a title above each, or save each as a file")
    by_label = [{trial.label: trial for trial in reading.trials} for _, reading in titled]
    shared = [label for label in by_label[0] if all(label in trials for trials in by_label)]
    joined = [_match_times([trials[label] for trials in by_label]) for label in shared]
    kept = sum(len(trial.values) for trial in joined)
    if kept == 0:
        raise InputError("the files have no time in common; --join needs the same times, in the same form and zone")
    for _, reading in titled:
        if lost := sum(len(trial.values) for trial in reading.trials) - kept:
            notice(f"{reading.source}: left out {counted(lost, 'row')} at times that another file lacks")
    return Reading("the data", variables, [trial for trial in joined if len(trial.values)])


def _match_times(trials: Sequence[Trial]) -> Trial:
    # Rounding lets 0.1 + 0.2 in one file meet 0.3 in another.
    times = [np.round(trial.times, 9) for trial in trials if trial.times is not None]
    common = reduce(np.intersect1d, times)
    parts = [trial.values[np.searchsorted(own, common)] for trial, own in zip(trials, times, strict=True)]
    return replace(trials[0], times=common, values=np.hstack(parts), dated=all(trial.dated for trial in trials))
