"""Random tables as users have them: CSV files, whose later rows have new, missing and borderline values."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd
from predictors import write_rows
from public import gainly, saved_nodes
from three_ways import grow_three_ways

from gainly.core import Model, Recipe
from gainly.core.evaluation.run import Setup, run
from gainly.core.models.model_file import model_json
from gainly.core.reading.source import Source

FIRST_THREE_WAY_SEED = 15  # From here on, splits have three or four ranges or subsets.
FIRST_CHAID_OR_SHAPED_SEED = 30
SEEDS = [*range(FIRST_THREE_WAY_SEED), 15, 20, 25, 26, 30, 35, 44]
START = datetime(2023, 1, 1)


class Kind(NamedTuple):
    """A kind of column. Its values are in order, and `written` puts one into a cell."""

    values: list
    written: Callable = str
    new: list = []  # values that only the later rows have


KINDS = {
    "size": Kind([round(0.1 * step, 1) for step in range(-9, 31)], new=[-7.25, 0.15, 99.5]),
    "count": Kind(list(range(6)), new=[12]),
    "price": Kind([25 * step for step in range(1, 90)], "${:,.2f}".format, [10_000]),
    "discount": Kind(list(range(0, 65, 5)), "{:g}%".format, [1, 99]),
    "member": Kind(["No", "Yes"]),
    "paid": Kind(["f", "t"]),
    "flag": Kind([0, 1]),
    "colour": Kind(["red", "Red", 'a "b"', "茶"], new=["pink", "RED"]),
    "grade": Kind(["1", "1.5", "X"], new=["4", "Y"]),
    "day": Kind([START + timedelta(days=3 * step) for step in range(120)], "{:%Y-%m-%d}".format),
    "seen": Kind([START + timedelta(hours=7 * step) for step in range(99)], "{:%Y-%m-%d %H:%M}".format),
    "wait": Kind(
        [timedelta(minutes=50 * step) for step in range(1, 50)],
        lambda wait: f"{wait // timedelta(hours=1)}:{wait.seconds // 60 % 60:02}:00",
    ),
}
DERIVED = {
    "hour": {"operation": "hour", "of": ["seen"]},
    "weekday": {"operation": "weekday", "of": ["day"]},
    "ratio": {"operation": "ratio", "of": ["size", "count"]},
}
TREES = [
    {"algorithm": "id3", "max_depth": 3},
    {"algorithm": "c45"},
    {"algorithm": "cart", "max_leaves": 12, "cp": 0},
    {"algorithm": "compact", "max_leaves": 12},
    {"algorithm": "c45-textbook", "max_depth": 3},
]


class Job(NamedTuple):
    model: Model
    path: object  # of the later rows
    rows: list[dict]  # what their cells mean, with None for a missing value


def _with_derived(row):
    day, seen, size, count = (row.get(name) for name in ("day", "seen", "size", "count"))
    ratio = size / count if size is not None and count else None
    return row | {"hour": seen and seen.hour, "weekday": day and day.isoweekday(), "ratio": ratio}


def _cells(row):
    return {name: "" if value is None else KINDS[name].written(value) for name, value in row.items()}


def _training_rows(random, names, gaps):
    """Every column has a say in the class, and so has whether its cell is empty."""
    rows = []
    for _ in range(400):
        places = {name: random.integers(len(KINDS[name].values)) for name in names}
        row = {name: None if random.random() < gaps else KINDS[name].values[places[name]] for name in names}
        score = sum(
            1.5 if row[name] is None else places[name] / (len(KINDS[name].values) - 1) for name in names
        )
        score += 0.7 * ((_with_derived(row)["hour"] or 0) > 11) + 0.7 * (
            (_with_derived(row)["weekday"] or 0) > 5
        )
        rows.append(_cells(row) | {"y": ["low", "mid", "high"][int(1.3 * score + random.normal(0, 0.2)) % 3]})
    return rows


def _on_the_cuts(model, names):
    """Yield each cut of a column as a value, and its cell. A cut of `size` also comes as a 32-bit float."""
    for node in saved_nodes(model):
        name, cut = node.get("column"), node.get("threshold", node.get("thresholds", [None] * 2)[1])
        if name not in names or cut is None or "missing_branch" in node:
            continue
        if name in ("day", "seen"):
            cut = pd.Timestamp(cut).to_pydatetime()
        elif name == "wait":
            cut = timedelta(minutes=cut // 60)
        yield name, cut, KINDS[name].written(cut)
        if name == "size":
            yield name, cut, repr(float(np.float32(cut)))
            yield name, cut + 1e-6, repr(cut + 1e-6)


def _train_three_ways(table, recipe_file, model_file):
    """Save a model whose splits have more than two ranges or subsets."""
    fit = run(Setup(Source(table.name, table.read_bytes()), Recipe.load(recipe_file))).fit
    tree = grow_three_ways(fit.dataset, fit.growing, fit.model.tree.target, depth=3)
    assert tree.branches.max() > 2
    incomplete = frozenset(feature.name for feature in fit.model.features if feature.keeps_missing)
    model_file.write_bytes(model_json(replace(fit.model, tree=tree, incomplete=incomplete)))


def random_job(seed, folder):
    three_ways = FIRST_THREE_WAY_SEED <= seed < FIRST_CHAID_OR_SHAPED_SEED
    random = np.random.default_rng(seed)
    # Each kind comes up under each algorithm.
    names = [list(KINDS)[(4 * (seed // len(TREES)) + place) % len(KINDS)] for place in range(4)]
    names = list(dict.fromkeys([*names, random.choice(list(KINDS)).item()]))
    derived = {name: rule for name, rule in DERIVED.items() if set(rule["of"]) <= set(names)}
    columns = {name: {"keep_missing": True} for name in names if random.random() < 0.3}
    if "size" in names and random.random() < 0.4:
        columns["size"] = {"edges": [0.1, 1.1, 2.2]}
    tree = {"algorithm": "c45"} if three_ways else TREES[seed % len(TREES)]
    if seed >= FIRST_CHAID_OR_SHAPED_SEED and seed % 5 == 0:
        tree = {
            "algorithm": "chaid",
            "min_leaf": 4,
            "min_split": 8,
            "significance": 1,
            "merge_significance": 0.4,
        }
    elif seed >= FIRST_CHAID_OR_SHAPED_SEED:  # The second range has no training row.
        names = list(dict.fromkeys([*names, "size"]))
        columns.pop("size", None)
        tree = tree | {"forced": [{"column": "size", "edges": [0.11, 0.12, 2.2], "missing": seed % 3 * 2}]}
    recipe = Recipe(target="y", tree=tree, columns=columns, derived=derived)
    recipe.save(recipe_file := folder / f"{seed}-recipe.json")
    table = write_rows(folder / f"{seed}-train.csv", _training_rows(random, names, random.choice([0, 0.1])))
    model_file = folder / f"{seed}-model.json"
    if three_ways:
        _train_three_ways(table, recipe_file, model_file)
    else:
        gainly("train", table, "--recipe", recipe_file, "--save", model_file)
    model = Model.load(model_file)

    def later_value(kind):
        luck = random.random()
        choices = [None] if luck < 0.1 else kind.new if luck < 0.3 and kind.new else kind.values
        return choices[random.integers(len(choices))]

    rows = [{name: later_value(KINDS[name]) for name in names} for _ in range(80)]
    cells = list(map(_cells, rows))
    for place, (name, value, cell) in zip(range(len(rows)), _on_the_cuts(model, names), strict=False):
        rows[place][name], cells[place][name] = value, cell
    rows.append({name: KINDS[name].values[0] for name in names})  # A spreadsheet's last row is never empty.
    cells.append(_cells(rows[-1]))
    return Job(model, write_rows(folder / f"{seed}-later.csv", cells), list(map(_with_derived, rows)))
