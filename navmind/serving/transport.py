"""Requests to a server, with each of its faults as one of our exceptions."""

from __future__ import annotations

from typing import Any, TypeVar

import httpx
from pydantic import TypeAdapter, ValidationError

from navmind.core.errors import InputError, NoRoute, Unavailable
from navmind.serving.wire import API, ENDPOINT_STATUS, NO_ROUTE_STATUS, Refusal

T = TypeVar("T")

_CONNECT_TIMEOUT_S = 10.0
_PASSING = (500, ENDPOINT_STATUS, 503, 504)


class HttpTransport:
    def __init__(self, url: str, token: str, timeout_s: float | None) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host or address.userinfo:
            raise InputError("connect: expected a URL such as http://localhost:8765")
        self.url = url.rstrip("/")
        self._client = httpx.Client(
            base_url=self.url + API,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=httpx.Timeout(timeout_s, connect=_CONNECT_TIMEOUT_S),
            # No connection is kept: there is then nothing to close, and a forked worker shares none.
            limits=httpx.Limits(max_keepalive_connections=0),
            # A cluster's HTTP_PROXY cannot reach this machine's loopback.
            trust_env=address.host not in ("localhost", "127.0.0.1", "::1"),
        )

    def fetch(self, method: str, path: str, **body: Any) -> bytes:
        try:
            response = self._client.request(method, path, **body)
        except httpx.TimeoutException:
            raise Unavailable(f"{self.url}: no answer in time") from None
        except httpx.RequestError as error:
            raise Unavailable(f"{self.url}: no connection ({error}). Is 'navmind serve' running?") from None
        if response.is_success:
            return response.content
        try:
            fault = Refusal.model_validate_json(response.content)
        except ValidationError:
            fault = Refusal(
                detail=f"HTTP {response.status_code} {response.reason_phrase}. See the server's log."
            )
        if response.status_code == NO_ROUTE_STATUS:
            raise NoRoute(fault.detail, fault.candidates)
        raise (Unavailable if response.status_code in _PASSING else InputError)(f"{self.url}: {fault.detail}")

    def read(self, kind: type[T], method: str, path: str, **body: Any) -> T:
        try:
            return TypeAdapter(kind).validate_json(self.fetch(method, path, **body))
        except ValidationError:
            raise InputError(f"{self.url}: the answer is not that of a NavMind server") from None
