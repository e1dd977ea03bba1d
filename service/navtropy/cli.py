"""The `navtropy` command: it finds the subcommand, and turns faults into one line."""

import gc
import logging
import os
import signal
import sys
from importlib import import_module
from typing import Annotated, NoReturn, TextIO

import typer

from navtropy.errors import NavtropyError
from navtropy.terminal import printable

COMMANDS = (
    *("demo", "serve", "analyze", "export", "check", "simulate"),
    *("test-alert", "alerts", "mark", "accept", "mute", "unmute", "compare"),
)
"""Each is a function in `navtropy.commands`, in a module of its name, with `_` for `-`."""


def main() -> NoReturn:
    # The algebra is sparse or small, and idle BLAS threads spin. Read when numpy is first loaded.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    _start_logging()
    arguments = sys.argv[1:] or ["--help"]
    if arguments[0] not in ("serve", "demo"):
        gc.set_threshold(100_000)  # Most objects of a short run are libraries', and never garbage.
        if not sys.stderr.isatty():  # Nobody is waiting, and a script expects only faults there.
            logging.getLogger("navtropy.native").setLevel(logging.WARNING)
    try:
        status = _application(arguments[0])(arguments, "navtropy", standalone_mode=False)
        sys.stdout.flush()
    except typer.TyperException as error:
        command = f"navtropy {arguments[0]}" if arguments[0] in COMMANDS else "navtropy"
        _fail(f"{' '.join(error.format_message().split())} (see {command} --help)", status=2)
    except NavtropyError as error:
        _fail(str(error))
    except OSError as error:
        # If it was standard output that failed, Python would try it once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if isinstance(error, BrokenPipeError):  # The reader, such as `head`, has all it wants.
            sys.exit(128 + signal.SIGPIPE)
        cause = error.strerror or str(error)
        _fail(f"{error.filename}: {cause}" if error.filename else cause)
    except MemoryError:
        _fail("out of memory: give it less input at a time, or lower the limits in [counts]")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    gc.freeze()  # Or Python would search them all for garbage on its way out.
    sys.exit(status)


def _application(first_argument: str) -> typer.Typer:
    application = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,  # Their tracebacks can show secrets in local variables.
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    application.callback()(_root)
    # A command does not wait for the libraries of the others.
    wanted = [name for name in COMMANDS if name == first_argument] or COMMANDS
    for name in () if first_argument == "--version" else wanted:
        function = name.replace("-", "_")
        application.command(name)(getattr(import_module(f"navtropy.commands.{function}"), function))
    return application


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"navtropy {version('navtropy')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Learn how visitors move through a web site, and say when that changes and where."""


class _Formatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        return printable(super().formatMessage(record))


class _Handler(logging.StreamHandler[TextIO]):
    def emit(self, record: logging.LogRecord) -> None:
        self.stream = sys.stderr  # A progress bar replaces it, to keep lines above the bar.
        super().emit(record)


def _start_logging() -> None:
    handler = _Handler()
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("navtropy").setLevel(logging.INFO)


def _fail(message: str, status: int = 1) -> NoReturn:
    print(f"navtropy: {printable(message)}", file=sys.stderr)
    sys.exit(status)
