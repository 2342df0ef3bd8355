"""Give each browser its secret, in a cookie that no script can read."""

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gainly.core.support.secret import COOKIE, is_secret, is_storage_on, new_secret

_A_YEAR = 365 * 86_400


class SecretCookie:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope) if scope["type"] == "http" else None
        if request is None or "text/html" not in request.headers.get("accept", "") or not is_storage_on():
            await self._app(scope, receive, send)
            return
        secret = own if is_secret(own := request.cookies.get(COOKIE)) else new_secret()
        is_secure = request.headers.get("x-forwarded-proto", request.url.scheme) == "https"

        async def with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookie = (
                    f"{COOKIE}={secret}; Path=/; Max-Age={_A_YEAR}; HttpOnly; "
                    f"SameSite=Lax{'; Secure' * is_secure}"
                )
                headers = MutableHeaders(scope=message)
                headers.append("set-cookie", cookie)
                headers["cache-control"] = "private, no-cache"
            await send(message)

        await self._app(scope, receive, with_cookie)
