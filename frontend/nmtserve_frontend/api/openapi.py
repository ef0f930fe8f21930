"""The OpenAPI document, made from the types that validate requests and shape replies."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import msgspec
from sanic import HTTPResponse, Request

from nmtserve_frontend.api.replies import reply
from nmtserve_frontend.api.route import Route

JSON = "application/json"
MULTIPART = "multipart/form-data"
PATH_VARIABLE = re.compile(r"<(\w+)>")  # <glossary_id>
STATUS_MEANINGS = {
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
    return reply(request.app.ctx.openapi_document())


def build_document(sections: Mapping[str, Sequence[Route]]) -> dict[str, Any]:
    """Return the document for the routes that declare their replies. Each section's name is a tag."""
    schemas: dict[str, Any] = {}
    paths: dict[str, dict[str, Any]] = defaultdict(dict)
    for tag, routes in sections.items():
        for route in routes:
            if not route.replies:
                continue
            path = PATH_VARIABLE.sub(r"{\1}", route.path)
            for method in route.methods.split():
                paths[path][method.lower()] = describe_operation(route, tag, schemas)

    return {
        "openapi": "3.1.0",
        "info": {"title": "nmtserve", "version": version("nmtserve")},
        "paths": paths,
        "security": [{}, {"key": []}],
        "components": {"schemas": schemas, "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    }


def describe_operation(route: Route, tag: str, schemas: dict[str, Any]) -> dict[str, Any]:
    """Return a route's entry, and collect the schemas of its types in `schemas`."""
    error_types = (route.errors.body, route.other_error) if route.other_error else (route.errors.body,)
    types_by_status = {route.success: route.replies} | dict.fromkeys(route.statuses, error_types)
    operation: dict[str, Any] = {
        "tags": [tag],
        "summary": route.handler.__doc__,
        "parameters": describe_parameters(route),
        "responses": {
            str(status): {"description": STATUS_MEANINGS[status], "content": describe_content(types, schemas)}
            for status, types in types_by_status.items()
        },
    }
    if route.requests:
        operation["requestBody"] = describe_request_body(route, schemas)
    return operation


def describe_parameters(route: Route) -> list[dict[str, Any]]:
    locations = dict.fromkeys(PATH_VARIABLE.findall(route.path), "path") | dict.fromkeys(route.query, "query")
    parameters = []
    for name, location in locations.items():
        parameter = {"name": name, "in": location, "required": location == "path", "schema": {"type": "string"}}
        if example := route.query.get(name):
            parameter["example"] = example
        parameters.append(parameter)
    return parameters


def describe_request_body(route: Route, schemas: dict[str, Any]) -> dict[str, Any]:
    media_type = MULTIPART if route.uploads else JSON
    content = describe_content(route.requests, schemas, media_type)
    if route.example is not None:
        content[media_type]["example"] = route.example
    if route.uploads:
        add_field_examples(schemas[route.requests[0].__name__], route.example)
    return {"required": None not in route.requests, "content": content}


def describe_content(types: tuple[Any, ...], schemas: dict[str, Any], media_type: str = JSON) -> dict[str, Any]:
    """Describe a body that has one of `types`, which are as in `Route.replies`."""
    if types == (None,):
        return {}
    if isinstance(types[0], str):
        return {named_media_type: {} for named_media_type in types}

    choices, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    schemas.update(components)
    schema = {"anyOf": choices} if len(choices) > 1 else choices[0]
    return {media_type: {"schema": schema}}


def add_field_examples(form_schema: dict[str, Any], example: dict[str, str]) -> None:
    """Give each field of a form an example, as the API browser would send "null" for one that has none."""
    for name, field in form_schema["properties"].items():
        as_string = field if field.get("type") == "string" else {"type": "string"}  # a form has only strings
        form_schema["properties"][name] = as_string | {"examples": [example.get(name, "")]}


ROUTES = [Route("GET", "/openapi.json", openapi)]
