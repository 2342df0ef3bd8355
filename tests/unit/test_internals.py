"""Each of these fails if a library moves a private part that Gainly relies on."""

import asyncio
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import numpy as np
import streamlit
import uvicorn
from numba.core.caching import FunctionCache
from public import ROOT
from streamlit import config, error_util
from streamlit.runtime import Runtime
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.web.server.starlette.starlette_app_utils import validate_xsrf_token
from streamlit.web.server.starlette.starlette_server_config import XSRF_COOKIE_NAME
from websockets.asyncio.client import connect

from gainly.core.cli.click_internals import CLICKS_WORDS
from gainly.core.kernels.growing.partition import majorities
from gainly.pages.server.streamlit_internals.serving import WithoutDelay, with_xsrf_token


def text_of(folder, pattern):
    return "".join(path.read_text("utf-8") for path in Path(folder).glob(pattern))


def test_streamlit_has_every_element_that_the_styles_name():
    scripts = text_of(Path(streamlit.__file__).parent, "static/static/js/*.js")
    named = set(re.findall(r'data-testid="(\w+)"', text_of(ROOT, "pages/frame/streamlit_internals/*.css")))
    named |= set(re.findall(r'"(st[A-Z]\w+)"', text_of(ROOT, "pages/frame/streamlit_internals/*.js")))
    assert (len(named) > 5, named - set(re.findall(r"\b(?:st[A-Z]\w+|InputInstructions)", scripts))) == (
        True,
        set(),
    )


def test_no_other_file_uses_streamlits_private_parts():
    paths = (path for path in [ROOT / "app.py", *ROOT.glob("pages/**/*.*")] if path.suffix != ".pyc")
    private = re.compile(r"data-testid|streamlit\.(runtime|elements|web|proto)")
    users = [path for path in paths if private.search(path.read_text("utf-8"))]
    assert [path.name for path in users if "streamlit_internals" not in (path.stem, path.parent.name)] == []
    assert users


def test_streamlits_uploads_and_log():
    headers = dict(with_xsrf_token({"headers": []})["headers"])
    name, cookie = headers[b"cookie"].decode().split("=")
    assert (name, validate_xsrf_token(headers[b"x-xsrftoken"].decode(), cookie)) == (XSRF_COOKIE_NAME, True)
    assert callable(MemoryUploadedFileManager.remove_file)
    assert error_util._LOGGER.name == "streamlit.error_util"
    assert config.get_option("logger.enableRich") in (True, False)  # An unknown option raises.


def test_numbas_cache():
    majorities(np.eye(2), 0.0, np.zeros(2, np.int64))
    assert "_source_stamp" in vars(FunctionCache(majorities.function)._cache_file)
    assert majorities.dispatcher.stats.cache_hits or majorities.dispatcher.stats.cache_misses
    assert majorities.dispatcher.targetoptions["_nrt"] is False


def test_click_still_says_the_words_that_are_translated():
    source = text_of(Path(click.__file__).parent, "*.py")
    assert [words.template for words in CLICKS_WORDS if words.template not in source] == []


def test_streamlit_knows_who_is_connected():
    assert callable(Runtime.is_active_session)
    assert "data-test-connection-state" in text_of(Path(streamlit.__file__).parent, "static/static/js/*.js")


def test_a_pages_connection_sends_without_delay():
    async def app(scope, receive, send):
        own = receive.__self__.transport.get_extra_info("socket")
        found.append(bool(own.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)))
        await send({"type": "websocket.accept"})
        await send({"type": "websocket.close"})

    async def connect_to(served):
        with socket.socket() as listening:  # As Streamlit makes it.
            listening.bind(("127.0.0.1", 0))
            listening.listen()
            server = uvicorn.Server(uvicorn.Config(served, lifespan="off", log_config=None))
            serving = asyncio.create_task(server.serve([listening]))
            async with connect(f"ws://127.0.0.1:{listening.getsockname()[1]}", proxy=None):
                server.should_exit = True
            await serving

    found = []
    with ThreadPoolExecutor(1) as pool:  # Playwright may hold this thread's event loop.
        for served in (app, WithoutDelay(app)):
            pool.submit(asyncio.run, connect_to(served)).result(timeout=60)
    assert found == [False, True]
