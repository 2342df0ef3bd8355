"""The one walk over a tree's conditions that the exported programs, workbooks and pages share."""

from dataclasses import dataclass

from gainly.core.export.columns import RawColumn, raw_column
from gainly.core.i18n.messages import Message, msg
from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import SubsetSplit
from gainly.core.preparing.features import CategoryFeature
from gainly.core.recipe.conditions import Equals, members_of
from gainly.core.support.errors import GainlyError
from gainly.core.support.tolerances import EPSILON

Range = tuple[float | None, float | None]  # above, and up to. None is an open end.


@dataclass(frozen=True)
class Branch:
    child: int
    values: tuple[str, ...]  # the categories that take it...
    ranges: tuple[Range, ...]  # ...or the numbers
    share: float  # of a row without a value
    is_otherwise: bool = False  # It takes the values that no other branch does.


@dataclass(frozen=True)
class Node:
    number: int
    column: int | None  # a position among the tested columns
    vote: dict[int, float]  # what it adds to each class, or to the number
    branches: list[Branch]  # only those that hold training rows: any other value stops here

    @property
    def shares_rows(self) -> bool:
        return sum(branch.share > 0 for branch in self.branches) > 1


@dataclass(frozen=True)
class Walk:
    columns: list[RawColumn]
    nodes: list[Node]  # each after its parent

    @property
    def inputs(self) -> dict[str, RawColumn]:
        """The columns that a row must have, by name."""
        return {raw.feature.name: raw for column in self.columns for raw in column.sources or (column,)}


def _branches(model: FittedModel, node: int) -> list[Branch]:
    tree, split, found = model.tree, model.split(node), []
    missing, otherwise = (
        int(tree.missing[node]),
        int(tree.others[node]) if isinstance(split, SubsetSplit) else None,
    )
    for branch, child in enumerate(tree.children(node)):
        share = float(tree.weight[child] / tree.weight[node] if missing < 0 else branch == missing)
        if branch == otherwise:
            found.append(Branch(child, (), (), share, True))
        elif tree.weight[child] >= EPSILON:
            members = members_of(split.condition(branch))
            values = tuple(member.value for member in members if isinstance(member, Equals))
            ranges = tuple(member.as_row()[1:] for member in members if not isinstance(member, Equals))
            found.append(Branch(child, values, ranges, share))
    return found


def walk(model: FittedModel) -> Walk:
    tree, tested = model.tree, model.tree.tested_columns
    nodes = [
        Node(
            node,
            None if tree.stop[node] else tested.index(tree.column[node]),
            tree.target.vote(tree.statistics[node]),
            [] if tree.stop[node] else _branches(model, node),
        )
        for node in range(len(tree))
        if tree.weight[node] >= EPSILON
    ]
    return Walk([raw_column(model, model.features[column]) for column in tested], nodes)


def spellings_of(column: RawColumn) -> dict[str, str | None]:
    """What each known spelling of a category counts as after filling and grouping. None is missing."""
    feature = column.feature
    assert isinstance(feature, CategoryFeature)
    filled = None if feature.fill is None else feature.label_of(str(feature.fill))
    numbers = (form for number in column.by_value for form in (number, f"{number}.0") if form.count(".") < 2)
    known = {text: feature.label_of(text) for text in (*feature.raw_values, *feature.truth_aliases, *numbers)}
    return known | dict.fromkeys(column.missing, filled)


def refuse_what_only_programs_read(found: Walk, kind: Message) -> None:
    for column in found.columns:
        if getattr(column.feature, "loose_spellings", None):
            problem = msg(
                "{kind} cannot match the spellings of {column:q} loosely. Group them by name, or export "
                "Python.",
                kind=kind,
                column=column.feature.name,
            )
            raise GainlyError(problem)
        if column.derived and isinstance(column.feature, CategoryFeature):
            problem = msg(
                "{kind} cannot take the derived column {column:q} as a category. Bin it, or export Python.",
                kind=kind,
                column=column.feature.name,
            )
            raise GainlyError(problem)
