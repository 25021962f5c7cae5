"""The HTTP API. Each docstring is its endpoint's entry in the OpenAPI description."""

# No "from __future__ import annotations": FastAPI reads these types at run time.
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, Optional, TypeVar

import anyio
from fastapi import APIRouter, Depends, File, HTTPException, Request, Response
from fastapi.security import HTTPBearer

from navmind import __version__
from navmind.api.place import Place
from navmind.api.route import Route, RouteRequest
from navmind.core.records import CognitiveMap, Room
from navmind.planners.base import TourPlanner
from navmind.serving.config import ServeConfig
from navmind.serving.intake import Intake
from navmind.serving.jobs import Jobs
from navmind.serving.layout import make_layout
from navmind.serving.store import Store, StoredPlace
from navmind.serving.thumbnail import thumbnail_png
from navmind.serving.uploads import FewParts, MemoryForm, TourForm, files_form
from navmind.serving.wire import (
    API,
    NO_ROUTE_STATUS,
    Fault,
    JobInfo,
    Layout,
    PlaceInfo,
    Refusal,
    Renaming,
    ServerInfo,
)

T = TypeVar("T")

_ROUTES_AT_ONCE = 32


def _file_of(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


def endpoints(planner: TourPlanner, config: ServeConfig, jobs: Jobs) -> APIRouter:
    # The bearer scheme only tells OpenAPI of the token, which the guard checks.
    api = APIRouter(
        prefix=API,
        dependencies=[Depends(HTTPBearer(auto_error=False))],
        responses={"4XX": {"model": Fault}, "5XX": {"model": Fault}},
        route_class=FewParts,
    )
    store = Store(planner, config)
    intake = Intake(planner, config, store, jobs)

    # Planning has threads of its own, so nothing else queues behind it.
    @cache
    def threads() -> anyio.CapacityLimiter:
        return anyio.CapacityLimiter(_ROUTES_AT_ONCE)

    async def run(work: Callable[[], T]) -> T:
        return await anyio.to_thread.run_sync(work, limiter=threads())

    def find(id: str) -> StoredPlace:
        return store.get(id)

    Found = Annotated[StoredPlace, Depends(find)]

    @api.get("/info")
    def info() -> ServerInfo:
        """The planner, the limit on an upload, and whether places are kept."""
        return ServerInfo(
            version=__version__,
            planner=planner.label,
            max_upload_bytes=config.max_upload_mb * 10**6,
            keeps_places=store.folder is not None,
            unloaded=store.unloaded,
        )

    @api.post("/places", status_code=201)
    async def watch_tour(form: Annotated[TourForm, File()]) -> PlaceInfo:
        """Upload a tour. The answer comes when it is mapped."""
        return await intake.tour(form)

    @api.post("/memories", status_code=201)
    async def load_memory(form: Annotated[MemoryForm, File()]) -> PlaceInfo:
        """Make a place from a memory that the same planner saved."""
        return await intake.memory(form)

    @api.post("/jobs", status_code=202, openapi_extra=files_form())
    async def start_job(request: Request) -> JobInfo:
        """Upload a recording in any format or a memory, as files or zips. A file's name may be a path."""
        return await intake.files(request)

    @api.get("/jobs")
    def list_jobs() -> list[JobInfo]:
        """List the jobs, oldest first, with the latest that have ended."""
        return jobs.infos()

    @api.delete("/jobs/{id}", status_code=204)
    def delete_job(id: str) -> None:
        """Cancel a job, or forget one that has ended. A place that it made stays."""
        jobs.remove(id)

    @api.get("/places")
    def list_places() -> list[PlaceInfo]:
        """List the places, oldest first."""
        return [stored.info for stored in store.places()]

    @api.get("/places/{id}")
    def get_place(stored: Found) -> PlaceInfo:
        return stored.info

    @api.patch("/places/{id}")
    def rename_place(stored: Found, change: Renaming) -> PlaceInfo:
        return store.rename(stored.info.id, change.name)

    @api.delete("/places/{id}", status_code=204)
    def delete_place(stored: Found) -> None:
        store.delete(stored.info.id)

    @api.get("/places/{id}/map")
    def get_map(stored: Found) -> CognitiveMap:
        """The place's map, in the frame of the tour's poses."""
        return Place(stored.tour).map

    @api.get("/places/{id}/rooms")
    def get_rooms(stored: Found) -> list[Room]:
        """The place's rooms, in the frame of the tour's poses. Only World2Mind finds any."""
        return Place(stored.tour).rooms

    @api.get("/places/{id}/objects/{number}/image", **_file_of("image/png"))
    async def draw_object(stored: Found, number: int) -> Response:
        """A small image of one of World2Mind's objects."""
        scene, cloud = stored.tour.state().scene, stored.tour.state().cloud
        thing = next((one for one in (scene.instances if scene else ()) if one.id == number), None)
        if not (thing and cloud):
            raise HTTPException(404, "this place has no such object, or no colours")
        return Response(await run(lambda: thumbnail_png(cloud, thing)), media_type="image/png")

    @api.post(
        "/places/{id}/routes", responses={NO_ROUTE_STATUS: {"model": Refusal, "description": "No route"}}
    )
    async def plan_route(stored: Found, request: RouteRequest) -> Route:
        """Plan a route from a description or a pose, to a description."""
        return await run(lambda: Place(stored.tour).route(request.start, request.goal))

    @api.post("/places/{id}/picture", **_file_of("image/png"))
    async def draw_picture(stored: Found, route: Optional[Route] = None) -> Response:
        """The map, with the route that is sent, if any."""
        png = await run(lambda: Place(stored.tour).picture(route))
        return Response(png, media_type="image/png")

    @api.get("/places/{id}/memory", **_file_of("application/json"))
    def export_memory(stored: Found) -> Response:
        """The memory of the place, as a file to keep."""
        return Response(stored.tour.saved(), media_type="application/json")

    @api.get("/places/{id}/layout")
    async def get_layout(stored: Found) -> Layout:
        """The floor, the top view, the objects' outlines, the camera's track and suggested goals."""
        return await run(lambda: make_layout(stored.tour, stored.preview))

    @api.get("/places/{id}/video", **_file_of("video/mp4"))
    def get_video(stored: Found) -> Response:
        """A small, quickened copy of the tour."""
        if stored.preview is None:
            raise HTTPException(404, "this place came as a memory, which holds no video")
        return Response(stored.preview.mp4, media_type="video/mp4")

    return api
