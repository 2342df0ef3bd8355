"""Names that must not collide."""

import re
from collections.abc import Collection

_TABLE_EXTENSIONS = re.compile(r"(?i)(\.(csv|tsv|txt|data|xlsx?|ods|parquet|arff|json|model|gainly|gz))+$")
_WORD_SAFE_IN_FILE_NAMES = re.compile(r"[^\s<>:\"/\\|?*.\x00-\x1f]+")
_LONGEST_STEM = 60  # characters


def free_name(wanted: str, taken: Collection[str]) -> str:
    """Give the wanted name or, if it is taken, the first free one of "name (2)", "name (3)" and so on."""
    name = wanted
    number = 1
    while name in taken:
        number += 1
        name = f"{wanted} ({number})"
    return name


def without_extensions(file_name: str) -> str:
    """Take the extensions of tables and recipes off a file's name. Other dots stay, as in week1.2."""
    return _TABLE_EXTENSIONS.sub("", file_name)


def file_name_for(table: str, file_name: str) -> str:
    """Name a download after its table, such as penguins-tree.svg. A Python file must be importable."""
    words = _WORD_SAFE_IN_FILE_NAMES.findall(without_extensions(table))
    stem = "-".join(words)[:_LONGEST_STEM] or "table"
    if file_name.endswith(".py"):
        return file_name.removesuffix(".py") + "_" + re.sub(r"\W", "_", stem) + ".py"
    return f"{stem}.gainly" if file_name.endswith(".gainly") else f"{stem}-{file_name}"
