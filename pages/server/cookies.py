"""Give each browser its secret, in a cookie that no script can read."""

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gainly.core.host.siblings import n_processes
from gainly.core.server.secret import COOKIE, FRAMED_COOKIE, is_storage_on, new_secret, secret_in

_SECONDS_IN_A_YEAR = 365 * 86_400


def _cookie_for(request: HTTPConnection) -> str:
    """Write the Set-Cookie value that renews the browser's secret, or gives it a first one.

    In a frame the cookie is partitioned: each framing site sees only the work done there.
    """
    secret = secret_in(request.cookies) or new_secret()
    value_and_attributes = f"{secret}; Path=/; Max-Age={_SECONDS_IN_A_YEAR}; HttpOnly"
    if request.headers.get("sec-fetch-dest") == "iframe":  # Browsers say so only where they accept Secure.
        return f"{FRAMED_COOKIE}={value_and_attributes}; SameSite=None; Secure; Partitioned"
    is_secure = request.headers.get("x-forwarded-proto", request.url.scheme) == "https"
    cookie = f"{COOKIE}={value_and_attributes}; SameSite=Lax"
    return f"{cookie}; Secure" if is_secure else cookie


class SecretCookie:
    """Middleware that sets the cookie on each HTML page, if work is stored or several processes serve."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope) if scope["type"] == "http" else None
        is_needed = is_storage_on() or n_processes() > 1  # The proxy picks a visitor's process by it.
        if request is None or "text/html" not in request.headers.get("accept", "") or not is_needed:
            await self._app(scope, receive, send)
            return
        cookie = _cookie_for(request)

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("set-cookie", cookie)
                headers["cache-control"] = "private, no-cache"
            await send(message)

        await self._app(scope, receive, send_with_cookie)
