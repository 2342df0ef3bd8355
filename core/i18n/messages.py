"""What Gainly says: whole sentences with named arguments, put into words only when they are shown.

A template is always a literal in a call of `msg` or `plural`. Its fields take Python's format
specifications, and three more: `q` quotes users' text, `w` writes a weight of rows, and `s` rounds a measured
figure. `.1%` never rounds a share to none or all. A number without a specification is written as on screen,
and a tuple or list as a listing.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from numbers import Integral, Real
from string import Formatter

from gainly.core.i18n.languages import translated
from gainly.core.values.numbers import percent, shown, significant, weight_text

_LONGEST_QUOTATION = 80
_LISTED = 6


def quoted(text: str) -> str:
    return f"“{text}”" if len(text) <= _LONGEST_QUOTATION else f"“{text[: _LONGEST_QUOTATION - 3]}…”"


@dataclass(frozen=True)
class Message:
    template: str
    arguments: dict[str, object] = field(default_factory=dict, hash=False)
    plural_template: str | None = None  # chosen unless the argument `count` is one
    context: str | None = field(default=None, compare=False)  # where one English word has two translations

    def __str__(self) -> str:
        return self.in_words()

    def in_words(self, quote: Callable[[str], str] = quoted) -> str:
        """Write the message out. `quote` marks users' text, for formats that escape it in their own way."""
        count = self.arguments.get("count")
        is_one = isinstance(count, Real) and weight_text(float(count)) == "1"
        template = self.template if is_one or self.plural_template is None else self.plural_template
        template = (
            template if (translation := translated(self.template, self.context)) is None else translation
        )
        return _Wording(quote).vformat(template, (), self.arguments)


@dataclass(frozen=True)
class Listing:
    """An argument that names its first items, and says how many more there are."""

    items: tuple[object, ...]
    most: int | None = _LISTED
    separator: Message = field(default_factory=lambda: msg(", "))


class _Wording(Formatter):
    def __init__(self, quote: Callable[[str], str]) -> None:
        self._quote = quote

    def _listed(self, listing: Listing, specification: str) -> str:
        named = [self.format_field(item, specification) for item in listing.items[: listing.most]]
        text, others = str(listing.separator).join(named), len(listing.items) - len(named)
        return str(msg("{items} and {count} more", items=text, count=others)) if others else text

    def format_field(self, value: object, format_spec: str) -> str:
        if isinstance(value, tuple | list | Listing):
            return self._listed(value if isinstance(value, Listing) else Listing(tuple(value)), format_spec)
        if isinstance(value, Message):
            value = value.in_words(self._quote)
        if format_spec == "q":
            return self._quote(str(value))
        if isinstance(value, Real) and format_spec == "w":
            return weight_text(float(value))
        if isinstance(value, Real) and format_spec == ".1%":
            return percent(float(value))
        if isinstance(value, Real) and format_spec == "s":
            return significant(float(value))
        if isinstance(value, Real) and not format_spec:
            return f"{value:,}" if isinstance(value, Integral) else shown(float(value))
        return format(value, format_spec)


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
