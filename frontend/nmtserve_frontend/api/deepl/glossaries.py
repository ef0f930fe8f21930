"""DeepL's glossary routes. Version 2 of its API knows only glossaries with one dictionary, and version 3 knows all."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any

from msgspec import Meta, Struct
from sanic import HTTPResponse, Request, empty, text

from nmtserve.contract.errors import InvalidInput, NotFound
from nmtserve.contract.json_input import validate
from nmtserve_frontend.access import glossary_owner
from nmtserve_frontend.api.context import database
from nmtserve_frontend.api.deepl.entries import (
    DictionaryEntries,
    DictionaryPair,
    as_tsv,
    nest_dictionaries,
    read_dictionaries,
)
from nmtserve_frontend.api.deepl.fields import ERRORS, authorized_fields
from nmtserve_frontend.api.glossaries import glossary_by_id, parse_glossary_id
from nmtserve_frontend.api.parameters import run_parser
from nmtserve_frontend.api.replies import reply
from nmtserve_frontend.api.route import Route
from nmtserve_frontend.store import glossaries
from nmtserve_frontend.store.glossaries import Dictionary, GlossaryChange, StoredGlossary

TSV = "text/tab-separated-values"
GlossaryName = Annotated[str, Meta(min_length=1, max_length=1024, pattern=r"^[^\x00]+$")]


class NewGlossary(Struct):
    name: GlossaryName
    dictionaries: list[DictionaryEntries] = []


class NewSingleGlossary(DictionaryEntries, kw_only=True):
    name: GlossaryName


class GlossaryEdit(Struct):
    name: GlossaryName | None = None
    dictionaries: list[DictionaryEntries] | None = None


async def create_v3(request: Request) -> HTTPResponse:
    """Store a glossary with a dictionary for each pair of languages."""
    parsed = await read_request(request, NewGlossary)
    glossary = await save(request, name=parsed.name, dictionaries=parsed.dictionaries)
    return reply(glossary_json_v3(glossary), 201)


async def create_v2(request: Request) -> HTTPResponse:
    """Store a glossary for one pair of languages."""
    parsed = await read_request(request, NewSingleGlossary)
    glossary = await save(request, name=parsed.name, dictionaries=[parsed])
    return reply(glossary_json_v2(glossary), 201)


async def list_v3(request: Request) -> HTTPResponse:
    """This key's glossaries, oldest first."""
    owned = await find_owned(request)
    return reply({"glossaries": [glossary_json_v3(glossary) for glossary in owned]})


async def list_v2(request: Request) -> HTTPResponse:
    """This key's glossaries that have one dictionary."""
    owned = await find_owned(request)
    return reply({"glossaries": [glossary_json_v2(glossary) for glossary in owned if len(glossary.dictionaries) == 1]})


async def describe_v3(request: Request, glossary_id: str) -> HTTPResponse:
    """A glossary's name and dictionaries."""
    return reply(glossary_json_v3(await find_glossary(request, glossary_id)))


async def describe_v2(request: Request, glossary_id: str) -> HTTPResponse:
    """A glossary's name and languages."""
    return reply(glossary_json_v2(await find_glossary(request, glossary_id)))


async def entries_v3(request: Request, glossary_id: str) -> HTTPResponse:
    """A dictionary's entries."""
    dictionary = await find_dictionary(request, glossary_id)
    entries = {"entries": await read_tsv(request, dictionary), "entries_format": "tsv"}
    return reply({"dictionaries": [pair_json(dictionary) | entries]})


async def entries_v2(request: Request, glossary_id: str) -> HTTPResponse:
    """A glossary's entries."""
    dictionary = only_dictionary(await find_glossary(request, glossary_id))
    return text(await read_tsv(request, dictionary), content_type=f"{TSV}; charset=utf-8")


async def edit(request: Request, glossary_id: str) -> HTTPResponse:
    """Rename a glossary, or add entries to its dictionaries."""
    parsed = await read_request(request, GlossaryEdit)
    glossary = await save(request, glossary_id, name=parsed.name, dictionaries=parsed.dictionaries or [])
    return reply(glossary_json_v3(glossary))


async def replace_dictionary(request: Request, glossary_id: str) -> HTTPResponse:
    """Add a dictionary, or replace it."""
    parsed = await read_request(request, DictionaryEntries)
    glossary = await save(request, glossary_id, dictionaries=[parsed], replaces=True)
    return reply(dictionary_json(dictionary_of(glossary, parsed)))


async def delete(request: Request, glossary_id: str) -> HTTPResponse:
    """Delete a glossary."""
    await authorized_fields(request)
    owner = await glossary_owner(request)
    await database(request).write(glossaries.delete, owner, parse_glossary_id(glossary_id))
    return empty()


async def delete_dictionary(request: Request, glossary_id: str) -> HTTPResponse:
    """Delete a dictionary."""
    dictionary = await find_dictionary(request, glossary_id)
    await database(request).write(glossaries.delete_dictionary, dictionary)
    return empty()


async def read_request[T](request: Request, request_type: type[T]) -> T:
    """Check the request's key, and return its validated fields."""
    fields = nest_dictionaries(await authorized_fields(request))
    return validate(fields, request_type, "The request")


async def save(
    request: Request,
    glossary_id: str | None = None,
    *,
    name: str | None = None,
    dictionaries: Sequence[DictionaryEntries],
    replaces: bool = False,
) -> StoredGlossary:
    """Change a glossary, or create one if there is no id."""
    owner = await glossary_owner(request)
    quota_bytes = request.app.ctx.options.store.most_bytes
    terms = await run_parser(request, lambda: read_dictionaries(dictionaries))
    change = GlossaryChange(name, terms, replaces)
    if glossary_id is None:
        return await database(request).write(glossaries.create, owner, change, quota_bytes)
    return await database(request).write(glossaries.update, owner, parse_glossary_id(glossary_id), change, quota_bytes)


async def find_owned(request: Request) -> list[StoredGlossary]:
    """Check the request's key, and return all its glossaries."""
    await authorized_fields(request)
    return await database(request).read(glossaries.list_owned, await glossary_owner(request))


async def find_glossary(request: Request, glossary_id: str) -> StoredGlossary:
    """Check the request's key, and return one of its glossaries."""
    await authorized_fields(request)
    return await glossary_by_id(request, glossary_id)


async def find_dictionary(request: Request, glossary_id: str) -> Dictionary:
    """Return a glossary's dictionary for the languages that the request names."""
    glossary = await find_glossary(request, glossary_id)
    return dictionary_of(glossary, await read_request(request, DictionaryPair))


async def read_tsv(request: Request, dictionary: Dictionary) -> str:
    terms_json = await database(request).read(glossaries.read_terms, dictionary)
    return await asyncio.to_thread(as_tsv, terms_json)


def dictionary_of(glossary: StoredGlossary, pair: DictionaryPair) -> Dictionary:
    for dictionary in glossary.dictionaries:
        if (dictionary.source, dictionary.target) == pair.codes:
            return dictionary
    raise NotFound(f"The glossary has no dictionary from {' to '.join(pair.codes)}.")


def only_dictionary(glossary: StoredGlossary) -> Dictionary:
    if len(glossary.dictionaries) != 1:
        raise InvalidInput(f"The glossary has {len(glossary.dictionaries)} dictionaries. Use /v3/glossaries.")
    return glossary.dictionaries[0]


def pair_json(dictionary: Dictionary) -> dict[str, Any]:
    return {"source_lang": dictionary.source, "target_lang": dictionary.target}


def dictionary_json(dictionary: Dictionary) -> dict[str, Any]:
    return pair_json(dictionary) | {"entry_count": dictionary.entry_count}


def common_json(glossary: StoredGlossary) -> dict[str, Any]:
    """Return the fields that a glossary has in both versions of the API."""
    # DeepL's Python client needs the fraction of a second.
    created = datetime.fromtimestamp(glossary.created, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    return {"glossary_id": glossary.id, "name": glossary.name, "creation_time": created}


def glossary_json_v3(glossary: StoredGlossary) -> dict[str, Any]:
    return common_json(glossary) | {"dictionaries": list(map(dictionary_json, glossary.dictionaries))}


def glossary_json_v2(glossary: StoredGlossary) -> dict[str, Any]:
    return common_json(glossary) | dictionary_json(only_dictionary(glossary)) | {"ready": True}


def route(method: str, path: str, handler: Any, answer: Any = dict, **details: Any) -> Route:
    """Return a route with the errors that all glossary routes have."""
    return Route(method, path, handler, ERRORS, replies=(answer,), statuses=(400, 403, 404, 413, 456, 503), **details)


V2_GLOSSARY = "/v2/glossaries/<glossary_id>"
V3_GLOSSARY = "/v3/glossaries/<glossary_id>"
V3_DICTIONARIES = f"{V3_GLOSSARY}/dictionaries"
EXAMPLE_PAIR = {"source_lang": "en", "target_lang": "de"}
EXAMPLE_DICTIONARY = {**EXAMPLE_PAIR, "entries": "door\tPforte", "entries_format": "tsv"}
EXAMPLE_V2 = {"name": "Example", **EXAMPLE_DICTIONARY}
EXAMPLE_V3 = {"name": "Example", "dictionaries": [EXAMPLE_DICTIONARY]}
ROUTES = [
    route("POST", "/v3/glossaries", create_v3, requests=(NewGlossary,), example=EXAMPLE_V3, success=201),
    route("GET", "/v3/glossaries", list_v3),
    route("GET", V3_GLOSSARY, describe_v3),
    route("GET", f"{V3_GLOSSARY}/entries", entries_v3, query=EXAMPLE_PAIR),
    route("PATCH", V3_GLOSSARY, edit, requests=(GlossaryEdit,), example=EXAMPLE_V3),
    route("PUT", V3_DICTIONARIES, replace_dictionary, requests=(DictionaryEntries,), example=EXAMPLE_DICTIONARY),
    route("DELETE", V3_DICTIONARIES, delete_dictionary, answer=None, query=EXAMPLE_PAIR, success=204),
    route("DELETE", V3_GLOSSARY, delete, answer=None, success=204),
    route("POST", "/v2/glossaries", create_v2, requests=(NewSingleGlossary,), example=EXAMPLE_V2, success=201),
    route("GET", "/v2/glossaries", list_v2),
    route("GET", V2_GLOSSARY, describe_v2),
    route("GET", f"{V2_GLOSSARY}/entries", entries_v2, answer=TSV),
    route("DELETE", V2_GLOSSARY, delete, answer=None, success=204),
]
