"""``navmind serve``: the application, and running it."""

from __future__ import annotations

import ipaddress
import logging
import socket
from contextlib import suppress

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from navmind import __version__
from navmind.core.errors import InputError, NoRoute, Unavailable
from navmind.planners.base import TourPlanner
from navmind.planners.table import open_planner
from navmind.serving.config import ServeConfig
from navmind.serving.endpoints import endpoints
from navmind.serving.guard import Guard
from navmind.serving.pages import add_pages
from navmind.serving.wire import ENDPOINT_STATUS, NO_ROUTE_STATUS, TOKEN_VARIABLE, read_token

log = logging.getLogger(__name__)


def create_app(planner: TourPlanner, config: ServeConfig, token: str) -> FastAPI:
    summary = "Upload a tour, get its map, and ask for routes."
    app = FastAPI(title="NavMind", summary=summary, version=__version__, docs_url=None, redoc_url=None)
    app.include_router(endpoints(planner, config))
    add_pages(app)
    app.add_middleware(Guard, config=config, token=token)

    @app.exception_handler(InputError)
    async def bad_input(request: Request, error: InputError) -> JSONResponse:
        statuses = {NoRoute: NO_ROUTE_STATUS, Unavailable: ENDPOINT_STATUS}
        return JSONResponse({"detail": str(error)}, statuses.get(type(error), 422))

    # FastAPI's own answer repeats the input, and fails where that is NaN or a file.
    @app.exception_handler(RequestValidationError)
    async def bad_request(request: Request, error: RequestValidationError) -> JSONResponse:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"][1:] or fault["loc"]))
        return JSONResponse({"detail": f"{place}: {fault['msg'].removeprefix('Value error, ')}"}, 422)

    return app


def serve(config: ServeConfig) -> None:
    token = read_token()
    # Bound first, so that a port in use is reported before a model takes minutes to load.
    with _listen(config.host, config.port) as listener:
        address, port = listener.getsockname()[:2]
        if not (token or ipaddress.ip_address(address).is_loopback):
            log.warning("Anyone who can reach this port can use the server. Set %s.", TOKEN_VARIABLE)
        planner = open_planner(config.planning)
        log.info("Planner: %s", planner.label)
        host = f"[{address}]" if ":" in address else address
        print(
            f"Serving on http://{host}:{port}{', with a token' if token else ''}. Ctrl-C stops.", flush=True
        )
        options = uvicorn.Config(create_app(planner, config, token), log_level="warning", ws="none")
        with suppress(KeyboardInterrupt):
            uvicorn.Server(options).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
