"""Let the app's own page upload without cookies, as it must in a frame on another site."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from gainly.pages.server.streamlit_internals.serving import is_upload, with_xsrf_token


def _is_from_the_app(headers: Headers) -> bool:
    """Tell whether the app's own page sent a request, by headers that only browsers write.

    Over plain HTTP they send no Sec-Fetch-Site, so Origin decides.
    """
    if site := headers.get("sec-fetch-site"):
        return site == "same-origin"
    return urlsplit(headers.get("origin", "")).netloc == headers.get("host")


class FramedUploads:
    """Middleware that detects forged uploads by the request's origin, where Streamlit needs a cookie."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if is_upload(scope) and _is_from_the_app(Headers(scope=scope)):
            scope = with_xsrf_token(scope)
        await self._app(scope, receive, send)
