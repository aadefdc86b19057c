"""A store over HTTP."""

import contextlib
import logging
import os
import socket

from cobuy.errors import CobuyError, need_extra
from cobuy.server.addresses import is_loopback
from cobuy.store.front import REFRESH_SECONDS, Location, Store

_SHORTEST_TOKEN = 16


def serve(
    store: Location,
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    token: str | None = None,
    refresh_seconds: float = REFRESH_SECONDS,
    threads: int | None = None,
) -> None:
    """Serve until stopped. Any address but loopback needs `token`, or COBUY_TOKEN to be set."""
    need_extra("serve", "Serving", "fastapi", "uvicorn")
    import uvicorn

    from cobuy.server.routes import make_app

    token = token or os.environ.get("COBUY_TOKEN") or None
    if (token or not is_loopback(host)) and len(token or "") < _SHORTEST_TOKEN:
        raise CobuyError(
            f"Purchases are personal data. To serve on {host}, set COBUY_TOKEN to a secret of at "
            f"least {_SHORTEST_TOKEN} characters."
        )
    with Store(store, threads=threads, refresh_seconds=refresh_seconds) as opened:
        app = make_app(opened, token)
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = socket.create_server((host, port), family=family)
        except (OSError, OverflowError) as error:
            raise CobuyError(f"Cannot listen on {host}, port {port}: {error}.") from None
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        shown = f"[{host}]" if ":" in host else host
        logging.getLogger("cobuy").info(
            "Serving on http://%s:%d/docs", shown, listener.getsockname()[1]
        )
        config = uvicorn.Config(
            app, access_log=False, log_level="warning", timeout_graceful_shutdown=30
        )
        with listener, contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
