"""POST /translate, which the native API and LibreTranslate's both claim."""

from sanic import HTTPResponse, Request

from nmtserve.contract.json_input import read_object
from nmtserve_frontend.api import libretranslate, rest
from nmtserve_frontend.api.route import Error, Route
from nmtserve_frontend.api.wire import looks_like_json, parameters


async def translate(request: Request) -> HTTPResponse:
    """Translate texts. A request with `q` in place of `src` is answered as LibreTranslate would."""
    fields, is_json = parameters(request), bool(request.body) and looks_like_json(request)
    if "src" not in fields and ("q" in fields or ("target" in fields and not is_json)):
        return await libretranslate.translate(request, fields)
    is_whole_body = is_json and not request.query_string
    return await rest.translate(request, fields if is_whole_body else read_object(request.body, "The request body"))


ROUTES = [
    Route(
        "POST",
        "/translate",
        translate,
        cors=True,
        requests=(rest.TranslateRequest, libretranslate.LibreTranslateRequest),
        replies=(rest.TranslateReply, libretranslate.LibreTranslateReply),
        statuses=(400, 401, 403, 413, 500, 503, 504),
        other_error=Error,
    )
]
