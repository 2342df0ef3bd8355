"""Each page, with the figures that it must show."""

import numpy as np
import pytest
from helpers import TEXTBOOK, candidates, root_of
from public import CASES, DATA, FIXTURES
from screens import PAGES, Screen
from streamlit.testing.v1.element_tree import Widget

from gainly.core import Model, read_table, train
from gainly.core.learners import greedy


def test_the_app_opens_on_a_trained_sample():
    screen = Screen()
    assert screen.scores == {"Test accuracy": "97.1%", "Training accuracy": "98.8%", "Leaves": "7"}
    assert "predicts “species” correctly for 97.1% of 103 held-out rows" in screen.words
    assert screen.words.count("Try it:") == 1
    assert [widget.label for widget in screen.app.sidebar if isinstance(widget, Widget)] == [
        "Algorithm",
        "Maximum depth",
        "Minimum leaf",
        "Pruning",
        "Confidence",
        "Test on",
        "中文",
    ]
    assert "344 rows and 8 columns" in screen.go("data").words


def test_a_pasted_table_asks_only_for_its_target():
    screen = (
        Screen().go("compare").set("Or paste cells from a spreadsheet", "kind\tsize\n" + "a\t1\nb\t2\n" * 3)
    )
    screen.click("Use the pasted cells").go("explore").set("Which column should the tree predict?", "kind")
    assert (screen.scores, screen.matrix) == (
        {"Training accuracy": "100.0%", "Leaves": "2"},
        [[3, 0], [0, 3]],
    )
    assert "Which column" not in screen.words


def test_upload_then_change_the_algorithm_an_edge_a_threshold_and_a_group():
    screen = Screen().upload("Your table", DATA / "weather-numeric.csv")

    def figures():
        return screen.scores["Training accuracy"], screen.scores["Leaves"], root_of(screen.workspace.run)

    assert figures() == ("100.0%", "5", "outlook")
    screen.set("Algorithm", "c45-textbook")
    assert figures()[2] == "temperature"
    screen.set("Algorithm", "id3").set("Maximum depth", 1)
    assert figures() == ("71.4%", "3", "outlook")
    # Humidity has 6 yes and 1 no up to 80, and 3 and 4 above. Outlook still wins until it is merged.
    screen.go("prepare").set("Column", "humidity").set("Edges", "80")
    assert "gain 0.1518" in screen.words
    assert screen.table()[["label", "rows"]].to_numpy().tolist() == [["up to 80", 7], ["over 80", 7]]
    screen.disclose("group table").set("Column", "outlook").set("Values", ["sunny", "overcast"]).set(
        "Their group", "dry"
    )
    screen.click("Move")
    assert figures() == ("71.4%", "2", "humidity")
    screen.go("evaluate")
    assert screen.matrix == [[4, 1], [3, 6]]
    screen.go("prepare").click("Reset")
    assert figures() == ("71.4%", "3", "outlook")
    screen.click("Undo")
    assert figures() == ("71.4%", "2", "humidity")


def test_data_counts_what_each_rule_removed():
    screen = Screen(sample="adult").go("data")
    assert "26,904 rows in use, after removing 3,465 duplicates, 2,192 with missing values" in screen.words
    columns = screen.set("Part of the table", "columns").table().set_index("column")
    assert columns.loc["occupation", ["type", "distinct", "missing"]].tolist() == ["Category", "14", "1,843"]
    assert columns.at["age", "gain"] == "0.0774"


def test_a_remedy_takes_one_click():
    case = CASES / "test-labels-trailing-dot"
    screen = Screen().upload("Your table", case / "train.csv").upload("Test table", case / "test.csv")
    assert screen.scores["Test accuracy"] == "0.0%"
    assert screen.click("Count them as their near matches").scores["Test accuracy"] != "0.0%"
    assert "never saw" not in screen.words


@pytest.mark.parametrize(
    ("label", "content", "message"),
    [
        ("Your table", b"", "is empty"),
        ("Your table", b"a,b\n", "no rows"),
        ("Your table", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "binary data"),
        ("Your table", (DATA / "adult.data.gz").read_bytes()[:999], "cut off"),
        ("Test table", b"a,b\n1,2\n", "no column"),
        ("Recipe", b'{"target": "play", "tre": {}}', "unknown key “tre”"),
        ("Recipe", b'{"target": "price"}', "no column “price”"),
    ],
    ids=range(7),
)
def test_a_bad_file_leaves_the_last_good_state(label, content, message):
    screen = Screen(sample="weather").upload(label, "file.csv", content)
    assert message in screen.words
    assert (len(screen.app.error), screen.scores["Leaves"]) == (1, "5")


@pytest.mark.parametrize("name", ["second.csv", "first.csv"])
def test_a_second_upload_clears_what_no_longer_applies(name):
    case = CASES / "second-upload"
    screen = Screen().upload("Your table", case / "first.csv").set("Algorithm", "id3")
    screen.go("prepare").disclose("group table").set("Column", "size").set("Edges", "42").set(
        "Column", "fabric"
    ).set("Values", ["linen", "cotton"])
    screen.set("Their group", "light").click("Move").go("predict").set("Way to predict", "table")
    screen.upload("Table to predict", case / "first-test.csv")
    assert screen.table()["0"].tolist() == ["no", "yes"]
    screen.go("data").upload("Your table", name, (case / "second.csv").read_bytes())
    assert "5 rows and 4 columns" in screen.go("data").words
    assert candidates(screen.workspace.run)["gain"].round(4).tolist() == [0.42, 0.02, 0.42]
    assert root_of(screen.workspace.run) == "milk"
    for page in PAGES:
        shown = screen.go(page).words + str([getattr(own, "options", "") for own in screen.widgets])
        assert not screen.app.error
        assert "fabric" not in shown and "returned" not in shown
    assert "Upload rows to predict." in screen.go("predict").set("Way to predict", "table").words
    mix = screen.go("prepare").set("Column", "size").table()
    assert mix[["label", "rows"]].to_numpy().tolist() == [["large", 3], ["small", 2]]


@pytest.mark.parametrize("key", TEXTBOOK["tables"])
def test_the_textbook_scores_are_on_the_screen(key):
    expected, screen = TEXTBOOK["tables"][key], Screen(sample=key).go("tree")
    assert f"= {expected['entropy']}" in screen.app.latex[0].value
    found = screen.set("Part of the working", "candidates").narrow_table().round(4)

    assert {name: found[name].tolist() for name in expected["scores"]} == expected["scores"]


def test_forcing_the_split_that_gains_nothing():
    screen = Screen().upload("Your table", CASES / "zero-gain-xor" / "train.csv").set("Algorithm", "id3")
    assert "No candidate has a positive gain." in screen.go("tree").words
    screen.set("Force a split", True).set("Split on", "hall").click("Split here")
    assert (screen.scores["Training accuracy"], screen.scores["Leaves"]) == ("100.0%", "4")


def test_selecting_a_node_or_a_page_trains_nothing(monkeypatch):
    screen = Screen(sample="adult")
    monkeypatch.delattr(greedy, "grow")
    monkeypatch.delattr(greedy, "prune")
    assert "26,179 rows" in screen.go("tree").set("Node", 1).words
    assert [screen.go(page).scores["Test accuracy"] for page in PAGES if page != "practice"] == ["83.2%"] * 7


def test_evaluate():
    screen = Screen(sample="titanic").go("evaluate")
    assert "On the last 81 rows: 67 of 81 right, or 82.7% (95% interval 73.1% to 89.4%)" in screen.words
    assert len(screen.set("Actual", "1").set("Predicted", "0").table(1)) == screen.matrix[1][0] == 11
    assert "by 10-fold cross-validation" in screen.set("Test on", "cross_validation").words
    assert sum(map(sum, screen.matrix)) == 891


def test_numbered_classes_are_shown_in_order():
    screen = Screen(sample="mnist").go("evaluate")
    assert screen.table()["class"].tolist() == list("0123456789")
    ones_called_one = screen.matrix[1][1]
    assert f"{ones_called_one} predictions." in screen.set("Actual", "1").set("Predicted", "1").words


def test_compare_restore_sweep_and_adopt():
    screen = Screen(sample="adult").go("compare").click("ID3, C4.5 and CART")
    board = screen.table().set_index("run")
    unpruned = "C4.5 (textbook), unpruned, discretised"
    assert board.at[unpruned, "test accuracy"] == pytest.approx(11760 / 14130)
    screen.set("First run", "ID3, unpruned, discretised").set("Second run", unpruned)
    assert f"“{unpruned}” is better than “ID3, unpruned" in screen.words
    assert screen.click("Restore").scores["Leaves"] == f"{board.at['ID3, unpruned, discretised', 'leaves']:,}"
    screen.sweeping().set("Values", "1, 3").set("Score on", 0)
    swept = screen.click("Find the best size").table()
    screen.set("Point", 0).click("Adopt")
    assert (screen.scores["Test accuracy"], screen.scores["Leaves"]) == (f"{swept['test'][0]:.1%}", "6")


def test_predict_one_row_and_with_a_saved_model():
    screen = Screen(sample="weather").go("predict")
    assert screen.app.subheader[0].value == "Prediction: no"
    assert (
        "outlook is sunny and humidity is normal. In training, 2 of" in screen.set("humidity", "normal").words
    )
    saved = FIXTURES / "format-1"
    screen.upload("Saved model", saved / "model.json").set("Way to predict", "table")
    shown = screen.upload("Table to predict", saved / "table.csv").table()["0"].tolist()
    assert shown == [
        line.split(",")[0] for line in (saved / "predictions.csv").read_text("utf-8").splitlines()[1:]
    ]


def test_the_address_carries_a_sample_and_warns_of_an_upload():
    teacher = Screen(sample="adult").set("Maximum depth", 2)
    assert Screen(**teacher.app.query_params).scores == teacher.scores != Screen(sample="adult").scores
    teacher.upload("Your table", DATA / "loan.csv")
    assert "the table or its project file" in Screen(**teacher.app.query_params).words


def test_refitting_holds_for_the_whole_page():
    screen = Screen().set("Algorithm", "id3").go("predict").set("Way to predict", "table")
    before = screen.upload("Table to predict", DATA / "penguins.csv").table()["0"].tolist()
    after = screen.set("Refit on all 344 rows", True).table()["0"].tolist()
    table = read_table(DATA / "penguins.csv", screen.workspace.recipe)
    assert before != after == train(table, screen.workspace.recipe).predict(table.head(200)).tolist()


def test_a_target_with_many_numbers_is_offered_regression_or_classes():
    rows = "".join(f"{'ab'[i % 2]},{i * 1.5}\n" for i in range(1200))
    screen = Screen().upload("Your table", "charges.csv", f"kind,charge\n{rows}".encode())
    assert ("this is regression" in screen.words, list(screen.scores)) == (
        True,
        ["Test RMSE", "Training RMSE", "R²", "Leaves"],
    )
    assert len(screen.click("Cut it into three classes instead").matrix) == 3
    assert screen.set("Predict it as", "regression").workspace.recipe.columns == {}
    assert screen.set("Predict it as", "classification").set("Target", "kind").workspace.recipe.columns == {}


def test_every_page_of_a_regression_tree():
    screen = Screen(sample="cars").set("Panel", "map")
    steps = screen.component("map")["steps"]
    assert steps == sorted(steps, reverse=True) != sorted(steps)
    assert screen.set("Up", "year").component("map")["steps"] is None
    assert r"\mathrm{MSE}" in screen.go("tree").app.latex[0].value
    assert screen.go("evaluate").table()["RMSE"][0] == pytest.approx(
        float(screen.scores["Test RMSE"]), abs=1e-3
    )
    assert "In training, the mean of the" in screen.go("predict").words
    means = screen.go("prepare").set("Column", "origin").table().set_index("label")["mean"]
    assert means["USA"] < means["Europe"] < means["Japan"]


def test_the_gini_values_of_the_loan_table_are_on_the_screen():
    screen = Screen(sample="loan").go("tree").set("Algorithm", "cart").set("If it is split on", "信贷情况")
    assert screen.table(1)["impurity after"].round(2).tolist() == [0.32, 0.36, 0.47]


def test_a_size_is_adopted_from_the_pruning_sequence():
    screen = Screen(sample="cars").go("tree").set("Part of the working", "pruning")
    screen.click("Show the pruning sequence").go("compare").disclose("more of the size").click(
        "Find the best size"
    )
    sizes, starred = screen.chart()[0]["x"], screen.chart()[-1]["x"][0]
    assert screen.click("Adopt").scores["Leaves"] == str(starred)
    assert screen.set("Point", 3).click("Adopt").scores["Leaves"] == str(sizes[3])


def test_the_threshold_moves_the_point_the_leaves_and_the_matrix():
    screen = Screen(sample="adult").set("Panel", "costs")
    before, point = screen.matrix, screen.chart()[-1]["y"][0]
    assert f"{point:.0%}" == "49%"
    screen.set("Probability threshold", 0.25)
    recall = screen.matrix[1][1] / sum(before[1])
    name = next(label for label in screen.scores if label.startswith("Recall of “"))
    assert (screen.chart()[-1]["y"][0], screen.scores[name]) == (pytest.approx(recall), f"{recall:.1%}")
    assert (recall > 0.8, "marked" in screen.component("tree")["svg"], screen.scores["Leaves"]) == (
        True,
        True,
        "341",
    )


def test_with_a_rare_class_the_scores_lead_with_auc_or_else_with_recall():
    rows = "".join(f"{i % 50},{'fraud' if i % 50 == 0 or i % 101 == 0 else 'fine'}\n" for i in range(2000))
    screen = Screen().upload("Your table", "rare.csv", f"x,y\n{rows}".encode())
    assert next(iter(screen.scores)) == "Test AUC"
    screen.set("What is the tree for?", "predict")
    assert list(screen.scores) == ["Recall of “fraud”", "Precision for “fraud”", "Test accuracy", "Leaves"]
    assert "Accuracy misleads here: never predicting it would get 97.0%" in screen.words


def test_an_opened_model_has_its_own_tree_and_scores():
    saved = FIXTURES / "format-1"
    screen = Screen(sample="weather").upload("Saved model", saved / "model.json")
    assert list(screen.scores) == ["Leaves"]
    assert "outlook" not in screen.component("tree")["svg"]
    screen.upload("Table for the model", saved / "table.csv")
    model = Model.load(saved / "model.json")
    table = model.read_table(saved / "table.csv")
    assert sum(map(sum, screen.matrix)) <= len(table)
    accuracy = np.trace(screen.matrix) / np.sum(screen.matrix)
    assert [screen.go(page).scores["Test accuracy"] for page in ("tree", "evaluate", "predict")] == [
        f"{accuracy:.1%}"
    ] * 3
    assert screen.click("Close the model").scores == {"Training accuracy": "100.0%", "Leaves": "5"}
