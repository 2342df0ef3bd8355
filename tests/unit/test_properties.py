"""Seeded properties of growing, pruning, saving and binning, and generated bad input."""

import json
import math
from collections import Counter
from itertools import combinations, product
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import slow_tree
from helpers import source, trained
from hypothesis import given, settings
from hypothesis import strategies as st
from public import FIXTURES, saved

from gainly.core import GainlyError, Model, Recipe, train
from gainly.core.evaluation.run import Setup, run
from gainly.core.explain.columns.histograms import histogram
from gainly.core.export.formats import FORMATS
from gainly.core.export.markdown import solution_markdown
from gainly.core.export.workbook import sheets
from gainly.core.models.model_file import model_json, parse_model
from gainly.core.models.predicting import predict, read_table_for
from gainly.core.preparing.binning import find_edges
from gainly.core.preparing.grouping import best_groups
from gainly.core.preparing.information import information
from gainly.core.preparing.optimal_cuts import best_cuts
from gainly.core.preparing.outcomes import Outcomes
from gainly.core.reading.column_types import NUMBER
from gainly.core.recipe.schema import Bins, recipe_document, recipe_from

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ALGORITHMS = ["id3", "c45-textbook", "c45", "cart"]
PRUNINGS = ["none", "error", "reduced_error", "cost_complexity", "cp"]


def random_table(seed):
    """One column of each kind that the kernels lay out differently."""
    random = np.random.RandomState(seed)
    n = random.choice([12, 60, 330])
    frame = pd.DataFrame(
        {
            "flag": random.choice(["u", "v"], n),
            "colour": random.choice(list("abcde"), n, p=[0.6, 0.2, 0.1, 0.05, 0.05]),
            "few": random.randint(0, 6, n).astype(float),
            "many": random.permutation(n) / 4,
        }
    )
    signal = (frame["few"] > 2) * 1 + (frame["flag"] == "u") + (frame["many"] > n / 7)
    classes = (signal + (random.rand(n) < 0.3) * random.randint(0, 4, n)) % random.randint(2, 5)
    for name in ("colour", "few", "many") if seed % 2 else ():
        frame.loc[random.rand(n) < 0.15, name] = None
    return frame.assign(**{"class": [f"c{own}" for own in classes]})


@pytest.mark.parametrize(("seed", "algorithm"), list(product(range(24), ALGORITHMS[:2])))
def test_kernels_agree_with_a_slow_version(seed, algorithm):
    frame, min_leaf = random_table(seed), 1 + seed % 3
    rules = {"algorithm": algorithm, "min_leaf": min_leaf, "max_depth": 5}
    file = json.loads(saved(train(frame, Recipe(target="class", tree=rules))))
    rows = [(row, 1.0) for row in frame.astype(object).where(frame.notna(), None).to_dict("records")]
    categories = {name: frame[name].dropna().unique().tolist() for name in ("flag", "colour")}
    pending = [(0, slow_tree.grow(rows, list(frame)[:-1], categories, algorithm != "id3", min_leaf, 5))]
    for position, slow in pending:
        node = file["nodes"][position]
        assert node["class_weights"] == pytest.approx([slow["weights"][label] for label in file["classes"]])
        assert (node.get("column"), node.get("threshold")) == (slow.get("column"), slow.get("threshold"))
        pending += zip(node.get("children", []), slow["children"], strict=True)


@pytest.mark.parametrize(("seed", "algorithm", "prune"), list(product(range(5), ALGORITHMS, PRUNINGS)))
def test_weights_add_up_and_a_saved_model_predicts_the_same(tmp_path, seed, algorithm, prune):
    columns = {"few": {"bins": {"method": "best", "count": 3}, "fill_with": "median"}} if seed > 2 else {}
    recipe = Recipe(target="class", columns=columns, tree={"algorithm": algorithm, "prune": prune})
    model, path, new = train(random_table(seed), recipe), tmp_path / "model.json", random_table(101)
    model.save(path)
    nodes = json.loads(path.read_text("utf-8"))["nodes"]
    for node in filter(lambda own: "children" in own, nodes):
        summed = np.sum([nodes[child]["class_weights"] for child in node["children"]], axis=0)
        assert summed == pytest.approx(node["class_weights"])
    loaded = Model.load(path)
    assert loaded.predict_proba(new).equals(model.predict_proba(new))
    assert loaded.predict(new).equals(model.predict(new))
    assert model.predict_proba(new).sum(axis=1).to_numpy() == pytest.approx(1)


@pytest.mark.parametrize("seed", range(10))
def test_best_bins_and_groups_match_a_search_of_all(seed):
    counts = np.random.RandomState(seed).randint(1, 30, (7, 2))

    def cost(group_of):
        return sum(information(counts[np.array(group_of) == own].sum(axis=0)) for own in set(group_of))

    def cut(places):
        return np.searchsorted(places, range(7), side="right").tolist()

    least = min(cost(cut(places)) for places in combinations(range(1, 7), 2))
    assert cost(cut(best_cuts(counts, 3))) == pytest.approx(least)
    groups = best_groups(list("abcdefg"), counts, 3).values()
    found = [next(i for i, group in enumerate(groups) if value in group) for value in "abcdefg"]
    assert cost(found) == pytest.approx(min(map(cost, product(range(3), repeat=7))))


def test_mdl_cuts_only_where_it_pays_and_best_says_when_it_thins():
    numbers = np.arange(9000.0)
    assert find_edges("x", numbers[:90], Outcomes(np.arange(90) // 30), Bins(method="mdl")).edges == (
        29.5,
        59.5,
    )
    assert find_edges("x", numbers[:90], Outcomes(np.arange(90) % 2), Bins(method="mdl")).edges == ()
    assert "thinned" in str(
        find_edges("x", numbers, Outcomes(np.arange(9000) % 2), Bins(method="best", count=3)).note
    )


@pytest.mark.parametrize("method", ["equal_width", "equal_frequency", "mdl", "best"])
@pytest.mark.parametrize("evaluate", [{"method": "holdout"}, {"method": "cross_validation", "folds": 3}])
def test_learned_bins_and_fills_never_see_held_out_rows(method, evaluate):
    frame = pd.DataFrame({"x": np.arange(120.0), "class": np.arange(120) // 40})
    rule = {"x": {"bins": {"method": method, "count": 3}, "fill_with": "median"}}

    def first_batch():
        return trained(frame.to_csv(index=False), columns=rule, evaluate=evaluate).test.folds[0]

    before = first_batch()
    frame.loc[before.rows, "x"] = 1e6 - frame["x"]
    after = first_batch()
    assert len(before.model.features[0].edges) == 2
    assert after.model.features == before.model.features
    right = [
        np.sum(fold.actual.positions_in(fold.classes, -1, -1) == fold.predicted) for fold in (after, before)
    ]
    assert right[0] < right[1]


CELLS = st.sampled_from(
    ["", "?", "NA", "0", "1", "2.5", "-3", "1e300", "1e-300", "a", "b", "A", '"x,y"', "茶", "=1"]
)
COLUMN = st.sampled_from(
    [CELLS, st.sampled_from(["0", "1", "2.5", "", "1e300", "-7"]), st.sampled_from("pq")]
)
TABLES = st.tuples(COLUMN, COLUMN, COLUMN).flatmap(lambda kinds: st.lists(st.tuples(*kinds), max_size=25))
RULES = st.sampled_from(
    [
        *({"bins": {"method": own, "count": 3}} for own in ("equal_width", "equal_frequency", "mdl", "best")),
        *[{}, {}, {}, {"edges": []}, {"edges": [0, 1]}, {"type": "category"}, {"type": "number"}],
        *[
            {"fill": 1},
            {"fill": "a"},
            {"fill_with": "mode"},
            {"fill_with": "median"},
            {"missing": ["1", "p"]},
        ],
        *[{"groups": {"g": ["a", "1"]}}, {"groups": {"p": ["q"]}, "rest": "r"}],
    ]
)
TREES = st.fixed_dictionaries(
    {"algorithm": st.sampled_from(ALGORITHMS), "prune": st.sampled_from(PRUNINGS)},
    optional={
        "min_leaf": st.sampled_from([0, 0.5, 3]),
        "max_depth": st.integers(0, 3),
        "max_leaves": st.integers(1, 4),
        "stop_early": st.booleans(),
        "forced": st.sampled_from([[{}], [{"column": "x"}], [{"column": "y", "threshold": 0.5}]]),
    },
)
RECIPES = st.fixed_dictionaries(
    {"tree": TREES},
    optional={
        "columns": st.dictionaries(st.sampled_from("xyz"), RULES),
        "other_columns": RULES,
        "task": st.sampled_from(["classification", "regression"]),
        "weight": st.sampled_from([None, None, "x"]),
        "class_weights": st.sampled_from([None, None, "balanced"]),
        "rows": st.fixed_dictionaries({"drop_duplicates": st.booleans(), "drop_missing": st.booleans()}),
        "evaluate": st.sampled_from(
            [
                {"method": "holdout"},
                {"method": "first_rows", "rows": 3},
                {"method": "cross_validation", "folds": 2},
            ]
        ),
    },
)


def exports(model):
    with patch.object(sheets, "_MOST_ROWS", 2):  # Its thousand rows of formulas are all alike.
        return [entry.write(model) for entry in FORMATS.values()]


@pytest.mark.slow
@settings(max_examples=400)
@given(TABLES, RECIPES)
def test_any_table_and_recipe_give_a_sound_model_or_a_message(rows, recipe):
    text = "x,y,z\n" + "".join(",".join(row) + "\n" for row in rows)
    try:
        result = trained(text, **recipe)
    except GainlyError as error:
        assert str(error).endswith((".", "?"))
        return
    loaded = parse_model(model_json(result.model))
    again = predict(loaded, read_table_for(loaded, source(text))[1], result.train.rows)
    assert again.routes.predicted.tolist() == result.train.predicted.tolist()
    assert all(exports(loaded))
    assert "nan" not in solution_markdown(result.fit)
    for feature in filter(lambda own: own.type is NUMBER, loaded.features):
        bars = histogram(result.fit, result.table, feature)
        assert bars is None or np.all(np.diff(bars.axis.bounds) > 0)


def result_or_message(work):
    """None if it was refused in a whole sentence. What follows an accepted input may not fail."""
    try:
        return work()
    except GainlyError as error:
        assert str(error).endswith((".", "?"))
        return None


@settings(max_examples=400)
@given(st.binary(max_size=60) | st.text(',;"\n\r\t a1.@%\x00é', max_size=60).map(str.encode))
def test_any_bytes_give_a_tree_or_a_message(content):
    if result := result_or_message(lambda: trained(content)):
        assert result.train.total == len(result.kept.rows) > 0
        assert parse_model(model_json(result.model)).classes == result.model.classes


JUNK = st.sampled_from(
    [None, True, -1, 0, 1, 3, 10**30, 0.5, math.nan, "", "sex", "\ud800", [], [0], [1, 1], {}]
)


def damaged(data, name):
    document = json.loads((FIXTURES / "format-1" / name).read_text("utf-8"))
    places = [(document, key) for key in document]
    for holder, key in places:
        inner = holder[key]
        if isinstance(inner, dict | list):
            places += [(inner, own) for own in (inner if isinstance(inner, dict) else range(len(inner)))]
    holder, key = places[data.draw(st.integers(0, len(places) - 1))]
    if data.draw(st.booleans()):
        holder[key] = data.draw(JUNK)
    else:
        del holder[key]
    return json.dumps(document).encode()


def test_a_damaged_model_is_refused_or_still_works():
    outcomes = Counter()

    @settings(max_examples=400)
    @given(st.data())
    def check(data):
        model = result_or_message(lambda: parse_model(damaged(data, "model.json")))
        outcomes["opened" if model else "refused"] += 1
        if not model:
            return
        assert all(isinstance(written, bytes) or written.encode() for written in exports(model))
        # A damaged name or marker can leave a sound model that this table does not fit.
        table = source(FIXTURES / "format-1/table.csv")
        if routed := result_or_message(lambda: predict(model, read_table_for(model, table)[1], shares=True)):
            outcomes["predicted"] += 1
            assert routed.routes.shares.sum(axis=1) == pytest.approx(1, rel=0.1)

    check()
    assert outcomes["refused"] > 100
    assert outcomes["predicted"] > 0.8 * outcomes["opened"] > 40


def test_a_damaged_recipe_is_refused_or_still_works():
    outcomes, table = Counter(), source(FIXTURES / "format-1/table.csv")

    @settings(max_examples=400)
    @given(st.data())
    def check(data):
        content = damaged(data, "recipe.json")
        result = result_or_message(lambda: run(Setup(table, recipe_from(recipe_document(content)))))
        outcomes["trained" if result else "refused"] += 1
        if result:
            assert parse_model(model_json(result.model)).tree.n_leaves == result.model.tree.n_leaves

    check()
    assert min(outcomes["trained"], outcomes["refused"]) > 40
