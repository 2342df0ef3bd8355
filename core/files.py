"""Reading and writing whole files, and validating the JSON ones."""

import json
import os
import uuid
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from gainly.core import limits
from gainly.core.errors import GainlyError, quoted

FilePath = str | os.PathLike[str]
Schema = TypeVar("Schema", bound=BaseModel)


def read_bytes(path: FilePath, limit: limits.Limit) -> bytes:
    try:
        limit.check(Path(path).stat().st_size, "The file")
        with Path(path).open("rb") as file:
            return file.read(limit.most + 1)
    except OSError as error:
        raise GainlyError(f"The file cannot be read ({error.strerror}). Check the path.") from error


def write_whole(path: FilePath, content: bytes) -> None:
    """Write beside the destination and rename, so that a failure leaves the old file as it was."""
    try:
        if Path(path).is_char_device() or Path(path).is_fifo():
            Path(path).write_bytes(content)
            return
        destination = Path(path).resolve()
        draft = destination.with_name(f".{uuid.uuid4().hex}.part")
        try:
            draft.write_bytes(content)
            draft.replace(destination)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise GainlyError(
            f"{path}: The file cannot be written ({error.strerror}). Choose another place."
        ) from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise GainlyError(f"The key {quoted(key)} appears twice in one object. Keep one of them.")
        found[key] = value
    return found


def _check_nesting(document: object) -> None:
    level, depth = [document], 0
    while level:
        depth += 1
        limits.NESTING.check(depth, "The JSON")
        members = (item.values() if isinstance(item, dict) else item for item in level)
        level = [inner for member in members for inner in member if isinstance(inner, dict | list)]  # type: ignore[attr-defined]


def parse_json(content: bytes, limit: limits.Limit, kind: str) -> dict[str, Any]:
    """Parse a file that must hold one JSON object. `kind` names it in messages."""
    limit.check(len(content), f"The {kind}")
    try:
        document = json.loads(content, object_pairs_hook=_without_repeats)
        json.dumps(document, ensure_ascii=False).encode()  # JSON can spell half a character; UTF-8 cannot.
    except RecursionError as error:
        raise limits.NESTING.error("The JSON") from error
    except GainlyError:
        raise
    except ValueError as error:
        raise GainlyError(f"This is not a {kind}: it is not valid JSON ({error}).") from error
    if not isinstance(document, dict):
        raise GainlyError(f"This is not a {kind}: it must be one JSON object.")
    _check_nesting(document)
    return document


def check_format(document: dict[str, Any], newest: int, kind: str) -> None:
    version = document.get("format")
    if isinstance(version, int) and version > newest:
        raise GainlyError(
            f"This {kind} has format {version}, from a newer Gainly; this one reads format {newest}. "
            "Upgrade Gainly."
        )


def validated(schema: type[Schema], document: object, kind: str) -> Schema:
    """Validate with pydantic, and word its first complaints for people."""
    try:
        return schema.model_validate(document)
    except ValidationError as error:
        complaints = []
        for problem in error.errors()[:3]:
            place = quoted(".".join(str(part) for part in problem["loc"]))
            reason = problem["msg"].removeprefix("Value error, ")
            known = {"extra_forbidden": f"unknown key {place}", "missing": f"the key {place} is required"}
            complaints.append(known.get(problem["type"], f"{place}: {reason}" if problem["loc"] else reason))
        raise GainlyError(f"The {kind} is not valid: {'; '.join(complaints)}.") from error
