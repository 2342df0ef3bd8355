"""The one error that Gainly raises for bad input, and the phrases that messages share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches


class GainlyError(ValueError):
    """Bad input. The message names the cause and, where there is one, the remedy."""


def explained(error: GainlyError | MemoryError) -> str:
    return (
        str(error)
        if isinstance(error, GainlyError)
        else "There is not enough memory. Use fewer rows or columns."
    )


@contextmanager
def naming(file: str) -> Iterator[None]:
    """Put the file's name in front of any error raised inside."""
    try:
        yield
    except GainlyError as error:
        raise GainlyError(f"{file}: {error}") from error


def quoted(text: str) -> str:
    return f"“{text}”" if len(text) <= 80 else f"“{text[:77]}…”"


def first_few(texts: Sequence[str], most: int = 6) -> str:
    shown = ", ".join(texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def listed(texts: Iterable[str], most: int = 6) -> str:
    return first_few([quoted(text) for text in texts], most)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def no_such_column(name: str, columns: Iterable[str], purpose: str) -> GainlyError:
    columns = list(columns)
    folded = {column.casefold(): column for column in columns}
    close = get_close_matches(name.casefold(), folded, n=1, cutoff=0.75)
    hint = f"Did you mean {quoted(folded[close[0]])}?" if close else f"The columns are {listed(columns, 12)}."
    return GainlyError(f"The table has no column {quoted(name)}, which {purpose}. {hint}")
