"""POST /translate, which the native API and LibreTranslate's both claim."""

from collections.abc import Container

from sanic import HTTPResponse, Request

from nmtserve_frontend.access import require_user
from nmtserve_frontend.api import rest
from nmtserve_frontend.api.libretranslate import texts as libretranslate
from nmtserve_frontend.api.route import Error, Route
from nmtserve_frontend.api.wire import glance, has_json, json_body, parameters


async def translate(request: Request) -> HTTPResponse:
    """Translate texts. A request with `q` in place of `src` is answered as LibreTranslate would."""
    if request.app.ctx.options.api_keys:
        names, key = await glance(request, "api_key")
        require_user(request, key if is_libretranslate(request, names) else "")
    fields = await parameters(request)
    if is_libretranslate(request, fields):
        return await libretranslate.translate(request, fields)
    is_whole_body = has_json(request) and not request.query_string
    return await rest.translate(request, fields if is_whole_body else await json_body(request))


def is_libretranslate(request: Request, names: Container[str]) -> bool:
    """If so, errors get its shape from here on."""
    if "src" in names or not ("q" in names or ("target" in names and not has_json(request))):
        return False
    request.ctx.errors = libretranslate.ERRORS
    return True


ROUTES = [
    Route(
        "POST",
        "/translate",
        translate,
        cors=True,
        requests=(rest.TranslateRequest, libretranslate.LibreTranslateRequest),
        replies=(rest.TranslateReply, libretranslate.LibreTranslateReply),
        example={"src": [{"text": "The door is open."}]},
        statuses=(400, 401, 403, 404, 413, 500, 503, 504),
        other_error=Error,
    )
]
