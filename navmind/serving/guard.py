"""What a request must pass before any of its body is read, and the limits on reading it."""

from __future__ import annotations

import hmac
import ipaddress
from collections.abc import Callable
from urllib.parse import urlsplit

import anyio
from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from navmind.serving.config import ServeConfig
from navmind.serving.wire import API, TOKEN_VARIABLE

MAX_JSON_BYTES = 100_000
SILENCE_S = 60.0
_UPLOADS = {("POST", f"{API}/{path}") for path in ("places", "memories", "jobs")}


class Guard:
    """Checks each request. It is middleware, since FastAPI reads a form before any dependency runs."""

    def __init__(self, app: ASGIApp, config: ServeConfig, token: str, jobs: Callable[[], int]) -> None:
        """``jobs`` counts the uploads that are still at work, though their requests have been answered."""
        self._app, self._config, self._token, self._jobs = app, config, token, jobs
        self._names = {name.lower() for name in ("localhost", config.host, *config.allowed_hosts)}
        self._uploads = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        # Any other kind of form is parsed in memory.
        has_files = headers.get("content-type", "").lower().startswith("multipart/form-data")
        upload = has_files and (scope["method"], scope["path"]) in _UPLOADS
        limit = self._config.max_upload_mb * 1_000_000 if upload else MAX_JSON_BYTES
        try:
            self._check_sender(headers)
            if scope["path"].startswith(API):
                self._check_token(headers)
            _check_size(int(headers.get("content-length", 0)), limit)
            if upload and (busy := self._uploads + self._jobs()) >= self._config.max_uploads:
                cause = f"{busy} uploads are under way, which is the limit. Try again shortly."
                raise HTTPException(503, cause, {"Retry-After": "10"})
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            return await response(scope, receive, send)
        self._uploads += upload
        try:
            await self._app(scope, _limited(receive, limit), send)
        finally:
            self._uploads -= upload

    def _check_sender(self, headers: Headers) -> None:
        """A page elsewhere can make a browser send requests here, or point a name of its own at us."""
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self._is_ours(host):
            raise HTTPException(403, "this server does not go by that name. See its --allowed-hosts.")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "a page from another origin may not use this server")

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))  # no one can redirect an address
        except ValueError:
            return False

    def _check_token(self, headers: Headers) -> None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        right = hmac.compare_digest(given.strip().encode(), self._token.encode())
        if self._token and not (right and scheme.lower() == "bearer"):
            cause = f"the token is missing or wrong. It is the server's {TOKEN_VARIABLE}."
            raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise HTTPException(413, f"the request is larger than the limit of {limit:,} bytes")


def _limited(receive: Receive, limit: int) -> Receive:
    """A chunked body states no length, and a stalled one would keep its upload's place for ever."""
    size, whole = 0, False

    async def limited() -> Message:
        nonlocal size, whole
        with anyio.move_on_after(None if whole else SILENCE_S):
            message = await receive()
            size, whole = size + len(message.get("body", b"")), not message.get("more_body")
            _check_size(size, limit)
            return message
        raise HTTPException(408, f"nothing arrived for {SILENCE_S:g} s", {"Connection": "close"})

    return limited
