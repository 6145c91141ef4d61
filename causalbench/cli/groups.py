"""Flags that are declared once, as the fields of a dataclass, for the commands that take them."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each parameter that is a dataclass, and give the command an instance of it."""
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: one.annotation for name, one in parameters.items() if is_dataclass(one.annotation)}

    @functools.wraps(command)
    def grouped(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})
        command(**given)

    flags: list[inspect.Parameter] = []
    for name, parameter in parameters.items():
        flags += inspect.signature(groups[name]).parameters.values() if name in groups else [parameter]
    flags = [flag.replace(kind=flag.KEYWORD_ONLY) for flag in flags]
    grouped.__signature__ = inspect.Signature(flags)  # type: ignore[attr-defined]
    grouped.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return grouped
