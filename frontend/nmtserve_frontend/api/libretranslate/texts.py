"""LibreTranslate's routes for texts, languages and settings."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from sanic import HTTPResponse, Request

from nmtserve.contract import limits
from nmtserve.contract.detection import Detection
from nmtserve.contract.errors import Forbidden, TooLarge, Unauthorized
from nmtserve.contract.json_input import validate
from nmtserve.contract.languages import AUTO, english_name
from nmtserve.contract.settings import Name
from nmtserve.documents.formats import SUFFIXES
from nmtserve_frontend.access import MissingKey, owner_of
from nmtserve_frontend.api.context import service
from nmtserve_frontend.api.glossaries import terms_by_id
from nmtserve_frontend.api.parameters import authorized_parameters
from nmtserve_frontend.api.replies import Error, ErrorShape, reply
from nmtserve_frontend.api.route import Route
from nmtserve_frontend.core.detection import detect_languages
from nmtserve_frontend.core.service import RequestText, TranslationRequest

ERRORS = ErrorShape(Error, {MissingKey: 400, Unauthorized: 403, TooLarge: 400})
DETECTIONS_LISTED = 3
LEAST_LISTED_CONFIDENCE = 0.01  # the best is listed whatever its confidence
TYPING_PAUSE_MS = 300


class DetectRequest(Struct):
    q: Annotated[str, Meta(min_length=1)]
    api_key: str | None = None


class LibreTranslateRequest(Struct):
    q: Annotated[str, Meta(min_length=1)] | Annotated[list[str], Meta(min_length=1)]
    source: Name
    target: Name
    format: Literal["text", "html", "markdown", ""] | None = None
    alternatives: Annotated[int, Meta(lt=limits.N_BEST)] | None = None
    glossary_id: str | None = None
    api_key: str | None = None


class DetectedLanguage(Struct):
    confidence: float  # 0 to 100
    language: str


class LibreTranslateReply(Struct, rename="camel", omit_defaults=True):
    """Each field is a list, with an item per text, if `q` was."""

    translated_text: Any
    detected_language: Any = None
    alternatives: Any = None


class Language(Struct):
    code: str
    name: str
    targets: list[str]


async def translate(request: Request, fields: dict[str, Any]) -> HTTPResponse:
    """Answer a request to /translate in LibreTranslate's format."""
    parsed = validate(fields, LibreTranslateRequest, "The request", strict=False)
    texts = [parsed.q] if isinstance(parsed.q, str) else parsed.q
    alternatives = max(parsed.alternatives or 0, 0)
    config = {
        "source": parsed.source,
        "target": parsed.target,
        "format": parsed.format or "text",
        "align": False,
        "n_best": alternatives + 1,
    }
    terms = await terms_by_id(request, [parsed.glossary_id] if parsed.glossary_id else [])
    translation_request = TranslationRequest(
        [RequestText(text, glossaries=terms) for text in texts],
        config,
        owner_of(request),
        same_language_is_copied=True,
    )
    results = await service(request).translate(translation_request)

    def shaped_like_q(values: list[Any]) -> Any:
        return values[0] if isinstance(parsed.q, str) else values

    hypotheses = [result.hypotheses for result in results]
    answer = LibreTranslateReply(shaped_like_q([best.text for best, *_ in hypotheses]))
    if parsed.source.lower() == AUTO:
        answer.detected_language = shaped_like_q(
            [detected_language(result.detected) for result in results if result.detected]
        )
    if alternatives:
        answer.alternatives = shaped_like_q([[other.text for other in others] for _, *others in hypotheses])
    return reply(answer)


async def languages(request: Request) -> HTTPResponse:
    """Each language, and the ones it is translated into."""
    router = service(request).router()
    return reply([Language(code, english_name(code), list(router.targets(code))) for code in router.languages()])


async def detect_language(request: Request) -> HTTPResponse:
    """The likeliest languages, whether or not they are served."""
    fields = await authorized_parameters(request, "api_key")
    parsed = validate(fields, DetectRequest, "The request")
    best, *others = detect_languages(parsed.q, service(request).router().languages())
    likely = [best, *(other for other in others if other.confidence >= LEAST_LISTED_CONFIDENCE)]
    return reply([detected_language(detection) for detection in likely[:DETECTIONS_LISTED]])


async def settings(request: Request) -> HTTPResponse:
    """What a client's user interface needs to know."""
    default_model = service(request).router().description(None)
    has_keys = bool(request.app.ctx.options.api_keys)
    pair = {"source": default_model.source, "target": default_model.target}
    return reply(
        {
            "charLimit": limits.CHARACTERS,
            "frontendTimeout": TYPING_PAUSE_MS,
            "apiKeys": has_keys,
            "keyRequired": has_keys,
            "suggestions": False,
            "filesTranslation": True,
            "supportedFilesFormat": [f".{suffix}" for suffix in SUFFIXES],
            "language": {side: {"code": code, "name": english_name(code)} for side, code in pair.items()},
        }
    )


async def refuse_suggestion(request: Request) -> HTTPResponse:
    raise Forbidden("This server takes no suggestions.")


def detected_language(detection: Detection) -> DetectedLanguage:
    return DetectedLanguage(round(100 * detection.confidence, 1), detection.language)


ROUTES = [
    Route("GET", "/languages", languages, ERRORS, cors=True, replies=(list[Language],)),
    Route(
        "POST",
        "/detect",
        detect_language,
        ERRORS,
        cors=True,
        requests=(DetectRequest,),
        example={"q": "Das Wetter ist heute schön."},
        replies=(list[DetectedLanguage],),
        statuses=(400, 403, 503),
    ),
    Route("GET", "/frontend/settings", settings, ERRORS, cors=True, replies=(dict,)),
    Route("POST", "/suggest", refuse_suggestion, ERRORS),
]
