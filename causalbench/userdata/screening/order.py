"""An order of variables that comes from their values alone.

Methods draw their random numbers by position. Solving in this order, and undoing it afterwards, makes the result the
same whatever the columns' order and names in the file.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from causalbench.data.series import Series


def columns_in_own_order(variables: Mapping[str, Sequence[int]], keys: np.ndarray) -> dict[str, list[int]]:
    """The variables and the columns of each, both ordered by the columns' `keys`."""
    members = {name: sorted(columns, key=lambda column: keys[column]) for name, columns in variables.items()}
    return dict(sorted(members.items(), key=lambda member: keys[member[1][0]]))


def grouped(series: Series, members: Mapping[str, Sequence[int]]) -> Series:
    """The columns of `series` as these variables."""
    ordered = series.select([column for columns in members.values() for column in columns])
    firsts = [columns[0] for columns in members.values()]
    types, roles = ([each[first] for first in firsts] for each in (series.types, series.roles))
    widths = [len(columns) for columns in members.values()]
    return ordered.replace(names=list(members), widths=widths, types=types, roles=roles)
