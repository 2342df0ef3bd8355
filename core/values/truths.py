"""The ways in which programs and people write true and false."""

from collections.abc import Iterable, Iterator, Sequence

Pair = tuple[str, str]  # the word for false, and the word for true
TRUE_AND_FALSE = ("false", "true")
DIGITS = ("0", "1")
PAIRS = (TRUE_AND_FALSE, DIGITS, ("no", "yes"), ("f", "t"), ("n", "y"), ("否", "是"))
_INITIALS = ("f", "t", "n", "y")


def truth_of(word: str, pairs: Iterable[Pair] = PAIRS) -> bool | None:
    """What a word means in any letter case, or None if it is no word for true or false."""
    lowered = word.casefold()
    for false_word, true_word in pairs:
        if lowered in (false_word, true_word):
            return lowered == true_word
    return None


def _spellings(truth: bool, pairs: Iterable[Pair]) -> Iterator[str]:
    """Yield the usual spellings of true or of false, such as yes, Yes and YES."""
    for false_word, true_word in pairs:
        word = true_word if truth else false_word
        if word.isdigit():
            yield from (word, f"{word}.0")
        else:
            yield from (word, word.title(), word.upper())


def _aliases_from_pairs(values: Sequence[str], pairs: Sequence[Pair]) -> dict[str, str]:
    """Map the spellings of each truth to the value that means it, if just one of the values does."""
    value_by_spelling: dict[str, str] = {}
    for truth in (False, True):
        matching = [value for value in values if truth_of(value, pairs) is truth]
        if len(matching) == 1:
            value_by_spelling |= {
                form: matching[0] for form in _spellings(truth, pairs) if form != matching[0]
            }
    return value_by_spelling


def aliases_of_format_3(values: Sequence[str]) -> dict[str, str]:
    """Map other spellings of true and false to a column's values, as a model of format 3 or earlier does.

    Such a model knows only true, false, 1 and 0, and only in a column with nothing else.
    """
    pairs = TRUE_AND_FALSE, DIGITS
    meanings = {truth_of(value, pairs) for value in values[:3]}  # A third value already rules it out.
    return _aliases_from_pairs(values, pairs) if len(meanings - {None}) == len(values) else {}


def aliases(values: Sequence[str]) -> dict[str, str]:
    """Map other spellings of true and false to a column's own values.

    All spellings count if the column has nothing else. A lone F or N may be an initial, so it has none.
    Among other values, only the letter case of true and false is free, which loaders change.
    """
    if len(values) <= 2:
        lowered = {value.casefold() for value in values}
        is_initial = len(values) == 1 and values[0].casefold() in _INITIALS
        if len(lowered) == len(values) and not is_initial and any(lowered <= set(pair) for pair in PAIRS):
            return _aliases_from_pairs(values, PAIRS)
    short = [value for value in values if len(value) <= len("false")]
    return aliases_of_format_3(values) or _aliases_from_pairs(short, [TRUE_AND_FALSE])


TRUTHS_AS_NUMBERS = {word: float(truth) for truth in (False, True) for word in _spellings(truth, PAIRS)}
