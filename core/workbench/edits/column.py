"""The column that is being edited, and the change of its rule that every edit comes down to."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

from gainly.core.evaluation.run import Run
from gainly.core.preparing.changes import spec_change
from gainly.core.preparing.features import BinnedFeature, Feature
from gainly.core.preparing.specs import column_type, effective_spec, feature_spec
from gainly.core.reading.column_types import CATEGORY, DATE, DURATION, NUMBER, ColumnType, possible_types
from gainly.core.reading.table import as_categorical
from gainly.core.recipe.conditions import Interval, labels_in_step, step_takes_missing, subset_step
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import ColumnSpec, Recipe
from gainly.core.support.lazy import cached_property
from gainly.core.workbench.edits.table import leaving_regression
from gainly.core.workbench.edits.weights import forgetting_classes


@dataclass(frozen=True, eq=False)
class ColumnEditor:
    """One column of the open table, with what its edits need to know about it."""

    result: Run  # the last one that trained
    recipe: Recipe  # with any change that is still training
    name: str

    @property
    def feature(self) -> Feature:
        return self.result.model.by_name[self.name]

    @property
    def is_target(self) -> bool:
        return self.name == self.recipe.target

    @property
    def kind(self) -> ColumnType:
        return column_type(self.recipe, self.result.table, self.name)

    @property
    def spec(self) -> ColumnSpec:
        """The rule in force for the column, whether its own or one for many columns."""
        return effective_spec(self.recipe, self.name, self.kind)

    @property
    def settled_spec(self) -> ColumnSpec:
        """The rule together with what the file declares: labels, missing codes and an order."""
        return feature_spec(self.recipe, self.result.table, self.name).spec

    @cached_property
    def possible_types(self) -> list[ColumnType]:
        """The types that the column can be read as. A target cannot be a date or a duration."""
        sheet = self.result.sheet
        markers = self.recipe.read.missing + self.spec.missing
        if self.name not in sheet.columns:
            return [NUMBER, CATEGORY]  # It is a derived column.
        readable = possible_types(sheet.columns[self.name], markers, sheet.decimal)
        return [
            kind
            for kind in dict.fromkeys([*readable, self.kind])
            if kind not in (DATE, DURATION) or not self.is_target
        ]

    @property
    def holds_numbers(self) -> bool:
        """Whether the column can be read as numbers or dates."""
        return any(kind.is_numeric for kind in self.possible_types)

    def with_keys(self, **keys: object) -> Changes:
        """The changes that set keys of the column's rule, and what follows from them. None unsets a key."""
        changes = spec_change(self.recipe, self.name, self.kind, **keys)
        spec = changes["columns", self.name]
        loses_groups = self.spec.is_grouped and not (spec.get("groups") or spec.get("rest"))
        if loses_groups and not self.is_target and self.holds_numbers:
            spec["type"] = CATEGORY.key  # Its groups were all that made it a category.
        if "fill" in keys or "order" in keys:
            return changes
        return changes | self.changes_for_new_classes

    @property
    def changes_for_new_classes(self) -> Changes:
        """The changes that follow from binning or grouping this column, if it is the target."""
        return leaving_regression(self.recipe) | forgetting_classes(self.recipe) if self.is_target else {}

    def relabelling(self, labels: Mapping[str, str]) -> Changes:
        """The changes that make the choices forced below a branch follow it to its new label.

        `labels` holds the new labels of this column's bins or groups, by the old ones.
        """

        def relabelled(label: str) -> str:
            if self.kind.is_numeric and (interval := Interval.parse(label, self.feature.notation)):
                label = interval.bin_label
            return labels.get(label, label)

        def relabelled_step(column: str, condition: str) -> tuple[str, str]:
            old_labels = labels_in_step(condition) if column == self.name else None
            if not old_labels:
                return column, condition
            return column, subset_step(list(map(relabelled, old_labels)), step_takes_missing(condition))

        forced = []
        for choice in self.recipe.tree.forced:
            entry = choice.as_dict()
            if choice.path:
                entry = entry | {"path": [relabelled_step(*step) for step in choice.path]}
            if choice.groups and choice.column == self.name:
                groups = [list(map(relabelled, group)) for group in choice.groups]
                if len(set(chain(*groups))) == len(list(chain(*groups))):  # No two labels have become one.
                    entry["groups"] = groups
            forced.append(entry)
        return {("tree", "forced"): forced} if forced and labels else {}

    @property
    def edges(self) -> tuple[float, ...]:
        """The column's edges: those that its rule lists, or else those that its method of binning found."""
        learned = self.feature.edges if self.spec.bins and isinstance(self.feature, BinnedFeature) else ()
        return learned if self.spec.edges is None else self.spec.edges

    @cached_property
    def values(self) -> frozenset[str]:
        """The column's values as a category, including the one that fills its missing cells."""
        fill = () if self.feature.fill is None else (str(self.feature.fill),)
        return frozenset((*as_categorical(self.result.table.columns[self.name]).labels, *fill))
