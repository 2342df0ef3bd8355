"""Work near the stated limits, each beside its baseline in the same run.

PYTHONPATH=tests/support python benchmarks/limits.py [PART...]
"""

import asyncio
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from classroom import is_busy, million_rows, until_idle
from client import visiting
from driving import GAINLY, serving
from measuring import (
    ROOT,
    chosen_parts,
    heading,
    print_machine,
    row,
    side_by_side,
    watching_memory,
    with_peak,
)
from sklearn.datasets import make_friedman1

from gainly.core import Recipe, train


def friedman(n_rows, n_classes=0, n_columns=10):
    """Friedman's first regression problem or, with `n_classes`, its target cut into so many classes."""
    features, target = make_friedman1(n_rows, n_columns, noise=2.0, random_state=0)
    table = pd.DataFrame(features.round(5)).add_prefix("x")
    if n_classes:
        return table.assign(y=[f"class {k}" for k in pd.qcut(target, n_classes, labels=False)])
    return table.assign(y=target)


def command(*words, cwd=None):
    """Make a function that runs a gainly command in a process of its own."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return lambda: subprocess.run([*GAINLY, *map(str, words)], cwd=cwd, check=True, **quiet)


def trends(_):
    """An unpruned CART tree with one trend, beside the free tree of as many leaves."""
    heading("Task", "Rows", "Leaves", "Free, s", "With a trend, s", "Times", "Peak MB of each")
    for n_classes in (2, 0):
        keys = {"positive": "class 1"} if n_classes else {"task": "regression"}
        for n_rows, n_leaves in ((2_000, 100), (20_000, 1_000), (200_000, 1_000), (200_000, 10_000)):
            table = friedman(n_rows, n_classes)
            tree = {"algorithm": "cart", "prune": "none", "max_leaves": n_leaves}
            recipes = [
                Recipe(target="y", tree=tree, columns=rules, **keys)
                for rules in ({}, {"x3": {"trend": "rises"}})
            ]
            works = [lambda recipe=recipe, table=table: train(table, recipe) for recipe in recipes]
            free, kept = side_by_side(*works, turns=3)
            peaks = ", ".join(f"{with_peak(work)[1]:.0f}" for work in works)
            task = "Classes" if n_classes else "Numbers"
            row(
                task,
                f"{n_rows:,}",
                f"{n_leaves:,}",
                f"{free:.2f}",
                f"{kept:.2f}",
                f"{kept / free:.1f}",
                peaks,
            )


def sizes(_):
    """A regression tree on 200,000 rows: grown in full, and cut back to 3,000 leaves."""
    heading("Grown, s", "And cut back, s", "Times")
    table = friedman(200_000)
    full = {"algorithm": "cart", "prune": "none"}
    recipes = [
        Recipe(target="y", task="regression", tree=tree) for tree in (full, full | {"max_leaves": 3_000})
    ]
    grown, cut = side_by_side(*(lambda recipe=recipe: train(table, recipe) for recipe in recipes), turns=3)
    row(f"{grown:.2f}", f"{cut:.2f}", f"{cut / grown:.1f}")


def assessing(folder):
    """`gainly assess` and each of its parts, beside `gainly train` on the same table."""
    parts = ("forest", "boosting", "stability")
    heading("Table", "`train`, s", "`assess`, s", *(f"Only {part}, s" for part in parts))
    for title, (table, *flags) in {
        "20,000 rows, 2 classes": [friedman(20_000, 2)],
        "20,000 rows, 10 classes": [friedman(20_000, 10)],
        "20,000 rows, 100 classes": [friedman(20_000, 100)],
        "20,000 rows, a number": [friedman(20_000)],
        "50 rows by 2,000 columns": [friedman(50, 2, 2_000)],
        "750 rows by 750 columns, under `compact`": [friedman(750, 2, 750), "--algorithm", "compact"],
    }.items():
        table.to_csv(folder / "table.csv", index=False)
        calls = [["train"], ["assess"], *(["assess", "--parts", part] for part in parts)]
        works = [command(*call, folder / "table.csv", *flags) for call in calls]
        row(title, *(f"{seconds:.1f}" for seconds in side_by_side(*works, turns=1)))


def starting(folder):
    """The commands that use a small model, beside a bare import of pandas."""
    table = ROOT / "data" / "penguins.csv"
    command("train", table, "--target", "species", "--save", folder / "model.json")()
    works = {
        "`import pandas`": lambda: subprocess.run([sys.executable, "-c", "import pandas"], check=True),
        "`predict`": command("predict", folder / "model.json", table),
        **{
            f"`export --to {to}`": command("export", folder / "model.json", "--to", to)
            for to in ("rules", "sql", "svg")
        },
    }
    heading("Command", "Seconds", "Times")
    times = side_by_side(*works.values())
    for title, seconds in zip(works, times, strict=True):
        row(title, f"{seconds:.2f}", f"{seconds / times[0]:.1f}")


def marking(folder):
    """`gainly mark` on one hand-in, on 300 of one exercise, and on 300 that each have their own table."""
    from gainly.core.teaching.exercises import Exercise, generate_exercise
    from gainly.core.teaching.hand_ins import hand_in, questions_of

    (folder / "secret.txt").write_text("secret")
    for seed in range(300):
        made = generate_exercise(Exercise(seed=seed, homework=True), "secret")
        content = hand_in(made, f"Student {seed}", ["0.5"] * len(questions_of(made)))
        (folder / f"{seed}.json").write_bytes(content)
    file_lists = [["0.json"], ["0.json"] * 300, [f"{seed}.json" for seed in range(300)]]
    works = [command("mark", "--course", ".", *files, cwd=folder) for files in file_lists]
    heading("One hand-in, s", "300 on one table, s", "300 on their own tables, s")
    row(*(f"{seconds:.1f}" for seconds in side_by_side(*works, turns=1)))


def course(folder):
    """The time from starting the server to its first page, without a course and with 200 tables."""
    random = np.random.RandomState(0)
    for number in range(200):
        friedman(5_000, 2).sample(frac=1, random_state=random).to_csv(folder / f"{number}.csv", index=False)
    (folder / "0.csv").write_bytes((ROOT / "data" / "penguins.csv").read_bytes())
    (folder / "0.json").write_bytes((ROOT / "data" / "penguins.json").read_bytes())

    def first_page(environment):
        async def visit(address):
            async with visiting(address, "") as client:
                assert not client.errors

        with serving(env=environment) as (address, _):
            asyncio.run(visit(address))

    heading("Without a course, s", "With 200 tables, s")
    times = side_by_side(lambda: first_page({}), lambda: first_page({"GAINLY_COURSE": str(folder)}), turns=3)
    row(*(f"{seconds:.1f}" for seconds in times))


def uploads(folder):
    """One visitor uploads different files of a million rows, under a budget of 1,000 MB, beside another."""
    environment = {"GAINLY_MEMORY_MB": "1000", "GAINLY_STORAGE": str(folder)}

    async def upload_all(address, process):
        async with visiting(address, "") as neighbour, visiting(address, "") as client:
            for number in range(1, 13):
                await neighbour.rerun()
                content = million_rows().split(b"\n", number)[-1]
                with watching_memory(process.pid, every=0.02) as samples:
                    seconds = await client.upload("Your table", f"{number}.csv", content)
                row(
                    number,
                    f"{seconds:.0f}",
                    f"{max(samples):,.0f}",
                    f"{samples[-1]:,.0f}",
                    len(client.errors),
                )
            for _ in range(3):
                await client.press("Undo")
            assert "9.csv" in str(client.elements["Table"].options), "Undo did not lead back."

    heading("File", "Seconds", "Peak MB", "MB afterwards", "Refusals")
    with serving(env=environment) as server:
        asyncio.run(upload_all(*server))


def cancelling(_):
    """How soon the page returns and the server rests, when a study on a million rows is cancelled."""

    async def cancel_studies(address, process):
        async with visiting(address, "") as client:
            await client.upload("Your table", "table.csv", million_rows())
            await client.enter("Algorithm", "C4.5 (J48)")
            client.page = "compare"
            client.page_hash = ""
            await client.rerun()
            await client.choose("Way to compare", "Tree size")
            await until_idle(process)
            for seconds in (1, 2, 3, 4, 6, 8):
                await asyncio.wait(
                    [study := asyncio.create_task(client.press("Find the best size"))], timeout=seconds
                )
                assert await is_busy(process), "The study is over already."
                study.cancel()
                await asyncio.wait([study])
                began = time.perf_counter()
                until_page = await client.press("Cancel")
                until_rest = time.perf_counter() - began + await until_idle(process)
                row(seconds, f"{until_page:.1f}", f"{until_rest:.1f}")

    heading("Cancelled after, s", "Until the page is back, s", "Until the server rests, s")
    with serving() as server:
        asyncio.run(cancel_studies(*server))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_machine()
    parts = (trends, sizes, assessing, starting, marking, course, uploads, cancelling)
    for part in chosen_parts(parts, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as place:
            part(Path(place))
