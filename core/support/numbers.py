"""How numbers are written: one way for files and the command line, and one for the screen."""

_PLAIN_BELOW = 1e15


def spelled(number: float) -> str:
    """For files: the shortest text that reads back as this very number, 3 rather than 3.0."""
    return repr(float(number) + 0.0).removesuffix(".0")


def shown(number: float) -> str:
    """For the screen: the same digits, with the thousands grouped and a real minus sign."""
    text = f"{float(number) + 0.0:,}".removesuffix(".0") if abs(number) < _PLAIN_BELOW else spelled(number)
    return "−" + text[1:] if number < 0 else text


def weight_text(weight: float) -> str:
    """A number of rows in the working, where missing values can make it fractional."""
    if abs(weight - round(weight)) < 1e-6 or weight >= 1000:
        return f"{weight:,.0f}"
    return f"{weight:.4g}"
