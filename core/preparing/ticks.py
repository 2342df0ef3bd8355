"""Columns that list the ticked options of a question, such as Bus;Train."""

from collections import Counter
from typing import NamedTuple

from gainly.core.reading.table import Categorical, Column, Table, as_categorical

_SEPARATORS = (";", ",", "|")
_MOST_OPTIONS = 40
_MOST_LISTS = 5_000
_FEWEST_LISTS = 3  # different ones, of several options each


class Options(NamedTuple):
    separator: str
    names: list[str]  # the commonest first


def _options_in(cell: str, separator: str) -> list[str]:
    return cell.replace(f"{separator} ", separator).replace(f" {separator}", separator).split(separator)


def ticked_options(table: Table, name: str) -> Options | None:
    """Find the options of a column that lists several in a cell. For any other column, give None.

    The sign is that most options occur both first in a cell and after another, or both alone and in a list.
    So "Leeds, England" is no list.
    """
    column = table.columns[name]
    if not isinstance(column, Categorical) or len(column.labels) > _MOST_LISTS or table.has_labels(name):
        return None
    for separator in _SEPARATORS:
        if sum(separator in cell for cell in column.labels) < _FEWEST_LISTS:
            continue
        lists = [list(filter(None, _options_in(cell, separator))) for cell in column.labels]
        counts = Counter[str]()
        for options, n_rows in zip(lists, column.counts().tolist(), strict=True):
            counts.update(dict.fromkeys(options, n_rows))
        # Free answers under "Other" would each be an option.
        usual = [option for option, n_rows in counts.most_common(_MOST_OPTIONS) if n_rows > 1]
        first = {options[0] for options in lists if options}
        later = {option for options in lists for option in options[1:]}
        covers_most = sum(map(counts.__getitem__, usual)) > 0.8 * counts.total()
        if covers_most and 2 * len(first & later & set(usual)) >= len(usual) > 1:
            return Options(separator, usual)
    return None


def is_ticked(column: Column, option: str, separator: str) -> Categorical:
    """Give yes or no for each row, by whether its list has this option. An empty cell stays missing."""
    text = as_categorical(column)
    return text.relabelled("yes" if option in _options_in(cell, separator) else "no" for cell in text.labels)
