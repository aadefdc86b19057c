"""What every request must pass, and the request log."""

import hmac
import logging
import time
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cobuy.server.addresses import is_loopback

MOST_BODY_BYTES = 8 << 20
_OPEN_PATHS = ("/health", "/docs", "/openapi.json")
_TOO_LARGE = f"The body is over {MOST_BODY_BYTES >> 20} MB. Send smaller batches."


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._authorization = app, token and f"Bearer {token}".encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, size = time.perf_counter(), 0

        async def limited() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > MOST_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def logged(message: Message) -> None:
            if message["type"] == "http.response.start":
                # The route's pattern, since a path holds a customer's id.
                route = getattr(scope.get("route"), "path_format", "-")
                took = 1000 * (time.perf_counter() - began)
                logging.getLogger("cobuy").info(
                    "%s %s %d %.1f ms", scope["method"], route, message["status"], took
                )
            await send(message)

        if refusal := self._refusal(scope):
            challenge = {"WWW-Authenticate": "Bearer"} if refusal[0] == 401 else None
            await JSONResponse({"detail": refusal[1]}, refusal[0], challenge)(
                scope, receive, logged
            )
        else:
            await self._app(scope, limited, logged)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if self._authorization:
            given = headers.get("authorization", "").encode("latin-1")
            if scope["path"] not in _OPEN_PATHS and not hmac.compare_digest(
                given, self._authorization
            ):
                return 401, "Send the header Authorization: Bearer TOKEN."
        elif not is_loopback(_name_of(host)):
            # Otherwise a web page could point a name of its own at this machine.
            return 400, "The Host header must name this machine, such as 127.0.0.1."
        if scope["method"] not in ("GET", "HEAD"):
            origin = headers.get("origin", f"//{host}").partition("//")[2]
            if origin != host or headers.get("sec-fetch-site", "none") not in (
                "none",
                "same-origin",
            ):
                return 403, "Requests from other sites are not accepted."
        if scope["method"] == "POST" and not headers.get("content-type", "").lower().startswith(
            "application/json"
        ):
            return 415, "Send the header Content-Type: application/json."
        return None


def _name_of(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
