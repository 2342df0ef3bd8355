"""The drawn tree can be read aloud: its words, its figures, its layout and the figure that is exported."""

import io
import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from helpers import report_page, sample_run, trained
from PIL import Image
from public import DATA, gainly

from gainly.core import GainlyError, Model
from gainly.core.export.pictures import PictureOptions, tree_svg
from gainly.core.models.model_file import model_json, parse_model
from gainly.core.render.lettering import text_width, wrapped
from gainly.core.render.tree import svg
from gainly.core.render.tree.cards import CardOptions
from gainly.core.render.tree.left_to_right import LeftToRight
from gainly.core.render.tree.marking import mark_changes, mark_selection
from gainly.core.render.tree.unfolding import Folding, depth_first, unfolded

LAPTOP = (674, 540)
CART = {"algorithm": "cart", "tree": {"cp": 0, "min_leaf": 1, "min_split": 2}}


def fitted(table, **recipe):
    return trained(pd.DataFrame(table).to_csv(index=False), **CART | recipe).model


def drawn(model, folding=None, **options):
    return unfolded(model, folding or Folding(), CardOptions(hide_empty=True, **options))


def answers(model, **options):
    return [card.answer for card in depth_first(next(iter(drawn(model, **options).boxes)))[1:]]


def words(markup):
    return " ".join("".join(text.itertext()) for text in ElementTree.fromstring(markup).findall(".//{*}text"))


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        ([0, 1], "ab", ["0", "1"]),
        ([0, 1, 2, 3], "abbb", ["0", "1 or more"]),
        ([1, 2, 3, 4, 5, 6], "aaabbb", ["up to 3.5", "over 3.5"]),
        ([1, 2, 3, 4, 5, 6], "aabbcc", ["up to 2", "3 to 4", "5 or more"]),
        (
            [0.5, 999.5, 1000.5, 1999.5, 2000.5, 3e3],
            "aabbcc",
            ["up to 1,000", "1,000 to 2,000", "over 2,000"],
        ),
        ([1990, 1992, 2000, 2002], "aabb", ["up to 1996", "over 1996"]),
    ],
)
def test_ranges_of_a_number(x, y, expected):
    model = fitted({"x": x, "y": list(y)})
    assert answers(model) == answers(parse_model(model_json(model))) == expected


def test_the_key_says_which_range_takes_a_shared_end():
    layout = drawn(fitted({"x": [0.5, 1.5, 2.5, 3.5], "y": list("abcd")}))
    assert [card.answer for card in layout.boxes][1:] == ["up to 1", "1 to 2", "2 to 3", "over 3"]
    assert layout.key == ["A value at the end of two ranges belongs to the lower one."]


def test_a_model_file_gives_away_no_extreme_that_the_drawing_does_not_need():
    model = fitted({"pay": [0, 0, 1, 900, 77_777], "y": list("aabbb")})
    pay = json.loads(model_json(model))["columns"][0]
    assert (pay["least"], "most" in pay) == (0, False)


def test_ordered_values_are_a_range_and_the_key_has_their_order():
    scale = ["Very liberal", "Liberal", "Moderate", "Conservative", "Very conservative"]
    layout = drawn(fitted({"views": scale, "y": list("aaabb")}, columns={"views": {"order": scale}}))
    assert [card.answer for card in layout.boxes][1:] == [
        "Very liberal to Moderate",
        "Conservative or Very conservative",
    ]
    assert layout.key == [f"The order of “views”: {', '.join(scale)}."]


@pytest.mark.parametrize(("n_first", "first"), [(3, "v1, v2 or v3"), (9, "list 1 (9 values)")])
def test_every_branch_names_its_values_but_the_one_that_takes_any_other(n_first, first):
    values = [f"v{k}" for k in range(1, 21)]
    layout = drawn(fitted({"x": values, "y": ["a"] * n_first + ["b"] * (20 - n_first)}))
    assert [card.answer for card in layout.boxes][1:] == [first, "any other"]
    assert layout.key == ["List 1: v1, v2, v3, v4, v5, v6, v7, v8 or v9."][: n_first > 8]


def test_values_that_could_be_misread_are_quoted():
    model = fitted({"x": ["a, b", "c", "any other", "any other", "any other"], "y": list("aabbb")})
    assert answers(model) == ["“a, b” or “c”", "“any other”"]


def test_a_category_that_is_asked_twice_in_a_row_is_one_question():
    model = fitted({"x": list("pqrsss"), "y": list("abcddd")})
    assert model.tree.n_splits == 3
    # A new value goes down the larger branch of each split, which is not the largest answer here.
    assert sorted(answers(model)) == ["p or any other", "q", "r", "s"]
    cards = list(drawn(model).boxes)
    mark_selection(cards, model.tree, cards[0].splits[0])
    assert "selected" in cards[0].marks
    assert sorted(card.answer[0] for card in cards if "lit" in card.marks) == ["p", "q", "r"]


@pytest.mark.parametrize("key", ["adult", "watermelon-missing", "titanic"])
@pytest.mark.parametrize("merge_leaves", [False, True])
def test_no_question_has_one_answer_or_repeats_the_one_before(key, merge_leaves):
    model = sample_run(key, prune="none", max_depth=5).model
    cards = list(drawn(model, merge_leaves=merge_leaves).boxes)
    assert [card for card in cards if len(card.children) == 1] == []
    assert [card for card in cards if card.children and card.title == f"{card.column}?"] == []
    assert sum(card.weight for card in cards if not card.children) == pytest.approx(model.tree.weight[0])


def test_weighted_leaves_count_real_rows_and_weighted_shares():
    columns = {"x": list("pppqq"), "w": [1.1, 1.1, 6.6, 5, 5], "y": list("aabaa")}
    model = fitted(columns, weight="w", algorithm="id3", tree={})
    for one in model, parse_model(model_json(model)):
        assert [card.detail for card in drawn(one).boxes] == ["5 rows, 35% “b”", "3 rows, 75% “b”", "2 rows"]


def test_no_figure_is_a_fraction_of_a_row():
    for model in sample_run("watermelon-missing").model, sample_run("penguins").model:
        for sideways in (False, True):
            text = words(svg.markup(svg.drawing(drawn(model, Folding(sideways=sideways)))))
            assert not re.search(r"\.\d+ rows?|% of (about |under )?1 row|inf|[{}\]]", text)


def long_names(stem):
    random = np.random.RandomState(0)
    table = pd.DataFrame(
        {f"{stem} {k}": random.choice([f"{stem[:9]}{v}" for v in range(20)], 2000) for k in range(6)}
    )
    is_low = table.apply(lambda column: column.str.extract(r"(\d+)$")[0].astype(int) < 9)
    return table.assign(y=np.where(is_low.sum(axis=1) > 2, "yes", "no"))


@pytest.mark.parametrize(
    "stem", ["Number of years that you have lived at the present address", "现居住地址的居住年数与类型"]
)
def test_twelve_leaves_are_whole_and_no_word_is_cut(stem):
    model = fitted(long_names(stem), algorithm="compact", tree={"max_leaves": 12})
    layout = drawn(model, Folding(LAPTOP))
    assert isinstance(layout, LeftToRight)
    leaves = [box for card, box in layout.boxes.items() if not card.children]
    assert (len(leaves), len({round(box.x + box.width) for box in leaves})) == (12, 1)
    assert layout.width <= LAPTOP[0]
    assert layout.height <= LAPTOP[1] * (1.1 if len(stem) > 50 else 1)  # Eleven such questions must scroll.
    for card, label in layout.labels.items():
        assert card.answer in "".join(run.text for line in label.lines for run in line)
    text = "".join(words(svg.markup(svg.drawing(layout))).split())
    assert all("".join(feature.name.split()) in text for feature in model.tested_features)


@pytest.mark.parametrize(
    "text", ["a b_c/d-e " * 9, "数据（第一部分），很长很长很长很长很长。" * 3, "x" * 200, "  ", "aB" * 40]
)
def test_wrapping_drops_nothing(text):
    lines = wrapped(text, 20)
    assert "".join(lines) == text
    assert max(text_width(line.rstrip()) for line in lines) <= 20


def test_a_wholly_different_tree_has_no_marks_of_change():
    earlier, model = sample_run("titanic", max_depth=1).model, sample_run("titanic", max_depth=4).model
    cards = list(drawn(model).boxes)
    mark_changes(cards, model, earlier)
    assert [card for card in cards if "changed" in card.marks] == []


def test_every_picture_has_the_words_of_the_screen():
    result = trained(pd.DataFrame({"x": [1, 2, 3, 4, 5, 6], "y": list("aabbcc")}).to_csv(index=False), **CART)
    exports = [Model(result.model).export(to) for to in ("svg", "dot", "latex", "html")]
    for text in [*exports, report_page(result)]:
        assert all(answer in text for answer in ("up to 2", "3 to 4", "5 or more"))
        assert "The nodes count the 6 training rows." in text


def least_type(markup):
    """The smallest type in a figure, in its pixels."""
    sizes, pending = [], [(ElementTree.fromstring(markup), 1.0)]
    for element, scale in pending:
        scale *= float((re.findall(r"scale\((.*?)\)", element.get("transform", "")) or [1])[0])
        sizes += [scale * float(element.get("font-size"))] if element.get("font-size") else []
        pending += [(child, scale) for child in element]
    return min(sizes)


@pytest.mark.parametrize("key", ["weather", "titanic", "adult", "cars"])
@pytest.mark.parametrize(
    ("size", "pixels", "points"), [("slide", (1280, 720), 10.4), ("page", (794, 1123), 8.4)]
)
def test_a_figure_fits_its_sheet_in_type_that_can_be_read(key, size, pixels, points):
    markup = Model(sample_run(key).model).export("svg", size=size)
    root = ElementTree.fromstring(markup)
    assert (int(root.get("width")), int(root.get("height"))) == pixels
    assert 0.75 * least_type(markup) >= points


def test_the_command_sets_the_title_and_the_size(tmp_path):
    model, picture = tmp_path / "model.json", tmp_path / "tree.png"
    gainly("train", DATA / "weather-nominal.csv", "--save", model)
    assert "A decision tree that predicts play" in gainly("export", model, "--to", "svg").stdout
    assert "decision tree" not in gainly("export", model, "--to", "svg", "--title", "").stdout
    assert "<b>Golf</b> & co" in words(
        gainly("export", model, "--to", "svg", "--title", "<b>Golf</b> & co").stdout
    )
    gainly("export", model, "--to", "png", "--size", "page", "--output", picture)
    assert Image.open(io.BytesIO(picture.read_bytes())).size == (1588, 2246)
    assert "needs --to" in gainly("export", model, "--to", "rules", "--size", "page", code=2).output
    with pytest.raises(GainlyError, match="no size “poster”"):
        Model.load(model).export("svg", size="poster")


def test_the_test_rows_are_counted_beside_the_training_rows():
    training = pd.DataFrame({"x": list("ppqq"), "y": list("aabb")}).to_csv(index=False)
    test = pd.DataFrame({"x": list("ppppq"), "y": list("aaabb")}).to_csv(index=False)
    result = trained(training, test)
    text = words(tree_svg(result.model, PictureOptions(fit=result.fit, test=result.test)))
    assert all(
        line in text for line in ("test: 5 rows, 40% “b”", "test: 4 rows, 25% “b”", "for 5 rows of table.csv")
    )


def test_a_picture_says_where_missing_values_go():
    model = Model(sample_run("titanic", algorithm="cart", max_depth=3).model)
    assert "follows every branch" in " ".join(words(model.export("svg")).split())


def test_with_weights_the_words_beside_the_drawing_count_real_rows_too():
    table = {"x": list("pppqq"), "w": [1.1, 1.1, 6.6, 5, 5], "y": list("aabaa")}
    model = fitted(table, weight="w", algorithm="id3", tree={})
    assert str(model.contents(1)) == "It holds 3 rows, and their weight by class is 2.2 “a”, 6.6 “b”."
    assert "75% of the weight of the 3 rows" in str(model.evidence(1))
    assert "a segment of the 5 rows" in Model(model).export("html")


def test_a_mean_is_no_year():
    model = fitted({"x": list("pqr"), "y": [500, 2010, 2670]}, task="regression")
    assert "2,010" in [card.title for card in drawn(model).boxes]
