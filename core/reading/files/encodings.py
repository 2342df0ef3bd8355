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
# Damaged UTF-8 has at most one broken character, or one stray byte in a hundred beyond ASCII.
_STRAY_BYTES = 3
_STRAY_SHARE = 0.01


def _without_stray_bytes(content: bytes) -> bytes:
    """Remove the few damaged bytes from UTF-8 text. Leave any other content as it is.

    chardet rules UTF-8 out at the first such byte, and every other letter of the file would be misread.
    """
    intact = content if content.isascii() else content.decode(errors="ignore").encode()
    n_stray = len(content) - len(intact)
    if not n_stray:
        return content
    n_beyond_ascii = len(intact.translate(None, _ASCII))
    are_few = 2 * n_stray <= n_beyond_ascii and n_stray <= max(_STRAY_BYTES, _STRAY_SHARE * n_beyond_ascii)
    return intact if are_few else content


def decode(content: bytes, encoding: str | None) -> tuple[str, str]:
    """Decode a file, and give its text and the encoding, which is detected if it is None.

    The text loses a byte order mark, and the mark with which DOS ends a file.
    """
    if not encoding:
        encoding = chardet.detect(
            _without_stray_bytes(content.removesuffix(b"\x1a")),
            max_bytes=max(len(content), 1),
            include_encodings=ENCODINGS,
            compat_names=False,
        )["encoding"]
    if encoding is None:
        raise GainlyError(
            msg(
                "This is not a table: it holds binary data, as a picture does. "
                "Choose a CSV, TSV, Excel, Parquet, ARFF, SPSS, Stata or SAS file."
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
    if "\x1a" in text[-3:]:
        text = text.rstrip("\x1a\r\n") + "\n"
    return text, encoding
