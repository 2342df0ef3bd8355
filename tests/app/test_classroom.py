"""Practice, lessons and languages on the pages."""

import json
import re

import pytest
from public import DATA
from screens import PAGES, Screen

from gainly.core.i18n import languages
from gainly.core.i18n.messages import Message, quoted
from gainly.core.support.cache import StageCache
from gainly.core.workbench.classroom.course import Course
from gainly.pages.sections.practice import homework
from gainly.pages.server import session


def test_a_wrong_answer_gets_the_cause_then_a_hint_then_the_working():
    screen = Screen(sample="weather").go("practice")
    assert (screen.scores, "0.94" in screen.words) == ({}, False)
    for expected, hidden in (
        ("natural logarithm", "It holds"),
        ("It holds 14 rows", "0.9403"),
        ("The answer is 0.9403", "Right"),
    ):
        screen.widget("Your answer").set_value("0.652")
        words = screen.click("Check").words
        assert (expected in words, hidden in words) == (True, False)
    screen.click("Next question").widget("Your answer").set_value("0.25")
    assert "Right: 0.2467" in screen.click("Check").words


def test_an_exercise_is_a_link():
    first, second = (Screen().go("practice").click("Another exercise") for _ in range(2))
    assert (first.table().equals(second.table()), first.app.query_params["exercise"] in ("2", ["2"])) == (
        True,
        True,
    )


def test_a_lesson_opens_from_its_link():
    screen = Screen(lesson="overfitting")
    before = int(screen.scores["Leaves"])
    assert "step 2 of 4" in screen.click("Next").words
    assert int(screen.scores["Leaves"]) < before
    assert "Test accuracy" not in screen.scores
    assert "Test accuracy" in screen.click("Next").click("Next").scores


def test_two_visitors_on_one_sample_keep_their_languages():
    chinese, english = Screen(sample="titanic", lang="zh"), Screen(sample="titanic")
    assert ("叶结点" in "".join(chinese.run().scores), re.search("[\u4e00-\u9fff]", english.run().words)) == (
        True,
        None,
    )
    assert ("Leaves" in chinese.click("English").scores, chinese.workspace.history.can_move(-1)) == (
        True,
        False,
    )


def texts_on(screen):
    yield from (screen.words, *screen.scores)
    for widget in screen.widgets:
        yield from (
            widget.label,
            getattr(widget, "help", ""),
            getattr(widget, "placeholder", ""),
            *getattr(widget, "options", ()),
        )
    for element in screen.app.get("bidi_component"):
        if element.proto.component_name == "gainly_library":  # It shows nothing.
            continue
        data = json.loads(element.proto.json)
        yield from (
            re.sub(r"\{\w+\}|<[^>]*>", " ", own) for own in (*data["words"].values(), data.get("svg", ""))
        )
    for element in screen.app.get("plotly_chart"):
        yield from map(json.loads, re.findall(r'"(?:text|name)": ?("(?:[^"\\]|\\.)*")', element.proto.spec))
    for element in screen.app.dataframe:
        yield from (
            *(cell for cell in element.value.to_numpy().ravel() if isinstance(cell, str)),
            *(own.get("label") or "" for own in json.loads(element.proto.columns).values()),
        )


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES)
def test_no_text_bypasses_the_catalogue(page, monkeypatch):
    """In the pseudo-language a message has no Latin letter, and nor has the table."""
    masked = {
        key: re.sub(r"(\{[^}]*\}|<\w+>)|[A-Za-z]", lambda match: match[1] or "ø", text)
        for key, text in languages.catalogue("zh").items()
    }
    monkeypatch.setattr(languages, "catalogue", lambda language: masked if language == "zh" else {})
    monkeypatch.setattr(Message, "__str__", lambda message: message.in_words(quoted))  # It keeps its words.
    monkeypatch.setattr(session, "_CACHE", StageCache(128_000_000))  # So does a tree's drawing.
    screen = (
        Screen(sample="watermelon-numeric", lang="zh")
        .disclose("more settings", "more of the column")
        .go(page)
    )
    found = list(texts_on(screen))
    for key in [
        widget.key.rpartition(" ")[0]
        for widget in screen.app.main.button_group
        if widget.key.startswith(("way", "part", "panel", "eval"))
    ]:
        for option in next(
            widget for widget in screen.widgets if widget.key and widget.key.startswith(key)
        ).options:
            own = next(widget for widget in screen.widgets if widget.key and widget.key.startswith(key))
            own.set_value(next(value for value in VALUES if own.format_func(value) == option))
            found += texts_on(screen.run())
    words = set(
        re.findall(
            r"[A-Za-z]{3,}", " ".join(filter(None, found)).replace("Zhou Zhihua, Machine Learning", "")
        )
    )
    assert words - NAMES == set()


VALUES = [
    "column",
    "node",
    "map",
    "costs",
    "rows",
    "columns",
    "filter",
    "subgroups",
    "derived",
    "reading",
    "files",
    "sums",
    "candidates",
    "pruning",
    "matrix",
    "segments",
    "curves",
    "importance",
    "pins",
    "size",
    "trust",
    "learning",
    "row",
    "table",
    "monitor",
    "grow",
    "lessons",
    "sheets",
]
NAMES = {
    "CHAID",
    "English",
    "UTF",
    "utf",
    "sig",
    "big",
    "hkscs",
    "watermelon",
    "csv",
    "data",
    "nan",
    "material",
}
NAMES |= {
    "begin",
    "end",
    "aligned",
    "mathrm",
    "tfrac",
    "log",
    "quad",
    "times",
    "Gain",
    "SplitInfo",
    "GainRatio",
}  # in formulas


def test_the_usual_assignment():
    screen = Screen().upload("Your table", DATA / "titanic-train.csv")
    screen.set("Target", "Survived")
    assert "Compact is Gainly's own search" in screen.words
    screen.click("Use ID3")
    assert "The textbook's ID3 needs numbers in bins" in screen.words
    assert "It overfits" in screen.words
    (training,) = (metric for metric in screen.app.metric if metric.label == "Training accuracy")
    assert (training.delta[0], training.proto.color) == ("+", training.proto.GRAY)
    screen.go("compare").click("Pin the current run")
    screen.click(next(widget.label for widget in screen.widgets if widget.label.startswith("Discretise all")))
    assert "needs numbers in bins" not in screen.words
    screen.click("Pin the current run").click("Prune it").click("Pin the current run")
    names = ["ID3, unpruned", "ID3, unpruned, discretised", "ID3, pruned, discretised"]
    assert screen.table()["run"].tolist() == names
    assert (screen.words.count("McNemar"), f"“{names[1]}” alone" in screen.words) == (1, True)
    screen.click("ID3, C4.5 and CART")
    assert len(screen.table()) == 7
    assert "only one is pruned" in screen.set("First run", names[0]).words
    screen.go("prepare").set("Column", "Sex")
    assert "woe" not in screen.table().columns
    assert [widget.label for widget in screen.widgets if widget.disabled] == ["Redo"]


def at_practice(**parameters):
    screen = Screen()
    screen.app.switch_page("pages/practice.py").query_params.update(parameters)
    return screen.run()


def test_homework_shows_its_question_marks_and_can_be_returned_to(monkeypatch):
    monkeypatch.setattr(homework, "served_course", lambda: Course(secret="for the teacher"))
    screen = at_practice(exercise="4", algorithm="cart", missing="1", homework="1")
    set_table = screen.table()
    assert (set_table == "?").to_numpy().sum() == 2
    assert "Download the hand-in" not in [widget.label for widget in screen.widgets]
    assert screen.set("Your name", "Student A").widget("Download the hand-in")
    assert not screen.click("Practise instead").table().equals(set_table)
    reloaded = at_practice(**screen.app.query_params)
    assert reloaded.click("Back to the homework").table().equals(set_table)
