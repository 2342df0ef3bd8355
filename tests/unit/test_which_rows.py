"""Which rows are in use, and which of them test the tree: `rows.keep`, `by_value`, and hiding the test."""

import numpy as np
import pandas as pd
import pytest
from helpers import predicted, report_page, trained
from patients import catching, patients
from public import gainly
from tabs import CACHE

from gainly.core import Recipe, train
from gainly.core.evaluation.assessing.assessment import assess
from gainly.core.evaluation.intervals import interval
from gainly.core.evaluation.monitoring import monitor
from gainly.core.evaluation.run import Setup
from gainly.core.evaluation.trials import Workers
from gainly.core.reading.source import Source
from gainly.core.recipe.schema import changed
from gainly.core.support.errors import GainlyError
from gainly.core.support.progress import silently
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.labels import labelling
from gainly.core.workbench.edits.table import choosing_target, renaming
from gainly.core.workbench.edits.types import resetting
from gainly.core.workbench.opening.carrying_over import without_stale_test_pruning
from gainly.core.workbench.opening.proposals import all_advice
from gainly.core.workbench.pins import pin
from gainly.core.workbench.retraining import retrained
from gainly.core.workbench.saving.trimming import unused_columns
from gainly.core.workbench.state import WorkspaceState
from gainly.core.workbench.workspace import Workspace

TABLE = patients(400, gaps=0.1).assign(
    seen=pd.date_range("2020-01-01", periods=400, freq="3D"), year=lambda rows: rows.seen.dt.year
)[["hospital", "age", "sex", "pain", "pulse", "seen", "year", "diagnosis"]]
TEXT = TABLE.to_csv(index=False)


def filtered(*keep, test=None, **keys):
    return trained(TEXT, test, tree={"max_depth": 2}, rows={"keep": keep}, **keys)


@pytest.mark.parametrize(
    ("keep", "expected"),
    [
        ([["age", ">= 18"]], TABLE.age >= 18),
        ([["age", "> 40"], ["age", "< 60"]], (TABLE.age > 40) & (TABLE.age < 60)),
        ([["age", "in (40, 60]"]], (TABLE.age > 40) & (TABLE.age <= 60)),
        ([["pulse", "<= 150"]], TABLE.pulse <= 150),
        ([["pulse", "<= 150 or missing"]], ~(TABLE.pulse > 150)),
        ([["pain", "is missing"]], TABLE.pain.isna()),
        ([["pain", "is known"], ["sex", "= male"]], TABLE.pain.notna() & (TABLE.sex == "male")),
        ([["hospital", 'in ["Oslo", "Turin"]']], TABLE.hospital.isin(["Oslo", "Turin"])),
        ([["year", "= 2021.0"]], TABLE.year == 2021),
        ([["seen", "> 2022-06-30"]], TABLE.seen > "2022-06-30"),
    ],
)
@pytest.mark.parametrize("is_dropped", [False, True])
def test_the_filter_keeps_the_rows_that_pandas_does(keep, expected, is_dropped):
    result = filtered(*keep, test=TEXT, drop=[keep[0][0]] if is_dropped else [])
    assert result.kept.rows.tolist() == result.test.rows.tolist() == np.flatnonzero(expected).tolist()
    assert len(predicted(result, TEXT)[0]) == len(TABLE)
    assert not unused_columns(result)


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        (["age", "adult"], "is no condition for rows.keep"),
        (["Age", ">= 18"], "no column “Age”, by which the rows are filtered"),
        (["age", "> 200"], "The filter leaves no row: there is none where age is over 200"),
        (["sex", "> 1"], "which is no number"),
        (["seen", "> 5"], "cannot be compared with the values of “seen”"),
        (["age", "> 2020-01-01"], "cannot be compared with the values of “age”"),
    ],
)
def test_a_filter_that_cannot_be_meant_is_refused(condition, cause):
    with pytest.raises(GainlyError, match=cause):
        filtered(condition)


def test_a_misspelled_value_is_named_and_a_test_table_must_have_the_column():
    assert "The filter names “Olso”" in str(filtered(["hospital", 'in ["Olso", "Turin"]']).warnings[0])
    with pytest.raises(GainlyError, match="by which the rows are filtered"):
        filtered(["sex", "= male"], test=TABLE.drop(columns="sex").to_csv(index=False), drop=["sex"])


def test_a_row_is_no_duplicate_of_one_that_the_filter_removes():
    rules = {"keep": [["site", "= B"]], "drop_duplicates": True}
    result = trained("site,x,y\nA,1,a\nB,1,a\nB,1,a\nB,2,b\n", drop=["site"], rows=rules)
    assert (result.kept.rows.tolist(), result.kept.duplicates, result.kept.filtered_out) == ([1, 3], 1, 1)


def test_every_count_says_that_a_filter_is_on(tmp_path):
    result = filtered(["age", ">= 50"], evaluate={"method": "holdout"})
    assert all(
        str(rows).endswith("(filtered)")
        for rows in (result.test.source, result.train.source, result.fit.rows_phrase)
    )
    assert "A filter keeps only the rows where age is at least 50." in report_page(result)
    assert (
        monitor(result.model, Source("new.csv", TEXT.encode()), None, CACHE).test.total
        == (TABLE.age >= 50).sum()
    )
    (tmp_path / "t.csv").write_text(TEXT)
    result.recipe.save(tmp_path / "r.json")
    gainly("train", tmp_path / "t.csv", "--recipe", tmp_path / "r.json", "--save", tmp_path / "m.json")
    for to in ("svg", "rules", "html"):
        assert "age is at least 50" in gainly("export", tmp_path / "m.json", "--to", to).stdout
    outcome = gainly("predict", tmp_path / "m.json", tmp_path / "t.csv")
    assert len(outcome.stdout.splitlines()) == 401
    assert f"{(TABLE.age < 50).sum()} other rows are predicted all the same" in outcome.stderr


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_python_filters_and_tests_by_columns_that_the_tree_does_not_see():
    evaluate = {"method": "by_value", "by": "year", "values": [2022, 2023]}
    keep = [["hospital", "= Oslo"], ["seen", ">= 2020-03-01"]]
    recipe = Recipe(target="diagnosis", drop=["hospital", "seen"], rows={"keep": keep}, evaluate=evaluate)
    model = train(TABLE, recipe, hold_out=True)
    kept = TABLE[(TABLE.hospital == "Oslo") & (TABLE.seen >= "2020-03-01")]
    assert model.held_out.equals(kept.index[kept.year >= 2022])
    assert "year" not in model.feature_importances
    assert model.score(TABLE) == pytest.approx((model.predict(kept) == kept.diagnosis).mean())


def by_value(*values, by="hospital", **keys):
    return trained(
        TEXT, tree={"max_depth": 2}, evaluate={"method": "by_value", "by": by, "values": values, **keys}
    )


def test_named_values_are_tested_on_and_their_column_is_no_feature():
    result = by_value("Oslo", "Turin")
    is_tested = TABLE.hospital.isin(["Oslo", "Turin"])
    assert result.test.rows.tolist() == np.flatnonzero(is_tested).tolist()
    assert result.fit.dataset.rows.tolist() == np.flatnonzero(~is_tested).tolist()
    assert str(result.test.source) == f"the {is_tested.sum()} rows where hospital is Oslo or Turin"
    assert "hospital" not in result.model.by_name
    assert f"{TABLE.pain.isna().sum()} rows have no “pain”" in str(by_value("none", by="pain").warnings[0])
    assert "2 values of “sex” have both training and test rows" in str(
        by_value("Oslo", group_by="sex").warnings[0]
    )


@pytest.mark.parametrize(
    ("values", "by", "cause"),
    [
        (["Oslo", "Olso"], "hospital", "No row in use has “Olso”"),
        (["male", "female"], "sex", "leaves none to train on"),
        (["typical", "atypical", "none"], "pain", "leaves none to train on"),
        ([], "sex", "at least one of its values"),
        (["CAD"], "diagnosis", "cannot name the test rows"),
    ],
)
def test_values_that_cannot_be_tested_on_are_refused(values, by, cause):
    with pytest.raises(GainlyError, match=cause):
        by_value(*values, by=by)


def test_a_few_held_out_groups_are_named():
    result = trained(TEXT, evaluate={"method": "holdout", "group_by": "hospital"})
    (held_out,) = set(TABLE.hospital.iloc[result.test.rows])
    assert str(result.test.source).endswith(f"held-out rows where hospital is {held_out}")
    assert "where" not in str(trained(TEXT, evaluate={"method": "holdout", "group_by": "age"}).test.source)


def test_the_rows_stay_the_same_when_columns_and_values_get_other_names():
    evaluate = {"method": "by_value", "by": "hospital", "values": ["Oslo"], "subgroups": "sex"}
    before = filtered(["sex", "= male"], evaluate=evaluate)
    edits = [
        renaming(before.recipe, before.table, {"sex": "gender", "hospital": "site"}),
        labelling(ColumnEditor(before, before.recipe, "sex"), "male = M"),
    ]
    for changes in edits:
        after = trained(TEXT, **changed(before.recipe, changes).as_dict())
        assert after.test.rows.tolist() == before.test.rows.tolist()
    assert (
        changed(before.recipe, choosing_target(before.recipe, before.table, "hospital")).evaluate.by is None
    )
    assert (
        changed(before.recipe, choosing_target(before.recipe, before.table, "sex")).evaluate.subgroups is None
    )


def test_hidden_test_scores_reach_no_run_pin_note_or_report():
    table = patients(3000, odd_hospital="Porto").to_csv(index=False)
    tree = {"algorithm": "cart", "prune": "impurity", "max_leaves": 12}
    recipe = Recipe(**catching(0.85, tree=tree, drop=["hospital"], evaluate={"subgroups": "hospital"}))
    workspace = Workspace(CACHE, WorkspaceState.starting_at(Setup(Source("t.csv", table.encode()), recipe)))
    pin(workspace, "first")

    def shows_the_test():
        notes = " ".join(str(advice.message) for advice in all_advice(workspace.run))
        return [
            bool(workspace.run.test),
            bool(workspace.pins["first"].test),
            "Porto" in notes,
            "held-out" in report_page(workspace.run),
        ]

    assert all(shows_the_test())
    workspace.update_table_state(hides_test=True)
    assert not any(shows_the_test())
    assert assess(workspace.run, Workers(), ["splits", "forest"]).splits is None
    assert len(workspace.run.fit.dataset.rows) == 2100


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_four_hospitals_as_groups_hide_no_real_split_and_prove_no_false_one():
    tree = {"algorithm": "compact", "objective": "overall", "simplest": True, "max_leaves": 6}
    recipe = Recipe(target="diagnosis", tree=tree, evaluate={"group_by": "hospital"})
    assert train(patients(800), recipe).apply(patients(800)).nunique() >= 4
    n_leaves = []
    for seed in range(10):  # Only the hospitals differ, both in their rate and in their patients' age.
        table = patients(400, seed)
        shift = table.hospital.map({"Leeds": 0, "Oslo": 1, "Porto": 2, "Turin": 3})
        is_case = np.random.RandomState(seed + 100).rand(400) < 0.2 + 0.15 * shift
        table = table.assign(age=table.age + 20 * shift, diagnosis=is_case)
        n_leaves.append(train(table, recipe).apply(table).nunique())
    assert n_leaves.count(1) >= 9


def test_named_sites_that_are_also_the_groups_have_the_interval_of_their_rows():
    assert interval(by_value("Oslo", group_by="hospital").test) == interval(by_value("Oslo").test)


def test_grouping_or_labelling_a_column_leaves_the_filter_with_the_same_rows():
    def rows_after(result, name, edit):
        changes = edit(ColumnEditor(result, result.recipe, name))
        return trained(TEXT, **changed(result.recipe, changes).as_dict()).kept.rows.tolist()

    in_oslo = np.flatnonzero(TABLE.hospital == "Oslo").tolist()
    for rule in ({"groups": {"Oslo": ["Oslo", "Porto"]}}, {"groups": {"UK": ["Leeds"]}, "rest": "Oslo"}):
        assert filtered(["hospital", "= Oslo"], columns={"hospital": rule}).kept.rows.tolist() == in_oslo
    by_group = filtered(
        ["hospital", "= North"], columns={"hospital": {"groups": {"North": ["Oslo", "Leeds"]}}}
    )
    assert len(by_group.kept.rows) == TABLE.hospital.isin(["Oslo", "Leeds"]).sum()
    assert rows_after(by_group, "hospital", resetting) == by_group.kept.rows.tolist()
    recent = filtered(["year", ">= 2022"])
    labels = "2020 = a\n2021 = b\n2022 = c\n2023 = d"
    assert rows_after(recent, "year", lambda editor: labelling(editor, labels)) == recent.kept.rows.tolist()


def test_monitoring_and_retraining_see_the_rows_and_columns_that_training_saw():
    evaluate = {"method": "by_value", "by": "hospital", "values": ["Oslo"], "subgroups": "sex"}
    result = filtered(["age", ">= 60"], evaluate=evaluate)
    newer = Source("new.csv", TABLE[TABLE.age >= 60].to_csv(index=False).encode())
    assert monitor(result.model, newer, result.table, CACHE).columns["age"].psi == pytest.approx(0, abs=1e-9)
    assert (
        retrained(result.model, result.recipe, newer, CACHE, silently).model.by_name.keys()
        == result.model.by_name.keys()
    )
    respelled = filtered(["hospital", 'in ["Oslo", "Leeds"]'], test=TEXT.replace("Oslo", "OSLO"))
    assert any("The filter names “Oslo”" in str(warning) for warning in respelled.warnings)


@pytest.mark.parametrize(
    "changes", [{("evaluate", "values"): ["Leeds"]}, {("rows", "keep"): [["age", "> 30"]]}]
)
def test_pruning_by_tests_ends_with_the_test_rows(changes):
    pruned = changed(by_value("Oslo").recipe, {("tree", "forced"): [{"path": [], "pruned": True}]})
    table = Source("t.csv", TEXT.encode())
    after, notices = without_stale_test_pruning(Setup(table, pruned), Setup(table, changed(pruned, changes)))
    assert notices and not after.recipe.tree.forced
