"""The HTTP API. Each docstring is its endpoint's entry in the OpenAPI description."""

# No "from __future__ import annotations": FastAPI reads these types at run time.
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, Optional, TypeVar

import anyio
from fastapi import APIRouter, Depends, File, HTTPException, Response
from fastapi.security import HTTPBearer

from navmind import __version__
from navmind.api.place import Place
from navmind.api.planner import restore
from navmind.api.route import Route, RouteRequest
from navmind.core.records import CognitiveMap
from navmind.planners.base import TourPlanner
from navmind.planners.memory import read_memory
from navmind.serving.config import ServeConfig
from navmind.serving.layout import make_layout
from navmind.serving.preview import levelled, make_preview
from navmind.serving.store import Store, StoredPlace
from navmind.serving.uploads import FewParts, MemoryForm, TourForm, receive, save, scratch
from navmind.serving.wire import API, NO_ROUTE_STATUS, Fault, Layout, PlaceInfo, ServerInfo

T = TypeVar("T")

_ROUTES_AT_ONCE = 32


def _file_of(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


def endpoints(planner: TourPlanner, config: ServeConfig) -> APIRouter:
    # The bearer scheme only tells OpenAPI of the token, which the guard checks.
    api = APIRouter(
        prefix=API,
        dependencies=[Depends(HTTPBearer(auto_error=False))],
        responses={"4XX": {"model": Fault}, "5XX": {"model": Fault}},
        route_class=FewParts,
    )
    store, max_upload = Store(config.max_places, config.max_storage_mb * 10**6), config.max_upload_mb * 10**6

    # Mapping and planning have threads of their own, so nothing else queues behind either.
    @cache
    def threads(kind: str) -> anyio.CapacityLimiter:
        return anyio.CapacityLimiter(config.workers if kind == "mapping" else _ROUTES_AT_ONCE)

    async def run(kind: str, work: Callable[[], T]) -> T:
        return await anyio.to_thread.run_sync(work, limiter=threads(kind))

    def find(id: str) -> StoredPlace:
        return store.get(id)

    Found = Annotated[StoredPlace, Depends(find)]

    @api.get("/info")
    def info() -> ServerInfo:
        """The planner, and the limit on an upload."""
        return ServerInfo(version=__version__, planner=planner.label, max_upload_bytes=max_upload)

    @api.post("/places", status_code=201)
    async def watch_tour(form: Annotated[TourForm, File()]) -> PlaceInfo:
        """Upload a tour. The answer comes when it is mapped."""

        def watch() -> PlaceInfo:
            with scratch() as folder:
                recording = receive(form, folder, max_upload)
                preview = make_preview(recording, folder)
                tour = planner.map_tour(recording)
                return store.add(form.name, tour, levelled(preview, recording, tour))

        store.check_room()
        return await run("mapping", watch)

    @api.post("/memories", status_code=201)
    async def load_memory(form: Annotated[MemoryForm, File()]) -> PlaceInfo:
        """Make a place from a memory that the same planner saved."""

        def load() -> PlaceInfo:
            with scratch() as folder:
                path = save(form.memory, folder / "memory")
                return store.add(form.name, restore(planner, read_memory(path), path))

        store.check_room()
        return await run("mapping", load)

    @api.get("/places")
    def list_places() -> list[PlaceInfo]:
        """List the places, oldest first."""
        return [stored.info for stored in store.places()]

    @api.get("/places/{id}")
    def get_place(stored: Found) -> PlaceInfo:
        return stored.info

    @api.delete("/places/{id}", status_code=204)
    def delete_place(stored: Found) -> None:
        store.delete(stored.info.id)

    @api.get("/places/{id}/map")
    def get_map(stored: Found) -> CognitiveMap:
        """The place's map, in the frame of the tour's poses."""
        return Place(stored.tour).map

    @api.post("/places/{id}/routes", responses={NO_ROUTE_STATUS: {"model": Fault, "description": "No route"}})
    async def plan_route(stored: Found, request: RouteRequest) -> Route:
        """Plan a route from a description or a pose, to a description."""
        return await run("planning", lambda: Place(stored.tour).route(request.start, request.goal))

    @api.post("/places/{id}/picture", **_file_of("image/png"))
    async def draw_picture(stored: Found, route: Optional[Route] = None) -> Response:
        """The map, with the route that is sent, if any."""
        png = await run("planning", lambda: Place(stored.tour).picture(route))
        return Response(png, media_type="image/png")

    @api.get("/places/{id}/memory", **_file_of("application/json"))
    def export_memory(stored: Found) -> Response:
        """The memory of the place, as a file to keep."""
        return Response(stored.tour.saved(), media_type="application/json")

    @api.get("/places/{id}/layout")
    async def get_layout(stored: Found) -> Layout:
        """The floor, the top view, the objects' outlines and the camera's track."""
        return await run("planning", lambda: make_layout(stored.tour, stored.preview))

    @api.get("/places/{id}/video", **_file_of("video/mp4"))
    def get_video(stored: Found) -> Response:
        """A small, quickened copy of the tour."""
        if stored.preview is None:
            raise HTTPException(404, "this place came as a memory, which holds no video")
        return Response(stored.preview.mp4, media_type="video/mp4")

    return api
