"""The `gainly` command. Bad input exits with 2 and one line, never a traceback."""

import os
import runpy
import sys
from pathlib import Path

import click

import gainly
from gainly.core.cli.commands import predict, train
from gainly.core.cli.export import export
from gainly.core.cli.monitor import monitor
from gainly.core.cli.sweep import sweep
from gainly.core.learners.warmup import begin_warming
from gainly.core.support.errors import GainlyError, explained


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (GainlyError, MemoryError) as error:
            raise _Refusal(" ".join(str(explained(error)).splitlines())) from error


@click.group(cls=_Commands, commands=[train, predict, export, sweep, monitor], invoke_without_command=True)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to serve the app on.")
@click.option("--port", type=click.IntRange(1, 65535), help="By default 8501, or the next free one.")
@click.version_option(package_name="gainly")
@click.pass_context
def main(context: click.Context, host: str, port: int | None) -> None:
    """A decision-tree workbench. Without a command, open the app."""
    if context.invoked_subcommand is None:
        begin_warming()
        os.environ.setdefault("STREAMLIT_SERVER_SHOW_EMAIL_PROMPT", "false")
        options = ["--server.address", host, *(["--server.port", str(port)] if port else [])]
        sys.argv = ["streamlit", "run", str(Path(gainly.__file__).with_name("app.py")), *options]
        runpy.run_module("streamlit", run_name="__main__")  # As a program; core/ uses none of its code.
