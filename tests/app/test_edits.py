"""On screen, an edit does what it says, a refusal stands by its control, and a figure names its rows."""

import pytest
from public import DATA
from screens import Screen


def neighbours(screen, label):
    """The kinds of the elements that follow a widget."""
    elements = [element for element in screen.app._tree if not hasattr(element, "children")]
    at = next(i for i, element in enumerate(elements) if getattr(element, "label", None) == label)
    return [element.type for element in elements[at + 1 : at + 2]]


def test_passing_a_fill_on_leaves_groups_alone_and_says_what_it_replaces():
    screen = Screen(sample="adult").go("prepare").set("Column", "occupation")
    before = {name: spec.groups for name, spec in screen.workspace.recipe.columns.items() if spec.groups}
    screen.set("Missing values", "mode").click("Apply")
    columns = screen.workspace.recipe.columns
    assert {name: spec.groups for name, spec in columns.items() if spec.groups} == before
    assert columns["workclass"].fill_with == "mode"
    screen.set("Column", "education").set("What to pass on", ["groups"])
    assert "This replaces the setting “Groups” of" in screen.words


@pytest.mark.parametrize(
    ("typed", "reading", "edges"),
    [("1,500", "1500", (1500,)), ("1,500", "1, 500", (1, 500)), ("30,5", "30.5", (30.5,))],
)
def test_ambiguous_edges_are_asked_about(typed, reading, edges):
    screen = Screen(sample="adult").set("Edges", typed)
    assert screen.workspace.run.model.by_name["capitalGain"].edges == (10000, 50000)
    assert (neighbours(screen, "Edges"), screen.widget("Edges").value) == (["error"], typed)
    assert screen.click(reading).workspace.run.model.by_name["capitalGain"].edges == edges
    assert not screen.app.error


def test_pins_and_sweeps_are_never_replaced():
    screen = Screen(sample="titanic").go("compare").click("ID3, C4.5 and CART")
    screen.set("Maximum depth", 1).click("ID3, C4.5 and CART")
    algorithms = ("ID3", "C4.5 (textbook)", "CART")
    names = [f"{algorithm}, {pruning}" for algorithm in algorithms for pruning in ("unpruned", "pruned")]
    assert screen.table()["run"].tolist() == names + [f"{name}, Maximum depth: 1" for name in names]
    screen.sweeping().set("Values", "2, 3").click("Find the best size")
    screen.set("Setting", "min_leaf")
    assert "Adopt" not in [widget.label for widget in screen.widgets]
    screen.set("Values", "40").click("Find the best size").set("Setting", "max_depth").set("Point", 1).click(
        "Adopt"
    )
    assert (screen.workspace.recipe.tree.max_depth, screen.workspace.recipe.tree.min_leaf) == (3, None)


def test_the_id_column_goes_by_its_name():
    screen = Screen(sample="weather").go("predict").set("Way to predict", "table")
    screen.upload("Table to predict", "a.csv", b"day,outlook,humidity,windy\nmon,sunny,high,TRUE\n")
    screen.set("Id column", "day")
    screen.upload("Table to predict", "b.csv", b"outlook,humidity,windy,day\nsunny,high,TRUE,tue\n")
    assert screen.table().to_numpy().tolist() == [["tue", "no"]]
    screen.upload("Table to predict", "c.csv", b"outlook,humidity,windy\nsunny,high,TRUE\n")
    assert (screen.table().to_numpy().tolist(), "no column “day”" in screen.words) == ([["no"]], True)


def test_refusals_stand_by_their_controls_in_the_screens_terms():
    screen = Screen().go("compare").sweeping().set("Values", "2.5").click("Find the best size")
    assert "The value 2.5 cannot be tried. “Maximum depth” must be a whole number." in screen.words
    screen.go("predict")
    assert not screen.app.error
    screen.set("flipper_length_mm", "long")
    assert neighbours(screen, "flipper_length_mm") == ["error"]
    assert "“long” is not a number. Type one, or leave the field empty" in screen.words
    assert "Prediction: Adelie" in screen.words


def test_scored_rows_that_were_trained_on_are_named():
    screen = Screen(sample="titanic").go("predict").set("Way to predict", "table")
    assert (
        "trained on 810 of these rows" in screen.upload("Table to predict", DATA / "titanic-train.csv").words
    )
    assert "trained on 891 of these rows" in screen.set("Refit on all 891 rows", True).words


def test_counts_say_which_rows_they_are():
    screen = Screen(sample="titanic").go("evaluate").disclose("more settings")
    screen.set("Test on", "cross_validation").set("Repeats", 3)
    assert screen.table()["rows"].tolist() == [549, 342]
    assert "Each of the 891 rows was predicted 3 times" in screen.component("matrix")["words"]["caption"]
    tree = Screen(sample="adult").set("Pruning", "reduced_error").component("tree")
    assert "20,178 rows" in tree["svg"]
    assert "count the 20,178 rows that the tree was grown on, and not the 6,726" in tree["words"]["note"]


def test_a_setting_without_effect_says_why():
    screen = Screen(sample="watermelon").set("Pruning", "reduced_error").set("Validation rows", "rows")
    assert "No row is picked yet" in "".join(caption.value for caption in screen.app.sidebar.caption)
    screen = Screen(sample="adult").go("prepare").set("Column", "workclass")
    assert "dropped anyway" in screen.set("Missing values", "mode").words
    rows = "".join(f"{'ab'[i % 2]},{'yes' if i in (0, 2, 4) else 'no'}\n" for i in range(20))
    screen = Screen().upload("Your table", "rare.csv", f"x,y\n{rows}".encode()).set("Pruning", "none")
    assert (screen.scores["Leaves"], "J48 undid 1 split" in screen.words) == ("1", True)


def test_another_target_keeps_its_curves_and_is_not_compared():
    screen = Screen().go("compare").click("Pin the current run").go("evaluate")
    screen.set("Part of the evaluation", "curves").set("Classes, each against the rest", ["Gentoo"])
    assert len(screen.set("Target", "island").chart()) == 4
    screen.go("compare").click("Pin the current run")
    assert "One run predicts “species” and the other “island”" in screen.words


def test_nothing_is_filled_until_a_value_is_typed():
    screen = Screen(sample="penguins").go("prepare")
    menu = next(widget.label for widget in screen.widgets if widget.label.startswith("Missing values"))
    assert screen.set(menu.replace("\\", ""), "value").workspace.history.position == 0
    assert screen.set("Value", "200").workspace.run.model.by_name["flipper_length_mm"].fill == 200


def test_a_setting_that_shapes_the_tree_stays_in_sight():
    screen = Screen(sample="penguins").set("Algorithm", "compact").set("Leaves", 3).set("Algorithm", "id3")
    assert screen.widget("Maximum leaves").value == 3
    screen.workspace.change({("tree", "validation"): {"rows": [2]}})
    assert screen.run().widget("Validation rows").value == "rows"


def test_a_second_paste_has_its_own_names():
    screen = Screen()
    for cells in ("1\t2\ta\n3\t4\tb", "5\t6\tc\n7\t8\td"):
        screen.set("Or paste cells from a spreadsheet", cells).click("Use the pasted cells")
        assert list(screen.workspace.run.table.columns) == ["column1", "column2", "column3"]
        screen.workspace.change({("read", "rename"): {"column1": "mine"}})
