"""Names that must not collide."""

import re
from collections.abc import Collection


def free_name(wanted: str, taken: Collection[str]) -> str:
    """The wanted name or, if it is taken, the same with a number."""
    names = (wanted if n == 1 else f"{wanted} ({n})" for n in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def file_name_for(table: str, file_name: str) -> str:
    """Name a download after its table, such as penguins-tree.svg. A Python file must be importable."""
    stem = re.sub(r"(?i)(\.(csv|tsv|txt|data|xlsx?|ods|parquet|arff|json|model|gainly|gz))+$", "", table)
    stem = "-".join(re.findall(r"[^\s<>:\"/\\|?*.\x00-\x1f]+", stem))[:60] or "table"
    if file_name.endswith(".py"):
        return file_name.removesuffix(".py") + "_" + re.sub(r"\W", "_", stem) + ".py"
    return f"{stem}.gainly" if file_name.endswith(".gainly") else f"{stem}-{file_name}"
