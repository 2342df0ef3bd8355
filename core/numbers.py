"""How numbers are spelled in labels and on screen."""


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
