"""The one error that Gainly raises for bad input."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from gainly.core.i18n.messages import Listing, Message, about_file, as_is, msg, sentences

_LEAST_SIMILARITY = 0.75  # from 0 to 1, for a column to be suggested in place of a mistyped name
_MOST_COLUMNS_LISTED = 12


class GainlyError(ValueError):
    """Bad input. The message names the cause and, where there is one, the remedy."""

    __module__ = "gainly.core"  # Pickles record a class's module. This one is public, and so never moves.

    def __init__(self, message: object = "", *details: object) -> None:
        super().__init__(str(message), *details)  # Programs read `args`, as of any ValueError.
        self.message = message if isinstance(message, Message) else as_is(str(message))


def error_message_of(error: GainlyError | MemoryError) -> Message:
    """The message to show a user for bad input or for a lack of memory."""
    if isinstance(error, GainlyError):
        return error.message
    return msg("There is not enough memory. Use fewer rows or columns.")


@contextmanager
def errors_naming_file(file: str) -> Iterator[None]:
    """Put the file's name in front of any error raised inside, unless that names the file already."""
    try:
        yield
    except GainlyError as error:
        if error.message.arguments.get("file") == file:
            raise
        raise GainlyError(about_file(file, error.message)) from error


def no_such_column(problem: Message, name: str, columns: Iterable[str]) -> GainlyError:
    """Make the error for an unknown column: the problem, then the likeliest column or else a list of them."""
    columns = tuple(columns)
    folded = {column.casefold(): column for column in columns}
    if close := get_close_matches(name.casefold(), folded, n=1, cutoff=_LEAST_SIMILARITY):
        return GainlyError(sentences(problem, msg("Did you mean {column:q}?", column=folded[close[0]])))
    listing = Listing(columns, _MOST_COLUMNS_LISTED)
    return GainlyError(sentences(problem, msg("The columns are {columns:q}.", columns=listing)))
