"""The language that messages are put into. Each thread has its own, and starts in English."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.resources import files

LANGUAGES = {"en": "English", "zh": "中文"}
LANGUAGE = ContextVar("language", default="en")


def _singular(forms: object) -> str:
    """The first form of a catalogue entry's text, which Babel gives as a sequence if it has a plural."""
    return str(forms[0] if isinstance(forms, tuple | list) else forms)


@cache
def catalogue(language: str) -> Mapping[tuple[str, str | None], str]:
    """Load a language's translations, keyed by their English template and its context.

    A message with a plural is keyed by its singular, and has one translation for any count.
    """
    if language == "en":
        return {}
    from babel.messages.pofile import read_po

    with files(__package__).joinpath(f"{language}.po").open("rb") as file:
        return {
            (_singular(entry.id), entry.context): _singular(entry.string)
            for entry in read_po(file)
            if entry.id
        }


def translated(template: str, context: str | None = None) -> str | None:
    """Translate an English template into the thread's language. Without a translation, give None."""
    return catalogue(LANGUAGE.get()).get((template, context))


def language_of(tag: str | None) -> str | None:
    """The language of a tag such as zh-CN, or None if Gainly does not have it."""
    key = (tag or "").replace("_", "-").partition("-")[0].lower()
    return key if key in LANGUAGES else None


@contextmanager
def speaking(language: str) -> Iterator[None]:
    """Put this thread's messages into another language inside a `with` block."""
    token = LANGUAGE.set(language)
    try:
        yield
    finally:
        LANGUAGE.reset(token)
