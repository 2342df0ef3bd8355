"""Register a sixth algorithm as docs/architecture.md says, and take it through every page and command.

It must be in the table before anything reads that, so this runs as a process of its own.
"""

import sys
from pathlib import Path

from gainly.core.i18n.messages import as_is
from gainly.core.recipe.algorithms import ALGORITHMS, Algorithm
from gainly.core.recipe.criteria import GAIN

ALGORITHMS["toy"] = Algorithm(
    as_is("Toy"),
    GAIN,
    defaults={"min_leaf": 1.0, "above_average_gain": False, "prune": "none"},
    prominent=("min_leaf",),
    ignores=("criterion", "objective", "above_average_gain", "prune", "max_depth", "stop_early"),
    learner="toy:ToyLearner",
)


def register_the_learner():
    import pandas as pd
    from three_ways import grow_three_ways

    from gainly.core.learners.grow import GrownTree
    from gainly.core.learners.learner import Learner

    class ToyLearner(Learner):
        """It asks two questions with three answers each, whatever the settings."""

        working = {"turns": as_is("Turns"), "rows": as_is("Rows")}
        splits_heading = as_is("The two questions")

        def fit(self, dataset, growing, validation, target, unbinned, cache, progress):
            tree = grow_three_ways(dataset, growing, target, depth=2)
            return GrownTree(tree, ()), tree

        def own_working(self, part, model, dataset, node, rows):
            yield as_is("The columns take turns.")
            yield pd.DataFrame({"column": [feature.name for feature in dataset.features], "turn": node})

        def settings_to_try(self, grown, n_rows, ranks):
            return [{("tree", "min_leaf"): size} for size in (1, 20)]

        def remark_on_size(self, pruned):
            return None

    sys.modules["gainly.core.learners.toy"] = sys.modules[__name__]
    globals()["ToyLearner"] = ToyLearner


def commands():
    from public import DATA

    from gainly.core.cli.main import main
    from gainly.core.export.formats import FORMATS

    table = [str(DATA / "penguins.csv"), "--target", "species", "--algorithm", "toy"]
    for arguments in (
        ["train", *table, "--save", "model.json", "--solution", "solution.md"],
        ["assess", *table, "--report", "report.html"],
        ["sweep", *table, "--vary", "min_leaf", "--values", "1,5"],
        ["predict", "model.json", table[0], "--leaf", "--output", "out.csv"],
        ["monitor", "model.json", table[0]],
        *(
            ["export", "model.json", "--to", key, "--output", entry.file_name]
            for key, entry in FORMATS.items()
        ),
    ):
        assert not main(arguments, standalone_mode=False), arguments
    assert "Toy" in Path("report.html").read_text("utf-8")
    solution = Path("solution.md").read_text("utf-8")
    assert "The columns take turns." in solution
    assert "has the highest" not in solution


def pages():
    from screens import PAGES, Screen

    screen = Screen(sample="penguins").set("Algorithm", "toy")
    for page in PAGES:
        screen.go(page)
        assert screen.workspace.run.recipe.tree.algorithm == "toy"
    assert "The columns take turns." in screen.go("tree").words
    for part in ("trust", "segments", "curves"):
        screen.workspace.pages.choices["evaluation"] = part
        screen.go("evaluate")
    screen.go("compare").click("Pin the current run").set("Way to compare", "size")
    for trial in ("suggestion", "sizes"):
        screen.workspace.pages.choices["what to try"] = trial
        assert "The star marks" in screen.run().click("Find the best size").words
    assert "toy" in set(screen.workspace.state.table.studies["sizes"].study.points["algorithm"])


if __name__ == "__main__":
    register_the_learner()
    commands()
    pages()
