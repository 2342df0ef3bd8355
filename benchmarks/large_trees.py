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
TREES = ({"prune": "none", "min_leaf": 42}, {"prune": "none", "min_leaf": 2})
EXPORTS = ("segments", "sql", "rules", "python", "pmml", "html", "xlsx", "svg", "dot", "latex", "png")
COMMANDS = {
    "train": "train table.csv --recipe recipe.json --json --save model.json",
    "monitor": "monitor model.json table.csv",
    "monitor --report": "monitor model.json table.csv --report out",
    "assess --report": "assess table.csv --recipe recipe.json --parts splits --report out",
    **{f"export --to {kind}": f"export model.json --to {kind} --output out" for kind in EXPORTS},
}


def noisy_table():
    """One label in seven is drawn afresh, so that an unpruned tree grows large."""
    table = resampled(read_table(DATA / "adult.data.gz", ADULT), 1_000_000)
    random = np.random.default_rng(1)
    is_drawn = random.random(len(table)) < 1 / 7
    table.loc[is_drawn, "income"] = random.choice(table["income"], is_drawn.sum())
    return table


def measured(command, folder):
    """Seconds, peak megabytes and the megabytes written."""
    (folder / "out").write_bytes(b"")
    began = time.perf_counter()
    peak = 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([*GAINLY, *command.split()], cwd=folder, **quiet)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    written = f"{(folder / 'out').stat().st_size / 1e6:.0f}" if "out" in command.split() else ""
    return (
        f"{time.perf_counter() - began:.1f}",
        f"{peak / 1e6:,.0f}",
        "refused" if process.returncode else written,
    )


def lines_for(tree, folder):
    (folder / "recipe.json").write_text(json.dumps({"target": "income", "tree": tree}))
    wanted = [
        name for name in COMMANDS if name == "train" or name.split()[-1] in sys.argv or not sys.argv[1:]
    ]
    lines = {name: measured(COMMANDS[name], folder) for name in wanted}
    nodes = json.loads((folder / "model.json").read_bytes())["nodes"]
    return sum("children" not in node for node in nodes), lines


if __name__ == "__main__":
    print_machine()
    with tempfile.TemporaryDirectory() as place:
        noisy_table().to_csv(Path(place, "table.csv"), index=False)
        (few, small), (many, large) = (lines_for(tree, Path(place)) for tree in TREES)
    heading(
        "Command",
        *(name for size in (few, many) for name in (f"{size:,} leaves, s", "Peak MB", "MB written")),
    )
    for name in small:
        row(f"`{name}`", *small[name], *large[name])
