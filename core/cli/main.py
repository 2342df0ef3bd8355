"""The `gainly` command. Bad input exits with 2 and one line, never a traceback.

Nothing slow is imported until Ctrl-C is taken care of.
"""

import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, cast

import click

from gainly.core.cli.wording import Command, Option, language_in, option
from gainly.core.host.garbage import collect_garbage_seldom, skip_last_collection
from gainly.core.i18n.languages import LANGUAGE, speaking
from gainly.core.i18n.messages import msg
from gainly.core.support.errors import GainlyError, error_message_of

# The module that defines each command, under the command's own name. It is imported only when needed.
_MODULES = {
    "train": "train",
    "predict": "predict",
    "assess": "assess",
    "export": "export",
    "sweep": "sweep",
    "monitor": "monitor",
    "exercises": "exercises",
    "mark": "exercises",
    "compile": "compile",
}


class _Refusal(click.ClickException):
    """An error that click prints as one line, before it exits with 2."""

    exit_code = 2


def _abort(*_: object) -> None:
    """Exit at once on Ctrl-C.

    An exception would be lost, or become a traceback, inside an import or the compiler.
    """
    with suppress(OSError, RuntimeError):  # It may have interrupted a write to the same stream.
        print("", msg("Aborted!"), sep="\n", file=sys.stderr, flush=True)
    os._exit(1)


def _incomplete_output(error: OSError) -> _Refusal:
    return _Refusal(str(msg("The output is incomplete ({reason}).", reason=error.strerror or str(error))))


class _Commands(Command, click.Group):
    """The group of Gainly's commands. It sets the language, and turns their errors into one line."""

    def main(self, args: Sequence[str] | None = None, *others: Any, **keys: Any) -> Any:
        arguments = sys.argv[1:] if args is None else args
        with speaking(language_in(arguments)):
            return super().main(args, *others, **keys)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"{__package__}.{_MODULES[cmd_name]}")
        return cast(click.Command, getattr(module, cmd_name))

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (GainlyError, MemoryError) as error:
            raise _Refusal(" ".join(str(error_message_of(error)).splitlines())) from error
        except BrokenPipeError:  # The pipe's reader has closed it. click then exits quietly.
            raise
        except OSError as error:
            raise _incomplete_output(error) from error

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run the command line as the whole process, taking over Ctrl-C and the standard streams."""
        signal.signal(signal.SIGINT, _abort)
        collect_garbage_seldom()
        for stream in (sys.stdout, sys.stderr):  # On Windows, a pipe would get the ANSI code page.
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        try:
            return super().__call__(*args, **kwargs)
        except OSError as error:  # such as --help on a full disk
            _incomplete_output(error).show()
            sys.exit(_Refusal.exit_code)
        finally:
            skip_last_collection()
            try:
                sys.stdout.flush()
            except OSError:  # It has been reported. Python would try again, and print a traceback.
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    about=msg("A decision-tree workbench. Without a command, open the app."),
)
@option("--host", default="127.0.0.1", show_default=True, help=msg("The address to serve the app on."))
@option("--port", type=click.IntRange(1, 65535), help=msg("By default 8501, or the next free one."))
@option(
    "--course", metavar="FOLDER", envvar="GAINLY_COURSE", help=msg("Serve a teacher's tables and lessons.")
)
@option(
    "--processes",
    type=click.IntRange(1, 64),
    default=1,
    help=msg("Serve a large class from this many processes."),
)
@click.version_option(package_name="gainly", cls=Option, about=msg("Show the version and exit."))
@click.pass_context
def main(context: click.Context, host: str, port: int | None, course: str | None, processes: int) -> None:
    context.obj = course  # `exercises` and `mark` read it.
    if context.invoked_subcommand is None:
        if course:
            os.environ["GAINLY_COURSE"] = str(Path(course).resolve())
            if not Path(course).is_dir():
                raise GainlyError(msg("There is no folder {folder:q} for the course.", folder=course))
        os.environ.setdefault("GAINLY_LANGUAGE", LANGUAGE.get())
        from gainly.core.cli.serving import serve, serve_from_several

        if processes > 1:
            serve_from_several(host, port, processes)
        else:
            serve(host, port)
