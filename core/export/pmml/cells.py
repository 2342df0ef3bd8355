"""Translate the steps that read a column into derived fields."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import assert_never
from xml.etree.ElementTree import Element

from gainly.core.export.codes import Codes
from gainly.core.export.pmml.elements import (
    Fields,
    apply,
    element,
    if_known,
    looked_up,
    name_of,
    or_else,
    reference,
)
from gainly.core.export.pmml.times import Moment, read_date, read_duration
from gainly.core.models import reading_steps as read
from gainly.core.preparing.binning import LARGEST
from gainly.core.preparing.features import BinnedFeature
from gainly.core.reading.numbers import INFINITIES
from gainly.core.support.names import free_name
from gainly.core.values.notations import DAY
from gainly.core.values.numbers import spelled

_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?$"
# Its groups hold a number's sign, whole part and fraction, without leading or trailing zeros.
_WITHOUT_ZEROS = r"^\+?(-?)0*([0-9]*)(?:\.0*|(\.[0-9]*[1-9])0*)?$"
_SPACES = r" \u00a0\u2009\u202f'\u2019"  # Spaces and apostrophes can group thousands.
_NEAR_A_THOUSAND = 100  # Where a tree cuts this high, 1.234 may be a grouped number.


def is_plain_number(column: read.Reading) -> bool:
    """Whether a scorer can read a column's cells itself. All others are taken as text."""
    step = column.step(read.ReadNumber)
    return step is not None and step.decimal == "." and not step.is_written_out and not step.words


def _escaped(characters: str) -> str:
    """Write characters so that neither a pattern nor XML gives them a meaning."""
    units = characters.encode("utf-16-be").hex()  # Java writes an emoji as two units.
    return "".join(f"\\u{units[start : start + 4]}" for start in range(0, len(units), 4))


def _digits(fields: Fields, name: str, text: Element, step: read.ReadNumber, may_group: bool) -> Element:
    """Add the fields that turn text such as ($1,200.50) into -1200.50.

    Under a decimal comma, 1.234 can mean two things. If `may_group` says that it may be in the thousands, it
    is made unreadable.
    """
    unit = f"(?:{_escaped(step.notation.unit)})?" if step.notation.unit else ""
    amount = rf"^([-+(]?)\h?{unit}\h?([-+(]?)\h?([0-9.,][0-9.,eE+{_SPACES}-]*?)\h?\)?\h?{unit}\h?\)?$"
    bare = apply("replace", apply("replace", or_else(text, "?"), r"\u2212", "-"), amount, "$1$2$3")
    if unit:  # Accounts write zero as a dash beside the currency.
        bare = apply("replace", bare, rf"^(?!-$){unit}\h*-\h*{unit}$", "0")
    bare = fields.text(f"{name} without a unit", apply("replace", bare, r"^\(", "-"))
    marks = f"[{step.grouping}{_SPACES}]"
    grouped = rf"^[+-]?[1-9]([0-9]{{0,2}}|[0-9]?(,[0-9][0-9])+)({marks}[0-9]{{3}})+([{step.decimal}][0-9]*)?$"
    digits = apply(
        "if", apply("matches", bare, grouped), apply("replace", bare, f"([0-9]){marks}", "$1"), bare
    )
    if step.decimal == ",":
        digits = apply("replace", digits, ",", ".")
    if step.decimal == "," and not step.is_written_out:  # A loader may have turned 1,234 into 1.234 already.
        has_one_point = apply("matches", bare, r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$")
        digits = apply("if", has_one_point, "?" if may_group else bare, digits)
    return fields.text(f"{name} in digits", digits)


def _read_number(fields: Fields, name: str, text: Element, step: read.ReadNumber, may_group: bool) -> Element:
    digits = _digits(fields, name, text, step, may_group)
    in_digits = fields.number(f"{name} from digits", apply("if", apply("matches", digits, _NUMBER), digits))
    words = step.words | {word: LARGEST if size > 0 else -LARGEST for word, size in INFINITIES.items()}
    table = {word: repr(float(number)) for word, number in words.items()}
    in_words = fields.number(f"{name} from a word", looked_up(text, table, "double"))
    return fields.number(f"{name} as a number", or_else(in_digits, in_words))


def _spellings_of(number: Decimal) -> tuple[str, str]:
    """Give the two keys of a number in a table.

    One is as `_WITHOUT_ZEROS` leaves it, after a #. The other is as Java writes a large or small number.
    """
    first, *others = map(str, number.normalize().as_tuple().digits)
    sign = "-" if number < 0 else ""
    with_exponent = f"{sign}{first}.{''.join(others) or 0}E{number.adjusted()}"
    return re.sub(_WITHOUT_ZEROS, r"#\1\2\3", f"{number:f}"), with_exponent


def _interval(low: float | None, high: float | None, closure: str) -> Element:
    ends = {key: spelled(end) for key, end in (("leftMargin", low), ("rightMargin", high)) if end is not None}
    return Element("Interval", {"closure": closure, **ends})


class Cells:
    """Adds the fields that lead from raw cells to what the tree tests. Each column is read once."""

    def __init__(self, fields: Fields) -> None:
        self._fields = fields
        self._values: dict[tuple[str, bool], Element] = {}
        self._moments: dict[str, Moment] = {}

    def _label(self, name: str, text: Element, step: read.LookUp, column: read.Reading) -> Element:
        """Add the fields that turn a category's text into the label that the tree tests."""
        fields = self._fields
        labels = list(column.feature.values)
        new = free_name("new value", labels)
        missing = free_name("missing value", labels)

        def label_in_file(label: str | None) -> str:
            return missing if label is None else label or new

        by_spelling = {spelling: label_in_file(label) for spelling, label in step.spellings.items()}
        by_spelling.setdefault("NaN", missing)  # pypmml hands pandas' missing value over as this text.
        known_label = fields.text(f"{name} by spelling", looked_up(text, by_spelling))
        if step.by_value:
            table = {
                key: label_in_file(label) for n, label in step.by_value.items() for key in _spellings_of(n)
            }
            number = apply(
                "if", apply("matches", text, _NUMBER), apply("replace", text, _WITHOUT_ZEROS, "#$1$2$3")
            )
            number = fields.text(f"{name} without zeros", if_known([text], number))
            by_value = fields.text(f"{name} by value", looked_up(number, table))
            known_label = fields.text(f"{name} by spelling or value", or_else(known_label, by_value))
        label = fields.text(
            f"{name} or a new value", if_known([text], or_else(known_label, label_in_file(step.otherwise)))
        )
        return fields.text(
            f"{name} as a label", if_known([label], _unless(apply("equal", label, missing), label))
        )

    def _derived(self, name: str, step: read.Derive) -> Element:
        values = [self._value(source) for source in step.sources]
        operation = step.derived.operation
        if step.derived.option is not None:
            mark = _escaped(step.derived.separator)
            pattern = f"(?s)^(.*{mark} ?)?{_escaped(step.derived.option)}( ?{mark}.*)?$"
            return self._fields.text(
                name, if_known(values, apply("if", apply("matches", *values, pattern), "yes", "no"))
            )
        if step.derived.symbol is None:
            value = self._moments[step.sources[0].feature.name].parts[operation]
        elif operation == "ratio":
            value = apply("if", apply("notEqual", values[1], 0), apply("/", *values))
        else:
            value = apply(step.derived.symbol, *values)
            value = apply("/", value, DAY) if step.is_of_dates else value
        return self._fields.number(name, if_known(values, value))

    def _apply_step(self, step: read.Step, value: Element, column: read.Reading, may_group: bool) -> Element:
        """Add the fields for one reading step, and give a reference to its result."""
        fields = self._fields
        name = column.feature.name
        is_text = not is_plain_number(column)
        match step:
            case read.Trim() if is_text:
                padding = f"[{_escaped(step.padding)}]"
                trimmed = apply("replace", value, f"(?s)^{padding}*(.*?){padding}*\\z", "$1")
                is_blank = apply("matches", value, f"^{padding}*\\z")
                return fields.text(f"{name} trimmed", if_known([value], _unless(is_blank, trimmed)))
            case read.MissingWords() if is_text:
                is_marker = apply("isIn", value, *(word for word in step.words if word))
                return fields.text(f"{name} if known", if_known([value], _unless(is_marker, value)))
            case read.ReadNumber() if is_text:
                result = _read_number(fields, name, value, step, may_group)
            case read.Trim() | read.MissingWords() | read.ReadNumber():
                return value  # The scorer does this itself, as the DataField tells it.
            case read.ReadDate():
                self._moments[name] = read_date(fields, name, value, step)
                result = self._moments[name].seconds
            case read.ReadDuration():
                result = read_duration(fields, name, value)
            case read.MissingNumbers():
                is_marker = apply("isIn", value, *step.numbers)
                return fields.number(f"{name} without markers", if_known([value], _unless(is_marker, value)))
            case read.MissingRange():
                is_within = apply(
                    "and", apply("greaterOrEqual", value, step.low), apply("lessOrEqual", value, step.high)
                )
                return fields.number(
                    f"{name} outside the missing range", if_known([value], _unless(is_within, value))
                )
            case read.Derive():
                return self._derived(name, step)
            case read.LookUp():
                return self._label(name, value, step, column)
            case read.RestoreCuts() | read.Fill():
                return value  # They are for the tree alone, and not for a column that is derived from this.
            case _:
                assert_never(step)
        fields.require(value, result)  # Only the steps that parse text get here, and they can fail.
        return result

    def _value(self, column: read.Reading, cuts: Sequence[float] = ()) -> Element:
        """Give a reference to a column's value, before it is filled or binned. Add its fields only once."""
        # A list of ticked options may be read both as a category and, without its look-up, as a source.
        name = column.feature.name, column.step(read.LookUp) is None
        if name not in self._values:
            may_group = max(map(abs, cuts), default=_NEAR_A_THOUSAND) >= _NEAR_A_THOUSAND
            value = reference(column.name_in_file)
            for step in column.steps:
                value = self._apply_step(step, value, column, may_group)
            self._values[name] = value
        return self._values[name]

    def tested_field(self, codes: Codes) -> str:
        """Add the fields for a column, and give the name of the one that the tree tests."""
        fields = self._fields
        column = codes.reading
        feature = codes.reading.feature
        value = self._value(column, codes.cuts)
        if restore := column.step(read.RestoreCuts):
            bins = [
                element("DiscretizeBin", _interval(widened, widened, "closedClosed"), binValue=cut)
                for widened, cut in restore.cuts.items()
            ]
            to_cut = element("Discretize", *bins, field=name_of(value), dataType="double")
            cut = fields.number(f"{feature.name} if it is a cut in 32 bits", to_cut)
            value = fields.number(f"{feature.name} as tested", or_else(cut, value))
        if fill := column.step(read.Fill):
            add = fields.text if codes.is_category else fields.number
            filling = free_name("new value", list(feature.values)) if fill.value == read.NEW else fill.value
            value = add(f"{feature.name} filled", or_else(value, filling))
        if isinstance(feature, BinnedFeature):
            ends = zip((None, *feature.edges), (*feature.edges, None), feature.values, strict=True)
            bins = [
                element("DiscretizeBin", _interval(low, high, "openClosed"), binValue=label)
                for low, high, label in ends
            ]
            value = fields.text(f"{feature.name} binned", element("Discretize", *bins, field=name_of(value)))
        return name_of(value)


def _unless(condition: Element, value: Element) -> Element:
    """Make an expression that is `value`, but is missing where the condition holds."""
    return apply("if", apply("not", condition), value)
