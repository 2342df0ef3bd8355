"""One port in front of several processes. A browser always reaches the same one, which holds its session."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager

import aiohttp
from aiohttp import web
from multidict import CIMultiDict, CIMultiDictProxy
from yarl import URL

from gainly.core.server.secret import secret_in

# The starts of the names of hop-by-hop headers, which concern one connection and are not forwarded.
_HOP_BY_HOP = ("connection", "keep-alive", "transfer-encoding", "upgrade", "expect", "sec-websocket-")
_LONGEST_LINE = 65_536  # A link with many pinned runs is 16,000 characters long.
_SECONDS_BETWEEN_PINGS = 30
_Socket = web.WebSocketResponse | aiohttp.ClientWebSocketResponse


def process_of(cookies: Mapping[str, str], n_processes: int) -> int:
    """The index of the process that serves a browser. Browsers without a secret all go to the first."""
    return zlib.crc32((secret_in(cookies) or "").encode()) % n_processes


def _headers_to_forward(headers: CIMultiDictProxy[str]) -> CIMultiDict[str]:
    return CIMultiDict(
        (name, text) for name, text in headers.items() if not name.lower().startswith(_HOP_BY_HOP)
    )


async def _relay(source: _Socket, target: _Socket) -> None:
    """Copy one WebSocket's binary messages to another, and close that when the source ends."""
    try:
        async for message in source:
            if message.type is aiohttp.WSMsgType.BINARY:
                await target.send_bytes(message.data)
    finally:
        await target.close()


async def _forward_socket(
    request: web.Request, session: aiohttp.ClientSession, url: URL
) -> web.StreamResponse:
    protocols = [name.strip() for name in request.headers.get("sec-websocket-protocol", "").split(",")]
    headers = _headers_to_forward(request.headers)
    async with session.ws_connect(url, headers=headers, protocols=protocols, max_msg_size=0) as upstream:
        to_browser = web.WebSocketResponse(
            protocols=protocols[:1], max_msg_size=0, compress=False, heartbeat=_SECONDS_BETWEEN_PINGS
        )
        await to_browser.prepare(request)
        await asyncio.gather(
            _relay(upstream, to_browser), _relay(to_browser, upstream), return_exceptions=True
        )
    return to_browser


async def _forward_http(request: web.Request, session: aiohttp.ClientSession, url: URL) -> web.StreamResponse:
    body = request.content if request.body_exists else None
    headers = _headers_to_forward(request.headers)
    async with session.request(
        request.method, url, headers=headers, data=body, allow_redirects=False
    ) as upstream:
        to_browser = web.StreamResponse(status=upstream.status, headers=_headers_to_forward(upstream.headers))
        await to_browser.prepare(request)
        try:
            async for chunk in upstream.content.iter_any():
                await to_browser.write(chunk)
        except (aiohttp.ClientError, ConnectionError):  # The browser must see that the file is incomplete.
            if request.transport:
                request.transport.abort()
    return to_browser


@asynccontextmanager
async def proxy(host: str, port: int, inner_ports: Sequence[int]) -> AsyncIterator[None]:
    """Serve `port`, by the processes that listen on the loopback address at `inner_ports`."""
    session = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, force_close=True),
        timeout=aiohttp.ClientTimeout(),
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        max_line_size=_LONGEST_LINE,
        max_field_size=_LONGEST_LINE,  # A redirection repeats the link.
        skip_auto_headers=["Accept-Encoding", "Content-Type"],
    )

    async def handle(request: web.Request) -> web.StreamResponse:
        inner_port = inner_ports[process_of(request.cookies, len(inner_ports))]
        url = URL(f"http://127.0.0.1:{inner_port}{request.rel_url.raw_path_qs}", encoded=True)
        is_socket = request.headers.get("upgrade", "").lower() == "websocket"
        forward = _forward_socket if is_socket else _forward_http
        try:
            return await forward(request, session, url)
        except aiohttp.WSServerHandshakeError as error:
            return web.Response(status=error.status)
        except (aiohttp.ClientError, ConnectionError):
            # The process is starting again, or the visitor has left.
            return web.Response(status=503)

    application = web.Application()
    application.router.add_route("*", "/{path:.*}", handle)
    runner = web.AppRunner(
        application,
        handle_signals=False,
        access_log=None,
        max_line_size=_LONGEST_LINE,
        max_field_size=_LONGEST_LINE,
    )
    async with session:
        await runner.setup()
        try:
            await web.TCPSite(runner, host, port, backlog=1024).start()
            yield
        finally:
            await runner.cleanup()
