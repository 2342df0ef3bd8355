"""gainly compile."""

import click

from gainly.core.cli.wording import command
from gainly.core.i18n.messages import msg
from gainly.core.learners.warmup import COMPILING_NOTICE, compile_all


@command(msg("Compile all the kernels now, so that no visitor has to wait for them."))
def compile() -> None:
    compile_all(lambda: click.echo(str(COMPILING_NOTICE), err=True))
    click.echo(str(msg("All the kernels are compiled.")))
