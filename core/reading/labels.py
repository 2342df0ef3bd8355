"""Labels for a column's codes, from its file or from the recipe, such as Agree for 1."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from gainly.core.values.spellings import loosely

Range = tuple[float | None, float | None]  # Both ends belong to it, and None is an open one.
_PLAIN_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")
_MOST_LABELS_OF_A_SCALE = 3  # its two ends and its middle
_SHARE_LABELLED = 0.8  # of a column's codes, for it to be a category although some lack a label


def number_in(label: str) -> Decimal | None:
    """Give the number that a category's label spells, or None if it spells none.

    It is a Decimal, since a float would lose the end of a code of twenty digits.
    """
    return Decimal(label) if _PLAIN_NUMBER.fullmatch(label) else None


def by_value(word: str) -> Decimal | str:
    """A key under which the spellings of one number, such as 1 and 1.0, are equal."""
    number = number_in(word)
    return word if number is None else number


def bounds_of(ends: Range) -> tuple[float, float]:
    low, high = ends
    return -math.inf if low is None else low, math.inf if high is None else high


def is_within(word: str, ends: Range | None) -> bool:
    number = number_in(word)
    if ends is None or number is None:
        return False
    low, high = bounds_of(ends)
    return low <= float(number) <= high


@dataclass(frozen=True)
class Declared:
    """What an SPSS, Stata or SAS file says about one column."""

    label: str | None = None
    labels: dict[str, str] = field(default_factory=dict)  # by code, those of missing codes too
    missing: tuple[str, ...] = ()
    missing_range: Range | None = None
    measure: str | None = None  # "nominal", "ordinal" or "scale", in SPSS alone

    def is_missing(self, code: str) -> bool:
        return code in self.missing or is_within(code, self.missing_range)


def shown_labels(labels: Mapping[str, str]) -> dict[str, str]:
    """Give each code the value that stands for it in the tree.

    That is its label, unless the label could be taken for another code, as in 1 = "0" and 2 = "1" for numbers
    of children. Such a label says which code it has.
    """
    codes = set(map(by_value, labels))

    def is_another_code(code: str, label: str) -> bool:
        return by_value(label) in codes and by_value(label) != by_value(code)

    return {
        code: f"{label} [{code}]" if is_another_code(code, label) else label for code, label in labels.items()
    }


def with_labels(words: Iterable[str], labels: Mapping[str, str]) -> list[str]:
    """Replace the codes among a column's different words by their labels. Other words stay as they are."""
    words = list(words)
    shown = shown_labels(labels)
    of_codes = {by_value(code): value for code, value in shown.items()}
    of_labels = {by_value(label): shown[code] for code, label in labels.items()}
    present = set(map(by_value, words))
    holds_labels = present & (of_labels.keys() - of_codes.keys()) and not present & (
        of_codes.keys() - of_labels.keys()
    )
    known = of_labels if holds_labels else of_codes
    return [known.get(by_value(word), word) for word in words]


def reworded_labels(file_labels: Mapping[str, str], labels: Mapping[str, str]) -> dict[str, str]:
    """Give the code of each of the training file's labels that the recipe has put in other words."""
    in_use = set(labels.values())
    return {
        label: code
        for code, label in file_labels.items()
        if code in labels and label not in in_use and number_in(label) is None
    }


def matching_codes(labels: Mapping[str, str], others: Mapping[str, str]) -> dict[str, str]:
    """Map each code of `labels` to the code of `others` that has the same label, whatever its letter case.

    A label that several of `others` share matches only under its own code.
    """
    codes_of_label = defaultdict[str, list[str]](list)
    for code, label in others.items():
        codes_of_label[loosely(label)].append(code)
    matches = {}
    for code, label in labels.items():
        candidates = codes_of_label[loosely(label)]
        if code in candidates:
            matches[code] = code
        elif len(candidates) == 1:
            matches[code] = candidates[0]
    return matches


def numbers_of_labels(labels: Mapping[str, str]) -> dict[str, float]:
    """Give the number that each label in words stands for, in a column that stays a number."""
    in_words = ((label, number_in(code)) for code, label in labels.items() if number_in(label) is None)
    return {label: float(number) for label, number in in_words if number is not None}


def name_categories(labels: Mapping[str, str], codes: Collection[str], measure: str | None) -> bool:
    """Whether a column with these labels and these codes in use is a category.

    A scale that has words only at its ends is a number, and so is an age with a label for "89 or older".
    """
    worded = {by_value(code) for code, label in labels.items() if by_value(label) != by_value(code)}
    words = {label for code, label in labels.items() if by_value(code) in worded}
    unworded = [code for code in codes if by_value(code) not in worded and code not in words]
    if not worded or not unworded:
        return bool(worded)
    n_worded = len(codes) - len(unworded)
    are_most_worded = n_worded > len(unworded)
    if len(worded) <= _MOST_LABELS_OF_A_SCALE:
        numbers = [number for number in map(number_in, codes) if number is not None]
        are_ends_worded = bool(numbers) and {min(numbers), max(numbers)} <= worded
        return measure == "nominal" and are_most_worded and not are_ends_worded
    if measure in ("nominal", "ordinal"):
        return are_most_worded
    return n_worded >= _SHARE_LABELLED * len(codes)


def in_order_of_codes(labels: Mapping[str, str], codes: Iterable[str]) -> tuple[str, ...]:
    """List the values of a labelled column by their codes, from low to high. `codes` are those in use."""
    shown = shown_labels(labels)
    value_of = {by_value(code): code for code in codes if code not in shown.values()}
    value_of |= {by_value(code): value for code, value in shown.items()}
    ascending = sorted(value_of, key=lambda code: (isinstance(code, str), code))
    return tuple(dict.fromkeys(value_of[code] for code in ascending))
