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

_LONGEST_QUOTATION = 80  # characters
_MOST_LISTED = 6
_NUMBER_FORMATS: dict[str, Callable[[float], str]] = {"w": weight_text, ".1%": percent, "s": significant}


def quoted(text: str) -> str:
    """Put users' text in quotation marks, and shorten it if it is long."""
    return f"“{text}”" if len(text) <= _LONGEST_QUOTATION else f"“{text[: _LONGEST_QUOTATION - 3]}…”"


@dataclass(frozen=True)
class Message:
    """An English template with its arguments. `str` puts it into the words of the thread's language."""

    template: str
    arguments: dict[str, object] = field(default_factory=dict, hash=False)
    plural_template: str | None = None  # chosen unless the argument `count` is one
    context: str | None = field(default=None, compare=False)  # where one English word has two translations

    def __str__(self) -> str:
        """The words in the thread's language. They are kept, since many pages and rules share a message."""
        key = f"words in {LANGUAGE.get()}"
        words = self.__dict__.get(key)
        if words is None:
            words = self.__dict__[key] = self.in_words(quoted)
        return words

    def in_words(self, quote: Callable[[str], str]) -> str:
        """Write the message out. `quote` marks users' text, for formats that escape it in their own way."""
        template = translated(self.template, self.context)
        if template is None:
            template = self._english_template()
        pieces = []
        for literal, name, specification, _ in _parsed_template(template):
            pieces.append(literal)
            if name is not None:
                pieces.append(_argument_text(self.arguments[name], specification or "", quote))
        return "".join(pieces)

    def _english_template(self) -> str:
        """The singular template, or the plural if there is one and `count` is not written as 1."""
        if self.plural_template is None or weight_text(cast(float, self.arguments["count"])) == "1":
            return self.template
        return self.plural_template


@dataclass(frozen=True)
class Listing:
    """An argument that names its first items, and says how many more there are."""

    items: tuple[object, ...]
    most: int | None = _MOST_LISTED  # how many items to name; None names them all
    separator: Message = field(default_factory=lambda: msg(", "))


@cache
def _parsed_template(template: str) -> list[tuple[str, str | None, str | None, str | None]]:
    """Split a template into pieces of (literal text, field name, specification, conversion)."""
    return list(Formatter().parse(template))


def _listing_text(listing: Listing, specification: str, quote: Callable[[str], str]) -> str:
    named = [_argument_text(item, specification, quote) for item in listing.items[: listing.most]]
    text = str(listing.separator).join(named)
    others = len(listing.items) - len(named)
    return str(msg("{items} and {count} more", items=text, count=others)) if others else text


def _argument_text(value: object, specification: str, quote: Callable[[str], str]) -> str:
    """Write one argument of a message, by its field's specification as this module's docstring lists them."""
    if isinstance(value, _Later):
        value = value.make()
    if isinstance(value, Message):
        value = str(value) if quote is quoted else value.in_words(quote)
    elif isinstance(value, tuple | list | Listing):
        listing = value if isinstance(value, Listing) else Listing(tuple(value))
        return _listing_text(listing, specification, quote)
    if specification == "q":
        return quote(str(value))
    if isinstance(value, str) or not isinstance(value, Real):
        return format(value, specification)
    if specification in _NUMBER_FORMATS:
        return _NUMBER_FORMATS[specification](float(value))
    if not specification:
        return f"{value:,}" if isinstance(value, Integral) else shown(float(value))
    return format(value, specification)


def msg(template: str, /, **arguments: object) -> Message:
    """Make a message. The template must be a literal, and needs a translation in each catalogue."""
    return Message(template, arguments)


def in_context(context: str, template: str, /) -> Message:
    """Make a message whose English has several translations. The context says which one is meant."""
    return Message(template, context=context)


def plural(one: str, many: str, count: float, /, **arguments: object) -> Message:
    """A message with a singular and a plural template, which both call the number `count`."""
    return Message(one, {"count": count, **arguments}, many)


def as_is(text: str) -> Message:
    """Wrap users' own text, or a figure, for use where a message is expected. It is never translated."""
    return Message("{text}", {"text": text})


@dataclass(frozen=True)
class _Later:
    make: Callable[[], Message]


def later(make: Callable[[], Message]) -> Message:
    """Put off making a costly message until it is shown, which may be never."""
    return Message("{text}", {"text": _Later(make)})


def joined(parts: Iterable[object], separator: Message) -> Message:
    return Message("{parts}", {"parts": Listing(tuple(parts), None, separator)})


def sentences(*parts: Message | None) -> Message:
    """Join whole sentences into one message, skipping any that is None."""
    return joined(filter(None, parts), msg(" "))


def about_file(file: str, message: Message) -> Message:
    return msg("{file}: {message}", file=file, message=message)


def rows_phrase(weight: float) -> Message:
    """Say a weight as a whole number of rows, such as "12 rows".

    The fraction that missing values leave is for a node's working to explain.
    """
    if 1e-6 < weight < 0.5:
        return msg("under 1 row")
    return plural("{count} row", "{count} rows", round(weight))


def exact_rows_phrase(weight: float) -> Message:
    """Say a weight as a number of rows with its fraction, such as "12.5 rows"."""
    return plural("{count:w} row", "{count:w} rows", weight)


def leaves_phrase(count: int) -> Message:
    return plural("{count} leaf", "{count} leaves", count)
