"""Give parts of one column's rule to other columns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gainly.core.i18n.messages import Message, msg
from gainly.core.preparing.changes import spec_change
from gainly.core.preparing.specs import effective_spec, feature_spec
from gainly.core.reading.column_types import NUMBER
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import ColumnSpec
from gainly.core.workbench.edits.column import ColumnEditor

_MANY_COLUMNS = 20  # A rule for this many number columns, or more, is written once as `other_columns`.


@dataclass(frozen=True)
class RulePart:
    """Some keys of a column's rule that are copied together."""

    name: Message
    keys: tuple[str, ...]

    def of(self, spec: ColumnSpec) -> dict[str, Any]:
        """The values that a column's rule sets for this part's keys."""
        return {key: value for key, value in spec.only(*self.keys).as_dict().items() if value != {}}


RULE_PARTS = {
    "bins": RulePart(msg("Bins"), ("edges", "bins")),
    "groups": RulePart(msg("Groups"), ("groups", "rest")),
    "fill": RulePart(msg("Fill"), ("fill", "fill_with", "keep_missing")),
}


def parts_set(editor: ColumnEditor) -> list[str]:
    """The keys of `RULE_PARTS` for which the edited column's rule sets something."""
    return [key for key, part in RULE_PARTS.items() if part.of(editor.spec)]


def columns_alike(editor: ColumnEditor) -> list[str]:
    """The other features of the edited column's type, which can take its rule. The target has none."""
    features = () if editor.is_target else editor.result.model.features
    return [
        feature.name for feature in features if feature.type is editor.kind and feature.name != editor.name
    ]


def overwritten_by_copy(
    editor: ColumnEditor, parts: Collection[str], names: Sequence[str]
) -> dict[str, list[str]]:
    """For each part of the rule, list the columns whose own setting a copy would overwrite."""
    specs = {name: effective_spec(editor.recipe, name, editor.kind) for name in names}
    overwritten = {}
    for key in parts:
        part = RULE_PARTS[key]
        copied = part.of(editor.spec)
        columns = [name for name, spec in specs.items() if part.of(spec) not in ({}, copied)]
        if columns:
            overwritten[key] = columns
    return overwritten


def _as_one_rule(editor: ColumnEditor, rule: dict[str, Any], wanted: Mapping[str, dict[str, Any]]) -> Changes:
    """The changes that write `rule` once, as `other_columns`, which keeps a wide recipe short.

    `wanted` holds the new rules of some columns, and the others keep their present ones. Only a column that
    is dropped, or whose rule differs from `rule`, keeps an entry of its own.
    """
    recipe = editor.recipe
    table = editor.result.table
    common = ColumnSpec(**rule)
    changes: Changes = {("other_columns",): rule}
    for name in table.columns.keys() - {recipe.target}:
        present = feature_spec(recipe, table, name)
        spec = wanted.get(name, present.spec.as_dict())
        follows_common = spec == present.type.suited(common).as_dict() and name not in recipe.drop
        changes["columns", name] = None if follows_common else spec
    return dict(sorted(changes.items()))


def copying_rule(editor: ColumnEditor, parts: Collection[str], names: Sequence[str]) -> Changes:
    """The changes that copy these parts of the edited column's rule to the named columns."""
    given = {key: value for part in parts for key, value in RULE_PARTS[part].of(editor.spec).items()}
    keys = {key: given.get(key) for part in parts for key in RULE_PARTS[part].keys}
    changes: Changes = {}
    for name in names:
        changes |= spec_change(editor.recipe, name, editor.kind, **keys)
    if len(names) < _MANY_COLUMNS or editor.kind is not NUMBER or not given:
        return changes
    new_specs = {name: changes["columns", name] for name in names}
    return _as_one_rule(editor, given, new_specs)
