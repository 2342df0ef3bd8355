"""Random trees of every kind, with rows that are hard to predict alike."""

import numpy as np
import pandas as pd
from public import reloaded, saved_nodes

from gainly.core import Recipe, train

KINDS = ["a", "A", "a*", "?x", "=1+1", 'it\'s "so"', "茶", "<b>&"]
CASES = {
    "id3": {"tree": {"algorithm": "id3", "max_depth": 3}},
    "c45-textbook": {
        "tree": {"algorithm": "c45-textbook", "max_depth": 4},
        "other_columns": {"keep_missing": True},
    },
    "c45": {
        "tree": {"algorithm": "c45"},
        "columns": {
            "size": {"edges": [-0.5, 0, 0.5], "fill": 0.2},
            "kind": {"groups": {"letters": KINDS[:3]}, "rest": "others", "fill_with": "mode"},
        },
    },
    "cart": {
        "tree": {"algorithm": "cart", "max_leaves": 14, "cp": 0},
        "columns": {"size": {"edges": [-1, 0, 1]}},
    },
    "compact": {
        "tree": {"algorithm": "compact"},
        "threshold": {"class": "+ve", "at": 0.3},
        "derived": {
            "per wait": {"operation": "ratio", "of": ["size", "count"]},
            "day": {"operation": "weekday", "of": ["when"]},
        },
    },
    "costs": {
        "tree": {"algorithm": "compact"},
        "costs": {"+ve": {"=no": 4}},
        "derived": {"month": {"operation": "month", "of": ["when"]}},
        "drop": ["when"],
    },
    "regression": {"task": "regression", "tree": {"algorithm": "compact", "objective": "overall"}},
    "regression that shares": {"task": "regression", "tree": {"algorithm": "cart"}},
}


def random_rows(seed, n, kinds=KINDS):
    random = np.random.RandomState(seed)
    table = pd.DataFrame(
        {
            "size": random.normal(size=n).round(1),
            "count": random.randint(0, 6, n).astype(float),
            "kind": random.choice(kinds, n),
            "when": pd.Timestamp("2023-01-01") + pd.to_timedelta(random.randint(0, 365, n), unit="D"),
            "wait": pd.to_timedelta(random.randint(1, 3000, n), unit="min"),
        }
    )
    signal = (
        table["size"] / (table["count"] + 1) * 3
        + table["kind"].isin(KINDS[::2])
        + (table["when"].dt.month > 6)
    )
    signal += (
        1.5 * (table["wait"] > pd.Timedelta(hours=25))
        + (table["when"].dt.day_of_week > 4)
        + random.normal(size=n) / 2
    )
    return table.mask(random.rand(n, 5) < 0.07).assign(y=signal)


def model_and_rows(case):
    """The rows have missing and unseen values, and values on the tree's cuts."""
    table, keys = random_rows(0, 500), CASES[case]
    if "task" not in keys:
        table["y"] = pd.cut(table["y"], [-99, 1, 2.5, 99], labels=["=no", "<maybe>", "+ve"]).astype(str)
    model = reloaded(train(table, Recipe(target="y", **keys)))
    rows = random_rows(1, 60, [*KINDS, "never seen", "ab"]).drop(columns="y")
    for row, node in enumerate(
        [node for node in saved_nodes(model) if "threshold" in node and "missing_branch" not in node][:30]
    ):
        convert = {"when": pd.Timestamp, "wait": lambda seconds: pd.Timedelta(seconds=seconds)}.get(
            node["column"], float
        )
        if node["column"] in rows:
            rows.loc[row, node["column"]] = convert(node["threshold"])
    return model, rows.dropna(how="all").reset_index(drop=True)
