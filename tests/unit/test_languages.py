"""The Chinese catalogue is complete, and reaches commands and files.

To list the messages: pybabel extract -k msg -k plural:1,2 -k in_context:1c,2 app.py core pages
"""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from string import Formatter

import pytest
from babel.messages.extract import extract_from_file
from helpers import report_page, sample_run
from public import DATA, ROOT, gainly

from gainly.core.cli.main import main
from gainly.core.export.markdown import solution_markdown
from gainly.core.i18n.languages import catalogue, speaking
from gainly.core.i18n.messages import leaves_phrase

KEYWORDS = {"msg": None, "plural": (1, 2), "in_context": ((1, "c"), 2)}


def fields(template):
    return {field[1:] for field in Formatter().parse(template) if field[1] is not None}


def test_every_message_is_translated_with_its_placeholders_and_none_is_left_over():
    english = {}
    for path in [ROOT / "app.py", *ROOT.glob("core/**/*.py"), *ROOT.glob("pages/**/*.py")]:
        for _, forms, _, context in extract_from_file("python", path, KEYWORDS):
            forms = (forms,) if isinstance(forms, str) else forms
            english[forms[0], context] = forms[-1]
    for path in ROOT.glob("core/export/templates/*.html.jinja"):
        english |= {(text, None): text for text in re.findall(r'msg\("([^"]*)"', path.read_text("utf-8"))}
    chinese = catalogue("zh")
    assert english.keys() ^ chinese.keys() == set()
    assert [key for key, text in english.items() if fields(text) != fields(chinese[key])] == []
    assert [key for key in english if key[0].strip() and not chinese[key]] == []


def test_each_thread_has_its_own_language():
    def say(language):
        with speaking(language):
            return {str(leaves_phrase(2)) for _ in range(2000)}

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(say, ["zh", "en"])) == [{"2 个叶结点"}, {"2 leaves"}]


def english_words(text):
    return set(re.findall(r"\b(?:the|and|with|rows?|of|is|this)\b", text, re.IGNORECASE))


def test_documents():
    result = sample_run("watermelon", prune="error")
    with speaking("zh"):
        solution, report = solution_markdown(result.fit), report_page(result)
    visible = re.sub(r"(?s)<(script|style|pre).*?</\1>|<[^>]*>", " ", report)
    visible = visible.replace(result.fit.learner.algorithm.reference, "")  # A citation is not translated.
    assert ("信息增益" in solution, '<html lang="zh">' in report, english_words(solution + visible)) == (
        True,
        True,
        set(),
    )


@pytest.mark.parametrize("name", ["", *main.list_commands(None)])
def test_help(name):
    text = gainly(*filter(None, [name]), "--help", "--language", "zh").stdout
    assert ("用法：" in text, english_words(text.replace("--keep-all", ""))) == (True, set())


def test_commands_translate_their_words_but_no_key_and_no_value():
    table = DATA / "weather-nominal.csv"
    found = json.loads(gainly("train", table, "--json", "--language=zh").stdout)
    assert (found["leaves"], english_words(" ".join(found["warnings"])), len(found["warnings"])) == (
        5,
        set(),
        1,
    )
    assert "outlook = overcast: yes (4)" in gainly("--language", "zh", "train", table).stdout
    assert gainly("train", table, "--target", "rows", "--language", "zh", code=2).stderr.startswith("错误：")
    assert "Target: play" in gainly("train", table).stdout
