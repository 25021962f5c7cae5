"""``navmind serve``: the application, and running it."""

from __future__ import annotations

import ipaddress
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress

import anyio
import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from navmind import __version__
from navmind.core.errors import InputError, NoRoute, Unavailable
from navmind.planners.base import TourPlanner
from navmind.planners.table import open_planner
from navmind.runtime.locks import lock_folder
from navmind.serving.config import ServeConfig
from navmind.serving.endpoints import endpoints
from navmind.serving.guard import Guard
from navmind.serving.jobs import Jobs
from navmind.serving.pages import add_pages
from navmind.serving.wire import ENDPOINT_STATUS, NO_ROUTE_STATUS, TOKEN_VARIABLE, Refusal, read_token

log = logging.getLogger(__name__)


def create_app(planner: TourPlanner, config: ServeConfig, token: str) -> FastAPI:
    jobs = Jobs(config.workers, config.max_mapping_s)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        await anyio.to_thread.run_sync(jobs.close)

    summary = "Upload a tour, get its map, and ask for routes."
    app = FastAPI(
        title="NavMind",
        summary=summary,
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
    )
    app.include_router(endpoints(planner, config, jobs))
    add_pages(app)
    app.add_middleware(Guard, config=config, token=token, jobs=jobs.unfinished)

    @app.exception_handler(InputError)
    async def bad_input(request: Request, error: InputError) -> JSONResponse:
        if isinstance(error, NoRoute):
            refusal = Refusal(detail=str(error), candidates=error.candidates)
            return JSONResponse(refusal.model_dump(mode="json"), NO_ROUTE_STATUS)
        return JSONResponse(
            {"detail": str(error)}, ENDPOINT_STATUS if isinstance(error, Unavailable) else 422
        )

    # A reload of the page ends an upload in this way. No one reads the answer.
    @app.exception_handler(ClientDisconnect)
    async def gone(request: Request, error: ClientDisconnect) -> JSONResponse:
        return JSONResponse({"detail": "the upload was cut short"}, 400)

    # FastAPI's own answer repeats the input, and fails where that is NaN or a file.
    @app.exception_handler(RequestValidationError)
    async def bad_request(request: Request, error: RequestValidationError) -> JSONResponse:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"][1:] or fault["loc"]))
        return JSONResponse({"detail": f"{place}: {fault['msg'].removeprefix('Value error, ')}"}, 422)

    return app


def serve(config: ServeConfig) -> None:
    token = read_token()
    store = lock_folder(config.store) if config.store else nullcontext()
    # Taken first, so that a port or a store in use is reported before a model takes minutes to load.
    with _listen(config.host, config.port) as listener, store:
        address, port = listener.getsockname()[:2]
        if not (token or ipaddress.ip_address(address).is_loopback):
            log.warning("Anyone who can reach this port can use the server. Set %s.", TOKEN_VARIABLE)
        planner = open_planner(config.planning)
        log.info("Planner: %s", planner.label)
        app = create_app(planner, config, token)
        host = f"[{address}]" if ":" in address else address
        print(
            f"Serving on http://{host}:{port}{', with a token' if token else ''}. Ctrl-C stops.", flush=True
        )
        options = uvicorn.Config(app, log_level="warning", ws="none")
        with suppress(KeyboardInterrupt):
            uvicorn.Server(options).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
