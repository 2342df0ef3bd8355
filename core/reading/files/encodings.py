"""From bytes to text."""

import chardet

from gainly.core.i18n.messages import msg
from gainly.core.support.errors import GainlyError

ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("gb18030", "big5hkscs", "cp932", "cp949"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
)
_ASCII = bytes(range(128))
_STRAY_BYTES, _STRAY_SHARE = 3, 0.01  # At most one broken character, or one byte in a hundred beyond ASCII.


def _without_stray_bytes(content: bytes) -> bytes:
    """UTF-8 text without its few damaged bytes, and any other content as it is.

    chardet rules UTF-8 out at the first such byte, and every other letter of the file would be misread.
    """
    intact = content if content.isascii() else content.decode(errors="ignore").encode()
    if not (stray := len(content) - len(intact)):
        return content
    letters = len(intact.translate(None, _ASCII))
    return intact if 2 * stray <= letters and stray <= max(_STRAY_BYTES, _STRAY_SHARE * letters) else content


def decode(content: bytes, encoding: str | None) -> tuple[str, str]:
    """Return the text, without the mark with which DOS ends it, and the encoding used."""
    encoding = (
        encoding
        or chardet.detect(
            _without_stray_bytes(content.removesuffix(b"\x1a")),
            max_bytes=max(len(content), 1),
            include_encodings=ENCODINGS,
            compat_names=False,
        )["encoding"]
    )
    if encoding is None:
        raise GainlyError(
            msg(
                "This is not a table: it holds binary data, as a picture does. "
                "Choose a CSV, TSV, Excel, Parquet or ARFF file."
            )
        )
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        problem = msg(
            "Line {line:d} is not valid {encoding} text. Correct that line, save the file as UTF-8, or name "
            "its encoding: in the app under “How it is read”, or in the recipe as read.encoding.",
            line=error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1,
            encoding=encoding,
        )
        raise GainlyError(problem) from error
    except (LookupError, ValueError) as error:
        raise GainlyError(msg("There is no encoding {encoding:q}. Try utf-8.", encoding=encoding)) from error
    return text.rstrip("\x1a\r\n") + "\n" if "\x1a" in text[-3:] else text, encoding
