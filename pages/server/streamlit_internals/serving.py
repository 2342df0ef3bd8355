"""Streamlit's web server: its uploads, its sockets and its log."""

import logging
import secrets
import socket
from contextlib import suppress

from starlette.types import ASGIApp, Receive, Scope, Send


def is_upload(scope: Scope) -> bool:
    """Tell whether a request adds or removes one of Streamlit's uploaded files."""
    return (
        scope["type"] == "http"
        and scope["method"] in ("PUT", "DELETE")
        and "/_stcore/upload_file/" in scope["path"]
    )


def with_xsrf_token(scope: Scope) -> Scope:
    """Copy a request, with a cookie and a header that match, so that it passes Streamlit's XSRF check."""
    # The token's parts are its version, a mask, the masked secret and a time.
    token = f"2|00000000|{secrets.token_hex(16)}|0".encode()
    others = [header for header in scope["headers"] if header[0] not in (b"cookie", b"x-xsrftoken")]
    return {**scope, "headers": [*others, (b"cookie", b"_streamlit_xsrf=" + token), (b"x-xsrftoken", token)]}


class WithoutDelay:
    """Middleware that turns off Nagle's algorithm, which Streamlit's listening socket leaves on.

    With it, the end of each page would wait up to 40 ms for the browser to acknowledge the start.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        protocol = getattr(receive, "__self__", None)  # Under uvicorn, `receive` is a method of the protocol.
        transport = getattr(protocol, "transport", None)
        if scope["type"] == "websocket" and transport:
            with suppress(OSError):
                transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await self._app(scope, receive, send)


def keep_tracebacks_out_of_the_log() -> None:
    """Stop Streamlit from logging a page's exception, whose message can quote a visitor's data."""
    logging.getLogger("streamlit.error_util").addFilter(lambda record: not record.exc_info)
