"""The report says what was done and found, in a web page and in Word alike."""

import html
import io
import re
import subprocess

import docx
import pypdf
import pytest
from helpers import report_page, sample_run, trained
from patients import catching, patients
from public import DATA, gainly, installed

from gainly.core.evaluation.assessing.assessment import assess
from gainly.core.evaluation.comparing import Pin
from gainly.core.evaluation.trials import Workers
from gainly.core.export.report.outline import word_report
from gainly.core.export.report.subject import Subject
from gainly.core.export.report.tree_methods import growing_sentences
from gainly.core.i18n.languages import speaking

HOLDOUT = {"method": "holdout"}


def words_of(page):
    body = re.sub(r"(?s)<(script|style|svg|title).*?</\1>", "", page)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def body_of(result, **parts):
    return words_of(report_page(result, has_appendix=False, **parts))


def in_word(result, **parts):
    return docx.Document(io.BytesIO(word_report(Subject(result, **parts))))


def clinical_run(**keys):
    table = patients(900, gaps=0.1).to_csv(index=False)
    return trained(table, algorithm="compact", tree={"max_leaves": 5}, **catching(**keys))


def test_word_has_real_headings_and_captions_and_the_tables_of_the_web_page():
    result = sample_run("weather")
    document = in_word(result, has_appendix=False)
    headings = [one.text for one in document.paragraphs if one.style.name == "Heading 1"]
    assert headings == ["Methods", "Results", "Segments", "Limits", "Reference"]
    captions = [one for one in document.paragraphs if one.style.name == "Caption"]
    assert len(captions) == len(document.tables) + len(document.inline_shapes) == 4
    assert all(' w:instr="SEQ ' in one._p.xml for one in captions)
    page = body_of(result)
    for table in document.tables:
        cells = " ".join(cell.text for row in table.rows for cell in row.cells)
        assert " ".join(cells.split()) in page
    assert all(one.text in page for one in document.paragraphs if one.style.name in ("Normal", "List Bullet"))


def test_the_methods_count_the_rows_and_the_gaps_as_pandas_does():
    table = patients(900, gaps=0.1)
    adults = table[table.age >= 18]
    keys = {
        "rows": {"keep": [["age", ">= 18"]]},
        "drop": ["noise"],
        "columns": {"age": {"edges": [40, 60]}},
        "evaluate": HOLDOUT,
    }
    result = clinical_run(**keys)
    text = body_of(result)
    for sentence in (
        "The data were the 900 rows of table.csv.",
        f"which left out {900 - len(adults)}",
        f"“CAD” ({(adults.diagnosis == 'CAD').sum()} rows)",
        f"“pulse” ({adults.pulse.isna().sum()} rows)",
        "The column “noise” was left out.",
        "“age” was discretised at edges that were set by hand.",
        "at least 90% of new cases of “CAD”",
        "The test rows were not used to grow or prune the tree.",
    ):
        assert sentence in text
    training = table.iloc[result.fit.dataset.rows]
    young = training[training.age <= 40]
    figures = f"{len(young)} {len(young) / len(training):.1%} {(young.diagnosis == 'CAD').mean():.1%}"
    assert figures in text.split("The bins and groups.")[1]


@pytest.mark.parametrize(
    "algorithm, before, after",
    [
        ("id3", {}, {"max_depth": 2}),
        ("id3", {}, {"min_gain": 0.01}),
        ("id3", {}, {"min_split": 9}),
        ("id3", {}, {"purity": 0.9}),
        ("id3", {}, {"prune": "reduced_error"}),
        ("c45", {}, {"min_leaf": 7}),
        ("c45", {}, {"confidence": 0.1}),
        ("c45", {}, {"subtree_raising": False}),
        ("c45", {}, {"max_leaves": 3}),
        ("cart", {}, {"criterion": "entropy"}),
        ("cart", {"prune": "cp"}, {"prune": "cp", "cp": 0.05}),
        ("cart", {"prune": "cost_complexity"}, {"prune": "cost_complexity", "alpha": 0.05}),
        ("chaid", {}, {"significance": 0.01}),
        ("chaid", {}, {"merge_significance": 0.01}),
        ("compact", {"objective": "errors"}, {"objective": "log_loss"}),
    ],
)
def test_another_setting_gives_other_methods(algorithm, before, after):
    def methods(tree):
        result = trained(DATA / "penguins.csv", target="species", algorithm=algorithm, tree=tree)
        return list(map(str, growing_sentences(result.fit)))

    assert methods(before) != methods(after)


def test_it_says_so_when_the_test_rows_may_have_chosen_the_tree():
    result, stump = sample_run("penguins"), sample_run("penguins", max_depth=1)
    doubt = "the test rows may have helped to choose this one"
    assert doubt not in body_of(result, pins=[Pin.of("the same", result)])
    for parts in ({"pins": [Pin.of("stump", stump)]}, {"has_swept_test_rows": True}):
        text = body_of(result, **parts)
        assert doubt in text and "were not used to grow" not in text


@pytest.mark.parametrize("algorithm, tree", [("id3", {}), ("compact", {"max_leaves": 2})])
def test_the_body_gives_no_advice_and_no_raw_settings(algorithm, tree):
    table = patients(300).to_csv(index=False)
    result = trained(table, algorithm=algorithm, tree=tree, evaluate=HOLDOUT)
    text = body_of(result, assessment=assess(result, Workers(), ["forest", "splits"]))
    assert "compared with larger models" in text
    assert re.findall(r"\b(?:[Yy]our?|Try|Prune|Allow|Click|panel)\b|max_leaves", text) == []
    assert '"algorithm"' in words_of(report_page(result))


def test_users_text_stays_text_in_word():
    labels = ["<w:b/>&amp;", "{count} **x**", "שלום"]
    table = "kind,y\n" + "".join(f"{label},{place}x\n" * 3 for place, label in enumerate(labels))
    segments = in_word(trained(table), has_appendix=False).tables[-1]
    assert sorted(row.cells[0].text for row in segments.rows[1:]) == sorted(
        f"kind is {one}" for one in labels
    )


def test_the_command_writes_word_with_or_without_the_appendix(tmp_path):
    def headings(*flags):
        gainly("assess", DATA / "loan.csv", "--parts", "splits", "--report", tmp_path / "r.DOCX", *flags)
        return [one.text for one in docx.Document(str(tmp_path / "r.DOCX")).paragraphs]

    assert "Appendix: the recipe" in headings()
    assert "Appendix: the recipe" not in headings("--no-appendix")
    assert "needs --report" in gainly("assess", DATA / "loan.csv", "--no-appendix", code=2).stderr


@pytest.mark.long
@pytest.mark.parametrize("language, heading", [("en", "Methods"), ("zh", "方法")])
def test_a_clinical_report_takes_three_to_six_pages(tmp_path, language, heading):
    result = clinical_run(evaluate=HOLDOUT | {"subgroups": "hospital"}, columns={"age": {"edges": [40, 60]}})
    with speaking(language):
        (tmp_path / "r.docx").write_bytes(word_report(Subject(result, has_appendix=False)))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [installed("soffice"), profile, "--headless", "--convert-to", "pdf", "r.docx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    pages = [page.extract_text() for page in pypdf.PdfReader(tmp_path / "r.pdf").pages]
    assert 3 <= len(pages) <= 6 and heading in "".join(pages[:2])
