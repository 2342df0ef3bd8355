"""How numbers are spelled in labels and on screen, and read from what people type."""

import math
import re

from gainly.core.errors import GainlyError, quoted


def spelled(number: float) -> str:
    """The shortest text that reads back as this very number: 3 rather than 3.0."""
    return repr(float(number) + 0.0).removesuffix(".0")


def weight_text(weight: float) -> str:
    """A number of rows, which missing values can make fractional."""
    if abs(weight - round(weight)) < 1e-6 or weight >= 1000:
        return f"{weight:,.0f}"
    return f"{weight:.4g}"


def rows_text(weight: float) -> str:
    text = weight_text(weight)
    return f"{text} row" if text == "1" else f"{text} rows"


def number_list(text: str) -> list[float]:
    """Typed numbers, apart by commas, semicolons or spaces. Text that could be meant two ways is refused."""
    mixed = re.search(r"\d,\d", text) and re.search(r"[\d,;]\s+[-+.\d]|;", text)
    if doubtful := mixed or re.search(r"\d,0\d", text):
        raise GainlyError(
            f"{quoted(text)} is unclear near {quoted(doubtful.group())}. Write a point for decimals, no "
            "thousands marks, and a comma and a space between numbers: 0.5, 20, 1000."
        )
    numbers = []
    for word in re.findall(r"[^\s,;]+", text.replace("−", "-")):
        if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?", word) or math.isinf(float(word)):
            raise GainlyError(f"{quoted(word)} is not a number. Write numbers such as 0.5, 20, 1000.")
        numbers.append(float(word))
    return numbers
