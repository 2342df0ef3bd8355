"""The screen follows what the tree is for, and which rows count."""

import numpy as np
import pandas as pd
from patients import patients
from screens import Screen

from gainly.core.workbench.pins import pin, unpin

PURPOSE = "What is the tree for?"


def opened(table):
    return Screen(sample="weather").upload("Your table", "t.csv", table.to_csv(index=False).encode())


def test_from_one_file_of_four_hospitals_to_a_validated_rule():
    table = patients(900, odd_hospital="Porto")
    screen = opened(table).go("data").set(PURPOSE, "catch").set("Hide the test scores", True)
    screen.set("Part of the table", "filter").set("Column", "age").set("Value", "18").click(
        "Keep only these rows"
    )
    screen.set("Test on", "by_value").set("Values to test on", ["Porto", "Turin"]).set(
        "Catch at least (sensitivity)", 0.85
    )
    assert screen.workspace.recipe.as_dict()["rows"] == {"keep": [["age", ">= 18"]]}
    for page in ("explore", "evaluate", "compare"):
        assert "Porto or Turin" not in screen.go(page).words
        assert "The test scores are hidden" in screen.words and "A filter keeps only" in screen.words
    assert (
        "could be noise"
        not in screen.go("evaluate").set("Part of the evaluation", "trust").set("Question", "splits").words
    )
    screen.set("Part of the evaluation", "diagnostic")
    n_tested = ((table.age >= 18) & table.hospital.isin(["Porto", "Turin"])).sum()
    screen.go("evaluate").click("Show them")
    assert (
        f"On the {n_tested} rows where hospital is Porto or Turin (filtered), the rule catches"
        in screen.words
    )
    assert "Flag a row if any of these holds" in screen.words
    screen.set("Part of the evaluation", "subgroups").set(
        "Give the test figures for each value of", "hospital"
    )
    assert "Where hospital is Porto, the sensitivity is below the target of 85%" in screen.words
    for part in ("matrix", "segments", "curves", "costs", "importance"):
        screen.set("Part of the evaluation", part)
    screen.set(PURPOSE, "predict")
    assert "correctly for" in screen.words and not screen.app.error


def test_segments_are_offered_where_accuracy_hides_them():
    random = np.random.RandomState(0)
    table = pd.DataFrame({"party": random.choice(list("ABC"), 1500), "age": random.randint(18, 90, 1500)})
    too_little = random.rand(1500) < table.party.map({"A": 0.5, "B": 0.68, "C": 0.88})
    screen = opened(table.assign(spending=np.where(too_little, "too little", "enough")))
    assert "The tree hardly beats guessing, but its share of “enough” runs from" in screen.words
    screen.click("Find segments").set("Class of interest", "too little")
    assert "In the training rows, “too little” runs from" in screen.words
    assert "Each bar is a segment's share of “too little”" in screen.words
    assert "hardly beats" not in opened(table.assign(spending=random.choice(["a", "b", "b"], 1500))).words


def test_a_link_keeps_the_test_scores_hidden():
    screen = Screen(sample="titanic").disclose("more settings").set("Hide the test scores", True)
    parameters = {
        key: value if isinstance(value, str) else value[0] for key, value in screen.app.query_params.items()
    }
    assert Screen(**parameters).workspace.run.is_test_hidden


def test_a_sweep_on_the_test_rows_is_hidden_with_them():
    screen = Screen(sample="titanic").go("compare").sweeping().disclose("more of the size", "more settings")
    screen.set("Values", "1, 2").set("Score on", 0).click("Find the best size")
    assert "Sweep of" in screen.words
    assert "Sweep of" not in screen.set("Hide the test scores", True).words
    assert "Sweep of" in screen.set("Score on", 5).click("Find the best size").words


def test_it_is_remembered_that_the_test_scores_of_two_trees_were_seen():
    def has_compared():
        workspace = screen.workspace
        return workspace.state.table.may_have_chosen_by_test_rows(workspace.run)

    screen = opened(patients(300)).go("data").set(PURPOSE, "catch").set("Hide the test scores", True)
    screen.set("Algorithm", "id3").set("Hide the test scores", False)
    assert not has_compared()
    screen.set("Algorithm", "c45").click("Undo")
    assert has_compared()

    screen = opened(patients(300))
    unpin(screen.workspace, pin(screen.workspace, "the same"))
    assert not has_compared()
    unpin(screen.workspace, pin(screen.workspace, "another", {("tree",): {"algorithm": "id3"}}))
    assert has_compared()


def test_a_leaf_can_be_named_on_the_tree_page():
    screen = Screen(sample="weather").go("tree")
    model = screen.workspace.run.model
    leaf = next(node for node in model.tree.children(0) if model.tree.stop[node])
    screen.workspace.update_table_state(selected=model.path_to(leaf))
    screen.run().set("Part of the working", "segment").set("Name of this segment", "Grey days")
    assert screen.workspace.recipe.as_dict()["segments"] == [
        {"name": "Grey days", "rule": {"outlook": 'in ["overcast"]'}}
    ]
