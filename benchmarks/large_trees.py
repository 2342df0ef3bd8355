"""Each command on large trees, beside the training of those trees on a million rows.

python benchmarks/large_trees.py [NAME...]
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from measuring import heading, print_machine, row
from training import ADULT, DATA, resampled

from gainly.core import read_table

GAINLY = [sys.executable, "-c", "from gainly.core.cli.main import main; main()"]
SMALLER_TREE = {"prune": "none", "min_leaf": 42}
LARGER_TREE = {"prune": "none", "min_leaf": 2}
EXPORTS = ("segments", "sql", "rules", "python", "pmml", "html", "xlsx", "svg", "dot", "latex", "png")
COMMANDS = {
    "train": "train table.csv --recipe recipe.json --json --save model.json",
    "monitor": "monitor model.json table.csv",
    "monitor --report": "monitor model.json table.csv --report out",
    "assess --report": "assess table.csv --recipe recipe.json --parts splits --report out",
    **{f"export --to {kind}": f"export model.json --to {kind} --output out" for kind in EXPORTS},
}


def noisy_table():
    """A million rows like Adult's. One label in seven is drawn afresh, so an unpruned tree grows large."""
    table = resampled(read_table(DATA / "adult.data.gz", ADULT), 1_000_000)
    random = np.random.default_rng(1)
    is_drawn = random.random(len(table)) < 1 / 7
    table.loc[is_drawn, "income"] = random.choice(table["income"], is_drawn.sum())
    return table


def measure_command(command, folder):
    """Run a command, and give its cells: seconds, peak megabytes and the megabytes written."""
    (folder / "out").write_bytes(b"")
    began = time.perf_counter()
    peak = 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([*GAINLY, *command.split()], cwd=folder, **quiet)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        written = "refused"
    elif "out" in command.split():
        written = f"{(folder / 'out').stat().st_size / 1e6:.0f}"
    else:
        written = ""
    return f"{time.perf_counter() - began:.1f}", f"{peak / 1e6:,.0f}", written


def measure_tree(tree, folder):
    """Train a tree and run the chosen commands on it. Give its number of leaves, and each command's cells."""
    (folder / "recipe.json").write_text(json.dumps({"target": "income", "tree": tree}))
    wanted = [
        name for name in COMMANDS if name == "train" or name.split()[-1] in sys.argv or not sys.argv[1:]
    ]
    lines = {name: measure_command(COMMANDS[name], folder) for name in wanted}
    nodes = json.loads((folder / "model.json").read_bytes())["nodes"]
    n_leaves = sum("children" not in node for node in nodes)
    return n_leaves, lines


if __name__ == "__main__":
    print_machine()
    with tempfile.TemporaryDirectory() as place:
        noisy_table().to_csv(Path(place, "table.csv"), index=False)
        few_leaves, smaller = measure_tree(SMALLER_TREE, Path(place))
        many_leaves, larger = measure_tree(LARGER_TREE, Path(place))
    headings = ["Command"]
    for n_leaves in (few_leaves, many_leaves):
        headings += [f"{n_leaves:,} leaves, s", "Peak MB", "MB written"]
    heading(*headings)
    for name in smaller:
        row(f"`{name}`", *smaller[name], *larger[name])
