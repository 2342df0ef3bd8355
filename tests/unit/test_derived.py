"""Dates, units, derived columns and loose spellings reach the model file and Python."""

import pytest
from dated import DERIVED, FEATURES, TABLE, using
from helpers import predicted, text_of, trained

from gainly.core import GainlyError, Model
from gainly.core.export.python.program import python_program
from gainly.core.export.sql.query import sql_program
from gainly.core.models.model_file import model_json, parse_model
from gainly.core.recipe.schema import changed
from gainly.core.workbench.edits.table import choosing_target, removing_derived, renaming


def test_the_values():
    table = "a,b,from,to,y\n6,4,2024-02-28 23:00,2024-03-03 05:00,p\n1,0,1969-12-31 01:00,,q\n"
    derived = {
        name: rule | {"of": ["from"]} if len(rule["of"]) == 1 else rule for name, rule in DERIVED.items()
    }
    derived["days"] = {"operation": "difference", "of": ["to", "from"]}
    frame = trained(table, target="y", derived=derived).table.frame(names=list(derived)[:-1])
    assert frame.to_csv(index=False, header=False).split() == [
        "1.5,2,10,24,2024,2,3,23,3.25",
        ",1,1,0,1969,12,3,1,",
    ]


@pytest.mark.parametrize("name", FEATURES)
def test_files_and_python_agree(name):
    result, new = using(name), TABLE.assign(plan=TABLE["plan"].str.upper())
    expected, saved, program = (
        predicted(result, TABLE.to_csv(index=False))[0],
        parse_model(model_json(result.model)),
        {},
    )
    exec(python_program(saved), program)
    assert result.model.tree.n_leaves > 2
    assert (
        Model(saved).predict(new).tolist()
        == expected
        == [program["predict"](row) for row in new.to_dict("records")]
    )


def test_sql_shows_dates():
    assert "JULIANDAY('202" in sql_program(using("day").model)


def test_a_second_file_needs_only_the_sources():
    result = using("ratio")
    assert len(predicted(result, "b,a\n2,1\n0,1\n")[0]) == 2
    with pytest.raises(GainlyError, match="no column “b”"):
        predicted(result, "a\n1\n")


def test_edits_follow_derived_columns():
    result = using("ratio")
    recipe = changed(result.recipe, renaming(result.recipe, result.table, {"a": "debt", "ratio": "load"}))
    assert text_of(trained(TABLE.to_csv(index=False), **recipe.as_dict())) == text_of(result).replace(
        "ratio", "load"
    )
    assert "ratio" in changed(result.recipe, choosing_target(result.recipe, result.table, "b")).drop
    assert "sum" not in changed(result.recipe, removing_derived(result.recipe, "sum")).as_dict()["drop"]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"operation": "sum", "of": ["a", "plan"]}, "needs two columns of numbers"),
        ({"operation": "year", "of": ["a"]}, "needs a column of dates"),
        ({"operation": "sum", "of": ["a", "A"]}, "Did you mean “a”"),
        ({"operation": "sum", "of": ["a", "y"]}, "give it away"),
        ({"operation": "a + b", "of": ["a", "b"]}, "must be one of"),
    ],
)
def test_refusals(rule, cause):
    with pytest.raises(GainlyError, match=cause):
        trained(TABLE.to_csv(index=False), derived={"new": rule})
