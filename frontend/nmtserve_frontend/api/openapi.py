"""The OpenAPI document, made from the types that validate requests and shape replies."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import msgspec
from sanic import HTTPResponse, Request

from nmtserve_frontend.api.route import Route
from nmtserve_frontend.api.wire import reply

MEANINGS = {
    200: "Done.",
    400: "The request is invalid, or no model has its language pair.",
    401: "The key is missing or wrong.",
    403: "The key or the origin is not allowed.",
    404: "There is no such model.",
    413: "The request is past a limit.",
    500: "A model failed.",
    503: "The model is unloaded, loading or overloaded, or Triton is down.",
    504: "The translation timed out.",
}


async def openapi(request: Request) -> HTTPResponse:
    return reply(request.app.ctx.document())


def document(sections: Mapping[str, Sequence[Route]]) -> dict[str, Any]:
    schemas: dict[str, Any] = {}

    def content(types: tuple[Any, ...]) -> dict[str, Any]:
        choices, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
        schemas.update(components)
        return {"application/json": {"schema": {"anyOf": choices} if len(choices) > 1 else choices[0]}}

    def describe(route: Route, tag: str) -> dict[str, Any]:
        errors = tuple(filter(None, (route.errors.body, route.other_error)))
        bodies = {200: route.replies} | dict.fromkeys(route.statuses, errors)
        operation: dict[str, Any] = {
            "tags": [tag],
            "summary": route.handler.__doc__,
            "parameters": [{"name": name, "in": "query", "schema": {"type": "string"}} for name in route.query],
            "responses": {
                str(status): {"description": MEANINGS[status], "content": content(types)}
                for status, types in bodies.items()
            },
        }
        if route.requests:
            operation["requestBody"] = {"required": None not in route.requests, "content": content(route.requests)}
        return operation

    paths = {
        route.path: {method.lower(): describe(route, tag) for method in route.methods.split()}
        for tag, routes in sections.items()
        for route in routes
        if route.replies
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "nmtserve", "version": version("nmtserve")},
        "paths": paths,
        "security": [{}, {"key": []}],
        "components": {"schemas": schemas, "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    }


ROUTES = [Route("GET", "/openapi.json", openapi)]
