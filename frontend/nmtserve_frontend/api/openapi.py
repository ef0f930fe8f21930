"""The OpenAPI document, made from the types that validate requests and shape replies."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import msgspec
from sanic import HTTPResponse, Request

from nmtserve_frontend.api.route import Route
from nmtserve_frontend.api.wire import reply

JSON = "application/json"
VARIABLE = re.compile(r"<(\w+)>")
MEANINGS = {
    200: "Done.",
    201: "Created.",
    204: "Deleted.",
    400: "The request is invalid, or no model has its language pair.",
    401: "The key is missing or wrong.",
    403: "The key or the origin is not allowed.",
    404: "There is no such model, glossary or document.",
    413: "The request is past a limit.",
    429: "Too many documents are waiting, or being uploaded.",
    456: "The store has no more room for this key.",
    500: "A model failed.",
    503: "The model is unloaded, loading or overloaded, Triton or the store is down, or the document is not ready.",
    504: "The translation timed out.",
}


async def openapi(request: Request) -> HTTPResponse:
    return reply(request.app.ctx.document())


def document(sections: Mapping[str, Sequence[Route]]) -> dict[str, Any]:
    schemas: dict[str, Any] = {}

    def content(types: tuple[Any, ...], media_type: str = JSON, **more: Any) -> dict[str, Any]:
        if types == (None,) or isinstance(types[0], str):
            return {own: {} for own in types if own}
        choices, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
        schemas.update(components)
        return {media_type: {"schema": {"anyOf": choices} if len(choices) > 1 else choices[0], **more}}

    def describe(route: Route, tag: str) -> dict[str, Any]:
        errors = tuple(filter(None, (route.errors.body, route.other_error)))
        bodies = {route.success: route.replies} | dict.fromkeys(route.statuses, errors)
        names = dict.fromkeys(VARIABLE.findall(route.path), "path") | dict.fromkeys(route.query, "query")
        operation: dict[str, Any] = {
            "tags": [tag],
            "summary": route.handler.__doc__,
            "parameters": [
                {"name": name, "in": place, "required": place == "path", "schema": {"type": "string"}}
                | ({"example": route.query[name]} if route.query.get(name) else {})
                for name, place in names.items()
            ],
            "responses": {
                str(status): {"description": MEANINGS[status], "content": content(types)}
                for status, types in bodies.items()
            },
        }
        if route.requests:
            example = {} if route.example is None else {"example": route.example}
            body = content(route.requests, "multipart/form-data" if route.uploads else JSON, **example)
            if route.uploads:
                fill_in(schemas[route.requests[0].__name__], route.example)
            operation["requestBody"] = {"required": None not in route.requests, "content": body}
        return operation

    paths: dict[str, dict[str, Any]] = defaultdict(dict)
    for tag, routes in sections.items():
        for route in (route for route in routes if route.replies):
            operations = {method.lower(): describe(route, tag) for method in route.methods.split()}
            paths[VARIABLE.sub(r"{\1}", route.path)] |= operations
    return {
        "openapi": "3.1.0",
        "info": {"title": "nmtserve", "version": version("nmtserve")},
        "paths": paths,
        "security": [{}, {"key": []}],
        "components": {"schemas": schemas, "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    }


def fill_in(form: dict[str, Any], example: dict[str, str]) -> None:
    """The API browser takes a form's example field by field, and would send "null" for one that has none."""
    for name, field in form["properties"].items():
        text = field if field.get("type") == "string" else {"type": "string"}  # as all of a form is
        form["properties"][name] = text | {"examples": [example.get(name, "")]}


ROUTES = [Route("GET", "/openapi.json", openapi)]
