"""Shaping a split and building a tree on the Tree page, by the native twins of the drags."""

from screens import Screen


def test_a_tree_is_built_by_hand_and_finished_by_the_algorithm():
    screen = Screen(sample="election").disclose("shape without dragging").go("tree").click("Build by hand")
    assert screen.scores["Leaves"] == "1"
    assert screen.widget("Split on").options[0] == "politics (adjusted p = 3.4e-52)"
    screen.set("Split on", "age").set("Cut points", "30, 60")
    assert "Your tree has 3 leaves" in screen.words
    assert "Allowed as many leaves, CHAID gets 58.3% with 1 leaf" in screen.words
    screen.set("Node", 2).set("Values", ["moderate"]).set("Their branch", 0).click("Move")
    assert screen.workspace.recipe.tree.forced[3].groups[0][-1] == "moderate"
    before = int(screen.scores["Leaves"])
    screen.set("Node", 3).click("Let the algorithm finish this branch")
    assert int(screen.scores["Leaves"]) > before
    assert int(screen.click("Undo").scores["Leaves"]) == before
    assert "No training row here" in screen.set("Node", 0).set("Cut points", "30, 500").words


def test_chaid_offers_smaller_sizes_and_shows_its_working():
    screen = Screen(sample="weather").go("tree").set("Algorithm", "chaid")
    assert "CHAID asks for 100 rows in a node and 50 in each branch" in screen.words
    assert "No column makes a significant difference" in screen.click("Ask for 4 and 2").words
    assert screen.narrow_table()["column"].tolist()[:2] == ["humidity", "outlook"]
    assert "starts with 2 categories" in screen.set("Part of the working", "merges").words


def test_the_editor_stays_on_the_column_that_was_just_forced():
    screen = Screen(sample="election").go("tree").set("Force a split", True)
    for column in ("age", "politics"):
        assert screen.set("Split on", column).click("Split here").widget("Split on").value == column


def test_chaid_predicts_a_number_on_the_pages_that_score_columns():
    screen = Screen(sample="cars").set("Algorithm", "chaid")
    assert screen.workspace.run.model.is_regression
    assert "Its best split lowers the" in screen.go("prepare").words
