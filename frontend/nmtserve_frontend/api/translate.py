"""POST /translate, which the native API and LibreTranslate's both claim."""

from collections.abc import Container

from sanic import HTTPResponse, Request

from nmtserve_frontend.access import require_user
from nmtserve_frontend.api import rest
from nmtserve_frontend.api.libretranslate import texts as libretranslate
from nmtserve_frontend.api.parameters import has_json, json_body, peek, read_parameters
from nmtserve_frontend.api.replies import Error
from nmtserve_frontend.api.route import Route


async def translate(request: Request) -> HTTPResponse:
    """Translate texts. A request with `q` in place of `src` is answered as LibreTranslate would."""
    if request.app.ctx.options.api_keys:
        peeked = await peek(request, "api_key")
        is_libretranslate = recognise_libretranslate(request, peeked.field_names)
        require_user(request, peeked.key if is_libretranslate else "")

    fields = await read_parameters(request)
    if recognise_libretranslate(request, fields):
        return await libretranslate.translate(request, fields)

    # The native format reads only the body, and reads it as JSON whatever it looks like.
    fields_are_the_body = has_json(request) and not request.query_string
    body = fields if fields_are_the_body else await json_body(request)
    return await rest.translate(request, body)


def recognise_libretranslate(request: Request, field_names: Container[str]) -> bool:
    """Return whether a request is in LibreTranslate's format. If so, give its errors that shape from here on."""
    if "src" in field_names:
        return False
    is_libretranslate = "q" in field_names or ("target" in field_names and not has_json(request))
    if is_libretranslate:
        request.ctx.errors = libretranslate.ERRORS
    return is_libretranslate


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
