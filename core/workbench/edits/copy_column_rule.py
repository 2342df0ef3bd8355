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

_MANY_COLUMNS = 20


@dataclass(frozen=True)
class RulePart:
    name: Message
    keys: tuple[str, ...]

    def of(self, spec: ColumnSpec) -> dict[str, Any]:
        return {key: value for key, value in spec.only(*self.keys).as_dict().items() if value != {}}


RULE_PARTS = {
    "bins": RulePart(msg("Bins"), ("edges", "bins")),
    "groups": RulePart(msg("Groups"), ("groups", "rest")),
    "fill": RulePart(msg("Fill"), ("fill", "fill_with", "keep_missing")),
}


def parts_set(editor: ColumnEditor) -> list[str]:
    return [key for key, part in RULE_PARTS.items() if part.of(editor.spec)]


def columns_alike(editor: ColumnEditor) -> list[str]:
    features = () if editor.is_target else editor.result.model.features
    return [
        feature.name for feature in features if feature.type is editor.kind and feature.name != editor.name
    ]


def replaced_by_spreading(
    editor: ColumnEditor, parts: Collection[str], names: Sequence[str]
) -> dict[str, list[str]]:
    """For each setting, the columns whose present value it would overwrite."""
    specs = {name: effective_spec(editor.recipe, name, editor.kind) for name in names}
    found = {
        key: [
            name
            for name, spec in specs.items()
            if RULE_PARTS[key].of(spec) not in ({}, RULE_PARTS[key].of(editor.spec))
        ]
        for key in parts
    }
    return {key: columns for key, columns in found.items() if columns}


def _as_one_rule(editor: ColumnEditor, rule: dict[str, Any], wanted: Mapping[str, dict[str, Any]]) -> Changes:
    """The same rules, with `other_columns` standing for all that equal it. That keeps a wide recipe short."""
    recipe = editor.recipe
    table = editor.result.table
    common = ColumnSpec(**rule)
    changes: Changes = {("other_columns",): rule}
    for name in table.columns.keys() - {recipe.target}:
        asked = feature_spec(recipe, table, name)
        spec = wanted.get(name, asked.spec.as_dict())
        follows = spec == asked.type.suited(common).as_dict() and name not in recipe.drop
        changes["columns", name] = None if follows else spec
    return dict(sorted(changes.items()))


def spreading(editor: ColumnEditor, parts: Collection[str], names: Sequence[str]) -> Changes:
    given = {key: value for part in parts for key, value in RULE_PARTS[part].of(editor.spec).items()}
    keys = {key: given.get(key) for part in parts for key in RULE_PARTS[part].keys}
    changes: Changes = {}
    for name in names:
        changes |= spec_change(editor.recipe, name, editor.kind, **keys)
    if len(names) < _MANY_COLUMNS or editor.kind is not NUMBER or not given:
        return changes
    return _as_one_rule(editor, given, {key[1]: spec for key, spec in changes.items()})
