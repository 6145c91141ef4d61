"""The kinds of flaw that can be allowed for."""

from collections.abc import Iterable
from typing import Any

from causalbench.errors import InputError, unknown

KINDS = ("filled", "skew", "spikes", "oversampled", "subjects", "cycles", "trends", "shifts", "filtered", "missing")


def checked_kinds(asked: Any) -> tuple[str, ...]:
    """The kinds that "auto", "none", one kind or a list of kinds stands for."""
    if not isinstance(asked, Iterable):
        raise InputError(f"adjust takes 'auto', 'none' or a list of {', '.join(KINDS)}, not {asked!r}")
    names = [asked] if isinstance(asked, str) else [str(name) for name in asked]
    if names in (["auto"], ["none"]):
        return KINDS if names == ["auto"] else ()
    for name in names:
        if name in ("auto", "none"):
            raise InputError(f"adjust={name!r} stands alone; give it, or else a list of kinds")
        if name not in KINDS:
            raise unknown("kind of adjustment", name, (*KINDS, "auto", "none"))
    return tuple(kind for kind in KINDS if kind in names)
