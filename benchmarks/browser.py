"""Seconds from a gesture until Chromium has painted the result, and from a start until the first tree.

PYTHONPATH=tests/support python benchmarks/browser.py FOLDER
"""

import statistics
import sys
import tempfile
import time
from dataclasses import replace
from itertools import chain
from urllib.parse import urlencode

from driving import Visitor, centre, chromium, serving
from measuring import ROOT, heading, large_tables, print_machine, row

from gainly.core.recipe.schema import changed
from gainly.core.workbench.opening.samples import SAMPLES
from gainly.core.workbench.saving.links import link
from gainly.core.workbench.state import WorkspaceState

TURNS, LOOK_SECONDS = 9, 1  # A visitor looks at each result before the next gesture.
MEDIANS = []
EMPTY = [sys.executable, "-m", "streamlit", "run", ROOT / "benchmarks" / "empty_page.py"], "--server.port"
STOPWATCH = (ROOT / "benchmarks" / "stopwatch.js").read_text("utf-8")


def report(title, visitor, gesture):
    times = []
    for _ in range(TURNS):
        visitor.page.wait_for_timeout(1000 * LOOK_SECONDS)
        visitor.page.evaluate(STOPWATCH)
        gesture()
        times.append(visitor.page.evaluate("window.painted"))
        visitor.idle()
    times = [own for own in times if own is not None]
    MEDIANS.append(statistics.median(times))
    row(title, f"{MEDIANS[-1]:.3f}", f"{max(times):.3f}", f"{MEDIANS[-1] / MEDIANS[0]:.1f}")


def compact_sample(browser, address, key, column, edges, objective):
    setup = SAMPLES[key].setup
    changes = {
        ("drop",): [name for name in setup.recipe.drop if name != column],
        ("tree",): {"algorithm": "compact", "objective": objective},
        ("columns", column): {"edges": edges},
    }
    state = WorkspaceState.starting_at(replace(setup, recipe=changed(setup.recipe, changes)))
    visitor = Visitor(browser, address).open(f"?{urlencode(link(state))}")
    visitor.choose("Column", column)
    return settled(visitor)


def settled(visitor):
    """Wait for the yardsticks, which a table gets only once."""
    visitor.page.get_by_text("On the same rows,").wait_for()
    return visitor.idle()


def slider(title, visitor, label, step):
    """Each turn lets the slider go at a new value, so no tree comes from the stage cache."""
    thumb = visitor.page.get_by_role("slider", name=label).locator("../..")

    def gesture():
        x, y = centre(thumb)
        visitor.drag((x, y), (x + step, y))

    report(title, visitor, gesture)


def edge(title, visitor, position):
    def gesture():
        x, y = centre(visitor.page.locator(".edge .grip").nth(position))
        visitor.drag((x, y), (x + 9, y))

    report(title, visitor, gesture)


def gestures(browser, folder):
    heading("Gesture", "Median, s", "Longest, s", "Times the empty page's")
    with serving(*EMPTY, cwd=ROOT) as (address, _):
        empty = Visitor(browser, address).open()
        slider("A slider on an empty Streamlit page", empty, "Maximum depth", 50)
        empty.page.close()  # Else it would keep trying to reconnect, and show that.
    with serving() as (address, _):
        adult = Visitor(browser, address).open("?sample=adult")
        adult.choose("Column", "age")
        edge("An edge on Adult, on Explore", settled(adult), 1)
        adult.go("Tree")
        slider("A slider on Adult", adult, "Purity", -6)
        adult.page.close()
        whole = Visitor(browser, address).open()
        whole.upload("Your table", ROOT / "data" / "adult.data.gz")
        slider("Leaves, on all of Adult", settled(whole), "Leaves", 8)
        slider("Leaves, back through those sizes", whole, "Leaves", -8)
        whole.page.close()
        for table in (("titanic", "Fare", [10, 100]), ("adult", "age", [23, 33, 70])):
            for objective in ("errors", "overall"):
                visitor = compact_sample(browser, address, *table, objective)
                edge(f"An edge on {table[0].title()}, under `{objective}`", visitor, 0)
                visitor.page.close()
        mnist = Visitor(browser, address).open()
        mnist.upload("Recipe", ROOT / "data" / "mnist.json")
        mnist.upload("Your table", folder / "mnist-train.csv.gz")
        mnist.upload("Test table", folder / "mnist-test.csv.gz")
        edge("An edge on full MNIST", mnist, 0)
        began = time.perf_counter()
        mnist.page.get_by_test_id("stTopNavLink").filter(has_text="Tree").click()
        mnist.page.locator(".card.selected").wait_for()
        row("Opening its tree of 6,000 nodes", f"{time.perf_counter() - began:.2f}", "", "")
        slider("A slider on full MNIST", mnist.idle(), "Minimum gain", -6)


def start(browser, drawn, *server, **options):
    visitor = Visitor(browser, "")
    began = time.perf_counter()
    with serving(*server, **options) as (address, _):
        answered = time.perf_counter() - began
        visitor.page.goto(address)
        visitor.page.locator(drawn).first.wait_for()
        times = answered, time.perf_counter() - began
    visitor.page.close()
    return times


def starts(browser):
    heading("Start", "Until the server answers, s", "Until the page is drawn, s")
    with tempfile.TemporaryDirectory() as nothing:  # Each server ends before it has compiled a kernel.

        def first():
            for bytecode in chain(*((ROOT / folder).rglob("*.pyc") for folder in ("core", "pages"))):
                bytecode.unlink()
            return start(browser, ".card", env={"NUMBA_CACHE_DIR": nothing, "PYTHONDONTWRITEBYTECODE": ""})

        ways = {
            "An empty Streamlit page": lambda: start(browser, '[data-testid="stMetric"]', *EMPTY, cwd=ROOT),
            "Gainly's first": first,
            "A later one": lambda: start(browser, ".card"),
        }
        turns = [[way() for way in ways.values()] for _ in range(5)]
    for title, times in zip(ways, zip(*turns, strict=True), strict=True):
        row(title, *(f"{own:.2f}" for own in min(times, key=max)))


if __name__ == "__main__":
    tables = large_tables()
    print_machine()
    with chromium() as opened:
        starts(opened)
        gestures(opened, tables)
