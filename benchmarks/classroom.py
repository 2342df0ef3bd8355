"""A lecture hall on one real server on the loopback address.

PYTHONPATH=tests/support python benchmarks/classroom.py
"""

import asyncio
import gzip
import random
import tempfile
import time
from itertools import chain

import numpy as np
from browser import EMPTY, STOPWATCH
from client import visiting
from driving import Visitor, centre, chromium, serving
from measuring import ROOT, heading, print_machine, row, watching_memory

ARRIVAL_SECONDS, LESSON_SECONDS, BROWSERS = 10, 70, 2
HALLS = ((100, (10, 30)), (30, (10, 30)))  # visitors, and the seconds between their changes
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


async def sweep(client, dice):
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
SWEEP = sweep, "compare", "sample=adult"


async def student(address, seed, job, pause, end):
    dice, times, (act, page, query) = random.Random(seed), [], job
    await asyncio.sleep(dice.uniform(0, ARRIVAL_SECONDS))
    began = time.monotonic()
    async with visiting(address, page, query) as client:
        arrival = time.monotonic() - began
        while time.monotonic() + (rest := dice.uniform(*pause)) < end:
            await asyncio.sleep(rest)
            times.append(await act(client, dice))
    return [arrival], [own for own in times if own], client.errors


def in_browsers(address, pause, end):
    """Each drags an edge in Chromium, and is timed until the result is painted."""
    dice, times = random.Random(0), []
    with chromium() as browser:
        visitors = [Visitor(browser, address).open("?sample=adult") for _ in range(BROWSERS)]
        while time.monotonic() + (rest := dice.uniform(*pause) / BROWSERS) < end:
            time.sleep(rest)
            visitor = visitors[len(times) % BROWSERS]
            x, y = centre(visitor.page.locator(".edge .grip").first)
            visitor.page.evaluate(STOPWATCH)
            visitor.drag((x, y), (x + 7, y))
            times.append(visitor.page.evaluate("window.painted"))
    return [], [own for own in times if own], [error for visitor in visitors for error in visitor.errors]


async def lesson(title, address, process, jobs, pause, has_browsers):
    end = time.monotonic() + LESSON_SECONDS
    visitors = [student(address, seed, job, pause, end) for seed, job in enumerate(jobs)]
    visitors += [asyncio.to_thread(in_browsers, address, pause, end)] if has_browsers else []
    with watching_memory(process.pid, 0.05) as megabytes:
        results = await asyncio.gather(*visitors)
    arrivals, times, errors = (list(chain(*own)) for own in zip(*results, strict=True))
    seconds = (f"{own:.2f}" for own in (np.median(arrivals), *np.quantile(times, [0.5, 0.95])))
    count, pace = len(jobs) + BROWSERS * has_browsers, "{} to {}".format(*pause)
    row(title, count, pace, len(times), len(errors), *seconds, f"{max(megabytes):,.0f}")


async def hall():
    heading(
        "Page", "Visitors", "Pause, s", "Updates", "Errors", "First page, s", "Median, s", "95%, s", "Peak MB"
    )
    with serving(*EMPTY, cwd=ROOT) as server:
        await lesson("Empty", *server, [(empty, "", "")] * 100, HALLS[0][1], False)
    for count, pause in HALLS:
        with tempfile.TemporaryDirectory() as folder, serving(env={"GAINLY_STORAGE": folder}) as server:
            async with visiting(server[0], "", "sample=adult") as teacher:  # who comes first
                await compact(teacher, random.Random(0))
                jobs = [SWEEP, *(JOBS[7 * seed % len(JOBS)] for seed in range(count - BROWSERS - 1))]
                await lesson("Gainly", *server, jobs, pause, True)


if __name__ == "__main__":
    print_machine()
    asyncio.run(hall())
