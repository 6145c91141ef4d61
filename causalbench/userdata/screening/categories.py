"""Categorical variables as columns of zeros and ones, which any method that takes groups can use."""

from dataclasses import replace

import numpy as np

from causalbench.errors import InputError
from causalbench.notices import flag
from causalbench.userdata.screening.recording import Recording


def with_indicators(recording: Recording) -> Recording:
    """Each categorical column becomes a group with a column for every category but one, the reference.

    The reference is the first of two categories, so that 0 and 1 keep their meaning, and the commonest of more.
    `labels` then lists the reference first, and the others in the order of their columns.
    """
    series = recording.series
    if "categorical" not in series.types:
        return recording
    columns: list[np.ndarray] = []
    names: list[str] = []
    owners: list[int] = []
    groups, labels = dict(recording.groups), {}
    for owner, (name, column) in enumerate(zip(series.names, series.values.T, strict=True)):
        made = {name: column}
        if series.types[owner] == "categorical":
            if name in recording.groups:
                raise InputError(
                    f"{name!r} is in both {flag('categorical')} and {flag('group')}; a category stands alone"
                )
            codes, counts = np.unique(column[~np.isnan(column)].astype(int), return_counts=True)
            reference = codes[counts.argmax() if len(codes) > 2 else 0]
            others = codes[codes != reference]
            labels[name] = [recording.labels[name][code] for code in (reference, *others)]
            # A tab keeps these names apart from those of a file, which never hold one.
            made = {f"{name}\t{code:03}": np.where(np.isnan(column), np.nan, column == code) for code in others}
            groups |= dict.fromkeys(made, name)
        columns += made.values()
        names += made
        owners += [owner] * len(made)
    expanded = series.replace(
        trajectories=np.split(np.column_stack(columns), np.cumsum(series.lengths)[:-1]),
        names=names,
        widths=None,
        types=[series.types[owner] for owner in owners],
        roles=[series.roles[owner] for owner in owners],
    )
    return replace(recording, series=expanded, groups=groups, labels=labels)
