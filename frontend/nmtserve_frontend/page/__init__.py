"""The translation page and the API browser. Neither loads anything from another host."""

from importlib.util import find_spec
from pathlib import Path

from sanic import HTTPResponse, Request, file, redirect

from nmtserve.contract.errors import NotFound
from nmtserve_frontend.api.route import Route

HERE = Path(__file__).parent
POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def assets() -> dict[str, Path]:
    swagger = find_spec("swagger_ui")  # only its files are used
    assert swagger and swagger.origin
    bundled = [Path(swagger.origin).parent / "static" / name for name in ("swagger-ui-bundle.js", "swagger-ui.css")]
    own = {str(path.relative_to(HERE)): path for path in HERE.rglob("*") if path.suffix in TYPES}
    return own | {path.name: path for path in bundled}


ASSETS = assets()


async def asset(request: Request, name: str) -> HTTPResponse:
    if name not in ASSETS:
        raise NotFound("There is no such file.")
    content_type = f"{TYPES[ASSETS[name].suffix]}; charset=utf-8"
    return await file(ASSETS[name], mime_type=content_type, headers={"Content-Security-Policy": POLICY})


async def translator(request: Request) -> HTTPResponse:
    return await asset(request, "index.html")


async def api_browser(request: Request) -> HTTPResponse:
    # Its links are relative, so that they hold behind a proxy.
    return redirect("../docs") if request.path.endswith("/") else await asset(request, "docs.html")


ROUTES = [Route("GET", "/", translator), Route("GET", "/docs", api_browser), Route("GET", "/static/<name:path>", asset)]
