"""What the processes of one server share: the queue, the memory budget and short links."""

import asyncio
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from queue import Queue

import aiohttp
import pytest
from helpers import source

from gainly.core.host.siblings import environment_for
from gainly.core.i18n.messages import msg
from gainly.core.server.lines import SharedLine
from gainly.core.server.memory import MemoryBudget
from gainly.core.server.proxy import proxy
from gainly.core.server.queueing import WorkQueue
from gainly.core.support.cache import NO_CACHE
from gainly.core.support.errors import GainlyError
from gainly.core.workbench.saving.short_links import parameters_of_code
from gainly.core.workbench.workspace import Workspace


@pytest.fixture
def two_processes(monkeypatch, tmp_path):
    for name, value in environment_for(2, str(tmp_path)).items():
        monkeypatch.setenv(name, value)


def output_of(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()


def test_heavy_work_waits_for_that_of_another_process_unless_it_has_ended(tmp_path):
    (tmp_path / f"0-{output_of('import os; print(os.getpid())')}-0").touch()
    (first, second), heard = (WorkQueue(1, line=SharedLine(tmp_path)) for _ in range(2)), Queue()

    def work(queue):
        with queue.taking_turns(lambda _, doing: heard.put(str(doing)), True) as report:
            report(0, msg("Starting"))

    with ThreadPoolExecutor(1) as pool:
        with first.taking_turns(lambda *_: None, True) as report:
            report(0, msg("Starting"))
            waiting = pool.submit(work, second)
            assert heard.get(timeout=30) == "The server is busy. 1 large job is ahead of yours."
        waiting.result(30)
    assert (list(heard.queue)[-1], len(first)) == ("Starting", 0)


def test_each_process_keeps_to_its_part_of_the_budget(two_processes, monkeypatch):
    monkeypatch.setenv("GAINLY_MEMORY_MB", "20")
    budget, workspace = MemoryBudget.of_the_host(), Workspace(NO_CACHE)
    budget.admit(workspace, source(b"x" * 1_000_000))
    with pytest.raises(GainlyError, match="needs about 15 MB, and all visitors share 10 MB"):
        budget.admit(workspace, source(b"x" * 3_000_000))


def test_a_short_link_opens_in_another_process(two_processes):
    code = output_of(
        "from gainly.core.workbench.saving.short_links import short_code as s; print(s({'sample': 'loan'}))"
    )
    assert (
        parameters_of_code(code.upper()),
        parameters_of_code("../links"),
        parameters_of_code("a" * 8),
    ) == (
        {"sample": "loan"},
        None,
        None,
    )


@asynccontextmanager
async def proxy_before(answer):
    """Yield the address of a proxy whose one process answers in this way."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    async with (
        await asyncio.start_server(answer, "127.0.0.1", 0) as inner,
        proxy("127.0.0.1", port, [inner.sockets[0].getsockname()[1]]),
    ):
        yield f"http://127.0.0.1:{port}"


def test_a_redirection_to_a_long_link_passes_the_proxy():
    link = "/?state=" + "x" * 15_000

    async def redirect(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(f"HTTP/1.1 307 Moved\r\nLocation: {link}\r\nContent-Length: 0\r\n\r\n".encode())
        writer.close()

    async def ask():
        async with (
            proxy_before(redirect) as address,
            aiohttp.ClientSession(max_field_size=2 * len(link)) as session,
            session.get(f"{address}/tree{link}", allow_redirects=False) as response,
        ):
            return response.status, response.headers.get("location")

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(asyncio.run, asyncio.wait_for(ask(), 30)).result() == (307, link)


def test_a_download_that_its_process_breaks_off_fails_at_the_proxy():
    async def break_off(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 60\r\n\r\nabc")
        await asyncio.sleep(0.05)
        writer.close()

    async def download():
        async with (
            proxy_before(break_off) as address,
            aiohttp.ClientSession() as session,
            session.get(f"{address}/file") as response,
        ):
            return await response.read()

    with ThreadPoolExecutor(1) as pool, pytest.raises(aiohttp.ClientPayloadError):
        pool.submit(asyncio.run, asyncio.wait_for(download(), 30)).result()
