"""Commands and options whose help is a message, and click's own words in the chosen language."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import click

from gainly.core.cli.click_internals import translate_click
from gainly.core.i18n.languages import LANGUAGES
from gainly.core.i18n.messages import Message, msg

Decorated = TypeVar("Decorated", bound=Callable[..., Any])

translate_click()


class _TranslatedHelp:
    """A mixin whose help text is translated each time it is read."""

    @property
    def help(self) -> str | None:
        return None if self._help is None else str(self._help)

    @help.setter
    def help(self, words: Message | str | None) -> None:
        self._help = words


class Option(_TranslatedHelp, click.Option):
    """A click option whose help is the message `about`."""

    def __init__(self, *names: Any, about: Message | None = None, **keys: Any) -> None:
        super().__init__(*names, **keys)
        self.help = about


class Command(_TranslatedHelp, click.Command):
    """A click command whose help is the message `about`, and which accepts --language."""

    def __init__(self, *names: Any, about: Message, **keys: Any) -> None:
        super().__init__(*names, **keys)
        self.help = about
        choices = click.Choice(list(LANGUAGES))
        purpose = msg("The language of messages; by default en.")
        self.params.append(Option(["--language"], type=choices, expose_value=False, about=purpose))

    def get_help_option(self, ctx: click.Context) -> click.Option | None:
        if option := super().get_help_option(ctx):  # click keeps it in the language of its first use.
            option.help = str(msg("Show this message and exit."))
        return option


def option(*names: str, help: Message | None = None, **keys: Any) -> Callable[[Decorated], Decorated]:
    return click.option(*names, cls=Option, about=help, **keys)


def command(about: Message) -> Callable[[Callable[..., None]], click.Command]:
    return click.command(cls=Command, about=about)


def language_in(arguments: Sequence[str]) -> str:
    """Find `--language` in the raw arguments, since click's help and errors need it before parsing."""
    words = []
    for argument in arguments:
        if argument.startswith("--language="):
            words.extend(argument.split("=", 1))
        else:
            words.append(argument)
    for flag, value in pairwise(words):
        if flag == "--language" and value in LANGUAGES:
            return value
    return "en"
