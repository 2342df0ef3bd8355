"""Thirty visitors on one real server on the loopback address, and its memory over a long lesson.

PYTHONPATH=tests/support python benchmarks/classroom.py FOLDER
"""

import asyncio
import gzip
import random
from itertools import chain

import numpy as np
import psutil
from client import visiting
from driving import serving
from measuring import ROOT, heading, large_tables, print_machine, row, watching_memory

VISITORS, CHANGES_EACH, PAUSE_SECONDS = 30, 17, (2, 6)
PAGES = ("", "prepare", "tree", "evaluate")
SLIDERS = {"Maximum depth": slice(3, 13), "Purity": slice(25, 50)}


async def change(client, dice):
    if client.page in ("", "prepare") and dice.random() < 0.5:
        return await client.enter("Edges", ", ".join(map(str, dice.sample(range(2000, 20_000), 4))))
    label = dice.choice([label for label in SLIDERS if label in client.elements])
    return await client.slide(label, dice.choice(client.elements[label].options[SLIDERS[label]]))


async def student(address, seed):
    dice, times, sizes = random.Random(seed), [], set()
    await asyncio.sleep(dice.uniform(0, PAUSE_SECONDS[1]))
    async with visiting(address, PAGES[seed % len(PAGES)], "sample=adult") as client:
        for _ in range(CHANGES_EACH):
            await asyncio.sleep(dice.uniform(*PAUSE_SECONDS))
            times.append(await change(client, dice))
            sizes.add(client.elements["Leaves"].body)
    assert len(sizes) > 1, "The changes did not reach the tree."
    return times, client.errors


async def lesson(address, process, title, first_seed):
    with watching_memory(process.pid, 0.05) as megabytes:
        results = await asyncio.gather(*(student(address, first_seed + own) for own in range(VISITORS)))
    times, errors = (list(chain(*own)) for own in zip(*results, strict=True))
    seconds = (f"{own:.2f}" for own in np.quantile(times, [0.5, 0.95, 1]))
    row(title, len(times), len(errors), *seconds, f"{max(megabytes):.0f}")


async def beside_mnist(address, process, folder):
    """One more visitor grows C4.5 on all of unbinned MNIST, again and again."""
    async with visiting(address, "") as client:
        await client.upload("Your table", "mnist.csv.gz", (folder / "mnist-train.csv.gz").read_bytes())
        await client.enter("Target", "label")
        others = asyncio.create_task(lesson(address, process, "Beside a visitor on MNIST", 1000))
        for stop in client.elements["Minimum leaf"].options[2:]:
            if not others.done():
                await client.slide("Minimum leaf", stop)
        await others
    assert not client.errors, client.errors


async def long_lesson(address, process):
    """One visitor, who uploads a different copy of Adult before every ten changes."""
    heading("Uploads", "Changes", "Errors", "MB")
    lines, dice = (
        gzip.decompress((ROOT / "data" / "adult.data.gz").read_bytes()).splitlines(),
        random.Random(0),
    )
    async with visiting(address, "") as client:
        for uploads in range(1, 101):
            await client.upload("Your table", "adult.csv", b"\n".join(lines[uploads:]))
            for _ in range(10):
                await change(client, dice)
            if uploads in (1, 10, 25, 50, 75, 100):
                megabytes = psutil.Process(process.pid).memory_info().rss / 1e6
                row(uploads, 10 * uploads, len(client.errors), f"{megabytes:.0f}")


async def main(folder):
    print_machine()
    with serving() as (address, process):
        async with visiting(address, "tree", "sample=adult"):  # the teacher, who comes first
            heading("Visitors", "Updates", "Errors", "Median, s", "95%, s", "Longest, s", "Peak MB")
            await lesson(address, process, "Thirty on Adult", 0)
            await beside_mnist(address, process, folder)
    with serving() as (address, process):
        await long_lesson(address, process)


if __name__ == "__main__":
    asyncio.run(main(large_tables()))
