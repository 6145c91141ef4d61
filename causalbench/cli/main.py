"""The entry point: the commands, and how errors, warnings and signals reach the user."""

import io
import signal
import sys
import warnings
from collections.abc import Callable
from typing import Annotated, Any

from causalbench.interrupts import ending_quietly

with ending_quietly():
    import typer

    from causalbench.cli.check import check
    from causalbench.cli.common import notify
    from causalbench.cli.compare import compare
    from causalbench.cli.discover import discover
    from causalbench.cli.doctor import doctor
    from causalbench.cli.fetch import fetch
    from causalbench.cli.listing import info, list_all
    from causalbench.cli.logs import logs
    from causalbench.cli.new_plugin import new_plugin
    from causalbench.cli.orient import orient
    from causalbench.cli.report import report
    from causalbench.cli.run import run
    from causalbench.errors import InputError, MethodError, describe
    from causalbench.plugin.catalog import load_catalog
    from causalbench.version import __version__

COMMANDS: dict[str, Callable[..., Any]] = {
    "run": run,
    "discover": discover,
    "compare": compare,
    "orient": orient,
    "report": report,
    "logs": logs,
    "list": list_all,
    "info": info,
    "check": check,
    "new-plugin": new_plugin,
    "fetch": fetch,
    "doctor": doctor,
}


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"causalbench {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Find cause and effect in data, and compare the methods that do."""


def build_app(*, with_plugins: bool = True) -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name, command in COMMANDS.items():
        _add(app, name, command)
    for name, command in load_catalog().commands.items() if with_plugins else ():
        try:
            if name in COMMANDS:
                raise InputError("the name is in use")
            # Typer reads the parameters of all commands at once, so one faulty command would break the others.
            typer.main.get_command(_add(typer.Typer(), name, command))
        except Exception as error:
            warnings.warn(f"a plugin's command {name!r} is left out: {describe(error)}", stacklevel=2)
        else:
            _add(app, name, command)
    return app


def _add(app: typer.Typer, name: str, command: Callable[..., Any]) -> typer.Typer:
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=name)
    else:
        app.command(name)(command)
    return app


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    notify(f"warning: {message}")


def main() -> None:
    warnings.showwarning = _show_warning
    # Redirected output on Windows has a code page without Greek letters or arrows.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A scheduler's SIGTERM then stops a run as tidily as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        # A built-in command loads the plugins itself, together with any loose ones.
        build_app(with_plugins=not COMMANDS.keys() & sys.argv[1:2])(prog_name="causalbench")
    except (InputError, OSError) as error:
        notify(f"error: {error}")
        sys.exit(2)
    except MethodError as error:
        notify(f"error: {error}")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
