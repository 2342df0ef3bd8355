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
    return next((lowered == pair[True] for pair in pairs if lowered in pair), None)


def _spellings(truth: bool, pairs: Iterable[Pair]) -> Iterator[str]:
    """Yield the usual spellings of true or of false, such as yes, Yes and YES."""
    for pair in pairs:
        word = pair[truth]
        yield from (word, f"{word}.0") if word.isdigit() else (word, word.title(), word.upper())


def _aliases(values: Sequence[str], pairs: Sequence[Pair]) -> dict[str, str]:
    """Map the spellings of each truth to the value that means it, if just one of the values does."""
    found: dict[str, str] = {}
    for truth in (False, True):
        meaning_it = [value for value in values if truth_of(value, pairs) is truth]
        if len(meaning_it) == 1:
            found |= {form: meaning_it[0] for form in _spellings(truth, pairs) if form != meaning_it[0]}
    return found


def aliases_of_format_3(values: Sequence[str]) -> dict[str, str]:
    """The aliases that a model of format 3 or earlier knows: true is 1, in a column with nothing else."""
    pairs = TRUE_AND_FALSE, DIGITS
    meanings = {truth_of(value, pairs) for value in values[:3]}
    return _aliases(values, pairs) if len(meanings - {None}) == len(values) else {}


def aliases(values: Sequence[str]) -> dict[str, str]:
    """Map other spellings of true and false to a column's own values.

    All spellings count if the column has nothing else. A lone F or N may be an initial, so it has none.
    Among other values, only the letter case of true and false is free, which loaders change.
    """
    if len(values) <= 2:
        lowered = {value.casefold() for value in values}
        is_initial = len(values) == 1 and values[0].casefold() in _INITIALS
        if len(lowered) == len(values) and not is_initial and any(lowered <= set(pair) for pair in PAIRS):
            return _aliases(values, PAIRS)
    short = [value for value in values if len(value) <= len("false")]
    return aliases_of_format_3(values) or _aliases(short, [TRUE_AND_FALSE])


TRUTHS_AS_NUMBERS = {word: float(truth) for truth in (False, True) for word in _spellings(truth, PAIRS)}
