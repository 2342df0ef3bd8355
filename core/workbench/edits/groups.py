"""Edits of the groups that a category's values are merged into."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from gainly.core.explain.columns.distributions import ClassCounts
from gainly.core.i18n.messages import msg
from gainly.core.preparing.grouping import Groups, counted_name, merge_rare, range_name
from gainly.core.reading.cells import clean
from gainly.core.recipe.fields import Changes
from gainly.core.support.errors import GainlyError
from gainly.core.support.names import free_name
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.filters import spelling_out_groups


def groups_of(editor: ColumnEditor) -> Groups:
    """Give a column's groups as the tree has them.

    Unless the column has a `rest` group, a value that is in no group joins the group that bears its name.
    """
    groups = {name: [clean(value) for value in values] for name, values in editor.spec.groups.items()}
    for name in _namesakes(editor, groups, editor.spec.rest):
        groups[name].append(name)
    return groups


def _namesakes(editor: ColumnEditor, groups: Groups, rest: str | None) -> list[str]:
    """List the groups that are named after a value which is in no group, and so would take it in.

    With a `rest` group there are none, since that takes all such values.
    """
    grouped = {value for values in groups.values() for value in values}
    return [] if rest else [name for name in groups if name in editor.values and name not in grouped]


def unused_name(editor: ColumnEditor, wanted: str, groups: Iterable[str] = ()) -> str:
    """Give the wanted name, numbered if a value or group of the column, or one of `groups`, has it."""
    return free_name(wanted, {*editor.values, *editor.spec.groups, *groups, editor.spec.rest or ""})


def _describing_name(editor: ColumnEditor, name: str, members: Sequence[str]) -> str:
    """Name a group whose members change.

    A suggested name, such as "Sales +2" or "low – high", is updated to describe them. A typed one stays.
    """
    before = groups_of(editor).get(name, [])
    is_counted = before == [name] or any(name == counted_name(value, len(before)) for value in before)
    is_range = any(
        name == range_name(first, last) for first in before if name.startswith(first) for last in before
    )
    if set(before) == set(members) or not (is_counted or is_range):
        return name
    if len(members) == 1:
        return members[0]
    order = editor.settled_spec.order
    places = sorted(order.index(value) for value in members if value in order)
    all_are_ordered = len(places) == len(members)
    if is_range and all_are_ordered and places[-1] - places[0] + 1 == len(members):  # They are adjacent.
        return range_name(order[places[0]], order[places[-1]])
    in_old_name = (value for value in members if name in (value, counted_name(value, len(before))))
    return counted_name(next(in_old_name, members[0]), len(members))


def _updated_names(editor: ColumnEditor, groups: Groups) -> dict[str, str]:
    """New names, by the old ones, for the groups whose suggested names no longer describe them."""
    renamed: dict[str, str] = {}
    for name, members in groups.items():
        new = _describing_name(editor, name, members) if members else name
        if new != name:
            taken = {*groups, *renamed.values(), editor.spec.rest or "", *editor.values.difference(members)}
            renamed[name] = free_name(new, taken)
    return renamed


def _regrouped(editor: ColumnEditor, groups: Groups, rest: str | None, renamed: Mapping[str, str]) -> Changes:
    """The changes that set these groups, without the empty ones.

    A group that is named after a value in no group is renamed, or the two would merge. `renamed` holds new
    names by the old ones, so that forced choices can follow.
    """
    groups = {name: values for name, values in groups.items() if values}
    free_names = {name: unused_name(editor, name, groups) for name in _namesakes(editor, groups, rest)}
    groups = {free_names.get(name, name): values for name, values in groups.items()}
    same_rows = spelling_out_groups(editor.recipe, editor.result.table, editor.name)
    changes = editor.with_keys(groups=groups or None, rest=rest) | same_rows
    return changes | editor.relabelling({**renamed, **free_names})


def moving_to_group(editor: ColumnEditor, values: Collection[str], group: str | None) -> Changes:
    """The changes that move values into a group or, if `group` is None, out of any.

    A new group that is named after an ungrouped value includes that value.
    """
    group = clean(group or "")
    groups = groups_of(editor)
    moved = set(values)
    joins_a_value = group not in groups and _namesakes(
        editor, {**groups, group: list(values)}, editor.spec.rest
    )
    groups = {name: [value for value in members if value not in moved] for name, members in groups.items()}
    if values and group and group != editor.spec.rest:
        groups.setdefault(group, [group] if joins_a_value else []).extend(dict.fromkeys(values))
    renamed = _updated_names(editor, groups)
    groups = {renamed.get(name, name): members for name, members in groups.items()}
    return _regrouped(editor, groups, editor.spec.rest, renamed)


def group_of(editor: ColumnEditor, value: str | None) -> str | None:
    return next((name for name, members in groups_of(editor).items() if value in members), None)


def moving_to_member(editor: ColumnEditor, values: Sequence[str], member: str | None) -> Changes:
    """The changes that move values into the group of `member`.

    If `member` is in no group, they form a new one with it, and if it is None, by themselves. Going by a
    member finds the group even if it has been renamed meanwhile.
    """
    if group := group_of(editor, member):
        return moving_to_group(editor, values, group)
    numbered = msg("group {number}", number=len(groups_of(editor)) + 1)
    name = unused_name(editor, str(numbered))
    return moving_to_group(editor, values if member is None else [member, *values], name)


def with_groups(editor: ColumnEditor, groups: Groups) -> Changes:
    """The changes that replace all of a column's groups, including the one for the rest."""
    return _regrouped(editor, groups, None, {})


def renaming_group(editor: ColumnEditor, old: str, new: str) -> Changes:
    """The changes that rename a group, keeping its place among the groups. An empty name dissolves it."""
    groups = groups_of(editor)
    new = clean(new)
    if old not in groups or not new:
        return moving_to_group(editor, groups.get(old, ()), None)
    renamed = {new if name == old else name: values for name, values in groups.items()}
    if new != old and (new in groups or new == editor.spec.rest):
        raise GainlyError(
            msg("There is a group {name:q} already. To merge the two, move the values there.", name=new)
        )
    if _namesakes(editor, renamed, editor.spec.rest):
        raise GainlyError(
            msg(
                "{name:q} is a value outside this group. Move it in first, or choose another name.",
                name=new,
            )
        )
    return _regrouped(editor, renamed, editor.spec.rest, {old: new})


def naming_the_rest(editor: ColumnEditor, name: str) -> Changes:
    """The changes that name the group for all values that are in no other. An empty name removes it."""
    old = editor.spec.rest
    new = clean(name) or None
    if new != old and new in editor.spec.groups:
        raise GainlyError(msg("There is a group {name:q} already. Choose another name.", name=new))
    return _regrouped(editor, groups_of(editor), new, {old: new} if old and new else {})


def merging_rare(editor: ColumnEditor, mix: ClassCounts, fewer_than: int) -> Changes:
    """Put the rare values that are in no group into a new one. The groups that exist stay as they are."""
    grouped = {value for values in groups_of(editor).values() for value in values}
    ungrouped = [position for position, label in enumerate(mix.labels) if label not in grouped]
    rare = merge_rare([mix.labels[position] for position in ungrouped], mix.counts[ungrouped], fewer_than)
    if not rare:
        raise GainlyError(
            msg("Fewer than two values outside the groups are that rare, so there is nothing to merge.")
        )
    ((name, values),) = rare.items()
    return moving_to_group(editor, values, unused_name(editor, name))
