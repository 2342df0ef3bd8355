"""Spellings that people vary by accident. Exported Python files hold a copy, so it needs no library."""

import re
import unicodedata


def loosely(label: str) -> str:
    """Reduce a label to a form that its accidental variants share.

    That form ignores letter case, width, a trailing .0, and punctuation between letters and at the end.
    """
    text = unicodedata.normalize("NFKC", label).casefold().rstrip(".!,;。 ")
    return re.sub(r"(?<=[^\W\d_])[ ._,'’/-]+(?=[^\W\d_])|(?<=\d)\.0+$", "", text) or label
