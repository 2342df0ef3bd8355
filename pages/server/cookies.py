"""Give each browser its secret, in a cookie that no script can read."""

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gainly.core.host.siblings import n_processes
from gainly.core.server.secret import COOKIE, FRAMED_COOKIE, is_storage_on, new_secret, secret_in

_A_YEAR = 365 * 86_400


def _cookie_for(request: HTTPConnection) -> str:
    """The Set-Cookie value. In a frame it is partitioned: each framing site sees only the work done there."""
    lasting = f"{secret_in(request.cookies) or new_secret()}; Path=/; Max-Age={_A_YEAR}; HttpOnly"
    if request.headers.get("sec-fetch-dest") == "iframe":  # Browsers say so only where they accept Secure.
        return f"{FRAMED_COOKIE}={lasting}; SameSite=None; Secure; Partitioned"
    is_secure = request.headers.get("x-forwarded-proto", request.url.scheme) == "https"
    return f"{COOKIE}={lasting}; SameSite=Lax{'; Secure' * is_secure}"


class SecretCookie:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope) if scope["type"] == "http" else None
        is_needed = is_storage_on() or n_processes() > 1  # The proxy picks a visitor's process by it.
        if request is None or "text/html" not in request.headers.get("accept", "") or not is_needed:
            await self._app(scope, receive, send)
            return
        cookie = _cookie_for(request)

        async def with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("set-cookie", cookie)
                headers["cache-control"] = "private, no-cache"
            await send(message)

        await self._app(scope, receive, with_cookie)
