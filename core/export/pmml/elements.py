"""PMML's elements and expressions, and the list of derived fields."""

import re
from collections.abc import Iterable, Mapping
from copy import deepcopy
from xml.etree.ElementTree import Element, indent, tostring
from xml.sax.saxutils import unescape

from gainly.core.support.names import free_name
from gainly.core.values.numbers import spelled

Expression = Element | float | str
END_OF_CDATA = "]]>"
_TEXT_OF_A_VALUE = re.compile(r"(<(?:Constant|cell|value)(?: [^>]*)?>)([^<]+)")
# The characters at which Java's parser breaks a text into pieces, unless the text is in CDATA.
_READ_IN_PIECES = re.compile("[]&\n\U00010000-\U0010ffff]")


def element(tag: str, /, *children: Element, text: str | None = None, **attributes: str | float) -> Element:
    """Make an XML element. An attribute that is a number is written as text."""
    as_text = {key: value if isinstance(value, str) else spelled(value) for key, value in attributes.items()}
    new_element = Element(tag, as_text)
    new_element.extend(children)
    new_element.text = text
    return new_element


def document_text(root: Element) -> str:
    """Write an XML document as text.

    Java's parser gives some texts in pieces, of which pypmml keeps only the last. Those are put in CDATA.
    """

    def in_one_piece(match: re.Match[str]) -> str:
        start, text = match.groups()
        return f"{start}<![CDATA[{unescape(text)}{END_OF_CDATA}" if _READ_IN_PIECES.search(text) else match[0]

    indent(root)
    body = _TEXT_OF_A_VALUE.sub(in_one_piece, tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def reference(field: str) -> Element:
    return element("FieldRef", field=field)


def name_of(field: Element) -> str:
    """Give the name of the field that a FieldRef refers to."""
    return field.attrib["field"]


def _expression(value: Expression) -> Element:
    if isinstance(value, Element):
        return deepcopy(value)  # Each use is indented on its own.
    if isinstance(value, str):
        return element("Constant", text=value, dataType="string")
    return element("Constant", text=repr(float(value)), dataType="double")


def apply(function: str, *arguments: Expression) -> Element:
    """Make a call of one of PMML's functions. Numbers and texts become constants.

    pypmml takes an empty constant for a missing one, so no argument may be empty.
    """
    return element("Apply", *map(_expression, arguments), function=function)


def total(first: Expression, *others: Expression) -> Element:
    result = _expression(first)
    for other in others:
        result = apply("+", result, other)
    return result


def if_known(fields: Iterable[Element], value: Element) -> Element:
    """Make an expression that is `value` if all the fields are known, and is missing otherwise.

    JPMML's functions refuse a missing argument. Without a third argument, "if" gives a missing value.
    """
    for field in fields:
        value = apply("if", apply("isNotMissing", field), value)
    return value


def or_else(field: Element, otherwise: Expression) -> Element:
    """Make an expression that is the field's value, or `otherwise` where that is missing."""
    return apply("if", apply("isNotMissing", field), field, otherwise)


def looked_up(field: Element, table: Mapping[str, str], data_type: str = "string") -> Element:
    """Make an expression that looks up a field's text in a table. It is missing if there is no entry."""
    rows = (
        element("row", element("cell", text=cell), element("value", text=value))
        for cell, value in table.items()
    )
    pair = element("FieldColumnPair", field=name_of(field), column="cell")
    return element("MapValues", pair, element("InlineTable", *rows), outputColumn="value", dataType=data_type)


class Fields:
    """The derived fields of a document, each after those that it uses."""

    def __init__(self, taken_names: Iterable[str]) -> None:
        self.derived: list[Element] = []
        self.checks: list[Element] = []  # Each is true if a cell is missing or can be read.
        self._taken = list(taken_names)

    def _add(self, name: str, expression: Element, optype: str, data_type: str) -> Element:
        name = free_name(name, self._taken)
        self._taken.append(name)
        self.derived.append(element("DerivedField", expression, name=name, optype=optype, dataType=data_type))
        return reference(name)

    def number(self, name: str, expression: Element) -> Element:
        """Add a numeric field, and return a reference to it. An expression that gives digits is converted."""
        return self._add(name, expression, "continuous", "double")

    def text(self, name: str, expression: Element) -> Element:
        """Add a field of text, and return a reference to it."""
        return self._add(name, expression, "categorical", "string")

    def require(self, text: Element, value: Element) -> None:
        """Add a check that denies a prediction to a row which has the text, but no value read from it."""
        self.checks.append(apply("or", apply("isMissing", text), apply("isNotMissing", value)))
