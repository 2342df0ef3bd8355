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
from browser import EMPTY, STOPWATCH
from client import visiting
from driving import GAINLY, Visitor, centre, chromium, serving
from measuring import ROOT, family_of, heading, print_machine, row, watching_memory

ARRIVAL_SECONDS = 10
LESSON_SECONDS = 70
BROWSERS = 2
# Each has its visitors, its processes, and whether two of the visitors are Chromium on the same cores.
HALLS = ((150, 1, False), (300, 2, False), (300, 2, True))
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
ADULT = gzip.decompress((ROOT / "data" / "adult.data.gz").read_bytes()).splitlines()


async def edges(client, dice):
    return await client.enter("Edges", ", ".join(map(str, dice.sample(range(2000, 20_000), 4))))


async def compact(client, dice):
    if "Leaves" not in client.elements:
        return await client.enter("Algorithm", "Compact")
    return await client.slide("Leaves", dice.choice(client.elements["Leaves"].options[:16]))


async def practice(client, dice):
    if "Check" in client.elements:
        return await client.press("Check", {"Your answer": f"{dice.random():.3f}"})
    return await client.press("Next question" if "Next question" in client.elements else "Start over")


async def upload(client, dice):
    return await client.upload(
        "Your table", f"{dice.random()}.csv", b"\n".join(dice.sample(ADULT[:-1], 2000))
    )


async def study(client, dice=None):
    """A study is no update, so it is not timed."""
    await client.choose("Way to compare", "Tree size")
    await client.press("Find the best size")


async def empty(client, dice):
    return await client.slide("Maximum depth", str(dice.randrange(21)))


JOBS = [
    *[(edges, "", "sample=adult")] * 10,
    *[(compact, "", "sample=titanic")] * 3,
    *[(practice, "practice", "sample=weather")] * 5,
    *[(upload, "", "")] * 2,
]
SWEEP = study, "compare", "sample=adult"


async def student(address, seed, job, end):
    dice = random.Random(seed)
    times = []
    act, page, query = job
    await asyncio.sleep(dice.uniform(0, ARRIVAL_SECONDS))
    began = time.monotonic()
    async with visiting(address, page, query) as client:
        arrival = time.monotonic() - began
        while time.monotonic() + (rest := dice.uniform(*PAUSE)) < end:
            await asyncio.sleep(rest)
            times.append(await act(client, dice))
    return [arrival], [own for own in times if own], client.errors


def in_browsers(address, end):
    """Each drags an edge in Chromium, and is timed until the result is painted."""
    dice = random.Random(0)
    times = []
    with chromium() as browser:
        visitors = [Visitor(browser, address).open("?sample=adult") for _ in range(BROWSERS)]
        while time.monotonic() + (rest := dice.uniform(*PAUSE) / BROWSERS) < end:
            time.sleep(rest)
            visitor = visitors[len(times) % BROWSERS]
            x, y = centre(visitor.page.locator(".edge .grip").first)
            visitor.page.evaluate(STOPWATCH)
            visitor.drag((x, y), (x + 7, y))
            times.append(visitor.page.evaluate("window.painted"))
    return [], [own for own in times if own], [error for visitor in visitors for error in visitor.errors]


async def lesson(title, address, process, jobs, has_browsers, beside=None):
    end = time.monotonic() + LESSON_SECONDS
    visitors = [student(address, seed, job, end) for seed, job in enumerate(jobs)]
    visitors += [asyncio.to_thread(in_browsers, address, end)] if has_browsers else []
    neighbour = beside and asyncio.create_task(beside(address))
    used = processor_seconds(process)
    with watching_memory(process.pid, 0.05) as megabytes:
        results = await asyncio.gather(*visitors)
    used = (processor_seconds(process) - used) / LESSON_SECONDS
    if neighbour:
        neighbour.cancel()
    arrivals, times, errors = (list(chain(*own)) for own in zip(*results, strict=True))
    seconds = (f"{own:.2f}" for part in (arrivals, times) for own in np.quantile(part, [0.5, 0.95]))
    row(
        title,
        len(jobs) + BROWSERS * has_browsers,
        len(errors),
        *seconds,
        f"{used:.2f}",
        f"{max(megabytes):,.0f}",
    )


@asynccontextmanager
async def started(processes=1):
    """A server that stores work, and whose processes have been used before the class comes."""
    command = [*GAINLY, "--processes", str(processes)]
    with tempfile.TemporaryDirectory() as folder, serving(command, env={"GAINLY_STORAGE": folder}) as server:
        async with AsyncExitStack() as early:
            for _ in range(4 * processes - 3):
                await compact(
                    await early.enter_async_context(visiting(server[0], "", "sample=adult")), random.Random(0)
                )
            await until_idle(server[1])
            yield server


def processor_seconds(process):
    return sum(sum(one.cpu_times()[:2]) for one in family_of(process.pid))


async def until_idle(process):
    """Return the seconds until the server stopped computing."""
    busy_until = began = time.monotonic()
    while time.monotonic() < busy_until + 2:
        busy_until = time.monotonic() if await is_busy(process) else busy_until
    return busy_until - began


async def is_busy(process):
    before = processor_seconds(process)
    await asyncio.sleep(0.1)
    return processor_seconds(process) > before + 0.03


def mixed(count):
    return [JOBS[7 * seed % len(JOBS)] for seed in range(count)]


async def halls():
    heading(*HEADINGS)
    with serving(*EMPTY, cwd=ROOT) as server:
        await lesson("Empty, without browsers", *server, [(empty, "", "")] * 300, False)
    for count, processes, has_browsers in HALLS:
        title = f"Gainly, --processes {processes}" + ", without browsers" * (not has_browsers)
        jobs = [SWEEP, *mixed(count - BROWSERS * has_browsers - 1)]
        async with started(processes) as server:
            await lesson(title, *server, jobs, has_browsers)


@cache
def million_rows():
    dice = random.Random(0)
    rows = (line.split(b",", 3) for line in dice.choices(ADULT[:-1], k=1_000_000))
    return b"\n".join(b",".join([*cells[:2], b"%d" % dice.randrange(10**6), cells[3]]) for cells in rows)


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
        ("Beside studies", study, *SWEEP[1:]),
    ):

        async def beside(address, work=work, page=page, query=query):
            while work:
                async with visiting(address, page, query) as client:
                    await work(client)

        async with started() as server:
            await lesson(title, *server, mixed(100), False, beside)


async def stopping():
    million_rows()
    heading("Work", "Ended by", "Seconds until the server rests")
    for title, work, place, seconds, ways in (
        ("A million rows", big_upload, ("", ""), 2, ["Closing the tab"]),
        ("Their yardsticks", big_upload, ("", ""), None, ["Closing the tab"]),
        ("A study", study, SWEEP[1:], 3, ["Cancel", "Closing the tab"]),
    ):
        for way in ways:
            async with started() as (address, process):
                async with visiting(address, *place) as client:
                    done, pending = await asyncio.wait([asyncio.create_task(work(client))], timeout=seconds)
                    await asyncio.sleep(3 * bool(done))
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
    for part in (halls, neighbours, stopping):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            asyncio.run(part())
