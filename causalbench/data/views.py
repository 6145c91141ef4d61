"""Text, figures and networks are made by `causalbench.report.export`, which takes long to import."""

import pkgutil
from collections.abc import Callable
from typing import Any


def view(name: str) -> Callable[..., Any]:
    """The function "module:name" of that package, loaded when it is first needed, as pandas loads its plotting."""
    return pkgutil.resolve_name(f"causalbench.report.export.{name}")
