"""Serve the app: from this process, or from several behind one port."""

import asyncio
import os
import runpy
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from subprocess import Popen

import click

import gainly
from gainly.core.host import siblings
from gainly.core.host.log import log_failure
from gainly.core.host.machine import n_cores
from gainly.core.host.processes import end_with_the_parent, start_helper
from gainly.core.i18n.languages import LANGUAGE
from gainly.core.i18n.messages import msg
from gainly.core.support.errors import GainlyError

_LOOPBACK = "127.0.0.1"
_USUAL_PORT = 8501
_SECONDS_BETWEEN_LOOKS = 0.3


def serve(host: str, port: int | None) -> None:
    """Run the app with Streamlit in this process. Without a port, Streamlit chooses one."""
    os.environ.setdefault("STREAMLIT_SERVER_SHOW_EMAIL_PROMPT", "false")
    options = ["--server.address", host]
    if port:
        options += ["--server.port", str(port)]
    sys.argv = ["streamlit", "run", str(Path(gainly.__file__).with_name("app.py")), *options]
    runpy.run_module("streamlit", run_name="__main__")  # As a program; core/ uses none of its code.


def _free_ports(count: int) -> list[int]:
    ports = []
    with ExitStack() as stack:  # Each stays taken until all are chosen, so that they differ.
        for _ in range(count):
            listener = stack.enter_context(socket.create_server((_LOOPBACK, 0)))
            ports.append(listener.getsockname()[1])
    return ports


async def _until_it_listens(process: "Popen[bytes]", port: int) -> None:
    while process.poll() is None:
        with suppress(OSError), socket.create_connection((_LOOPBACK, port)):
            return
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
    raise GainlyError(msg("A process of the server could not start. Its reason stands above."))


async def _supervise(host: str, port: int, count: int, folder: str) -> None:
    """Start `count` processes that share `folder`, run the proxy before them, and restart any that ends."""
    from gainly.core.server.proxy import proxy

    threads = os.environ.get("GAINLY_THREADS", str(max(n_cores() // count, 1)))
    environment = siblings.environment_for(count, folder) | {
        "GAINLY_THREADS": threads,
        "STREAMLIT_SERVER_HEADLESS": "true",
        "MALLOC_ARENA_MAX": os.environ.get("MALLOC_ARENA_MAX", "2"),  # glibc keeps freed memory in each.
    }

    def start(inner_port: int) -> "Popen[bytes]":
        return start_helper(__name__, str(inner_port), folder, keeps_log=True, environment=environment)

    processes = {inner_port: start(inner_port) for inner_port in _free_ports(count)}
    for inner_port, process in processes.items():
        await _until_it_listens(process, inner_port)
    address = f"http://{host}:{port}"
    async with proxy(host, port, list(processes)):
        notice = msg("Gainly runs at {address}, in {count} processes.", address=address, count=count)
        click.echo(str(notice))
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            ended = [inner_port for inner_port, process in processes.items() if process.poll() is not None]
            for inner_port in ended:
                log_failure(
                    "A process of the server", f"it ended with the code {processes[inner_port].returncode}"
                )
                processes[inner_port] = start(inner_port)
                with suppress(GainlyError):  # The next round tries again.
                    await _until_it_listens(processes[inner_port], inner_port)


def serve_from_several(host: str, port: int | None, count: int) -> None:
    """Serve the app from `count` processes behind one port.

    Each process that ends is started again. They all end with this one.
    """
    compiling = [sys.executable, "-P", "-c", "from gainly.core.cli.main import main; main()", "compile"]
    # Another process compiles the kernels, to keep this one small.
    subprocess.run([*compiling, "--language", LANGUAGE.get()], check=False)
    port = port or _USUAL_PORT
    address = f"{host}:{port}"
    with tempfile.TemporaryDirectory(prefix="gainly-", ignore_cleanup_errors=True) as folder:
        try:
            asyncio.run(_supervise(host, port, count, folder))
        except OSError as error:
            problem = msg(
                "The app cannot be served at {address} ({reason}). Choose another port.",
                address=address,
                reason=error.strerror,
            )
            raise GainlyError(problem) from error


if __name__ == "__main__":  # one of the processes that `_supervise` starts
    own_port, shared_folder = sys.argv[1:]
    end_with_the_parent(lambda: shutil.rmtree(shared_folder, ignore_errors=True))
    serve(_LOOPBACK, int(own_port))
