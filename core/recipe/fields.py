"""The kinds of value that a recipe's keys take."""

from collections.abc import Callable, Collection
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, WrapValidator

from gainly.core.i18n.messages import msg
from gainly.core.support import limits
from gainly.core.support.documents import invalid
from gainly.core.values.notations import Written, parse_moment_or_duration
from gainly.core.values.numbers import spelled

Key = tuple[str, ...]  # A place in a recipe, such as ("tree", "alpha").
Changes = dict[Key, Any]  # New values by place. None unsets a key.
NodePath = tuple[tuple[str, str], ...]  # From the root down: each branch's column and written condition.


def _number_as_text(value: object) -> object:
    if isinstance(value, float):
        return spelled(value)
    if type(value) is int:  # `isinstance` would let true and false through.
        return str(value)
    return value


def one_of(choices: Collection[str]) -> AfterValidator:
    """Make a pydantic validator that accepts only None or one of these choices."""

    def check(value: str | None) -> str | None:
        if value is not None and value not in choices:
            raise invalid(msg("{key:q} must be one of {choices:q}.", choices=tuple(choices)))
        return value

    return AfterValidator(check)


def _number_or_date(value: object, as_number: Callable[[object], float]) -> float:
    """Validate a cut: a date or a duration, or else whatever pydantic's `as_number` accepts."""
    if isinstance(value, Written):
        return value
    moment = parse_moment_or_duration(value) if isinstance(value, str) else None
    return as_number(value) if moment is None else moment


# An edge or a threshold. A date or a duration counts as its seconds, and is saved as its text.
Cut = Annotated[
    float,
    WrapValidator(_number_or_date),
    PlainSerializer(lambda cut: cut.text if isinstance(cut, Written) else cut, return_type=Any),
]
Label = Annotated[str, BeforeValidator(_number_as_text)]  # A cell or a class. A number is taken as its text.
Name = Annotated[str, Field(min_length=1)]
RowNumber = Annotated[int, Field(ge=1, le=limits.ROWS.most)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Share = Annotated[float, Field(gt=0, lt=1)]
