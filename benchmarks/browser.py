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
from gainly.core.workbench.saving.links import link_parameters
from gainly.core.workbench.state import WorkspaceState

TURNS = 9  # how often each gesture is made
LOOK_SECONDS = 1  # A visitor looks at each result before the next gesture.
MEDIANS = []  # of each gesture so far. The first is the empty page's, with which the others are compared.
# For `serving`: the command that serves the empty page, and its flag for the port.
EMPTY_PAGE = (
    [sys.executable, "-m", "streamlit", "run", ROOT / "benchmarks" / "empty_page.py"],
    "--server.port",
)
TREES = {
    "errors": {"algorithm": "compact", "objective": "errors"},
    "overall": {"algorithm": "compact", "objective": "overall"},
    "chaid": {"algorithm": "chaid"},
}
STOPWATCH = (ROOT / "benchmarks" / "stopwatch.js").read_text("utf-8")


def time_gesture(title, visitor, gesture):
    """Make a gesture several times, and print a row with its times until the result is painted."""
    times = []
    for _ in range(TURNS):
        visitor.page.wait_for_timeout(1000 * LOOK_SECONDS)
        visitor.page.evaluate(STOPWATCH)
        gesture()
        times.append(visitor.page.evaluate("window.painted"))
        visitor.idle()
    times = [seconds for seconds in times if seconds is not None]  # None means that no score changed.
    if not times:
        row(title, "No score changed.", "", "")
        return
    median = statistics.median(times)
    MEDIANS.append(median)
    row(title, f"{median:.3f}", f"{max(times):.3f}", f"{median / MEDIANS[0]:.1f}")


def open_sample(browser, address, key, column, edges, tree):
    """Open a sample with these settings for its tree and these edges in one column, and give its visitor."""
    setup = SAMPLES[key].setup
    changes = {
        ("drop",): [name for name in setup.recipe.drop if name != column],
        ("tree",): tree,
        ("columns", column): {"edges": edges},
    }
    state = WorkspaceState.starting_at(replace(setup, recipe=changed(setup.recipe, changes)))
    visitor = Visitor(browser, address).open(f"?{urlencode(link_parameters(state))}")
    visitor.choose("Column", column)
    return after_yardsticks(visitor)


def after_yardsticks(visitor):
    """Wait for the yardsticks, which a table gets only once."""
    visitor.page.get_by_text("On the same rows,").wait_for()
    return visitor.idle()


def time_slider(title, visitor, label, step):
    """Time drags of a slider by `step` pixels.

    Each turn lets the slider go at a new value, so no tree comes from the stage cache.
    """
    thumb = visitor.page.get_by_role("slider", name=label).locator("../..")

    def gesture():
        x, y = centre(thumb)
        visitor.drag((x, y), (x + step, y))

    time_gesture(title, visitor, gesture)


def time_edge(title, visitor, position):
    """Time drags of the histogram's edge at this position."""

    def gesture():
        x, y = centre(visitor.page.locator(".edge .grip").nth(position))
        visitor.drag((x, y), (x + 9, y))

    time_gesture(title, visitor, gesture)


def gestures(browser, folder):
    heading("Gesture", "Median, s", "Longest, s", "Times the empty page's")
    with serving(*EMPTY_PAGE, cwd=ROOT) as (address, _):
        empty = Visitor(browser, address).open()
        time_slider("A slider on an empty Streamlit page", empty, "Maximum depth", 50)
        empty.page.close()  # Else it would keep trying to reconnect, and show that.
    with serving() as (address, _):
        adult = Visitor(browser, address).open("?sample=adult")
        adult.choose("Column", "age")
        time_edge("An edge on Adult, on Explore", after_yardsticks(adult), 1)
        adult.go("Tree")
        time_slider("A slider on Adult", adult, "Purity", -6)
        adult.page.close()
        whole = Visitor(browser, address).open()
        whole.upload("Your table", ROOT / "data" / "adult.data.gz")
        time_slider("Leaves, on all of Adult", after_yardsticks(whole), "Leaves", 8)
        time_slider("Leaves, back through those sizes", whole, "Leaves", -8)
        whole.page.close()
        for sample, column, edges in (("titanic", "Fare", [10, 100]), ("adult", "age", [23, 33, 70])):
            for name, tree in TREES.items():
                visitor = open_sample(browser, address, sample, column, edges, tree)
                time_edge(f"An edge on {sample.title()}, under `{name}`", visitor, 0)
                visitor.page.close()
        mnist = Visitor(browser, address).open()
        mnist.upload("Recipe", ROOT / "data" / "mnist.json")
        mnist.upload("Your table", folder / "mnist-train.csv.gz")
        mnist.upload("Test table", folder / "mnist-test.csv.gz")
        time_edge("An edge on full MNIST", mnist, 0)
        began = time.perf_counter()
        mnist.page.get_by_test_id("stTopNavLink").filter(has_text="Tree").click()
        mnist.page.locator(".card.selected").wait_for()
        row("Opening its tree of 6,000 nodes", f"{time.perf_counter() - began:.2f}", "", "")
        time_slider("A slider on full MNIST", mnist.idle(), "Minimum gain", -6)


def time_start(browser, selector, *server, **options):
    """Start a server, and give the seconds until it answers, and until the page shows `selector`."""
    visitor = Visitor(browser, "")
    began = time.perf_counter()
    with serving(*server, **options) as (address, _):
        answered = time.perf_counter() - began
        visitor.page.goto(address)
        visitor.page.locator(selector).first.wait_for()
        drawn = time.perf_counter() - began
    visitor.page.close()
    return answered, drawn


def starts(browser):
    heading("Start", "Until the server answers, s", "Until the page is drawn, s")
    with tempfile.TemporaryDirectory() as empty_cache:  # Each server ends before it has compiled a kernel.

        def first_start():
            for bytecode in chain(*((ROOT / folder).rglob("*.pyc") for folder in ("core", "pages"))):
                bytecode.unlink()
            return time_start(
                browser, ".card", env={"NUMBA_CACHE_DIR": empty_cache, "PYTHONDONTWRITEBYTECODE": ""}
            )

        ways = {
            "An empty Streamlit page": lambda: time_start(
                browser, '[data-testid="stMetric"]', *EMPTY_PAGE, cwd=ROOT
            ),
            "Gainly's first": first_start,
            "A later one": lambda: time_start(browser, ".card"),
        }
        turns = [[way() for way in ways.values()] for _ in range(5)]
    for title, attempts in zip(ways, zip(*turns, strict=True), strict=True):
        answered, drawn = min(attempts, key=max)  # the attempt that drew its page soonest
        row(title, f"{answered:.2f}", f"{drawn:.2f}")


if __name__ == "__main__":
    tables = large_tables()
    print_machine()
    with chromium() as opened:
        starts(opened)
        gestures(opened, tables)
