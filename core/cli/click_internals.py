"""All that relies on private parts of click. tests/unit/test_internals.py fails if it moves them."""

import click

from gainly.core.i18n.languages import translated
from gainly.core.i18n.messages import msg

# These are click's words. They stand here so that the catalogue has them.
CLICKS_WORDS = (
    msg("Usage:"),
    msg("Options"),
    msg("Commands"),
    msg("required"),
    msg("default: {default}", default=""),
    msg("Error: {message}", message=""),
    msg("Try '{command} {option}' for help.", command="", option=""),
    msg("Missing argument"),
    msg("Missing option"),
    msg("No such command {name!r}.", name=""),
    msg("No such option {name!r}.", name=""),
    msg("Invalid value for {param_hint}: {message}", param_hint="", message=""),
)


def translate_click() -> None:
    """Make click write its own words in the thread's language.

    It would take them from gettext's one global catalogue, which cannot follow a thread.
    """
    for module in (click.core, click.decorators, click.exceptions, click.formatting):
        vars(module)["_"] = lambda text: translated(text) or text
