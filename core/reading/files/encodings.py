"""From bytes to text."""

import re

import chardet

from gainly.core.i18n.messages import Message, msg
from gainly.core.support.errors import GainlyError

ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
_DOUBTFUL = {"gb18030": "GBK", "cp1252": "Windows-1252"}  # Almost any bytes are valid in these two.
_RIVALS = ("big5hkscs", "cp932", "cp949", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256")


def _detected(content: bytes, among: tuple[str, ...]) -> str | None:
    return chardet.detect(
        content, max_bytes=max(len(content), 1), include_encodings=among, compat_names=False
    )["encoding"]


def decode(content: bytes, encoding: str | None) -> tuple[str, str]:
    """Return the text, without the mark with which DOS ends it, and the encoding used."""
    if (encoding := encoding or _detected(content.removesuffix(b"\x1a"), ENCODINGS)) is None:
        raise GainlyError(
            msg(
                "This is not a table: it holds binary data, as a picture does. "
                "Choose a CSV, TSV, Excel, Parquet or ARFF file."
            )
        )
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except LookupError as error:
        raise GainlyError(msg("There is no encoding {encoding:q}. Try utf-8.", encoding=encoding)) from error
    except ValueError as error:
        raise GainlyError(
            msg(
                "The file is not valid {encoding} text ({reason}). Set its encoding, or save it as UTF-8.",
                encoding=encoding,
                reason=str(error),
            )
        ) from error
    return text.rstrip("\x1a\r\n") + "\n" if "\x1a" in text[-3:] else text, encoding


def encoding_doubts(content: bytes, text: str, encoding: str) -> tuple[Message, ...]:
    """Warn about the encoding, but only if another suits the bytes better and would give other words."""
    if encoding not in _DOUBTFUL or not (
        word := re.search(r"[a-zA-Z]{0,12}[^\x00-\x7f]+[a-zA-Z]{0,12}", text)
    ):
        return ()
    rival = _detected(content, (encoding, *_RIVALS)) or encoding
    if content.decode(rival, "replace") == content.decode(encoding):
        return ()
    doubt = msg(
        "The file was read as {encoding}, which gives {word:q}. If that looks wrong, set the encoding.",
        encoding=_DOUBTFUL[encoding],
        word=word.group(),
    )
    return (doubt,)
