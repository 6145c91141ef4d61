"""How to speak of a series in the user's terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Legend:
    """Each mapping is by variable. A graph keeps the fields in its `details`."""

    units: Mapping[str, str] = field(default_factory=dict)
    categories: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The category that has no column, and then those that do."""
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The names of a group's columns."""
    step_seconds: float | None = None
    differenced: bool = False
    """Whether the values are the changes from step to step."""

    def as_analysed(self, name: str) -> str:
        return f"each step's change in {name}" if self.differenced and not self.category(name) else name

    def category(self, name: str) -> tuple[str, str, str] | None:
        """For a column of a categorical variable, or such a variable of one column: it, the reference and the label."""
        for variable, (reference, *others) in self.categories.items():
            for label in others:
                if name in (variable, f"{variable} = {label}"):
                    return variable, reference, label
        return None

    def columns(self, variable: str) -> list[str]:
        if variable in self.categories:
            return [f"{variable} = {label}" for label in self.categories[variable][1:]]
        return list(self.groups.get(variable, [variable]))
