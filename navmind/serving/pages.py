"""The page, and the interactive view of the OpenAPI description."""

from __future__ import annotations

from pathlib import Path

from fastapi import FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

_FOLDER = Path(__file__).with_name("page")
_POLICY = "default-src 'self'; media-src blob:; img-src data: blob:; frame-ancestors 'none'"
_SWAGGER = '<div id="swagger-ui">'
# Swagger UI replaces this once it has loaded.
_OFFLINE = (
    "This view needs Swagger UI, which the browser fetches from cdn.jsdelivr.net. "
    'The description itself needs no internet: <a href="openapi.json">openapi.json</a>.'
)


def add_pages(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    def page() -> HTMLResponse:
        return HTMLResponse(
            (_FOLDER / "index.html").read_bytes(), headers={"Content-Security-Policy": _POLICY}
        )

    @app.get("/docs", include_in_schema=False)
    def docs() -> HTMLResponse:
        swagger = get_swagger_ui_html(
            openapi_url="openapi.json", title=app.title, swagger_favicon_url="data:,"
        )
        return HTMLResponse(bytes(swagger.body).decode().replace(_SWAGGER, _SWAGGER + _OFFLINE))

    app.mount("/page/shared", StaticFiles(packages=[("navmind.reporting", "scripts")]))
    app.mount("/page", StaticFiles(directory=_FOLDER))
