"""The report says what was done and found, in a web page and in Word alike."""

import html
import io
import re
import subprocess

import docx
import numpy as np
import pypdf
import pytest
from helpers import report_page, sample_run, trained
from patients import catching, patients
from public import DATA, gainly, installed

from gainly.core.evaluation.assessing.assessment import assess
from gainly.core.evaluation.comparing import Pin
from gainly.core.evaluation.run import refitted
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


def methods_of(result, **parts):
    return body_of(result, **parts).split(" Methods ")[1].split(" Results ")[0]


def in_word(result, **parts):
    return docx.Document(io.BytesIO(word_report(Subject(result, **parts))))


def clinical_run(**keys):
    table = patients(900, gaps=0.1).to_csv(index=False)
    return trained(table, algorithm="compact", tree={"max_leaves": 5}, **catching(**keys))


def test_word_has_real_headings_and_captions_and_the_tables_of_the_web_page():
    result = sample_run("weather")
    document = in_word(result, has_appendix=False)
    headings = [one.text for one in document.paragraphs if one.style.name == "Heading 1"]
    assert headings == ["Methods", "Results", "Segments", "Limits", "References"]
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
        "The column “noise” was not used as a predictor.",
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


def weighted_patients(n=300, seed=0):
    return patients(n, seed).assign(weight=np.arange(n) % 4 + 1, ward=np.arange(n) % 5)


def run_of(table=None, test=None, **keys):
    table = weighted_patients() if table is None else table
    keys = {"algorithm": "cart", "target": "diagnosis", "evaluate": HOLDOUT, **keys}
    return trained(table.to_csv(index=False), None if test is None else test.to_csv(index=False), **keys)


def with_gaps(table, name, count):
    return table.assign(**{name: table[name].mask(table.index < count)})


@pytest.mark.parametrize(
    "keys, words",
    [
        ({"weight": "weight"}, "weights, which averaged 2."),
        ({"weight": "weight", "scale_weights": True}, "weights, which averaged 1."),
        ({"columns": {"ward": {"type": "category"}}}, "The numbers in “ward” were taken as categories."),
        ({"columns": {"age": {"missing_range": [90, None]}}}, "90 or more in “age”"),
        ({"columns": {"age": {"bins": {"method": "equal_width", "digits": 1}}}}, "1 significant digit."),
        ({"columns": {"age": {"bins": {"method": "best", "min_share": 0.2}}}}, "hold at least 20%"),
        ({"columns": {"age": {"bins": {"method": "best", "monotone": True}}}}, "only rise or only fall"),
        ({"tree": {"prune": "reduced_error", "validation": {"seed": 7}}}, "validation, with the seed 7."),
        ({"algorithm": "id3", "tree": {"min_leaf": 9}}, "9 rows in each of two branches"),
        ({"class_weights": "balanced", "threshold": {"class": "CAD", "at": 0.4}}, "with the class weights"),
        ({"evaluate": HOLDOUT | {"group_by": "hospital"}}, "were drawn at random, with the seed"),
    ],
)
def test_the_methods_tell_of_what_changes_the_result(keys, words):
    assert words in methods_of(run_of(**keys))
    assert words not in methods_of(run_of())


def test_the_methods_tell_of_filled_outcomes():
    result = run_of(with_gaps(weighted_patients(), "diagnosis", 40), columns={"diagnosis": {"fill": "CAD"}})
    assert "in “diagnosis” (40 rows). Missing values were replaced in “diagnosis” by CAD." in methods_of(
        result
    )


def test_the_methods_tell_what_became_of_a_test_table():
    test = with_gaps(weighted_patients(100, 1), "age", 30).drop(columns="weight")
    dropping = methods_of(run_of(test=test, weight="weight", rows={"drop_missing": True}))
    assert "From the test table, the analysis dropped 30 rows with a missing predictor." in dropping
    assert "The test table has no weights" in dropping
    filling = methods_of(run_of(test=test, drop=["weight"], columns={"age": {"fill": 99}}))
    assert "missing in “age” (30 rows). Missing values were replaced in “age” by 99." in filling


def test_the_bins_of_whole_numbers_are_named_by_whole_numbers():
    text = body_of(run_of(columns={"age": {"edges": [40.3333333, 60.5]}})).split("The bins and groups.")[1]
    assert all(words in text for words in ("up to 40 ", "41 to 60 ", "61 or more "))


def test_the_limits_name_a_segment_that_does_not_hold_up():
    table = "x,y\n" + "a,yes\n" * 40 + "b,no\n" * 50
    result = trained(table, "x,y\n" + "a,no\n" * 30 + "b,no\n" * 30)
    assert "“x is a” does not hold up: it has 100.0% in the training rows, and 0.0%" in body_of(result)


def test_a_class_that_only_test_rows_have_is_counted():
    table = weighted_patients()
    table.loc[295:, "diagnosis"] = "other"
    assert "“other” (5 rows)" in methods_of(run_of(table, evaluate={"method": "first_rows", "rows": 200}))


def test_pruning_by_tests_is_told_under_folds_hidden_scores_and_refitting():
    first = run_of().model.split(0).feature.name
    tree = {"max_depth": 2, "forced": [{"column": first, "pruned": True}]}
    result = run_of(tree=tree)
    assert "were then pruned" in methods_of(result.with_test_hidden)
    assert "was not repeated" in methods_of(result, refit=refitted(result))
    in_folds = run_of(tree=tree, evaluate={"method": "cross_validation", "folds": 3})
    assert "The folds' trees were not pruned in that way" in methods_of(in_folds)


def test_the_limits_tell_of_groups_on_both_sides():
    result = run_of(evaluate={"method": "first_rows", "rows": 200, "group_by": "hospital"})
    assert "4 values of “hospital” have both training and test rows" in body_of(result).split("Limits")[1]


def test_pins_that_were_tested_on_other_rows_are_not_shown_as_one_test():
    result = run_of()
    for seed, words in ((0, "The test figures are for 90 held-out rows."), (4, "not all tested in the same")):
        other = run_of(algorithm="c45", evaluate=HOLDOUT | {"seed": seed})
        assert words in body_of(result, pins=[Pin.of("a", result), Pin.of("b", other)])


def test_it_says_so_when_the_test_rows_may_have_chosen_the_tree():
    result, stump = sample_run("penguins"), sample_run("penguins", max_depth=1)
    doubt = "the test rows may have helped to choose this one"
    assert doubt not in body_of(result, pins=[Pin.of("the same", result)])
    for parts in ({"pins": [Pin.of("stump", stump)]}, {"has_tried_other_trees": True}):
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
