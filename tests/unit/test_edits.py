"""An edit that the screen offers is accepted, changes only what it names, and is undone by one Undo."""

import pytest
from helpers import text_of
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from gainly.core.evaluation.run import run
from gainly.core.explain.working.node import explain_node
from gainly.core.explain.working.steps import changes_to_force
from gainly.core.models.model_file import model_json
from gainly.core.reading.column_types import CATEGORY, NUMBER
from gainly.core.recipe.parameters import PARAMETERS, Forced, choices_for
from gainly.core.recipe.schema import ColumnSpec
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import GainlyError
from gainly.core.support.typed_numbers import AmbiguousNumbers, numbers_as_typed, typed_numbers
from gainly.core.workbench.edits.bins import bin_methods, with_bins, with_edges
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.copy_column_rule import RULE_PARTS, columns_alike, copying_rule, parts_set
from gainly.core.workbench.edits.groups import (
    group_of,
    groups_of,
    moving_to_group,
    moving_to_member,
    naming_the_rest,
    renaming_group,
)
from gainly.core.workbench.edits.table import TASKS, can_be_regressed, choosing_target, with_task
from gainly.core.workbench.edits.testing import (
    TEST_METHODS,
    choosing_test_method,
    validated_by,
    validation_way,
    validation_ways,
)
from gainly.core.workbench.edits.types import can_be_reset, offered_types, resetting, retyping
from gainly.core.workbench.edits.values import filling
from gainly.core.workbench.edits.weights import CLASS_WEIGHTINGS, weighing_classes, with_cost, with_threshold
from gainly.core.workbench.saving.links import workspace_for_link

CACHE = StageCache(128_000_000)


def opened(key):
    return workspace_for_link(CACHE, {"sample": key})


def editor_of(workspace, name):
    return ColumnEditor(workspace.run, workspace.recipe, name)


def edit(workspace, changes):
    workspace.change(changes)
    workspace.apply_pending()
    assert workspace.problem is None, str(workspace.problem.message)


def settings_of(result):
    """Every choice in force, flat. A column's rule is what holds for it, wherever the recipe says so."""
    recipe = result.recipe
    found = {
        (part, key): value
        for part in ("tree", "evaluate", "rows", "read")
        for key, value in getattr(recipe, part)
    }
    for name in result.table.columns.keys() - set(recipe.drop):
        editor = ColumnEditor(result, recipe, name)
        found |= {(name, key): value for key, value in editor.spec} | {(name, "type"): editor.kind.key}
    whole = ("target", "drop", "task", "weight", "class_weights", "costs", "threshold")
    return found | {("recipe", key): getattr(recipe, key) for key in whole}


def keys(name, *names):
    return {(name, key) for key in names}


FORCED = {("tree", "forced")}
# What names the target's classes goes when they change, and so does what a task cannot have.
OF_THE_TASK = keys("recipe", "task", "class_weights", "costs", "threshold") | keys(
    "tree", "algorithm", "criterion", "prune", "purity"
)


class Editing(RuleBasedStateMachine):
    @initialize(key=st.sampled_from(["penguins", "titanic", "weather-numeric", "watermelon-missing", "cars"]))
    def open(self, key):
        self.workspace = opened(key)

    def editor(self, data, kind=None):
        editors = [editor_of(self.workspace, name) for name in self.workspace.run.model.by_name]
        return data.draw(
            st.sampled_from([editor for editor in editors if kind in (None, editor.kind)] or [None])
        )

    def apply(self, changes, named):
        workspace, before = self.workspace, self.workspace.run
        edit(workspace, changes)
        after = workspace.run
        was, now = settings_of(before), settings_of(after)
        named = named | OF_THE_TASK if any(name == after.recipe.target for name, _ in named) else named
        assert {key for key in was.keys() & now.keys() if was[key] != now[key]} <= named
        if after.setup != before.setup:
            for step, expected in ((workspace.undo, before), (workspace.redo, after)):
                step()
                workspace.apply_pending()
                assert workspace.run.setup == expected.setup

    @rule(
        data=st.data(),
        edges=st.lists(st.sampled_from([0.5, 2, 18, 40, 75, 200, 4000]), min_size=1, max_size=3),
    )
    def set_edges(self, data, edges):
        if editor := self.editor(data, NUMBER):
            self.apply(with_edges(editor, edges), keys(editor.name, "edges", "bins") | FORCED)
            assert self.workspace.run.model.by_name[editor.name].edges == tuple(sorted(set(edges)))

    @rule(data=st.data(), count=st.integers(2, 5))
    def learn_bins(self, data, count):
        if editor := self.editor(data, NUMBER):
            method = data.draw(st.sampled_from(bin_methods(editor)))
            self.apply(with_bins(editor, method, count), keys(editor.name, "edges", "bins"))

    @rule(data=st.data())
    def fill(self, data):
        editor = self.editor(data)
        method = data.draw(st.sampled_from([None, "value", *editor.kind.fills]))
        changes = filling(editor, value="0") if method == "value" else filling(editor, method)
        self.apply(changes, keys(editor.name, "fill", "fill_with"))

    @rule(data=st.data(), resets=st.booleans())
    def retype_or_reset(self, data, resets):
        editor = self.editor(data)
        named = keys(editor.name, *ColumnSpec.model_fields.keys() - {"missing"})
        if resets and can_be_reset(editor):
            self.apply(resetting(editor), named)
        elif others := [kind for kind in offered_types(editor) if kind is not editor.kind]:
            self.apply(retyping(editor, others[0]), named)
            assert editor_of(self.workspace, editor.name).kind is others[0]

    @rule(data=st.data())
    def drag_a_chip(self, data):
        if editor := self.editor(data, CATEGORY):
            value, member = (data.draw(st.sampled_from(sorted(editor.values))) for _ in range(2))
            others = {other: group_of(editor, other) is None for other in editor.values - {value, member}}
            self.apply(moving_to_member(editor, [value], member), keys(editor.name, "groups") | FORCED)
            editor = editor_of(self.workspace, editor.name)
            assert group_of(editor, value) == group_of(editor, member) is not None
            assert others == {other: group_of(editor, other) is None for other in others}

    @rule(data=st.data(), name=st.sampled_from(["kept", "", "other"]))
    def rename_a_group_or_the_rest(self, data, name):
        editor = self.editor(data, CATEGORY)
        if editor and name not in (*groups_of(editor), editor.spec.rest):
            old = data.draw(st.sampled_from([None, *groups_of(editor)]))
            changes = renaming_group(editor, old, name) if old else naming_the_rest(editor, name)
            self.apply(changes, keys(editor.name, "groups", "rest") | FORCED)

    @rule(data=st.data())
    def pass_a_rule_on(self, data):
        editor = self.editor(data)
        if (alike := columns_alike(editor)) and (available := parts_set(editor)):
            part = data.draw(st.sampled_from(available))
            names = data.draw(st.lists(st.sampled_from(alike), unique=True)) or alike
            self.apply(
                copying_rule(editor, [part], names),
                set().union(*(keys(n, *RULE_PARTS[part].keys) for n in names)),
            )

    @rule(data=st.data())
    def set_a_parameter(self, data):
        key, parameter = data.draw(st.sampled_from(list(PARAMETERS.items())))
        value = data.draw(
            st.sampled_from(
                [*choices_for(key, self.workspace.recipe.tree), *parameter.stops] or [True, False]
            )
        )
        self.apply(
            {("tree", key): None if parameter.stops and value == parameter.off else value}, {("tree", key)}
        )

    @rule(method=st.sampled_from(sorted(TEST_METHODS.keys() - {"latest_rows", "leave_one_out", "by_value"})))
    def choose_the_test(self, method):
        result = self.workspace.run
        changes = choosing_test_method(result, method)
        self.apply(changes, keys("evaluate", "method", "rows", "folds"))

    @rule(data=st.data())
    def choose_the_validation(self, data):
        way = data.draw(st.sampled_from(list(validation_ways(self.workspace.recipe.tree))))
        self.apply(validated_by(way), {("tree", "validation")})
        assert validation_way(self.workspace.recipe.tree) == way

    @rule(data=st.data())
    def force(self, data):
        fit = self.workspace.run.fit
        node = data.draw(st.integers(0, len(fit.model.tree) - 1))
        names = [
            fit.model.features[column].name for column in explain_node(fit, fit.model, node).splittable()
        ]
        self.apply(
            changes_to_force(fit, fit.model, node, Forced(column=data.draw(st.sampled_from([None, *names])))),
            FORCED,
        )

    @rule(data=st.data())
    def choose_the_target(self, data):
        result = self.workspace.run
        name = data.draw(st.sampled_from(list(result.model.by_name)))
        rules = keys(name, *ColumnSpec.model_fields) | keys(result.recipe.target, *ColumnSpec.model_fields)
        self.apply(
            choosing_target(result.recipe, result.table, name),
            rules | FORCED | keys("recipe", "target", "weight"),
        )

    @rule(task=st.sampled_from(list(TASKS)))
    def choose_the_task(self, task):
        result = self.workspace.run
        if task != result.recipe.task and can_be_regressed(result.table, result.recipe.target):
            self.apply(
                with_task(result.recipe, result.table, task),
                keys(result.recipe.target, *ColumnSpec.model_fields),
            )

    @rule(data=st.data(), figure=st.sampled_from(["0.25", "1", ""]))
    def weigh_classes_or_errors(self, data, figure):
        recipe, classes = self.workspace.recipe, self.workspace.run.model.classes
        if classes:
            one, other = (data.draw(st.sampled_from(classes)) for _ in range(2))
            self.apply(with_cost(recipe, one, other, figure), keys("recipe", "costs"))
            self.apply(with_threshold(one, float(figure) if figure else None), keys("recipe", "threshold"))
            self.apply(
                weighing_classes(data.draw(st.sampled_from(list(CLASS_WEIGHTINGS))), classes),
                keys("recipe", "class_weights"),
            )

    @invariant()
    def the_cache_changes_no_result(self):
        cached, fresh = self.workspace.run, run(self.workspace.run.setup)
        assert model_json(cached.model) == model_json(fresh.model)
        assert cached.headline.predicted.tolist() == fresh.headline.predicted.tolist()
        assert list(map(str, cached.messages)) == list(map(str, fresh.messages))


TestEditing = pytest.mark.slow(Editing.TestCase)
TestEditing.settings = settings(max_examples=30, stateful_step_count=25)


@pytest.mark.parametrize(
    ("key", "number", "given", "category"),
    [
        ("adult", "age", {"bins": {"method": "mdl"}}, "occupation"),
        ("penguins", "body_mass_g", {"fill_with": "median"}, "island"),
    ],
)
def test_a_rule_for_all_numbers_leaves_categories_editable(key, number, given, category):
    workspace = opened(key)
    edit(workspace, {("other_columns",): given, ("columns", number): given})
    editor = editor_of(workspace, number)
    edit(workspace, copying_rule(editor, parts_set(editor), columns_alike(editor)))
    edit(workspace, filling(editor_of(workspace, category), "mode"))
    edit(
        workspace,
        moving_to_member(
            editor_of(workspace, category), sorted(editor_of(workspace, category).values)[:2], None
        ),
    )
    assert workspace.run.model.by_name[category].fill is not None


def test_renaming_a_group_merges_nothing_and_keeps_the_pruning_below_it():
    workspace = opened("weather")
    edit(workspace, moving_to_group(editor_of(workspace, "outlook"), ["sunny"], "bright"))
    edit(workspace, {("tree", "forced"): [{"path": [["outlook", "= bright"]]}]})
    with pytest.raises(GainlyError, match="“rainy” is a value outside this group"):
        renaming_group(editor_of(workspace, "outlook"), "bright", "rainy")
    edit(workspace, renaming_group(editor_of(workspace, "outlook"), "bright", "fine"))
    assert "outlook = fine: no (5/2)" in text_of(workspace.run)


@pytest.mark.parametrize(
    ("text", "readings"),
    [("1,500", ["1500", "1.5", "1, 500"]), ("30,5", ["30.5", "30, 5"]), ("10 000", ["10000", "10, 0"])],
)
def test_ambiguous_numbers(text, readings):
    with pytest.raises(AmbiguousNumbers) as raised:
        typed_numbers(text)
    assert raised.value.readings == readings
    assert [numbers_as_typed(typed_numbers(reading)) for reading in readings] == readings


@pytest.mark.parametrize("text", ["20, 40, 60", "20,40,60", "20 40 60", "２０，４０，６０", "20; 40; 60.0"])
def test_clear_numbers(text):
    assert typed_numbers(text) == [20, 40, 60]
