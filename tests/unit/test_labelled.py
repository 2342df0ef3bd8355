"""SPSS, Stata and SAS files, labels for codes, and declared orders."""

import datetime
import struct
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from helpers import source, text_of, trained
from predictors import by_python
from public import CASES, SHARED, gainly, require
from tabs import Tab

from gainly.core import GainlyError, Model, Recipe, read_table, train
from gainly.core.explain.columns.distributions import value_counts
from gainly.core.preparing.scales import order_on_a_scale
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.labels import labelling, labels_as_text, parse_labels
from gainly.core.workbench.edits.values import ordering, setting_trend
from gainly.core.workbench.guesses.reviewing import advice_in_sight
from gainly.core.workbench.opening.uploads import open_table, open_test
from gainly.core.workbench.workspace import Workspace

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LABELS = {
    "spend": {1: "Too little", 2: "About right", 3: "Too much", 8: "Don't know"},
    "trust": {1: "None", 5: "Full"},
    "votes": {0: "No", 1: "Yes"},
}


def survey(n_rows=120):
    random = np.random.RandomState(0)
    table = pd.DataFrame(
        {"spend": random.choice([1, 2, 3, 8], n_rows), "trust": random.randint(1, 6, n_rows)}
    )
    table["age"] = np.where(np.arange(n_rows) % 20 == 0, 998, random.randint(18, 80, n_rows))
    return table.assign(votes=((table["spend"] == 3) | (table["trust"] == 5)).astype(int))


def spss(path, table=None, labels=LABELS, **options):
    pyreadstat.write_sav(
        survey() if table is None else table,
        path,
        column_labels={"spend": "Spending on parks", "votes": "Would vote"},
        variable_value_labels=labels,
        missing_ranges={"spend": [8], "age": [{"lo": 990, "hi": 999}]},
        variable_measure={"spend": "ordinal", "trust": "ordinal"},
        **options,
    )
    return path


WRITERS = {
    "sav": spss,
    "row-compressed.sav": lambda path: spss(path, row_compress=True),
    "zsav": lambda path: spss(path, compress=True),
    "dta": lambda path: pyreadstat.write_dta(survey(), path, variable_value_labels=LABELS),
    "xpt": lambda path: pyreadstat.write_xport(survey(), path),
}


def test_what_a_file_declares_holds(tmp_path):
    table = read_table(spss(tmp_path / "survey.sav", compress=True))
    assert table["spend"].dtype == pd.CategoricalDtype(
        ["Too little", "About right", "Too much"], ordered=True
    )
    assert table["spend"].isna().sum() == (survey()["spend"] == 8).sum()
    assert table["trust"].tolist() == survey()["trust"].tolist()
    assert (table["age"].isna().sum(), set(table["votes"])) == (6, {"No", "Yes"})


def test_dates_times_and_long_times(tmp_path):
    moment = datetime.datetime(2024, 2, 29, 13, 5)
    table = pd.DataFrame(
        {"day": [moment.date()], "moment": [moment], "clock": [moment.time()], "took": [90_000.0]}
    )
    pyreadstat.write_sav(table, tmp_path / "t.sav", variable_format={"took": "TIME8", "day": "ADATE8"})
    expected = [pd.Timestamp(moment.date()), moment, moment.time(), pd.Timedelta(hours=25)]
    assert read_table(tmp_path / "t.sav").iloc[0].tolist() == expected
    pyreadstat.write_dta(pd.DataFrame({"month": [769]}), tmp_path / "t.dta", variable_format={"month": "%tm"})
    assert read_table(tmp_path / "t.dta")["month"][0] == pd.Timestamp("2024-02-01")


def test_a_second_file_takes_codes_or_labels(tmp_path):
    gainly("train", spss(tmp_path / "s.sav"), "--algorithm", "cart", "--refit", "--save", tmp_path / "m.json")
    model = Model.load(tmp_path / "m.json")
    codes = survey()
    expected = model.predict(read_table(tmp_path / "s.sav")).tolist()
    accuracy = (codes["votes"].map(LABELS["votes"]) == expected).mean()
    assert accuracy > 0.9
    in_words = codes.astype(object).replace(LABELS)
    renumbered = {**LABELS, "spend": {3: "Too little", 2: "About right", 1: "Too much", 8: "Don't know"}}
    spss(tmp_path / "other.sav", codes.replace({"spend": {1: 3, 3: 1}}), renumbered)
    assert model.predict(model.read_table(tmp_path / "other.sav")).tolist() == expected
    from_a_frame = train(read_table(tmp_path / "s.sav"), Recipe(target="votes", tree={"algorithm": "cart"}))
    for table in (codes, in_words):
        table.to_csv(tmp_path / "new.csv", index=False)
        assert model.predict(model.read_table(tmp_path / "new.csv")).tolist() == expected
        assert model.predict(table).tolist() == from_a_frame.predict(table).tolist() == expected
        assert (model.score(table), by_python(model, table.to_dict("records"))) == (accuracy, expected)
    drawn = " ".join(ElementTree.fromstring(model.export("svg")).itertext())
    for shown in (model.rules(), drawn, model.export("segments")):
        assert "Spending on parks" in shown
        assert "Too much" in shown


def reversed_wave(path, spell=str):
    """The same answers, with those to `spend` and `votes` numbered the other way round."""
    labels = {
        "spend": {3: "Too little", 2: "About right", 1: "Too much", 8: "Don't know"},
        "votes": {1: "No", 0: "Yes"},
    }
    labels = {name: {code: spell(label) for code, label in of.items()} for name, of in labels.items()}
    return spss(path, survey().replace({"spend": {1: 3, 3: 1}, "votes": {0: 1, 1: 0}}), LABELS | labels)


@pytest.mark.parametrize(
    "columns",
    [
        {},
        {"spend": {"labels": {"1": "Less", "2": "Same", "3": "More"}}},
        {"spend": {"labels": {"1": "Too much", "2": "About right", "3": "Too little"}}},
        {"spend": {"type": "number"}},
        {"votes": {"labels": {"0": "Against", "1": "For"}}},
    ],
)
def test_a_second_file_is_matched_by_the_labels_of_the_training_file(tmp_path, columns):
    Recipe(target="votes", tree={"algorithm": "cart"}, columns=columns).save(tmp_path / "r.json")
    first = spss(tmp_path / "s.sav")
    gainly("train", first, "--recipe", tmp_path / "r.json", "--refit", "--save", tmp_path / "m.json")
    model = Model.load(tmp_path / "m.json")
    accuracy = model.score(model.read_table(first))
    assert accuracy > 0.9
    for spell in (str, str.upper):
        assert model.score(model.read_table(reversed_wave(tmp_path / "later.sav", spell))) == accuracy


def test_reworded_labels_still_take_the_words_of_the_file_and_follow_a_newer_one(tmp_path):
    labels = {"1": "Less", "2": "Same", "3": "More"}
    Recipe(target="votes", columns={"spend": {"labels": labels}}).save(tmp_path / "r.json")
    first = spss(tmp_path / "s.sav")
    gainly("train", first, "--recipe", tmp_path / "r.json", "--refit", "--save", tmp_path / "m.json")
    model = Model.load(tmp_path / "m.json")
    in_words = survey().astype(object).replace(LABELS)
    expected = model.predict(survey()).tolist()
    assert model.predict(in_words).tolist() == by_python(model, in_words.to_dict("records")) == expected
    model.recipe.save(tmp_path / "r.json")
    later = reversed_wave(tmp_path / "later.sav")
    gainly("train", later, "--recipe", tmp_path / "r.json", "--refit", "--save", tmp_path / "m.json")
    assert Model.load(tmp_path / "m.json").rules() == model.rules()


def test_labels_that_cannot_be_matched_are_pointed_out(tmp_path):
    gainly("train", spss(tmp_path / "s.sav"), "--algorithm", "cart", "--save", tmp_path / "m.json")
    model = Model.load(tmp_path / "m.json")
    with pytest.raises(GainlyError, match="“Full” has the code 1, but it had 5"):
        model.read_table(spss(tmp_path / "a.sav", labels=LABELS | {"trust": {1: "Full", 5: "None"}}))
    with pytest.warns(UserWarning, match="the code 3 is labelled “Far too much”"):
        model.read_table(spss(tmp_path / "b.sav", labels={"spend": LABELS["spend"] | {3: "Far too much"}}))


def test_a_scale_whose_middle_is_labelled_by_its_numbers_stays_a_number(tmp_path):
    labels = {"trust": {1: "1 None", 2: "2", 3: "3", 4: "4", 5: "5 Full"}}
    assert read_table(spss(tmp_path / "s.sav", labels=labels))["trust"].dtype.kind in "iu"


def test_non_answers_are_offered_as_missing_and_then_the_order(tmp_path, storage):
    WRITERS["dta"](path := tmp_path / "s.dta")
    tab = Tab(storage).do(open_table, source(path.read_bytes()))
    for remedy in ("Count them as missing", "Use that order"):
        (advice,) = (advice for advice in advice_in_sight(tab.workspace) if str(advice.remedy) == remedy)
        tab.do(Workspace.change, advice.changes)
    assert tab.workspace.run.model.by_name["spend"].values == ("Too little", "About right", "Too much")


def test_an_order_that_the_file_declares_serves_the_chips_and_a_trend(tmp_path, storage):
    tab = Tab(storage).do(open_table, source(spss(tmp_path / "s.sav").read_bytes()))
    result = tab.workspace.run
    editor = ColumnEditor(result, result.recipe, "spend")
    assert value_counts(result.fit, result.table, editor.feature).labels == editor.feature.values
    tab.do(Workspace.change, setting_trend(editor, "rises") | {("tree", "algorithm"): "cart"})
    assert tab.workspace.run.recipe.columns["spend"].trend == "rises"


def test_labels_that_are_other_codes_are_not_confused_with_them():
    table = pd.DataFrame({"children": [1, 2, 3] * 5, "y": [*"abc"] * 5})
    labels = {"1": "0", "2": "1", "3": "2 or more"}
    model = train(table, Recipe(target="y", columns={"children": {"labels": labels}}))
    for cells in ([1, 2, 3], ["0", "1", "2 or more"]):
        assert model.predict(pd.DataFrame({"children": cells})).tolist() == [*"abc"]


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_is_read_whole_or_refused(tmp_path, kind):
    WRITERS[kind](path := tmp_path / f"survey.{kind}")
    assert read_table(path).shape == (120, 4)
    path.write_bytes(path.read_bytes()[:-90])
    with pytest.raises(GainlyError, match="cut off or damaged"):
        read_table(path)


@pytest.mark.long
@pytest.mark.parametrize("kind", ["zsav", "dta", "xpt"])
def test_no_damage_ends_the_process(tmp_path, kind):
    WRITERS[kind](path := tmp_path / f"survey.{kind}")
    sound = np.frombuffer(path.read_bytes(), np.uint8)
    n_refused = 0
    for seed in range(12):
        random = np.random.RandomState(seed)
        damaged = sound.copy()
        damaged[random.randint(20, min(len(sound), 1500), 10)] = random.choice([0, 127, 255], 10)
        path.write_bytes(damaged.tobytes())
        try:
            read_table(path)
        except GainlyError:
            n_refused += 1
    assert n_refused > 0


def test_the_limits_apply_before_a_file_is_unpacked(tmp_path):
    content = bytearray(spss(tmp_path / "s.zsav", compress=True).read_bytes())
    content[80:84] = struct.pack("<i", 6_000_000)  # the number of rows that the header declares
    (tmp_path / "s.zsav").write_bytes(content)
    with pytest.raises(GainlyError, match="limit of 5,000,000 rows"):
        read_table(tmp_path / "s.zsav")
    content[80:84] = struct.pack("<i", -1)  # It declares none.
    (tmp_path / "s.zsav").write_bytes(content)
    assert len(read_table(tmp_path / "s.zsav")) == 120


def test_real_files():
    require((SHARED / "labelled").exists(), "The shared folder is absent.")
    assert read_table(SHARED / "labelled/sample_missing.sav").isna().sum().tolist()[1:] == [2, 3, 3, 2, 2, 3]
    credit = read_table(SHARED / "labelled/tree_credit.sav")
    assert (len(credit), list(credit["Ingresos"].cat.categories)) == (2464, ["Bajo", "Medio", "Alto"])


@pytest.mark.parametrize(
    "text",
    ["1 = Agree\n2=Not so", "1\tAgree\n2\tNot so\n3\t", "1. Agree\n2) Not so", "1='Agree', 2='Not so'"],
)
def test_pasted_labels(text):
    assert parse_labels(text) == {"1": "Agree", "2": "Not so"}


def edit(tab, name, changes_for, *arguments):
    editor = ColumnEditor(tab.workspace.run, tab.workspace.recipe, name)
    workspace = tab.do(Workspace.change, changes_for(editor, *arguments)).workspace
    assert workspace.problem is None
    return workspace.run.model


def test_what_names_a_value_follows_its_label(storage):
    tab = Tab(storage).do(open_table, source(survey().to_csv(index=False)))
    tab.do(Workspace.change, {("columns", "spend"): {"groups": {"low": ["1", "2"]}}})
    assert edit(tab, "spend", labelling, "1 = a\n2 = b\n3 = c\n8 = d").by_name["spend"].group_of == {
        "a": "low",
        "b": "low",
    }
    model = edit(tab, "votes", labelling, "0 = No\n1 = Yes")
    assert model.classes[model.positive] == model.recipe.positive == "Yes"


def test_edits_in_the_app_hold_for_a_test_table_and_a_newer_file_with_other_codes(storage, tmp_path):
    tab = Tab(storage).do(open_table, source(spss(tmp_path / "s.sav")))
    later = source(reversed_wave(tmp_path / "later.sav"))
    accuracy = tab.do(open_test, later).workspace.run.headline.score
    assert accuracy > 0.9
    edit(tab, "votes", labelling, "0 = Against\n1 = For")
    edit(tab, "spend", labelling, "1 = a\n2 = b\n3 = c")
    leaf = f"spend = c: For ({(survey()['spend'] == 3).sum()})"
    assert leaf in text_of(tab.workspace.run)
    assert tab.workspace.run.headline.score == accuracy
    result = tab.do(open_table, later).workspace.run
    assert leaf in text_of(result)
    shown = labels_as_text(ColumnEditor(result, result.recipe, "spend"))
    assert parse_labels(shown) == {"1": "c", "2": "b", "3": "a"}


def test_a_declared_order_and_a_missing_code_can_be_set_aside(storage, tmp_path):
    tab = Tab(storage).do(open_table, source(spss(tmp_path / "s.sav")))
    assert tab.workspace.run.model.by_name["spend"].is_ordered
    assert not edit(tab, "spend", ordering, ()).by_name["spend"].is_ordered
    assert (
        "Unsure" in edit(tab, "spend", labelling, "1 = a\n2 = b\n3 = c\n8 = Unsure").by_name["spend"].values
    )


def test_a_weight_ticked_options_and_a_scale_are_offered(storage):
    random = np.random.RandomState(0)
    table = survey().assign(wtssall=random.uniform(0.3, 1.7, 120), weight=random.uniform(50, 90, 120))
    table["modes"] = random.choice(["Bus", "Bus;Tram", "Tram;Walk", "Walk", "Bus;Tram;Walk"], 120)
    table["often"] = random.choice(["Never", "Always", "Sometimes"], 120)
    table["town"] = random.choice(["Leeds, England", "York, England", "Ayr, Scotland"], 120)
    tab = Tab(storage).do(open_table, source(table.to_csv(index=False)), None, "votes")
    for advice in advice_in_sight(tab.workspace):
        tab.do(Workspace.change, advice.changes)
    recipe = tab.workspace.recipe
    assert (recipe.weight, recipe.columns["often"].order) == ("wtssall", ("Never", "Sometimes", "Always"))
    assert (sorted(recipe.derived), recipe.drop) == (["modes: Bus", "modes: Tram", "modes: Walk"], ("modes",))


@pytest.mark.parametrize(
    "scale",
    [
        "Strongly disagree|Somewhat disagree|Neither agree nor disagree|Agree|Strongly agree",
        "Very dissatisfied|Dissatisfied|Satisfied|Very satisfied",
        "非常不同意|不太同意|一般|比较同意|非常同意",
        "从不|偶尔|经常|总是",
        "Under 18|18-24|25 to 64|65+",
        "18岁以下|18-30岁|31岁以上",
        "Less than $5,000|$5,000 - $19,999|$20,000 or more",
        "1. Bad|2. Fair|10. Best",
    ],
)
def test_scales_in_their_natural_order(scale):
    assert order_on_a_scale(sorted(scale.split("|"), reverse=True)) == scale.split("|")


def test_names_are_no_scale():
    assert order_on_a_scale(["red", "high", "low"]) == order_on_a_scale(["A1", "B2", "C3"]) == []


@pytest.mark.parametrize("algorithm", ["cart", "compact"])
def test_an_answer_that_nobody_gave_follows_its_neighbour(algorithm):
    folder = CASES / "ordered-scale"
    order = list(Recipe.load(folder / "recipe.json").columns["answer"].order)
    table = pd.read_csv(folder / "train.csv")
    recipe = Recipe(target="level", tree={"algorithm": algorithm})
    models = [
        train(table, Recipe(**recipe.as_dict(), columns={"answer": {"order": order}})),
        train(table.astype({"answer": pd.CategoricalDtype(order, ordered=True)}), recipe),
        train(pl.from_pandas(table).cast({"answer": pl.Enum(order)}), recipe),
    ]
    for model in models:
        assert model.predict(pd.read_csv(folder / "new.csv")).tolist() == ["low", "high"]


def test_parquet_keeps_its_order():
    table = pd.DataFrame({"x": pd.Categorical([*"cab"], [*"bac"], ordered=True), "y": [*"pqr"]})
    assert text_of(trained(table.to_parquet())) == "x = b: r (1)\nx = a: q (1)\nx = c: p (1)\n"
