"""The recipe: every choice that the user made. Table plus recipe always gives the same tree."""

import json
from collections import Counter
from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    PrivateAttr,
    field_validator,
    model_validator,
)

from gainly.core.i18n.messages import msg
from gainly.core.recipe.derived import Derived
from gainly.core.recipe.fields import Changes, Cut, Label, Name, NodePath, RowNumber, Seed, Share
from gainly.core.recipe.parameters import MENUS, TreeParams, choices_for
from gainly.core.recipe.row_conditions import parse_row_condition
from gainly.core.support import files, limits
from gainly.core.support.documents import Part, check_format, invalid, parse_json, validating
from gainly.core.support.errors import GainlyError, errors_naming_file
from gainly.core.values.notations import Duration, Moment

FORMAT = 1
LONGEST_SEGMENT_NAME = 60
_INVALID = msg("The recipe is not valid.")

BinMethod = Literal["equal_width", "equal_frequency", "mdl", "best"]
MetricKey = Literal["accuracy", "balanced_accuracy", "auc", "log_loss", "cost"]
TestMethod = Literal[
    "holdout", "first_rows", "latest_rows", "by_value", "cross_validation", "leave_one_out", "training"
]
RANKING_METRICS = ("auc", "log_loss")
TypeKey = Literal["number", "category", "date", "duration"]


class CellEdit(Part):
    """A cell of the training table that was changed by hand. Rows count from 1, below the header."""

    row: RowNumber
    column: str
    value: Label


class Read(Part):
    """A recipe's `read` section: how to turn a file into a sheet. What is None is detected."""

    encoding: str | None = None
    separator: str | None = None
    quote: Literal['"', "'"] | None = None
    decimal: Literal[".", ","] | None = None
    header_row: Annotated[int, Field(ge=0, le=limits.ROWS.most)] | None = None
    names: tuple[Name, ...] | None = None
    missing: tuple[Label, ...] = ()
    sheet: str | None = None
    rename: dict[str, Name] = {}
    edits: tuple[CellEdit, ...] = ()
    skip_rows: tuple[RowNumber, ...] = ()
    keep_every_row: bool = False

    @field_validator("separator")
    @classmethod
    def _one_character(cls, mark: str | None) -> str | None:
        if mark is None:
            return None
        can_separate = len(mark) == 1 and mark != '"' and (mark.isprintable() or mark == "\t")
        if not can_separate:
            raise invalid(
                msg("{key:q} must be one character, such as a comma, a tab or a space, and no quote.")
            )
        return mark


def name_in_file(read: Read, name: str) -> str:
    """Give the name that a column has in the file, before the recipe renames it."""
    return next((old for old, new in read.rename.items() if new == name), name)


class Rows(Part):
    """A recipe's row rules: which rows to leave out, of test tables too."""

    drop_duplicates: bool = False
    drop_missing: bool = False
    keep: NodePath = ()  # the filter: columns, each with a condition that a row must meet

    @field_validator("keep")
    @classmethod
    def _readable(cls, conditions: NodePath) -> NodePath:
        for _, written in conditions:
            parse_row_condition(written)
        return conditions

    @property
    def filtered_columns(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self.keep))


class Bins(Part):
    """A method that finds a column's edges from the training rows, with its settings."""

    method: BinMethod
    count: Annotated[int, Field(ge=2, le=limits.BINS.most)] = 4
    min_share: Annotated[float, Field(ge=0, le=0.5)] = 0.0  # of the rows, in each bin
    monotone: bool = False
    digits: Annotated[int, Field(ge=1, le=15)] | None = None

    @model_validator(mode="after")
    def _check_constraints(self) -> Self:
        if self.is_constrained and self.method != "best":
            raise invalid(msg("In {key:q}, min_share and monotone need the method best."))
        return self

    @property
    def is_constrained(self) -> bool:
        return bool(self.min_share or self.monotone)


class ColumnSpec(Part):
    """The rule for one column: its type, its missing values, and its bins, groups or order.

    docs/reference.md explains each key, under "Column rules".
    """

    type: TypeKey | None = None
    label: Name | None = None
    labels: dict[Label, Name] = {}
    file_labels: dict[Label, Name] = {}  # what the training file called the same codes
    missing: tuple[Label, ...] = ()
    missing_range: tuple[float | None, float | None] | None = None
    fill: int | float | Name | None = None
    fill_with: Literal["mode", "median"] | None = None
    edges: tuple[Cut, ...] | None = None
    bins: Bins | None = None
    groups: dict[Name, tuple[Label, ...]] = {}
    rest: Name | None = None  # the group for all the values that `groups` does not list
    order: tuple[Label, ...] = ()
    unordered: bool = False  # It sets aside the order that the file declares.
    keep_missing: bool = False
    match_loosely: bool = False
    trend: Literal["rises", "falls"] | None = None
    day_first: bool | None = None

    @field_validator("edges")
    @classmethod
    def _ascending(cls, edges: tuple[float, ...] | None) -> tuple[float, ...] | None:
        limits.BINS.check(len(edges or ()) + 1)
        return None if edges is None else tuple(sorted(set(edges)))

    @model_validator(mode="after")
    def _check_conflicts(self) -> Self:
        if self.fill is not None and self.fill_with:
            raise invalid(msg("{key:q} must have fill or fill_with, not both."))
        if self.edges is not None and self.bins:
            raise invalid(msg("{key:q} must have edges or bins, not both."))
        if self.keep_missing and (self.fill is not None or self.fill_with):
            raise invalid(msg("{key:q} cannot both keep its missing values and fill them."))
        if twice := [value for value, count in Counter(self.order).items() if count > 1]:
            raise invalid(msg("In {key:q}, the order names {values:q} twice.", values=twice))
        members = Counter(value for values in self.groups.values() for value in set(values))
        if twice := [value for value, count in members.items() if count > 1]:
            raise invalid(msg("In {key:q}, {values:q} must be in one group only.", values=twice))
        return self

    @property
    def is_binned(self) -> bool:
        return self.edges is not None or self.bins is not None

    @property
    def has_duration_edges(self) -> bool:
        return any(isinstance(edge, Duration) for edge in self.edges or ())

    @property
    def has_date_edges(self) -> bool:
        return any(isinstance(edge, Moment) for edge in self.edges or ())

    @property
    def is_grouped(self) -> bool:
        return bool(self.groups or self.rest)


class Evaluate(Part):
    """A recipe's `evaluate` section: which rows test the tree, and by which metric."""

    method: TestMethod | None = None
    by: str | None = None  # the column that orders the rows for latest_rows, or holds the values for by_value
    values: tuple[Label, ...] = ()  # whose rows are the test rows, for by_value
    subgroups: str | None = None  # a column by whose values the test figures are also given
    drop_repeats: bool = False  # Rows of a test table that equal a training row are not scored.
    share: Share = 0.3  # of the rows, held out for testing
    seed: Seed = 0
    rows: RowNumber | None = None  # how many to train on, for first_rows
    folds: Annotated[int, Field(ge=2)] = 10
    repeats: Annotated[int, Field(ge=1)] = 1
    metric: MetricKey = "accuracy"
    group_by: str | None = None  # Rows with one value in this column stay together in every holdout and fold.
    group_repeats: bool = False  # So do rows that are equal in every feature.
    tuned_on_test: bool = False  # The test rows have helped to shape the tree.
    # Naming a share asks for a holdout even on a small table. That is kept as an attribute, so that `==`
    # tells a named share of 0.3 from the default one.
    _asks_for_holdout: bool = PrivateAttr(False)

    @property
    def requested_method(self) -> str | None:
        """The method that the recipe asks for, or None if the table's size is to decide."""
        if self.method:
            return self.method
        return "holdout" if self._asks_for_holdout else None

    @property
    def deals_at_random(self) -> bool:
        """Whether any test rows are drawn from all over the table, and not chosen by place or value."""
        return self.method not in ("first_rows", "latest_rows", "by_value")

    @property
    def dated_by(self) -> str | None:
        """The column that orders the rows in time, if the latest rows are the test rows."""
        return self.by if self.method == "latest_rows" else None

    @property
    def held_out_by(self) -> str | None:
        """The column whose `values` name the test rows, if that is the method."""
        return self.by if self.method == "by_value" else None

    def __hash__(self) -> int:
        return hash(self.requested_method)

    @model_validator(mode="after")
    def _check_method(self) -> Self:
        """Refuse keys that do not go with the method, and note whether a share asks for a holdout."""
        if self.method == "first_rows" and self.rows is None:
            raise GainlyError(msg("The method first_rows needs rows, the number of rows to train on."))
        if self.method == "latest_rows" and self.by is None:
            raise GainlyError(msg("The method latest_rows needs by, the column of dates."))
        if self.method == "by_value" and (self.by is None or not self.values):
            raise GainlyError(msg("The method by_value needs by, a column, and at least one of its values."))
        n_trees = self.folds * self.repeats if self.method == "cross_validation" else 0
        limits.STUDY_TREES.check(n_trees)
        for key, method in (
            ("values", "by_value"),
            ("by", "latest_rows"),
            ("rows", "first_rows"),
            ("folds", "cross_validation"),
            ("repeats", "cross_validation"),
        ):
            if self.method is None and key in self.model_fields_set and getattr(self, key):
                raise GainlyError(msg("evaluate.{name} needs the method {method}.", name=key, method=method))
        self._asks_for_holdout = self.method is None and "share" in self.model_fields_set
        return self


class Threshold(Part):
    """A rule that predicts the class `label` wherever its share is at least `at`."""

    model_config = ConfigDict(serialize_by_alias=True)

    label: Label = Field(alias="class")
    at: Annotated[float, Field(ge=0, le=1)]


class Sensitivity(Part):
    """The wish for a rule that flags at least a share of the class `label`, and few other rows."""

    model_config = ConfigDict(serialize_by_alias=True)

    label: Label = Field(alias="class")
    at_least: Annotated[float, Field(gt=0, le=1)]


class SegmentName(Part):
    """The name of the leaf that has this rule. explain/segment_names.py writes the rule's conditions."""

    name: Annotated[str, Field(min_length=1, max_length=LONGEST_SEGMENT_NAME)]
    rule: dict[str, str]  # a condition for each column on the way to the leaf


EMPTY_SPEC = ColumnSpec()
# The keys of a column's rule that say what its cells mean. They stay when its bins, groups or role change.
READING_KEYS = ("label", "labels", "file_labels", "missing", "missing_range")


class Recipe(Part):
    """How to read a table, shape its columns, grow a tree and score it. Only `target` is required."""

    format: Literal[1] = 1
    read: Read = Read()
    target: str
    task: Literal["classification", "regression"] = "classification"
    weight: str | None = None
    scale_weights: bool = False
    weights_are_counts: bool = False
    class_weights: Literal["balanced"] | dict[Label, Annotated[float, Field(gt=0, le=1e9)]] | None = None
    costs: dict[Label, dict[Label, Annotated[float, Field(ge=0, le=1e15)]]] = {}
    threshold: Threshold | None = None
    sensitivity: Sensitivity | None = None
    positive: Label | None = None
    drop: tuple[str, ...] = ()
    derived: dict[Name, Derived] = {}
    rows: Rows = Rows()
    columns: dict[str, ColumnSpec] = {}
    other_columns: ColumnSpec | None = None
    tree: TreeParams = TreeParams()
    evaluate: Evaluate = Evaluate()
    segments: tuple[SegmentName, ...] = ()

    def __init__(self, /, **keys: Any) -> None:
        with validating(_INVALID):
            super().__init__(**keys)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the keys of the recipe's file, so that a pickle outlives changes to the classes inside."""
        return partial(type(self), **self.as_dict()), ()

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        if self.target in self.drop:
            raise GainlyError(msg("The target {column:q} is also in drop.", column=self.target))
        for name, derived in self.derived.items():
            if self.target in derived.of and name not in self.drop:
                raise GainlyError(
                    msg(
                        "{column:q} is derived from the target, so it would give it away. Leave it out.",
                        column=name,
                    )
                )
        for name, spec in self.columns.items():
            if spec.is_binned and (spec.is_grouped or spec.type == "category"):
                raise GainlyError(
                    msg("{column:q} has edges or bins, so it cannot be a category with groups.", column=name)
                )
            if spec.order and (spec.is_binned or spec.type not in (None, "category")):
                raise GainlyError(msg("{column:q} is a number, so it takes no order.", column=name))
            if spec.keep_missing and name == self.target:
                raise GainlyError(
                    msg("The target {column:q} cannot keep missing values. Fill them.", column=name)
                )
            if spec.is_grouped and spec.type not in (None, "category"):
                raise GainlyError(msg("{column:q} has groups, so it cannot be a number.", column=name))
        return self

    @model_validator(mode="before")
    @classmethod
    def _with_defaults_of_regression(cls, keys: Any) -> Any:
        """Under regression, default to CART and squared error, before the keys are validated."""
        if not (isinstance(keys, dict) and keys.get("task") == "regression"):
            return keys
        tree = keys.get("tree", {})
        tree = tree.as_dict() if isinstance(tree, TreeParams) else tree
        if not isinstance(tree, dict):
            return keys
        given = {key: value for key, value in tree.items() if value is not None}
        return keys | {"tree": {"algorithm": "cart", "criterion": "squared_error", **given}}

    @model_validator(mode="after")
    def _check_roles_and_task(self) -> Self:
        self._check_roles()
        if self.sensitivity and self.threshold:
            raise GainlyError(
                msg("A recipe can have sensitivity or threshold, not both: sensitivity finds the threshold.")
            )
        if self.is_regression:
            self._check_regression()
        elif self.tree.criterion == "squared_error":
            raise GainlyError(msg("The criterion squared_error needs the task regression."))
        return self

    def _check_roles(self) -> None:
        """Refuse a conflicting role for the weights, or for a column that chooses or divides test rows."""
        if self.weight is not None and self.weight in (self.target, *self.drop):
            raise GainlyError(
                msg("The weight column {column:q} cannot be the target or be dropped.", column=self.weight)
            )
        if self.evaluate.group_by is not None and self.evaluate.group_by in (self.target, self.weight):
            raise GainlyError(
                msg(
                    "Rows cannot be kept together by {column:q}, the target or the weights.",
                    column=self.evaluate.group_by,
                )
            )

        if self.evaluate.held_out_by is not None and self.evaluate.by in (self.target, self.weight):
            raise GainlyError(
                msg(
                    "{column:q} is the target or the weights, so it cannot name the test rows.",
                    column=self.evaluate.by,
                )
            )
        if self.evaluate.subgroups == self.target:
            raise GainlyError(msg("The target {column:q} cannot make the subgroups.", column=self.target))

    def _check_regression(self) -> None:
        """Refuse the settings that do not suit a regression tree."""
        regression_params = TreeParams(algorithm="cart", criterion="squared_error")
        for key in MENUS:
            choices = choices_for(key, regression_params)
            if getattr(self.tree, key) not in (None, *choices):
                raise GainlyError(
                    msg(
                        "Under regression, tree.{name} must be one of {choices:q}.",
                        name=key,
                        choices=list(choices),
                    )
                )
        for key in ("class_weights", "costs", "threshold", "sensitivity", "positive"):
            if getattr(self, key):
                raise GainlyError(
                    msg("Under regression there are no classes, so {name} cannot be set.", name=key)
                )
        if self.evaluate.metric != "accuracy":
            raise GainlyError(
                msg("Under regression, trees are judged by RMSE, so evaluate.metric cannot be set.")
            )
        spec = self.columns.get(self.target, EMPTY_SPEC)
        if spec.is_binned or spec.is_grouped or spec.order or spec.type == "category":
            raise GainlyError(
                msg("Under regression, the target {column:q} must stay a plain number.", column=self.target)
            )

    @property
    def is_regression(self) -> bool:
        return self.task == "regression"

    @property
    def roles(self) -> set[str]:
        """The columns whose role is no feature: the target, the weights, `group_by` and `held_out_by`."""
        names = self.target, self.weight, self.evaluate.group_by, self.evaluate.held_out_by
        return {name for name in names if name is not None}

    @property
    def columns_that_pick_rows(self) -> list[str]:
        """The columns of the filter, of `by` and of `subgroups`. They are read even if they are dropped."""
        evaluate = self.evaluate
        names = *self.rows.filtered_columns, evaluate.dated_by, evaluate.held_out_by, evaluate.subgroups
        return [name for name in dict.fromkeys(names) if name is not None]

    @property
    def ranks(self) -> bool:
        """Whether the tree is judged by how its leaves rank the rows, and not by their commonest classes."""
        return bool(self.sensitivity) or self.evaluate.metric in RANKING_METRICS

    @property
    def named_class(self) -> str | None:
        """The class of interest, if the recipe names one. The class to catch comes before any other."""
        if self.sensitivity:
            return self.sensitivity.label
        return self.positive or (self.threshold.label if self.threshold else None)

    @property
    def named(self) -> set[str]:
        """The columns that the recipe speaks of. All others of one type are treated alike."""
        return {*self.columns, *self.drop, *self.roles}

    @property
    def sources(self) -> list[str]:
        """The columns that the derived columns in use are computed from."""
        needed = {*self.roles, *self.columns_that_pick_rows}
        used = (derived for name, derived in self.derived.items() if name not in self.drop or name in needed)
        return list(dict.fromkeys(name for derived in used for name in derived.of))

    @classmethod
    def load(cls, path: files.FilePath) -> "Recipe":
        with errors_naming_file(str(path)):
            return recipe_from(recipe_document(files.read_bytes(path, limits.MODEL_BYTES)))

    def save(self, path: files.FilePath) -> None:
        files.write_whole(path, recipe_json(self).encode())

    def as_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **super().as_dict()}


Recipe.__module__ = "gainly.core"  # Pickles then name the class by its public home.


def recipe_document(content: bytes) -> dict[str, Any]:
    """Parse the recipe's JSON object from a recipe file, or from a model file, which holds its recipe."""
    is_model = b'"nodes"' in content
    document = parse_json(content, limits.MODEL_BYTES if is_model else limits.RECIPE_BYTES)
    if "nodes" in document and isinstance(document.get("recipe"), dict):
        return dict(document["recipe"])
    limits.RECIPE_BYTES.check(len(content))
    return document


def recipe_from(document: dict[str, Any]) -> Recipe:
    check_format(document, FORMAT)
    return Recipe(**document)


def recipe_json(recipe: Recipe) -> str:
    return json.dumps(recipe.as_dict(), ensure_ascii=False, indent=2) + "\n"


def changed(recipe: Recipe, changes: Changes) -> Recipe:
    """Copy a recipe with a new value at each key, such as ("tree", "alpha"). None unsets a key."""
    document = recipe.as_dict()
    for key, value in changes.items():
        section = document
        for part in key[:-1]:
            section = section.setdefault(part, {})
        if value is None:
            section.pop(key[-1], None)
        else:
            section[key[-1]] = value
    # A key at the top that is left empty is unset, except where an empty value means something.
    keep_empty = ("target", "other_columns", "weight")
    return recipe_from({key: value for key, value in document.items() if value or key in keep_empty})


def without_row_edits(recipe: Recipe) -> Recipe:
    """Give the recipe without its edited cells and deleted rows. A model needs neither."""
    is_edited = recipe.read.edits or recipe.read.skip_rows
    return changed(recipe, {("read", "edits"): None, ("read", "skip_rows"): None}) if is_edited else recipe


def without_segment_names(recipe: Recipe) -> Recipe:
    """Give the recipe without the names of its segments, which change neither the tree nor any score."""
    return changed(recipe, {("segments",): None}) if recipe.segments else recipe


def spec_for(recipe: Recipe, column: str) -> ColumnSpec:
    """Give the rule for a column: its own, else `other_columns` if it has no role, else an empty one."""
    if column in recipe.columns:
        return recipe.columns[column]
    if recipe.other_columns is None or column in recipe.roles:
        return EMPTY_SPEC
    return recipe.other_columns


def names_classes(recipe: Recipe) -> bool:
    """Whether the recipe names a class: in its costs or class weights, or as the class of interest."""
    return bool(recipe.costs or recipe.named_class is not None or isinstance(recipe.class_weights, dict))


def declared_type(recipe: Recipe, column: str) -> TypeKey | None:
    """Give the type that the recipe demands of a column, or None if its cells are to decide."""
    spec = spec_for(recipe, column)
    if column == recipe.target:
        return "number" if spec.is_binned or recipe.is_regression else "category"
    if column == recipe.weight:
        return "number"
    if column in recipe.drop:
        is_read = column in recipe.columns and column in (*recipe.sources, *recipe.columns_that_pick_rows)
        return spec.type if is_read else None
    if column in recipe.columns and not spec.type:
        if spec.has_date_edges or spec.day_first is not None:
            return "date"
        if spec.has_duration_edges:
            return "duration"
        if spec.is_binned:
            return "number"
        return "category" if spec.is_grouped or spec.order else None
    return spec.type
