"""The recipe: every choice that the user made. Table plus recipe always gives the same tree."""

import json
from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from gainly.core import files, limits
from gainly.core.errors import GainlyError, listed, naming, quoted
from gainly.core.numbers import spelled

FORMAT = 1

Algorithm = Literal["id3", "c45-textbook", "c45"]
Pruning = Literal["none", "error", "reduced_error", "cost_complexity"]
BinMethod = Literal["equal_width", "equal_frequency", "mdl", "best"]
ColumnType = Literal["number", "category"]
Key = tuple[str, ...]
NodePath = tuple[tuple[str, str], ...]


def _number_as_text(value: object) -> object:
    return spelled(value) if isinstance(value, float) else str(value) if type(value) is int else value


Label = Annotated[str, BeforeValidator(_number_as_text)]
Name = Annotated[str, Field(min_length=1)]
RowNumber = Annotated[int, Field(ge=1, le=limits.ROWS.most)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Share = Annotated[float, Field(gt=0, lt=1)]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def as_dict(self) -> dict[str, Any]:
        """The keys that were set, as JSON values."""
        return self.model_dump(mode="json", exclude_unset=True, exclude_none=True)


class CellEdit(Part):
    row: RowNumber
    column: str
    value: Label


class Read(Part):
    encoding: str | None = None
    separator: Annotated[str, Field(pattern=r"^[\t -!#-~]$")] | None = None
    decimal: Literal[".", ","] | None = None
    header_row: Annotated[int, Field(ge=0, le=limits.ROWS.most)] | None = None
    names: tuple[Name, ...] | None = None
    missing: tuple[Label, ...] = ()
    sheet: str | None = None
    rename: dict[str, Name] = {}
    edits: tuple[CellEdit, ...] = ()
    skip_rows: tuple[RowNumber, ...] = ()


def name_in_file(read: Read, name: str) -> str:
    return next((old for old, new in read.rename.items() if new == name), name)


class Rows(Part):
    drop_duplicates: bool = False
    drop_missing: bool = False


class Bins(Part):
    method: BinMethod
    count: Annotated[int, Field(ge=2, le=limits.BINS.most)] = 4


class ColumnRule(Part):
    type: ColumnType | None = None
    missing: tuple[Label, ...] = ()
    fill: int | float | Name | None = None
    fill_with: Literal["mode", "median"] | None = None
    edges: Annotated[tuple[float, ...], Field(max_length=limits.BINS.most - 1)] | None = None
    bins: Bins | None = None
    groups: dict[Name, tuple[Label, ...]] = {}
    rest: Name | None = None

    @field_validator("edges")
    @classmethod
    def _ascending(cls, edges: tuple[float, ...] | None) -> tuple[float, ...] | None:
        return None if edges is None else tuple(sorted(set(edges)))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.fill is not None and self.fill_with:
            raise ValueError("give fill or fill_with, not both")
        if self.edges is not None and self.bins:
            raise ValueError("give edges or bins, not both")
        members = Counter(value for values in self.groups.values() for value in set(values))
        if twice := [value for value, count in members.items() if count > 1]:
            raise ValueError(f"{listed(twice)} must be in one group only")
        return self

    @property
    def is_binned(self) -> bool:
        return self.edges is not None or self.bins is not None

    @property
    def is_grouped(self) -> bool:
        return bool(self.groups or self.rest)


class Forced(Part):
    """A choice made by hand at the node with this path. Without a column, the node is a leaf."""

    path: NodePath = ()
    column: str | None = None
    threshold: float | None = None


class Validation(Part):
    share: Share = 0.25
    seed: Seed = 0
    rows: tuple[RowNumber, ...] | None = None


class TreeRule(Part):
    algorithm: Algorithm = "c45"
    max_depth: Annotated[int, Field(ge=0, le=2**31)] | None = None
    purity: Annotated[float, Field(ge=0, le=1)] | None = None
    min_gain: Annotated[float, Field(ge=0)] | None = None
    min_leaf: Annotated[float, Field(ge=0, le=1e15)] | None = None
    above_average_gain: bool | None = None
    prune: Pruning | None = None
    confidence: Annotated[float, Field(ge=1e-6, lt=1)] = 0.25
    subtree_raising: bool = True
    alpha: Annotated[float, Field(ge=0, le=1e15)] = 2.0
    prune_ties: bool = False
    stop_early: bool = False
    validation: Validation | None = None
    forced: tuple[Forced, ...] = ()

    @field_validator("max_depth", "purity", "min_gain", "min_leaf", "alpha", mode="before")
    @classmethod
    def _no_switch(cls, value: object) -> object:
        if isinstance(value, bool):
            raise ValueError("give a number, not true or false")
        return value


class Evaluate(Part):
    method: Literal["holdout", "first_rows", "cross_validation", "training"] | None = None
    share: Share = 0.3
    seed: Seed = 0
    rows: RowNumber | None = None
    folds: Annotated[int, Field(ge=2, le=1000)] = 10
    repeats: Annotated[int, Field(ge=1, le=100)] = 1

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.method == "first_rows" and self.rows is None:
            raise ValueError("first_rows needs rows, the number of rows to train on")
        for key, method in (
            ("rows", "first_rows"),
            ("folds", "cross_validation"),
            ("repeats", "cross_validation"),
        ):
            if self.method is None and key in self.model_fields_set and getattr(self, key):
                raise ValueError(f"{key} needs the method {method}")
        return self


NO_RULE = ColumnRule()


class Recipe(Part):
    """How to read a table, shape its columns, grow a tree and score it. Only `target` is required."""

    format: Literal[1] = 1
    read: Read = Read()
    target: str
    drop: tuple[str, ...] = ()
    rows: Rows = Rows()
    columns: dict[str, ColumnRule] = {}
    other_columns: ColumnRule | None = None
    tree: TreeRule = TreeRule()
    evaluate: Evaluate = Evaluate()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.target in self.drop:
            raise ValueError(f"the target {quoted(self.target)} is also in drop")
        for name, rule in self.columns.items():
            if rule.is_binned and (rule.is_grouped or rule.type == "category"):
                raise ValueError(f"{quoted(name)} has edges or bins, so it cannot be a category with groups")
            if rule.is_grouped and rule.type == "number":
                raise ValueError(f"{quoted(name)} has groups, so it cannot be a number")
        return self

    @classmethod
    def load(cls, path: files.FilePath) -> "Recipe":
        with naming(str(path)):
            return recipe_from(recipe_document(files.read_bytes(path, limits.RECIPE_BYTES)))

    def save(self, path: files.FilePath) -> None:
        files.write_whole(path, recipe_json(self).encode())

    def as_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **super().as_dict()}


def recipe_document(content: bytes) -> dict[str, Any]:
    document = files.parse_json(content, limits.RECIPE_BYTES, "recipe")
    if "nodes" in document and "recipe" in document:
        raise GainlyError("This is a model file, not a recipe. Use it to predict.")
    return document


def recipe_from(document: dict[str, Any]) -> Recipe:
    files.check_format(document, FORMAT, "recipe")
    return files.validated(Recipe, document, "recipe")


def recipe_json(recipe: Recipe) -> str:
    return json.dumps(recipe.as_dict(), ensure_ascii=False, indent=2) + "\n"


def changed(recipe: Recipe, changes: dict[Key, Any]) -> Recipe:
    """A copy with a new value at each key, such as ("tree", "alpha"). None unsets a key."""
    document = recipe.as_dict()
    for key, value in changes.items():
        holder = document
        for part in key[:-1]:
            holder = holder.setdefault(part, {})
        if value is None:
            holder.pop(key[-1], None)
        else:
            holder[key[-1]] = value
    keep_empty = ("target", "other_columns")
    return recipe_from({key: value for key, value in document.items() if value or key in keep_empty})


def rule_for(recipe: Recipe, column: str) -> ColumnRule:
    if column in recipe.columns:
        return recipe.columns[column]
    return NO_RULE if column == recipe.target else recipe.other_columns or NO_RULE


def declared_type(recipe: Recipe, column: str) -> ColumnType | None:
    """The type that the recipe demands of a column's cells, or None to leave it to them."""
    rule = rule_for(recipe, column)
    if column == recipe.target:
        return "number" if rule.is_binned else "category"
    if column in recipe.drop:
        return None
    if column in recipe.columns and not rule.type:
        return "number" if rule.is_binned else "category" if rule.is_grouped else None
    return rule.type
