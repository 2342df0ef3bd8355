"""Keep a user's text from breaking the lines of plain-text output."""

import re

_LINE_BREAK = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


def one_line(text: str) -> str:
    """Keep text on one line, by writing each line break as an escape such as \\n."""
    return _LINE_BREAK.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
