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
_READ_IN_PIECES = re.compile("[]&\n\U00010000-\U0010ffff]")


def element(tag: str, /, *children: Element, text: str | None = None, **attributes: str | float) -> Element:
    written = {key: value if isinstance(value, str) else spelled(value) for key, value in attributes.items()}
    made = Element(tag, written)
    made.extend(children)
    made.text = text
    return made


def document_text(root: Element) -> str:
    """Write a document. Java's parser gives some texts in pieces, of which pypmml keeps only the last."""

    def in_one_piece(match: re.Match[str]) -> str:
        start, text = match.groups()
        return f"{start}<![CDATA[{unescape(text)}{END_OF_CDATA}" if _READ_IN_PIECES.search(text) else match[0]

    indent(root)
    body = _TEXT_OF_A_VALUE.sub(in_one_piece, tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def reference(field: str) -> Element:
    return element("FieldRef", field=field)


def name_of(field: Element) -> str:
    return field.attrib["field"]


def _expression(value: Expression) -> Element:
    if isinstance(value, Element):
        return deepcopy(value)  # Each use is indented on its own.
    if isinstance(value, str):
        return element("Constant", text=value, dataType="string")
    return element("Constant", text=repr(float(value)), dataType="double")


def apply(function: str, *arguments: Expression) -> Element:
    """Call a function. pypmml takes an empty constant for a missing one, so no argument may be empty."""
    return element("Apply", *map(_expression, arguments), function=function)


def total(first: Expression, *others: Expression) -> Element:
    result = _expression(first)
    for other in others:
        result = apply("+", result, other)
    return result


def if_known(fields: Iterable[Element], value: Element) -> Element:
    """JPMML's functions refuse a missing argument. Without a third argument, "if" gives a missing value."""
    for field in fields:
        value = apply("if", apply("isNotMissing", field), value)
    return value


def or_else(field: Element, otherwise: Expression) -> Element:
    return apply("if", apply("isNotMissing", field), field, otherwise)


def looked_up(field: Element, table: Mapping[str, str], data_type: str = "string") -> Element:
    """A text's entry in a table. It is missing if there is none."""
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
        """Add a field, and return a reference to it. An expression that gives digits becomes a number."""
        return self._add(name, expression, "continuous", "double")

    def text(self, name: str, expression: Element) -> Element:
        return self._add(name, expression, "categorical", "string")

    def require(self, text: Element, value: Element) -> None:
        """Give no prediction for a row that has the text, but no value from it."""
        self.checks.append(apply("or", apply("isMissing", text), apply("isNotMissing", value)))
