"""The settings that tuning may try for one method."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pydantic

from causalbench.errors import InputError, unknown
from causalbench.plugin.catalog import Catalog
from causalbench.plugin.component import given_options
from causalbench.plugin.declarations import is_grid
from causalbench.plugin.method import Method
from causalbench.plugin.spec import WRAPPED, format_options, format_spec


class Range(pydantic.BaseModel, extra="forbid", allow_inf_nan=False):
    """Every number from `low` to `high`, or every whole number if both are whole."""

    low: int | float
    high: int | float
    log: bool = False

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)


@dataclass(frozen=True)
class Candidate:
    method: Method
    setting: str
    """The values of the searched options, as in a SPEC."""


class Space:
    """The options that the user has left open. A wrapper that declares none is tuned through what it wraps."""

    def __init__(self, method: Method, replacements: Mapping[str, Any], catalog: Catalog) -> None:
        """`replacements` stand in for what methods declare, by name."""
        self.method, self._owner, self._catalog = method, method, catalog
        if not replacements.get(method.name, method.search_space):
            self._owner = method._used.get(str(getattr(method.options, WRAPPED, "")), method)
        self.options = _open_options(self._owner, replacements.get(self._owner.name, self._owner.search_space))
        given = self._owner.options.model_dump(mode="json")
        self.given = {option: given[option] for option in self.options}
        self.samples = [
            self.candidate({option: value}).method
            for option, values in self.options.items()
            for value in ([values.low, values.high] if isinstance(values, Range) else values)
        ]
        """One for each value, so that a faulty one is refused before any work."""

    @property
    def size(self) -> float:
        return math.prod(
            (values.high - values.low + 1 if values.whole else math.inf) if isinstance(values, Range) else len(values)
            for values in self.options.values()
        )

    def candidate(self, changes: Mapping[str, Any]) -> Candidate:
        varied = self._catalog.varied(self._owner, changes)
        values = varied.options.model_dump(mode="json")
        setting = format_options({option: values[option] for option in self.options})
        if self._owner is not self.method:
            spec = format_spec(varied.name, format_options(given_options(varied)))
            varied = self._catalog.varied(self.method, {WRAPPED: spec} if changes else {})
        return Candidate(varied, setting)


def _open_options(method: Method, declared: Any) -> dict[str, list[Any] | Range]:
    fault = InputError(
        f"the `search_space` of {method.name} must map each option to a list of values, or to a range with `low` below "
        "`high`, and above 0 if it says `log`"
    )
    if not is_grid(declared):
        raise fault
    options: dict[str, list[Any] | Range] = {}
    for option, values in declared.items():
        if option not in method.Options.model_fields:
            raise unknown(f"option in the search space of {method.name},", str(option), method.Options.model_fields)
        try:
            options[option] = found = Range(**values) if isinstance(values, Mapping) else list(values)
        except (TypeError, pydantic.ValidationError):
            raise fault from None
        if isinstance(found, Range):
            if found.low >= found.high or (found.log and found.low <= 0):
                raise fault
            if method.Options.model_fields[option].annotation is float:
                found.low = float(found.low)
    return {option: values for option, values in options.items() if option not in given_options(method)}
