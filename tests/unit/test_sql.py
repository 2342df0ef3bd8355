"""The exported SQL gives what `predict` does, in SQLite, DuckDB, PostgreSQL, MariaDB and MySQL."""

import numpy as np
import pandas as pd
import pytest
from awkward import AWKWARD, awkward_table
from databases import OPENERS, Database
from dated import FEATURES, TABLE, using
from helpers import sample_run
from predictors import by_sql
from public import CASES, DATA, gainly

from gainly.core import Model, Recipe, read_table, train

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
GROUPS = {"groups": {"it's": AWKWARD[2:4], "b": AWKWARD[:2]}, "rest": "r'", "fill_with": "mode"}
RECIPES = {
    "plain": {},
    "bins": {"columns": {"it's size": {"edges": [-1, -0.5, 0, 1, 99]}, "select": {"type": "category"}}},
    "groups": {"columns": {'the "kind"': GROUPS, "it's size": {"fill": 0.2}}},
    "markers": {"columns": {'the "kind"': {"missing": ["茶"]}, "select": {"missing": ["3"]}}},
    "kept": {"other_columns": {"keep_missing": True}},
    "costs": {"costs": {AWKWARD[0]: {AWKWARD[1]: 7, AWKWARD[2]: 3}}},
    "threshold": {"threshold": {"class": AWKWARD[1], "at": 0.125}},
    "regression": {"task": "regression", "target": "it's size"},
}


@pytest.fixture(scope="module", params=OPENERS)
def database(request):
    with OPENERS[request.param]() as connection:
        yield Database(request.param.split()[0], connection)


def agrees(database, model, rows, types=None, **options):
    """Return the query."""
    sql = model.export("sql", dialect=database.dialect, **options)
    found, expected = database.predict(sql, rows, options.get("table", "data"), types), model.predict(rows)
    assert expected.nunique() > 1
    wanted = expected.tolist() if model.classes else pytest.approx(expected.tolist(), rel=1e-12)
    assert found["prediction"].tolist() == wanted
    if options.get("leaf"):
        assert found["leaf"].tolist() == model.apply(rows).tolist()
    if options.get("probabilities"):
        shares = found[[f"p({label})" for label in model.classes]].to_numpy(float)
        assert shares == pytest.approx(model.predict_proba(rows).to_numpy())
    return sql


@pytest.mark.parametrize(
    ("algorithm", "keys"),
    [
        (algorithm, key)
        for algorithm in ("c45", "cart", "compact")
        for key in RECIPES
        if (algorithm, key) != ("c45", "regression")
    ],
)
def test_awkward_text_gaps_and_unseen_values(database, algorithm, keys):
    tree = {"algorithm": algorithm, "max_leaves": 40}
    model = train(awkward_table(0, AWKWARD), Recipe(**{"target": "y", "tree": tree, **RECIPES[keys]}))
    new = awkward_table(1, [*AWKWARD, "never seen", "?", " it's ", "IT'S", "back\\\\", "1.00"])
    sql = agrees(database, model, new, leaf=True, probabilities=keys != "regression")
    assert ("RECURSIVE" in sql) == (algorithm != "compact" and keys != "kept")


def test_letter_case_accents_and_an_awkward_table_name(database):
    values = ["a", "A", "á", "ß", "ss", "🌲", "🌳", "x y", "x  y", "\\n", "\\'", "_", "%"]
    table = pd.DataFrame({"Group `by`": values * 3, "y": [f"class {value}" for value in values] * 3})
    for algorithm in ("id3", "compact"):
        model = train(table, Recipe(target="y", tree={"algorithm": algorithm, "max_leaves": 13}))
        agrees(database, model, table, table='order "by" `x`')
    assert model.predict(table).nunique() > 10


def test_columns_of_other_types(database):
    random = np.random.RandomState(0)
    table = pd.DataFrame(
        {
            "flag": random.rand(200) < 0.5,
            "code": random.randint(3, size=200) * 10,
            "rate": random.randint(9, size=200) / 10,
        }
    )
    y = (table["flag"] + table["code"] // 10 + (table["rate"] > 0.3)).astype(str)
    model = train(table.assign(y=y), Recipe(target="y", columns={"code": {"type": "category"}}))
    assert "<= 0.3 " in agrees(database, model, table, {"code": "DECIMAL(8, 3)", "rate": "FLOAT4"})


@pytest.mark.slow
def test_the_raw_text_of_adult(database):
    model = Model(sample_run("adult").model)
    raw = pd.read_csv(DATA / "adult.test.gz", names=model.recipe.read.names, skiprows=1, nrows=400, dtype=str)
    agrees(database, model, raw)


def test_a_deep_tree_is_written_without_deep_nesting(database):
    table = pd.DataFrame({"x": np.arange(200) / 3, "y": ["ab"[i % 2] for i in range(200)]})
    agrees(database, train(table, Recipe(target="y", tree={"algorithm": "id3"})), table)


def test_a_split_of_missing_against_known(database):
    table = pd.DataFrame({"x": [1, 2, 3, None] * 9, "c": ["u", "v", None] * 12})
    y = table["x"].isna().astype(str) + table["c"].isna().astype(str)
    model = train(table.assign(y=y), Recipe(target="y", tree={"algorithm": "compact"}))
    assert model.predict(table).tolist() == y.tolist()
    agrees(database, model, pd.concat([table, pd.DataFrame({"x": [1e300], "c": ["new"]})]))


def test_the_command_takes_a_dialect_and_a_table(tmp_path):
    gainly(
        "train",
        DATA / "weather-nominal.csv",
        "--algorithm",
        "compact",
        "--save",
        saved := tmp_path / "m.json",
    )
    sql = gainly("export", saved, "--to", "sql", "--dialect", "mysql", "--table", "shop.days").stdout
    assert (sql.endswith("FROM `shop`.`days` AS data;\n"), sql.count("SELECT")) == (True, 1)
    assert (
        "--dialect needs --to sql"
        in gainly("export", saved, "--to", "dot", "--dialect", "mysql", code=2).stderr
    )
    assert "not the name of a table" in gainly("export", saved, "--to", "sql", "--table", "a.", code=2).stderr


@pytest.mark.parametrize("name", FEATURES)
def test_dates_units_derived_columns_and_loose_spellings(database, name):
    agrees(database, Model(using(name).model), TABLE.assign(plan=TABLE["plan"].str.upper()))


@pytest.mark.parametrize(
    "case", ["thousands-sql", "euro-thousands", "two-digit-years", "zoned-times", "csv-error-cells"]
)
def test_cells_as_people_write_them(database, tmp_path, case):
    folder = CASES / case
    recipe = ["--recipe", folder / "recipe.json"] * (folder / "recipe.json").exists()
    gainly("train", folder / "train.csv", *recipe, "--algorithm", "id3", "--save", tmp_path / "model.json")
    model = Model.load(tmp_path / "model.json")
    agrees(database, model, pd.read_csv(folder / "new.csv", sep=";" if "euro" in case else ",", dtype=str))
    if "thousands" in case:
        agrees(database, model, model.read_table(folder / "new.csv"))


def test_a_point_groups_thousands_in_text_and_not_in_a_number(database, tmp_path):
    (tmp_path / "table.csv").write_text("x;y\n0,5;a\n900;a\n1.200,5;b\n4.000;b\n")
    gainly("train", tmp_path / "table.csv", "--algorithm", "id3", "--save", tmp_path / "model.json")
    model = Model.load(tmp_path / "model.json")
    agrees(database, model, pd.DataFrame({"x": ["1.234", "1,234", "2.000,5", "17"]}))
    agrees(database, model, pd.DataFrame({"x": [1.234, 2000.5]}))


def test_durations_and_the_time_between_zones(database):
    model = train(
        pd.read_parquet(CASES / "parquet-duration/train-s.parquet"),
        Recipe(target="state", tree={"algorithm": "id3"}),
    )
    agrees(
        database,
        model,
        pd.DataFrame({"wait": ["1:30:00", "01:30:01", "50:00", "0 days 01:20:00", "1 day, 0:10:00", None]}),
    )
    arrivals = ["2024-03-04T09:00:00+02:00", "2024-03-04T09:00:00-04:00"]
    flights = pd.DataFrame({"left": "2024-03-04T09:00:00+08:00", "came": arrivals, "y": [*"ab"]})
    derived = {"days": {"operation": "difference", "of": ["came", "left"]}}
    recipe = Recipe(target="y", derived=derived, drop=["left", "came"], tree={"algorithm": "id3"})
    agrees(database, train(flights, recipe), flights)


def test_a_widened_float_in_sqlite():
    model = train(pd.read_parquet(CASES / "float32-exports/train.parquet"), Recipe(target="crop"))
    with OPENERS["sqlite"]() as connection:
        pd.read_parquet(CASES / "float32-exports/new.parquet").to_sql("data", connection)
        found = pd.read_sql(model.export("sql"), connection)
    assert found["depth"][1] == 2.200000047683716
    assert list(found["prediction"]) == list(model.predict(found[["depth"]])) == ["rice", "rice", "reed"]


def test_duckdb_loads_yes_and_no_as_truths():
    table = read_table(path := CASES / "duckdb-yes-no" / "train.csv")
    model = train(table, Recipe(target="outcome"))
    assert "member" in model.export("rules")
    with OPENERS["duckdb"]() as connection:
        assert by_sql(Database("duckdb", connection), model, path) == model.predict(table).tolist()
