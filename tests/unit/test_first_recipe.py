"""What the first recipe guesses from a table, in Python, at the command line and in a workspace."""

import numpy as np
import pandas as pd
import pytest
from helpers import source
from public import CASES, DATA, gainly, summary
from tabs import Tab

from gainly.core import Recipe, first_recipe, read_table, train
from gainly.core.evaluation.run import Setup, run
from gainly.core.evaluation.studies import training_folds
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.values import marking_missing
from gainly.core.workbench.guesses import reviewing
from gainly.core.workbench.opening.uploads import open_table
from gainly.core.workbench.workspace import Workspace

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def table_with(n_rows=200, **columns):
    """Two columns of noise, these columns with their values repeated down the rows, and a target."""
    random = np.random.RandomState(0)
    table = pd.DataFrame({"a": random.randn(n_rows).round(3), "b": random.randn(n_rows).round(3)})
    table = table.assign(**{name: np.resize(np.array(values), n_rows) for name, values in columns.items()})
    return table if "y" in columns else table.assign(y=random.choice(["yes", "no"], n_rows))


def markers(values):
    columns = first_recipe(table_with(x=values)).columns
    return list(columns["x"].missing) if columns else []


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2, 3, 4, 5, -9], ["-9"]),
        ([1, 2, 3, 4, 5, -1, -8], ["-8", "-1"]),
        ([*range(11), 98, 99], ["98", "99"]),
        ([1, 2, 3, 4, 8, 9], ["8", "9"]),
        ([1, 2, 3, -9, 99], ["-9", "99"]),
        ([*range(18, 90), 999], ["999"]),
        ([*range(-20, 35), -999], ["-999"]),
        ([*range(20, 60), "refused"], ["refused"]),
        ([1, 2, 3, 4, 5, "unknown"], ["unknown"]),
        ([*(f"2024-03-{day:02}" for day in range(1, 29)), "pending"], ["pending"]),
        ([-2, -1, 0, 1, 2], []),
        ([-2, -1, 1, 2], []),
        (list(range(1, 10)), []),
        (list(range(60, 100)), []),
        ([19, 29, 49, 99, 999], []),
        ([0] * 100 + [1] * 50 + [2] * 20 + [3] * 4 + [4, 9], []),
        ([2, 3, 4, "5more"], []),
        ([2, 4, "more"], []),
        ([*range(20, 60), "<5"], []),
        ([*range(1, 30), "none"], []),
    ],
)
def test_which_cells_are_taken_for_missing(values, expected):
    assert markers(values) == expected


@pytest.mark.parametrize(
    ("event", "other"),
    [("yes", "no"), (1, 0), (True, False), ("CAD", "No CAD"), ("Y", "N"), ("是", "否"), ("spam", "nonspam")],
)
def test_the_event_is_the_class_of_interest_even_if_it_is_commoner(event, other):
    assert first_recipe(table_with(y=[event, event, other])).positive.casefold() == str(event).casefold()


@pytest.mark.parametrize(
    ("rare", "common"), [("Norway", "Sweden"), ("Sweden", "Norway"), ("2", "1"), ("m", "f")]
)
def test_without_an_event_it_is_the_rarer_class(rare, common):
    assert first_recipe(table_with(y=[common, common, rare])).positive == rare


def test_the_target_varies_and_names_no_row():
    assert first_recipe(table_with().assign(wave=1, blank=np.nan)).target == "y"
    assert first_recipe(table_with().assign(order_id=range(200))).target == "y"
    assert first_recipe(table_with().assign(wave=1), "wave").target == "wave"


def test_identifiers_are_left_out_and_measurements_that_count_up_are_kept():
    titanic = first_recipe(read_table(DATA / "titanic-train.csv"), "Survived")
    assert titanic.drop == ("PassengerId", "Name", "Ticket", "Cabin")
    assert first_recipe(table_with(12, hours=range(12), Obs=range(1, 13))).drop == ("Obs",)
    assert first_recipe(table_with(Year=range(1800, 2000))).drop == ()
    assert summary(CASES / "counting-column" / "train.csv")["train"]["correct"] == 10


def test_a_subjects_rows_stay_together():
    found = summary(CASES / "repeated-subjects" / "train.csv")
    assert (found["leaves"], found["test"]["correct"]) == (1, 66)
    assert "patient_id" in found["warnings"][0]
    unnamed = read_table(CASES / "repeated-subjects" / "train.csv").rename(columns={"patient_id": "who"})
    assert first_recipe(unnamed.sample(frac=1, random_state=0)).evaluate.group_by == "who"
    for name in ("patient_age", "town"):
        assert first_recipe(table_with(**{name: range(20, 60)})).evaluate.group_by is None


def test_copies_stay_together_in_every_holdout_fold_and_pruning_set():
    table = table_with().sample(500, replace=True, random_state=0)
    assert not first_recipe(table_with(2000).round()).evaluate.group_repeats
    assert first_recipe(table).evaluate.group_repeats
    table["clinic"] = np.arange(500) // 2
    for evaluate in ({"method": "holdout"}, {"method": "cross_validation", "group_by": "clinic", "folds": 3}):
        recipe = Recipe(
            target="y",
            drop=[] if "group_by" in evaluate else ["clinic"],
            tree={"prune": "reduced_error"},
            evaluate=evaluate | {"group_repeats": True},
        )
        result = run(Setup(source(table.to_csv(index=False)), recipe))
        parts = [fold.rows for fold in result.test.folds]
        parts += [split.test for split in training_folds(result, 3)[0]]
        parts.append(result.fit.dataset.rows[result.fit.validation])
        for rows in parts:
            is_inside = np.isin(np.arange(500), rows)
            for name in ("a", *filter(None, [recipe.evaluate.group_by])):
                keys = table[["a", "b"]].sum(axis=1).astype(str) + table["a"].astype(str)
                keys = keys if name == "a" else table[name]
                assert set(keys[is_inside]).isdisjoint(keys[~is_inside])


def test_a_tree_that_leans_on_a_date_gives_both_scores():
    (warning,) = summary(CASES / "time-ordered" / "train.csv")["warnings"]
    assert all(part in warning for part in ("“day”", "93.3%", "44.4%"))


def test_the_command_and_python_make_the_recipe_of_the_app(tmp_path, storage):
    path = tmp_path / "survey.csv"
    table_with(id=range(200), score=[1, 2, 3, 4, -9], age=[*range(20, 60), "refused"]).to_csv(
        path, index=False
    )
    in_the_app = Tab(storage).do(open_table, source(path)).workspace.recipe
    gainly("train", path, "--algorithm", "compact", "--save-recipe", tmp_path / "recipe.json")
    assert Recipe.load(tmp_path / "recipe.json") == first_recipe(read_table(path)) == in_the_app
    assert train(read_table(path), in_the_app).transform(read_table(path))["age"].dtype.kind == "f"
    gainly("train", path, "--save-recipe", tmp_path / "recipe.json")
    assert Recipe.load(tmp_path / "recipe.json").tree.as_dict() == {}


def test_the_task_is_guessed_unless_a_flag_settles_it(tmp_path):
    cars = DATA / "cars.csv", "--target", "mpg"
    assert summary(*cars)["test"]["r2"] > 0.75
    assert "correct" in summary(*cars, "--task", "classification")["test"]
    assert "correct" in summary(*cars, "--algorithm", "id3")["test"]
    assert "rmse" in summary(DATA / "cars.csv", "--target", "cylinders", "--task", "regression")["test"]
    assert "correct" in summary(*cars, "--recipe", DATA / "cars.json", "--task", "classification")["test"]


def test_a_saved_first_recipe_serves_for_another_target(tmp_path):
    gainly("train", DATA / "weather-nominal.csv", "--save", tmp_path / "model.json")
    assert summary(DATA / "weather-nominal.csv", "--recipe", tmp_path / "model.json", "--target", "outlook")


SURVEY = table_with(id=range(200), score=[1, 2, 3, 4, -9], pressure=[0, *range(60, 100)], smokes=[0, 1, 1])


def in_sight(tab):
    return [next(iter(guess.settings))[0] for guess in reviewing.guesses_in_sight(tab.workspace)]


def test_guesses_stay_in_sight_until_they_are_reversed_or_dismissed(storage):
    tab = Tab(storage).do(open_table, source(SURVEY.to_csv(index=False))).depth(2)
    assert in_sight(tab) == in_sight(Tab(storage, tab.address)) == ["columns", "drop", "positive"]
    tab.do(reviewing.reverse, reviewing.guesses_in_sight(tab.workspace)[0])
    assert (in_sight(tab), tab.workspace.recipe.columns) == (["drop", "positive"], {})
    assert len(in_sight(tab.do(Workspace.undo))) == 3
    (question,) = reviewing.advice_in_sight(tab.workspace)
    assert question.changes == {("columns", "pressure"): {"missing": ["0"]}}
    again = Tab(storage, tab.do(reviewing.dismiss).address)
    assert (in_sight(again), reviewing.advice_in_sight(again.workspace)) == ([], [])
    assert again.workspace.recipe == tab.workspace.recipe


def test_another_target_gets_its_own_guesses_and_keeps_what_was_reversed(storage):
    tab = Tab(storage).do(open_table, source(SURVEY.to_csv(index=False)))
    for target in ("a", "smokes", "score", "y"):
        assert tab.do(reviewing.choose_target, target).workspace.recipe == first_recipe(SURVEY, target)
    tab.do(reviewing.reverse, reviewing.guesses_in_sight(tab.workspace)[1])
    assert tab.do(reviewing.choose_target, "smokes").workspace.recipe.drop == ()


def test_a_value_is_marked_missing_in_one_column_and_unmarked(storage):
    tab = Tab(storage).do(
        open_table, source(table_with(x=[*range(40), "lost"], z=range(40)).to_csv(index=False))
    )

    def marked(*markers):
        workspace = tab.workspace
        editor = ColumnEditor(workspace.run, workspace.recipe, "x")
        return tab.do(Workspace.change, marking_missing(editor, markers)).workspace.run.table.frame()

    assert marked("lost", "7")[["x", "z"]].isna().sum().tolist() == [9, 0]
    assert "lost" in set(marked("7")["x"])


def test_a_newer_file_keeps_the_settings_and_gets_its_own_markers(storage):
    ages = [*range(20, 60), "unknown"]
    tab = Tab(storage).do(open_table, source(table_with(age=ages).to_csv(index=False))).depth(2)
    tab.do(open_table, source(table_with(age=[*ages, "refused", 999]).to_csv(index=False)))
    recipe = tab.workspace.recipe
    assert (recipe.tree.max_depth, set(recipe.columns["age"].missing)) == (2, {"unknown", "refused", "999"})
    assert "“999” in “age”" in str(tab.workspace.notices[-1])


def test_a_stray_word_is_a_value_again_even_in_a_binned_column(storage):
    tab = Tab(storage).do(open_table, source(table_with(age=[*range(20, 60), "lost"]).to_csv(index=False)))
    tab.do(Workspace.change, {("columns", "age", "edges"): [30]})
    tab.do(reviewing.reverse, reviewing.guesses_in_sight(tab.workspace)[0])
    assert "lost" in tab.workspace.run.table.columns["age"].labels
