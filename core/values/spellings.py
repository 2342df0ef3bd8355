"""Spellings that people vary by accident. Exported Python files hold a copy, so it needs no library."""

import re
import unicodedata


def loosely(label: str) -> str:
    """A label without letter case, width, a trailing .0, or punctuation between letters and at the end."""
    text = unicodedata.normalize("NFKC", label).casefold().rstrip(".!,;。 ")
    return re.sub(r"(?<=[^\W\d_])[ ._,'’/-]+(?=[^\W\d_])|(?<=\d)\.0+$", "", text) or label
