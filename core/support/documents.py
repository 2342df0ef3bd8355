"""JSON documents: recipes, models and links. They are parsed within limits and validated on arrival."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError


class Part(BaseModel):
    """A frozen piece of a document."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def as_dict(self) -> dict[str, Any]:
        """The keys that were set, as JSON values."""
        return self.model_dump(mode="json", exclude_unset=True, exclude_none=True)

    def only(self, *keys: str) -> Self:
        """A copy with every other key unset, for a stage that depends only on these."""
        kept = self.model_fields_set.intersection(keys)
        return self.model_construct(kept, **{key: getattr(self, key) for key in kept})

    @property
    def cache_key(self) -> str:
        return self.model_dump_json(exclude_unset=True)


Schema = TypeVar("Schema", bound=Part)


def _object_with_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise GainlyError(msg("The key {key:q} appears twice in one object. Keep one of them.", key=key))
    return members


def _check_nesting(document: dict[str, Any]) -> None:
    level: list[Any] = [document]
    depth = 0
    while level:
        depth += 1
        limits.NESTING.check(depth)
        contents = (item.values() if isinstance(item, dict) else item for item in level)
        level = [value for values in contents for value in values if type(value) in (dict, list)]


def parse_json(content: bytes, limit: limits.Limit) -> dict[str, Any]:
    """Parse a file that must hold one JSON object."""
    limit.check(len(content))
    if content.startswith(b"PK"):
        raise GainlyError(
            msg(
                "This is a project or another ZIP file, not a recipe or a model. "
                "The app opens a project under “Your table”, and can then export either."
            )
        )
    try:
        document = json.loads(content, object_pairs_hook=_object_with_unique_keys)
        if b"\\" in content or not content.isascii():
            # JSON can spell half of a surrogate pair, which UTF-8 cannot. Encoding one raises a ValueError.
            json.dumps(document, ensure_ascii=False).encode()
    except RecursionError as error:
        raise limits.NESTING.error() from error
    except GainlyError:
        raise
    except ValueError as error:
        problem = msg("This is not valid JSON ({reason}), so it is no recipe or model.", reason=str(error))
        raise GainlyError(problem) from error
    if not isinstance(document, dict):
        raise GainlyError(msg("This is no recipe or model: each of those is one JSON object."))
    _check_nesting(document)
    return document


def check_format(document: dict[str, Any], newest: int) -> None:
    """Refuse a document whose format is newer than the `newest` that this version reads."""
    version = document.get("format")
    if isinstance(version, int) and version > newest:
        raise GainlyError(
            msg(
                "This file has format {version}, from a newer Gainly; this one reads format {newest}. "
                "Upgrade Gainly.",
                version=version,
                newest=newest,
            )
        )


_NOT_WHOLE = msg("{key:q} must be a whole number.")
_NOT_A_NUMBER = msg("{key:q} must be a number.")
_NOT_A_SWITCH = msg("{key:q} must be true or false.")
_NOT_AN_OBJECT = msg("{key:q} must be an object with keys.")
_NOT_A_LIST = msg("{key:q} must be a list.")
# The wording for each type of pydantic's errors. Beside `key`, the arguments come from the error's context.
_COMPLAINTS = {
    "extra_forbidden": msg("There is an unknown key {key:q}."),
    "missing": msg("The key {key:q} is required."),
    "greater_than": msg("{key:q} must be above {gt}."),
    "greater_than_equal": msg("{key:q} must be at least {ge}."),
    "less_than": msg("{key:q} must be below {lt}."),
    "less_than_equal": msg("{key:q} must be at most {le}."),
    "too_long": msg("{key:q} has too many entries: the most is {max_length}."),
    "too_short": msg("{key:q} must not be empty."),
    "string_too_short": msg("{key:q} must not be empty."),
    "string_type": msg("{key:q} must be text."),
    "literal_error": msg("{key:q} must be {expected}."),
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], _NOT_WHOLE),
    **dict.fromkeys(["float_type", "float_parsing", "finite_number"], _NOT_A_NUMBER),
    **dict.fromkeys(["bool_type", "bool_parsing"], _NOT_A_SWITCH),
    **dict.fromkeys(["model_type", "dict_type"], _NOT_AN_OBJECT),
    **dict.fromkeys(["list_type", "tuple_type"], _NOT_A_LIST),
}
_OTHER_COMPLAINT = msg("{key:q} has a value that is not allowed.")
_MOST_COMPLAINTS_SHOWN = 3


@dataclass(frozen=True)
class Complaint:
    """One thing that validation found wrong with a document."""

    key: tuple[str, ...]  # the path to the value, from the top of the document
    problem: Message  # Its template has a field {key}, which `about` fills.

    def about(self, name: object) -> Message:
        """The problem, with its key named as the reader knows it: by place in a file, or label on screen."""
        return replace(self.problem, arguments={**self.problem.arguments, "key": name})


def invalid(problem: Message) -> GainlyError:
    """Make an error for a validator to raise. It does not know its place, so `key` is filled in later."""
    return GainlyError(Complaint((), problem).about(""))


def _complaints(error: ValidationError, within: tuple[str, ...] = ()) -> Iterator[Complaint]:
    """Yield pydantic's errors as complaints, including those of a validation inside a validator."""
    for problem in error.errors():
        key = (*within, *map(str, problem["loc"]))
        context = problem.get("ctx", {})
        cause = context.get("error")
        if isinstance(cause, GainlyError) and isinstance(cause.__cause__, ValidationError):
            yield from _complaints(cause.__cause__, key)
        elif isinstance(cause, GainlyError):
            yield Complaint(key, cause.message)
        else:
            wording = _COMPLAINTS.get(problem["type"], _OTHER_COMPLAINT)
            yield Complaint(key, replace(wording, arguments=context))


def first_complaint(error: Exception) -> Complaint | None:
    """Give the first complaint of the validation that caused an error. For any other error, give None."""
    return next(_complaints(error.__cause__)) if isinstance(error.__cause__, ValidationError) else None


@contextmanager
def validating(verdict: Message) -> Iterator[None]:
    """Turn pydantic's error into the `verdict`, followed by the first complaints in Gainly's words."""
    try:
        yield
    except ValidationError as error:
        complaints = list(_complaints(error))[:_MOST_COMPLAINTS_SHOWN]
        problems = [complaint.about(".".join(complaint.key)) for complaint in complaints]
        raise GainlyError(sentences(verdict, *problems)) from error


def validated(schema: type[Schema], document: object, verdict: Message) -> Schema:
    """Build a schema's value from a document. If it is invalid, the error begins with the `verdict`."""
    with validating(verdict):
        return schema.model_validate(document)
