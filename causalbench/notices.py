"""Things that the user should know but that do not stop the work, and the wording that they share with errors."""

import contextlib
import shlex
import sys
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextvars import ContextVar
from typing import Any

_keywords: ContextVar[Collection[str] | None] = ContextVar("keywords", default=None)
_kept: ContextVar[dict[str, None] | None] = ContextVar("kept", default=None)


def notice(message: str) -> None:
    """A warning that points at the caller's own line, not at one in this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("causalbench."):
        frame, level = frame.f_back, level + 1
    if (kept := _kept.get()) is not None:
        kept[message] = None
    warnings.warn(message, stacklevel=level)


def flag(name: str, value: Any = None) -> str:
    """An option as its user writes it: `--time none` for a command, and `time='none'` in Python. True is a switch."""
    if not (keywords := _keywords.get()):
        if value is None or value is True:
            return f"--{name}"
        return f"--{name} {shlex.quote(','.join(value) if isinstance(value, list) else str(value))}"
    keyword = "sheet" if name == "array" else name.replace("-", "_")
    if keyword not in keywords and f"{keyword}s" in keywords:  # A flag that may be repeated.
        keyword += "s"
    return f"`{keyword}`" if value is None else f"{keyword}={value!r}"


@contextlib.contextmanager
def called_with(keywords: Collection[str]) -> Iterator[None]:
    """Tell `flag` the keywords of the function that the user called; a command has none. The outermost call counts."""
    outer = _keywords.get()
    token = _keywords.set(keywords if outer is None else outer)
    try:
        yield
    finally:
        _keywords.reset(token)


@contextlib.contextmanager
def keeping() -> Iterator[Iterable[str]]:
    """Warnings are shown as they come, and kept for a record. Notices are kept even if the user silences them."""
    kept: dict[str, None] = {}
    show = warnings.showwarning

    def keep(message: Warning | str, *rest: Any, **more: Any) -> None:
        kept[str(message)] = None
        show(message, *rest, **more)

    token = _kept.set(kept)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = keep
            yield kept
    finally:
        _kept.reset(token)


def listed(names: Iterable[str], most: int = 8) -> str:
    """Quoted names for a message, cut short if there are many."""
    quoted = [repr(name) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
