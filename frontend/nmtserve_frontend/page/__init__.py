"""The translation page and the API browser. Neither loads anything from another host."""

from importlib.util import find_spec
from pathlib import Path

from sanic import HTTPResponse, Request, file, redirect

from nmtserve.contract.errors import NotFound
from nmtserve_frontend.api.route import Route

HERE = Path(__file__).parent
POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
SWAGGER_FILES = ("swagger-ui-bundle.js", "swagger-ui.css")


def find_assets() -> dict[str, Path]:
    """Return the files that may be served, by their name under /static/."""
    swagger = find_spec("swagger_ui")  # only its files are used
    assert swagger and swagger.origin
    swagger_folder = Path(swagger.origin).parent / "static"

    page_files = {str(path.relative_to(HERE)): path for path in HERE.rglob("*") if path.suffix in MEDIA_TYPES}
    return page_files | {name: swagger_folder / name for name in SWAGGER_FILES}


ASSETS = find_assets()


async def asset(request: Request, name: str) -> HTTPResponse:
    if name not in ASSETS:
        raise NotFound("There is no such file.")
    path = ASSETS[name]
    content_type = f"{MEDIA_TYPES[path.suffix]}; charset=utf-8"
    return await file(path, mime_type=content_type, headers={"Content-Security-Policy": POLICY})


async def translator(request: Request) -> HTTPResponse:
    return await asset(request, "index.html")


async def api_browser(request: Request) -> HTTPResponse:
    if request.path.endswith("/"):
        return redirect("../docs")  # its links are relative, so that they hold behind a proxy
    return await asset(request, "docs.html")


ROUTES = [
    Route("GET", "/", translator),
    Route("GET", "/docs", api_browser),
    Route("GET", "/static/<name:path>", asset),
]
