"""Edits of the labels of a column's codes, which are typed or pasted as lines such as `1 = Agree`."""

import re
from collections.abc import Mapping

from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.cells import ALWAYS_MISSING, clean
from gainly.core.reading.column_types import CATEGORY, natural_order
from gainly.core.reading.labels import Declared, by_value, with_labels
from gainly.core.recipe.fields import Changes
from gainly.core.support.errors import GainlyError
from gainly.core.values.numbers import spelled
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.filters import following_new_values, is_compared_by_range

_LINES = (
    re.compile(r"(?P<code>[^=＝\t]+?)\s*[=＝\t]\s*(?P<label>.*)"),
    re.compile(
        r"\(?(?P<code>-?\d+(\.\d+)?)\s*([.):：、,-]\s*|\s+)(?P<label>\D.*)"
    ),  # as a codebook lists them
)
_NEXT_ON_THE_LINE = re.compile(r"[,;，；]\s*(?=-?\d+\s*[=＝])")
_MOST_CODES_LISTED = 30


def _declared(editor: ColumnEditor) -> Declared:
    return editor.result.sheet.columns[editor.name].declared or Declared()


def labels_as_text(editor: ColumnEditor) -> str:
    """Write a column's labels, one to a line. A few codes without labels get lines to fill in."""
    are_for_this_file = editor.spec.file_labels.items() <= _declared(editor).labels.items()
    labels = (are_for_this_file and editor.spec.labels) or editor.feature.code_labels
    spellings = editor.result.sheet.columns[editor.name].spellings
    if not labels and len(spellings) <= _MOST_CODES_LISTED and editor.holds_numbers:
        codes = [
            code for code in spellings.to_pylist() if code not in (*ALWAYS_MISSING, *editor.feature.missing)
        ]
        labels = {codes[position]: "" for position in natural_order(codes)}
    return "\n".join(f"{code} = {label}" for code, label in labels.items())


def parse_labels(text: str) -> dict[str, str]:
    """Read lines such as `1 = Agree`, `2. Neutral` or two pasted columns. A code with no label is skipped."""
    labels: dict[str, str] = {}
    for line in filter(None, (line.strip(" ") for line in _NEXT_ON_THE_LINE.sub("\n", text).splitlines())):
        match = next(filter(None, (pattern.fullmatch(line) for pattern in _LINES)), None)
        if match is None:
            raise GainlyError(
                msg("{line:q} is no code with a label. Write a line such as 1 = Agree.", line=line)
            )
        code = clean(match["code"])
        if by_value(code) in map(by_value, labels):
            raise GainlyError(msg("The code {code:q} has two labels. Keep one.", code=code))
        if label := re.sub(r"""^(["'])(.*)\1$""", r"\2", clean(match["label"])):
            labels[code] = label
    return labels


def _new_values(editor: ColumnEditor, labels: Mapping[str, str]) -> dict[str, str]:
    """Give each of the column's present values the one that these labels would make of it."""
    present = editor.feature.code_labels
    codes = [*editor.result.sheet.columns[editor.name].spellings.to_pylist(), *present]
    return dict(zip(with_labels(codes, present), with_labels(codes, labels), strict=True))


def labelling(editor: ColumnEditor, text: str) -> Changes:
    """The changes that give a column the typed labels. Whatever names its values follows them."""
    labels = parse_labels(text)
    recipe = editor.recipe
    new_value = _new_values(editor, labels or _declared(editor).labels)

    def renamed(value: str) -> str:
        return new_value.get(value, value)

    spec = editor.spec
    is_computed_with = editor.name in recipe.sources or is_compared_by_range(recipe, editor.name)
    keys = spec.as_dict() | {"labels": labels, "file_labels": _declared(editor).labels if labels else {}}
    if editor.kind is CATEGORY:
        restored = [
            value for value in labels.values() if spec.order and value not in map(renamed, spec.order)
        ]
        keys["order"] = list(dict.fromkeys([*map(renamed, spec.order), *restored]))
        keys["groups"] = {group: list(map(renamed, values)) for group, values in spec.groups.items()}
        keys["fill"] = None if spec.fill is None else renamed(str(spec.fill))
    elif spec.fill is not None or spec.fill_with == "median" or spec.trend or is_computed_with:
        keys["type"] = editor.kind.key  # These need it to stay a number.
    changes: Changes = {
        ("columns", editor.name): {key: value for key, value in keys.items() if value not in (None, [], {})}
    }
    if "type" not in keys or editor.kind is CATEGORY:  # A column that stays a number keeps its values.
        changes |= following_new_values(recipe, editor.name, new_value)
    if not editor.is_target:
        return changes | (editor.relabelling(new_value) if editor.kind is CATEGORY else {})
    costs = {
        renamed(actual): {renamed(label): cost for label, cost in row.items()}
        for actual, row in recipe.costs.items()
    }
    changes |= {("positive",): recipe.positive and renamed(recipe.positive), ("costs",): costs}
    if recipe.threshold:
        changes["threshold", "class"] = renamed(recipe.threshold.label)
    if recipe.sensitivity:
        changes["sensitivity", "class"] = renamed(recipe.sensitivity.label)
    if isinstance(recipe.class_weights, dict):
        changes[("class_weights",)] = {
            renamed(label): factor for label, factor in recipe.class_weights.items()
        }
    return changes


def naming(editor: ColumnEditor, text: str) -> Changes:
    """The change that gives a column a longer name to show. An empty text brings back the file's."""
    spec = editor.spec.as_dict() | {"label": clean(text)}
    return {("columns", editor.name): {key: value for key, value in spec.items() if value != ""}}


def declared_missing_note(editor: ColumnEditor) -> Message | None:
    """Say which codes the column's file declares missing. If it declares none, give None."""
    declared = _declared(editor)
    codes = [
        code for code in dict.fromkeys([*declared.missing, *declared.labels]) if declared.is_missing(code)
    ]
    listed = [
        f"{code} = {declared.labels[code]}" if code in declared.labels else code
        for code in codes
        if code in editor.feature.missing
    ]
    if ends := editor.feature.missing_range:
        listed.append("…".join("" if end is None else spelled(end) for end in ends))
    note = msg(
        "The file declares these missing: {codes:q}. To keep a code as a value, give it a label.",
        codes=listed,
    )
    return note if listed and editor.result.sheet.columns[editor.name].declared else None
