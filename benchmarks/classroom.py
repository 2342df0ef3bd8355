"""A lecture hall on one real server on the loopback address.

PYTHONPATH=tests/support python benchmarks/classroom.py [halls] [neighbours] [stopping]
"""

import asyncio
import gzip
import random
import sys
import tempfile
import time
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from itertools import chain

import numpy as np
from browser import EMPTY_PAGE, STOPWATCH
from client import visiting
from driving import GAINLY, Visitor, centre, chromium, serving
from measuring import (
    ROOT,
    chosen_parts,
    heading,
    print_machine,
    process_and_descendants,
    row,
    watching_memory,
)

ARRIVAL_SECONDS = 10  # The whole class arrives within this time.
LESSON_SECONDS = 70
IDLE_SECONDS = 2  # A server that has been quiet for so long has stopped computing.
BROWSERS = 2
# Each has its visitors, its processes, and whether two of the visitors are Chromium on the same cores.
HALL_SETUPS = ((150, 1, False), (300, 2, False), (300, 2, True))
PAUSE = (10, 30)  # seconds between a visitor's changes
HEADINGS = (
    "Page",
    "Visitors",
    "Errors",
    "First page, median, s",
    "95%, s",
    "Update, median, s",
    "95%, s",
    "Cores",
    "Peak MB",
)
ADULT_LINES = gzip.decompress((ROOT / "data" / "adult.data.gz").read_bytes()).splitlines()


# Each of the next functions is one thing that a student does. It gives the seconds until the page is sent.


async def type_edges(client, rng):
    return await client.enter("Edges", ", ".join(map(str, rng.sample(range(2000, 20_000), 4))))


async def resize_compact_tree(client, rng):
    if "Leaves" not in client.elements:
        return await client.enter("Algorithm", "Compact")
    return await client.slide("Leaves", rng.choice(client.elements["Leaves"].options[:16]))


async def answer_practice(client, rng):
    if "Check" in client.elements:
        return await client.press("Check", {"Your answer": f"{rng.random():.3f}"})
    return await client.press("Next question" if "Next question" in client.elements else "Start over")


async def upload_table(client, rng):
    return await client.upload(
        "Your table", f"{rng.random()}.csv", b"\n".join(rng.sample(ADULT_LINES[:-1], 2000))
    )


async def study(client, rng=None):
    """Run a study of tree sizes. It gives no seconds, since a study does not count as an update."""
    await client.choose("Way to compare", "Tree size")
    await client.press("Find the best size")


async def slide_on_empty_page(client, rng):
    return await client.slide("Maximum depth", str(rng.randrange(21)))


# A job is what a student does, on which page, and with which query. Here they are in their shares of a class.
JOBS = [
    *[(type_edges, "", "sample=adult")] * 10,
    *[(resize_compact_tree, "", "sample=titanic")] * 3,
    *[(answer_practice, "practice", "sample=weather")] * 5,
    *[(upload_table, "", "")] * 2,
]
STUDY_JOB = study, "compare", "sample=adult"


async def student(address, seed, job, end):
    """Do one job until `end`. Give lists of the first page's seconds, the updates' seconds, and errors."""
    rng = random.Random(seed)
    times = []
    act, page, query = job
    await asyncio.sleep(rng.uniform(0, ARRIVAL_SECONDS))
    began = time.monotonic()
    async with visiting(address, page, query) as client:
        arrival = time.monotonic() - began
        while time.monotonic() + (rest := rng.uniform(*PAUSE)) < end:
            await asyncio.sleep(rest)
            times.append(await act(client, rng))
    return [arrival], [seconds for seconds in times if seconds], client.errors


def in_browsers(address, end):
    """Drag edges in Chromium until `end`, timed until each is painted. Give the lists that `student` does."""
    rng = random.Random(0)
    times = []
    with chromium() as browser:
        visitors = [Visitor(browser, address).open("?sample=adult") for _ in range(BROWSERS)]
        while time.monotonic() + (rest := rng.uniform(*PAUSE) / BROWSERS) < end:
            time.sleep(rest)
            visitor = visitors[len(times) % BROWSERS]
            x, y = centre(visitor.page.locator(".edge .grip").first)
            visitor.page.evaluate(STOPWATCH)
            visitor.drag((x, y), (x + 7, y))
            times.append(visitor.page.evaluate("window.painted"))
    errors = [error for visitor in visitors for error in visitor.errors]
    return [], [seconds for seconds in times if seconds], errors


async def lesson(title, address, process, jobs, has_browsers, beside=None):
    """Hold one lesson with a student for each job, and print its row. `beside` runs meanwhile, untimed."""
    end = time.monotonic() + LESSON_SECONDS
    visitors = [student(address, seed, job, end) for seed, job in enumerate(jobs)]
    n_visitors = len(jobs)
    if has_browsers:
        visitors.append(asyncio.to_thread(in_browsers, address, end))
        n_visitors += BROWSERS
    neighbour = asyncio.create_task(beside(address)) if beside else None
    seconds_before = processor_seconds(process)
    with watching_memory(process.pid, 0.05) as megabytes:
        results = await asyncio.gather(*visitors)
    cores_used = (processor_seconds(process) - seconds_before) / LESSON_SECONDS
    if neighbour:
        neighbour.cancel()
    arrivals, updates, errors = (list(chain(*lists)) for lists in zip(*results, strict=True))
    quantiles = [*np.quantile(arrivals, [0.5, 0.95]), *np.quantile(updates, [0.5, 0.95])]
    row(
        title,
        n_visitors,
        len(errors),
        *(f"{seconds:.2f}" for seconds in quantiles),
        f"{cores_used:.2f}",
        f"{max(megabytes):,.0f}",
    )


@asynccontextmanager
async def warm_server(processes=1):
    """A server that stores work, and whose processes have been used before the class comes."""
    command = [*GAINLY, "--processes", str(processes)]
    with tempfile.TemporaryDirectory() as folder, serving(command, env={"GAINLY_STORAGE": folder}) as server:
        address, process = server
        async with AsyncExitStack() as early_visitors:
            # A visitor lands on a random process, so it takes several to be likely to reach them all.
            for _ in range(4 * processes - 3):
                client = await early_visitors.enter_async_context(visiting(address, "", "sample=adult"))
                await resize_compact_tree(client, random.Random(0))
            await until_idle(process)
            yield server


def processor_seconds(process):
    all_times = [member.cpu_times() for member in process_and_descendants(process.pid)]
    return sum(times.user + times.system for times in all_times)


async def until_idle(process):
    """Return the seconds until the server stopped computing."""
    began = time.monotonic()
    busy_until = began
    while time.monotonic() < busy_until + IDLE_SECONDS:
        if await is_busy(process):
            busy_until = time.monotonic()
    return busy_until - began


async def is_busy(process):
    """Whether the server uses more than 30% of a core over the next tenth of a second."""
    before = processor_seconds(process)
    await asyncio.sleep(0.1)
    return processor_seconds(process) > before + 0.03


def mixed_jobs(count):
    """The jobs of a class of this size. Steps of 7 go through all of `JOBS`, and mix their kinds."""
    return [JOBS[7 * seed % len(JOBS)] for seed in range(count)]


async def halls():
    """Measure whole lecture halls, and first the empty page for comparison."""
    heading(*HEADINGS)
    with serving(*EMPTY_PAGE, cwd=ROOT) as server:
        await lesson(
            "Empty, without browsers", *server, [(slide_on_empty_page, "", "")] * 300, has_browsers=False
        )
    for count, processes, has_browsers in HALL_SETUPS:
        title = f"Gainly, --processes {processes}"
        if not has_browsers:
            title += ", without browsers"
        n_browsers = BROWSERS if has_browsers else 0
        jobs = [STUDY_JOB, *mixed_jobs(count - n_browsers - 1)]
        async with warm_server(processes) as server:
            await lesson(title, *server, jobs, has_browsers)


@cache
def million_rows():
    """A CSV of a million rows drawn from Adult, each with a random number in its third column."""
    rng = random.Random(0)
    rows = (line.split(b",", 3) for line in rng.choices(ADULT_LINES[:-1], k=1_000_000))
    return b"\n".join(b",".join([*cells[:2], b"%d" % rng.randrange(10**6), cells[3]]) for cells in rows)


async def big_upload(client):
    await client.upload("Your table", f"{random.random()}.csv", million_rows())


async def big_yardsticks(client):
    await big_upload(client)
    await asyncio.sleep(20)


async def neighbours():
    """A class of 100, beside one visitor who never stops asking for heavy work."""
    heading(*HEADINGS)
    million_rows()
    for title, work, page, query in (
        ("Alone", None, "", ""),
        ("Beside uploads of a million rows", big_upload, "", ""),
        ("Beside those and their yardsticks", big_yardsticks, "", ""),
        ("Beside studies", study, *STUDY_JOB[1:]),
    ):

        async def beside(address, work=work, page=page, query=query):
            while work:
                async with visiting(address, page, query) as client:
                    await work(client)

        async with warm_server() as server:
            await lesson(title, *server, mixed_jobs(100), has_browsers=False, beside=beside)


async def stopping():
    """Measure how soon the server rests after a visitor cancels heavy work, or closes the tab."""
    million_rows()
    heading("Work", "Ended by", "Seconds until the server rests")
    for title, work, place, seconds, ways in (
        ("A million rows", big_upload, ("", ""), 2, ["Closing the tab"]),
        ("Their yardsticks", big_upload, ("", ""), None, ["Closing the tab"]),
        ("A study", study, STUDY_JOB[1:], 3, ["Cancel", "Closing the tab"]),
    ):
        for way in ways:
            async with warm_server() as (address, process):
                async with visiting(address, *place) as client:
                    done, pending = await asyncio.wait([asyncio.create_task(work(client))], timeout=seconds)
                    await asyncio.sleep(3 if done else 0)
                    assert await is_busy(process), "The work is over already."
                    for task in pending:
                        task.cancel()
                    if way == "Cancel":
                        await client.press("Cancel", waits=False)
                        row(title, way, f"{await until_idle(process):.1f}")
                        continue
                row(title, way, f"{await until_idle(process):.1f}")


if __name__ == "__main__":
    print_machine()
    for part in chosen_parts((halls, neighbours, stopping), sys.argv[1:]):
        asyncio.run(part())
