"""The check-up finds what spoils a tree, its remedies work, and clean tables draw nothing."""

import numpy as np
import pandas as pd
import pytest
from helpers import predicted, text_of, trained
from public import CASES, DATA

from gainly.core.evaluation.run import Setup, run
from gainly.core.recipe.schema import changed
from gainly.core.values.spellings import loosely

RANDOM = np.random.RandomState(0)
CLEAN = pd.DataFrame(
    {
        "age": RANDOM.randint(18, 80, 600),
        "size": RANDOM.rand(600).round(4),
        "y": RANDOM.choice(["no", "yes"], 600),
    }
)
IS_YES = CLEAN["y"] == "yes"


def checked(frame, test=None, **recipe):
    return trained(
        frame.to_csv(index=False),
        test if test is None else test.to_csv(index=False),
        target="y",
        tree={"max_depth": 2},
        **recipe,
    )


def mended(result):
    while result.advice:
        result = run(
            Setup(result.setup.source, changed(result.recipe, result.advice[0].changes), result.setup.test)
        )
    return result


def test_letter_case():
    result = trained(CASES / "letter-case/train.csv")
    assert [str(advice.message).split(",")[0] for advice in result.advice] == ["In “renewed”", "In “plan”"]
    assert text_of(result := mended(result)) == "plan = Gold: Yes (7)\nplan = Basic: No (7)\n"
    assert predicted(result, CASES / "letter-case/new.csv") == (["Yes", "No"], ())


def test_what_counts_as_one_spelling():
    assert len({loosely(word) for word in ["New York", "new-york", "NEW_YORK.", "Ｎｅｗ York"]}) == 1
    apart = ["A+", "A-", "A", "<=50K", ">50K", "1.5", "15", "1-5", "-15", "C++", "C#"]
    assert len(set(map(loosely, apart))) == len(apart)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"age": CLEAN["age"].mask(CLEAN.index % 50 == 0, -999)}, "12 rows hold -999"),
        ({"age": CLEAN["age"].mask(CLEAN.index == 5, 9999)}, "1 row holds 9999"),
        ({"age": CLEAN["age"].mask(CLEAN.index < 3, -1)}, "3 rows hold -1"),
        ({"paid": IS_YES.map({True: "late", False: "never"})}, "“paid” gives the target away"),
        ({"fee": CLEAN["size"] + IS_YES}, "“fee” gives the target away"),
        ({"closed": CLEAN["size"].where(IS_YES)}, "“closed” gives the target away"),
        ({"shop": [f"s{i % 110}" for i in range(600)]}, "110 different values"),
        ({"customer_id": RANDOM.permutation(10**5)[:600]}, "identifier"),
        ({"seen": ["soon", *(f"2024-01-{1 + i % 28:02}" for i in range(599))]}, "dates except for “soon”"),
    ],
)
def test_each_finding_has_a_remedy(change, words):
    result = checked(CLEAN.assign(**change))
    (advice,) = result.advice
    assert words in str(advice.message)
    assert mended(result).recipe == changed(result.recipe, advice.changes)


def test_a_number_target_is_given_away_too():
    frame = CLEAN.assign(y=CLEAN["size"] * 3 + 1)
    assert "“size” gives the target away" in str(
        checked(frame, task="regression", algorithm="cart").advice[0].message
    )


def test_the_worst_comes_first():
    frame = CLEAN.assign(
        colour=["Red", "red", "blue"] * 200, age=CLEAN["age"].mask(CLEAN.index < 9, -99), paid=IS_YES
    )
    assert [
        next(word for word in frame if word in str(advice.message).split("”")[0])
        for advice in checked(frame).advice
    ] == ["paid", "age", "colour"]


def test_test_rows_that_repeat_training_rows():
    result = checked(CLEAN[:400], CLEAN[350:])
    assert str(result.advice[0].message).startswith("50 of the 250 test rows repeat a training row")
    assert mended(result).test.total == 200
    for method in ("holdout", "cross_validation"):
        result = checked(pd.concat([CLEAN, CLEAN[:200]]), evaluate={"method": method})
        assert "repeat a training row" in str(result.advice[0].message)
        assert mended(result).recipe.evaluate.group_repeats
        without_copies = changed(result.recipe, result.advice[0].alternative[1])
        assert len(run(Setup(result.setup.source, without_copies)).kept.rows) == 600
    assert (
        checked(
            CLEAN.assign(age=CLEAN["age"] // 20, size=CLEAN["size"] > 0.5), evaluate={"method": "holdout"}
        ).advice
        == ()
    )


@pytest.mark.parametrize(
    "name", ["penguins.csv", "weather-nominal.csv", "weather-numeric.csv", "adult.data.gz"]
)
def test_a_clean_table_draws_nothing(name):
    target = {"target": "species"} if name == "penguins.csv" else {}
    found = trained(DATA / name, evaluate={}, tree={"max_depth": 1}, **target).advice
    assert [str(advice.message) for advice in found if "“NA”" not in str(advice.message)] == []


@pytest.mark.parametrize(("empty", "is_named"), [([0], True), ([3, 20], True), (range(0, 40, 4), False)])
def test_a_numbering_with_a_few_empty_cells_is_still_an_identifier(empty, is_named):
    lines = (f"{'' if row in empty else row + 1},{'ab'[row % 2]},{'xy'[row < 20]}\n" for row in range(40))
    said = " ".join(map(str, trained("number,kind,class\n" + "".join(lines)).messages))
    assert ("“number” looks like an identifier" in said) == is_named
