"""What Gainly says: whole sentences with named arguments, put into words only when they are shown.

A template is always a literal in a call of `msg` or `plural`. Its fields take Python's format
specifications, and three more: `q` quotes users' text, `w` writes a weight of rows, and `s` rounds a measured
figure. `.1%` never rounds a share to none or all. A number without a specification is written as on screen,
and a tuple or list as a listing.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from numbers import Integral, Real
from string import Formatter
from typing import cast

from gainly.core.i18n.languages import LANGUAGE, translated
from gainly.core.values.numbers import percent, shown, significant, weight_text

_LONGEST_QUOTATION = 80
_LISTED = 6
_FIGURES: dict[str, Callable[[float], str]] = {"w": weight_text, ".1%": percent, "s": significant}


def quoted(text: str) -> str:
    return f"“{text}”" if len(text) <= _LONGEST_QUOTATION else f"“{text[: _LONGEST_QUOTATION - 3]}…”"


@dataclass(frozen=True)
class Message:
    template: str
    arguments: dict[str, object] = field(default_factory=dict, hash=False)
    plural_template: str | None = None  # chosen unless the argument `count` is one
    context: str | None = field(default=None, compare=False)  # where one English word has two translations

    def __str__(self) -> str:
        """The words in the thread's language. They are kept, since many pages and rules share a message."""
        key = f"words in {LANGUAGE.get()}"
        if (words := self.__dict__.get(key)) is None:
            words = self.__dict__[key] = self.in_words(quoted)
        return words

    def in_words(self, quote: Callable[[str], str]) -> str:
        """Write the message out. `quote` marks users' text, for formats that escape it in their own way."""
        template = translated(self.template, self.context)
        if template is None:
            is_one = self.plural_template is None or weight_text(cast(float, self.arguments["count"])) == "1"
            template = self.template if is_one else str(self.plural_template)
        return "".join(
            [
                literal
                if name is None
                else literal + _written(self.arguments[name], specification or "", quote)
                for literal, name, specification, _ in _fields(template)
            ]
        )


@dataclass(frozen=True)
class Listing:
    """An argument that names its first items, and says how many more there are."""

    items: tuple[object, ...]
    most: int | None = _LISTED
    separator: Message = field(default_factory=lambda: msg(", "))


@cache
def _fields(template: str) -> list[tuple[str, str | None, str | None, str | None]]:
    return list(Formatter().parse(template))


def _listed(listing: Listing, specification: str, quote: Callable[[str], str]) -> str:
    named = [_written(item, specification, quote) for item in listing.items[: listing.most]]
    text = str(listing.separator).join(named)
    others = len(listing.items) - len(named)
    return str(msg("{items} and {count} more", items=text, count=others)) if others else text


def _written(value: object, specification: str, quote: Callable[[str], str]) -> str:
    if isinstance(value, _Later):
        value = value.make()
    if isinstance(value, Message):
        value = str(value) if quote is quoted else value.in_words(quote)
    elif isinstance(value, tuple | list | Listing):
        return _listed(value if isinstance(value, Listing) else Listing(tuple(value)), specification, quote)
    if specification == "q":
        return quote(str(value))
    if isinstance(value, str) or not isinstance(value, Real):
        return format(value, specification)
    if specification in _FIGURES:
        return _FIGURES[specification](float(value))
    if not specification:
        return f"{value:,}" if isinstance(value, Integral) else shown(float(value))
    return format(value, specification)


def msg(template: str, /, **arguments: object) -> Message:
    return Message(template, arguments)


def in_context(context: str, template: str, /) -> Message:
    return Message(template, context=context)


def plural(one: str, many: str, count: float, /, **arguments: object) -> Message:
    """A message with a singular and a plural template, which both call the number `count`."""
    return Message(one, {"count": count, **arguments}, many)


def as_is(text: str) -> Message:
    """Users' own text, or a figure, where a message is expected. It is never translated."""
    return Message("{text}", {"text": text})


@dataclass(frozen=True)
class _Later:
    make: Callable[[], Message]


def later(make: Callable[[], Message]) -> Message:
    """A message that is costly to make, and may never be shown."""
    return Message("{text}", {"text": _Later(make)})


def joined(parts: Iterable[object], separator: Message) -> Message:
    return Message("{parts}", {"parts": Listing(tuple(parts), None, separator)})


def sentences(*parts: Message | None) -> Message:
    return joined(filter(None, parts), msg(" "))


def about_file(file: str, message: Message) -> Message:
    return msg("{file}: {message}", file=file, message=message)


def rows_phrase(weight: float) -> Message:
    """A number of rows on screen. The fraction that missing values leave is for the working to explain."""
    if 1e-6 < weight < 0.5:
        return msg("under 1 row")
    return plural("{count} row", "{count} rows", round(weight))


def exact_rows_phrase(weight: float) -> Message:
    return plural("{count:w} row", "{count:w} rows", weight)


def leaves_phrase(count: int) -> Message:
    return plural("{count} leaf", "{count} leaves", count)
