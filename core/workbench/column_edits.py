"""Edits of one column: what may be offered for it, and the change that each makes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from gainly.core.evaluation.run import Run
from gainly.core.preparing.binning import SUPERVISED_BINS, bin_labels
from gainly.core.preparing.changes import TARGET_BINS, spec_change
from gainly.core.preparing.features import BinnedFeature, Feature
from gainly.core.preparing.grouping import Groups
from gainly.core.preparing.specs import column_type, effective_spec
from gainly.core.reading.cells import clean
from gainly.core.reading.column_types import CATEGORY, DATE, NUMBER, ColumnType, possible_types
from gainly.core.reading.table import as_categorical
from gainly.core.recipe.conditions import Interval, labels_in_step, step_takes_missing, subset_step
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import ColumnSpec, Recipe
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError
from gainly.core.support.lazy import cached_property
from gainly.core.support.messages import msg
from gainly.core.support.names import free_name
from gainly.core.workbench.table_edits import leaving_regression, needs_bins_as_target
from gainly.core.workbench.weight_edits import forgetting_classes

BIN_METHODS = {
    "equal_width": msg("Equal width"),
    "equal_frequency": msg("Equal frequency"),
    "mdl": msg("As many as pay off (MDL)"),
    "best": msg("Best: the highest gain"),
}
USUAL_LEAST_SHARE = 0.05
FILL_METHODS = {"mode": msg("Fill with the commonest value"), "median": msg("Fill with the median")}


@dataclass(frozen=True, eq=False)
class ColumnEditor:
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
        return effective_spec(self.recipe, self.name, self.kind)

    @cached_property
    def _possible_types(self) -> list[ColumnType]:
        sheet, markers = self.result.sheet, self.recipe.read.missing + self.spec.missing
        if self.name not in sheet.columns:
            return [NUMBER, CATEGORY]
        found = possible_types(sheet.columns[self.name], markers, sheet.decimal)
        return [kind for kind in dict.fromkeys([*found, self.kind]) if kind is not DATE or not self.is_target]

    @property
    def holds_numbers(self) -> bool:
        """Or dates."""
        return any(kind.is_numeric for kind in self._possible_types)

    @property
    def can_be_unbinned(self) -> bool:
        return not (self.is_target and needs_bins_as_target(self.result.table, self.name))

    @property
    def types(self) -> list[ColumnType]:
        is_bound = self.name in self.recipe.sources or self.recipe.evaluate.dated_by == self.name
        return (
            [self.kind]
            if is_bound
            else [kind for kind in self._possible_types if kind.is_numeric or self.can_be_unbinned]
        )

    @property
    def bin_methods(self) -> list[str]:
        return [method for method in BIN_METHODS if not (self.is_target and method in SUPERVISED_BINS)]

    def with_keys(self, **keys: object) -> Changes:
        changes = spec_change(self.recipe, self.name, self.kind, **keys)
        spec = changes["columns", self.name]
        if (
            self.spec.is_grouped
            and not (spec.get("groups") or spec.get("rest") or self.is_target)
            and self.holds_numbers
        ):
            spec["type"] = CATEGORY.key  # Its groups were all that made it one.
        return changes | ({} if "fill" in keys or "order" in keys else self._with_other_classes)

    @property
    def _with_other_classes(self) -> Changes:
        """What follows from cutting or grouping the target."""
        return leaving_regression(self.recipe) | forgetting_classes(self.recipe) if self.is_target else {}

    def _relabelling(self, labels: Mapping[str, str]) -> Changes:
        """Choices forced below a branch follow it to its new label."""

        def relabelled(label: str) -> str:
            label = (
                interval.bin_label
                if self.kind.is_numeric and (interval := Interval.parse(label, self.feature.notation))
                else label
            )
            return labels.get(label, label)

        def step(column: str, written: str) -> tuple[str, str]:
            named = labels_in_step(written) if column == self.name else None
            if not named:
                return column, written
            return column, subset_step(list(map(relabelled, named)), step_takes_missing(written))

        forced = [
            choice.as_dict() | {"path": [step(*pair) for pair in choice.path]}
            if choice.path
            else choice.as_dict()
            for choice in self.recipe.tree.forced
        ]
        return {("tree", "forced"): forced} if forced and labels else {}

    def retyping(self, kind: ColumnType) -> Changes:
        spec = kind.suited(self.spec).as_dict()
        if self.is_target:  # A target is a category, unless it is binned.
            spec.pop("type", None)
            return self._with_other_classes | {
                ("columns", self.name): spec | ({"bins": TARGET_BINS} if kind is NUMBER else {})
            }
        return {("columns", self.name): spec | {"type": kind.key}}

    def resetting(self) -> Changes:
        """Forget the type, bins, groups and fill."""
        kept = self.spec.only("missing", "day_first").as_dict()
        inherits = self.recipe.other_columns and not self.is_target
        forgotten = forgetting_classes(self.recipe) if self.is_target else {}
        return {("columns", self.name): kept if kept or inherits else None} | forgotten

    @property
    def can_be_reset(self) -> bool:
        return (self.can_be_unbinned or self.recipe.is_regression) and bool(
            self.spec.as_dict().keys() - {"missing", "day_first"}
        )

    @property
    def edges(self) -> tuple[float, ...]:
        learned = self.feature.edges if self.spec.bins and isinstance(self.feature, BinnedFeature) else ()
        return learned if self.spec.edges is None else self.spec.edges

    def with_edges(self, edges: Iterable[float]) -> Changes:
        old, new = self.edges, tuple(sorted(set(edges)))
        limits.BINS.check(len(new) + 1)
        if not new and self.is_target and self.recipe.is_regression:
            return {}
        if not new and self.is_target:
            if not self.can_be_unbinned:
                raise GainlyError(msg("The target has too many different numbers to do without an edge."))
            return self.retyping(CATEGORY)
        is_move = len(old) == len(new) and sum(a != b for a, b in zip(old, new, strict=True)) == 1
        notation = self.feature.notation
        labels = (
            dict(zip(bin_labels(old, notation), bin_labels(new, notation), strict=True)) if is_move else {}
        )
        return self.with_keys(edges=list(map(notation.stored, new)) or None, bins=None) | self._relabelling(
            labels
        )

    def with_bins(self, method: str, count: int) -> Changes:
        """The best bins start from a least share."""
        bins = self.spec.bins
        kept = {} if bins is None else (bins if bins.method == method else bins.only("digits")).as_dict()
        usual = {"min_share": USUAL_LEAST_SHARE} if method == "best" and "method" not in kept else {}
        return self.with_keys(edges=None, bins=kept | usual | {"method": method, "count": count})

    def constraining_bins(self, **keys: object) -> Changes:
        given = (self.spec.bins.as_dict() if self.spec.bins else {}) | keys
        return (
            self.with_keys(bins={key: value for key, value in given.items() if value})
            if self.spec.bins
            else {}
        )

    def keeping_missing(self, keeps: bool) -> Changes:
        return (
            self.with_keys(keep_missing=True, fill=None, fill_with=None)
            if keeps
            else self.with_keys(keep_missing=None)
        )

    def ordering(self, order: Sequence[str]) -> Changes:
        """Without an order, a column of numbers stays the category that it was."""
        return self.with_keys(
            order=list(order) or None, **({"type": CATEGORY.key} if self.holds_numbers else {})
        )

    def filling(self, method: str | None = None, value: str | None = None) -> Changes:
        if value is not None and self.kind is DATE and DATE.parse_value(value) is None:
            raise GainlyError(msg("{text:q} is not a date. Type one such as 2024-12-31.", text=value))
        if value is not None and self.kind.parse_value(value) is None:
            raise GainlyError(
                msg("{text:q} is not a number. Type one, with a point for decimals.", text=value)
            )
        old, order = self.spec.fill, list(self.spec.order)
        if order:  # A fill that is no value of the table needs a place too.
            own = as_categorical(self.result.table.columns[self.name]).labels
            order = [label for label in order if label != old or label in own]
            order += [clean(value)] if value is not None and clean(value) not in order else []
        return self.with_keys(fill=value, fill_with=method, keep_missing=None, order=order or None)

    @cached_property
    def values(self) -> frozenset[str]:
        """All that a category's branches could be named after."""
        fill = () if self.feature.fill is None else (str(self.feature.fill),)
        return frozenset((*as_categorical(self.result.table.columns[self.name]).labels, *fill))

    @property
    def groups(self) -> Groups:
        """As the tree has them: without a `rest`, an ungrouped value joins a group of its own name."""
        groups = {name: [clean(value) for value in values] for name, values in self.spec.groups.items()}
        for name in self._namesakes(groups, self.spec.rest):
            groups[name].append(name)
        return groups

    def _namesakes(self, groups: Groups, rest: str | None) -> list[str]:
        grouped = {value for values in groups.values() for value in values}
        return [] if rest else [name for name in groups if name in self.values and name not in grouped]

    def unused_name(self, wanted: str, groups: Iterable[str] = ()) -> str:
        return free_name(wanted, {*self.values, *self.spec.groups, *groups, self.spec.rest or ""})

    def _regrouped(self, groups: Groups, rest: str | None, renamed: Mapping[str, str]) -> Changes:
        """A group that a value of its own name has left takes another name, or they would merge again."""
        groups = {name: values for name, values in groups.items() if values}
        evading = {name: self.unused_name(name, groups) for name in self._namesakes(groups, rest)}
        groups = {evading.get(name, name): values for name, values in groups.items()}
        return self.with_keys(groups=groups or None, rest=rest) | self._relabelling({**renamed, **evading})

    def moving(self, values: Collection[str], group: str | None) -> Changes:
        """Move values into a group or, with none, out of any. A group named after a value includes it."""
        group, groups, moved = clean(group or ""), self.groups, set(values)
        joins_a_value = group not in groups and self._namesakes(
            {**groups, group: list(values)}, self.spec.rest
        )
        groups = {
            name: [value for value in members if value not in moved] for name, members in groups.items()
        }
        if values and group and group != self.spec.rest:
            groups.setdefault(group, [group] if joins_a_value else []).extend(dict.fromkeys(values))
        return self._regrouped(groups, self.spec.rest, {})

    def group_of(self, value: str | None) -> str | None:
        return next((name for name, members in self.groups.items() if value in members), None)

    def joining(self, values: Sequence[str], member: str | None) -> Changes:
        """Move values to where `member` is or, without one, into a new group. No rename can mislead this."""
        if group := self.group_of(member):
            return self.moving(values, group)
        name = self.unused_name(str(msg("group {number}", number=len(self.groups) + 1)))
        return self.moving(values if member is None else [member, *values], name)

    def with_groups(self, groups: Groups) -> Changes:
        return self._regrouped(groups, None, {})

    def renaming_group(self, old: str, new: str) -> Changes:
        """It keeps its place among the groups. Without a name, it is dissolved."""
        groups, new = self.groups, clean(new)
        if old not in groups or not new:
            return self.moving(groups.get(old, ()), None)
        renamed = {new if name == old else name: values for name, values in groups.items()}
        if new != old and (new in groups or new == self.spec.rest):
            raise GainlyError(
                msg("There is a group {name:q} already. To merge the two, move the values there.", name=new)
            )
        if self._namesakes(renamed, self.spec.rest):
            raise GainlyError(
                msg(
                    "{name:q} is a value outside this group. Move it in first, or choose another name.",
                    name=new,
                )
            )
        return self._regrouped(renamed, self.spec.rest, {old: new})

    def naming_the_rest(self, name: str) -> Changes:
        old, new = self.spec.rest, clean(name) or None
        if new != old and new in self.spec.groups:
            raise GainlyError(msg("There is a group {name:q} already. Choose another name.", name=new))
        return self._regrouped(self.groups, new, {old: new} if old and new else {})
