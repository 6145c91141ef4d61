"""Errors that a user can fix, and the wording they share."""

import difflib
import traceback
from collections.abc import Iterable
from pathlib import Path


class InputError(ValueError):
    """Bad input or usage. The message names the cause and the fix, and is shown without a traceback."""


class MethodError(RuntimeError):
    """A method raised an exception, crashed or ran out of memory."""


def unknown(what: str, name: str, valid: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    choices = sorted(valid)
    if not choices:
        return InputError(f"unknown {what} {name!r}; there are none to choose from")
    if close := difflib.get_close_matches(name, choices, n=1, cutoff=0.5):
        return InputError(f"unknown {what} {name!r}; did you mean {close[0]!r}?")
    return InputError(f"unknown {what} {name!r}; choose from {', '.join(choices)}")


def describe(error: BaseException) -> str:
    """An exception as one line."""
    text = " ".join(str(error).split())
    if isinstance(error, InputError):
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def locate(error: BaseException) -> str:
    """A plugin's exception as one line, with the last line in the plugin's folder: the one its author can act on."""
    core, text = Path(__file__).parent, describe(error)[:1000]
    frames = [(Path(frame.f_code.co_filename), line) for frame, line in traceback.walk_tb(error.__traceback__)]
    own = [(path, line) for path, line in frames if path.is_absolute() and not _is_go_between(path, core)]
    if isinstance(error, InputError | SyntaxError) or not own:
        return text
    path, line = [(path, line) for path, line in own if own[0][0].parent in path.parents][-1]
    return f"{text} (at {path.name}:{line})"


def _is_go_between(path: Path, core: Path) -> bool:
    """Whether the file is ours, or of a library through which we call a plugin."""
    return core in path.parents or not {"importlib", "pluggy", "pydantic"}.isdisjoint(path.parts[-3:-1])
