"""How to speak of a series in the user's terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Legend:
    """Each mapping is by variable."""

    units: Mapping[str, str] = field(default_factory=dict)
    categories: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The category that has no column, and then those that do."""
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The names of a group's columns."""

    def columns(self, variable: str) -> list[str]:
        if variable in self.categories:
            return [f"{variable} = {label}" for label in self.categories[variable][1:]]
        return list(self.groups.get(variable, [variable]))
