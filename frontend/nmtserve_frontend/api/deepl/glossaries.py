"""Stored glossaries. Version 2 knows those with one dictionary, and version 3 all."""

import asyncio
from datetime import UTC, datetime
from typing import Annotated, Any

from msgspec import Meta, Struct
from sanic import HTTPResponse, Request, empty, text

from nmtserve.contract.errors import InvalidInput, NotFound
from nmtserve.contract.json_input import validate
from nmtserve_frontend.access import glossary_owner
from nmtserve_frontend.api.deepl.entries import DictionaryEntries, Pair, as_tsv, read_dictionaries, with_dictionaries
from nmtserve_frontend.api.deepl.fields import ERRORS, fields_of
from nmtserve_frontend.api.route import Route
from nmtserve_frontend.api.stored import glossaries_by_id, valid_id
from nmtserve_frontend.api.wire import database, parsed, reply
from nmtserve_frontend.store import glossaries
from nmtserve_frontend.store.glossaries import Change, Dictionary, StoredGlossary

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


async def create(request: Request) -> HTTPResponse:
    """Store a glossary with a dictionary for each pair of languages."""
    asked = await read(request, NewGlossary)
    return reply(described(await store(request, None, asked.name, asked.dictionaries)), 201)


async def create_single(request: Request) -> HTTPResponse:
    """Store a glossary for one pair of languages."""
    asked = await read(request, NewSingleGlossary)
    return reply(described_single(await store(request, None, asked.name, [asked])), 201)


async def list_all(request: Request) -> HTTPResponse:
    """This key's glossaries, oldest first."""
    return reply({"glossaries": list(map(described, await owned(request)))})


async def list_single(request: Request) -> HTTPResponse:
    """This key's glossaries that have one dictionary."""
    return reply(
        {"glossaries": [described_single(each) for each in await owned(request) if len(each.dictionaries) == 1]}
    )


async def describe(request: Request, glossary_id: str) -> HTTPResponse:
    """A glossary's name and dictionaries."""
    return reply(described(await named(request, glossary_id)))


async def describe_single(request: Request, glossary_id: str) -> HTTPResponse:
    """A glossary's name and languages."""
    return reply(described_single(await named(request, glossary_id)))


async def entries(request: Request, glossary_id: str) -> HTTPResponse:
    """A dictionary's entries."""
    dictionary = await named_dictionary(request, glossary_id)
    return reply(
        {
            "dictionaries": [
                languages_of(dictionary) | {"entries": await tsv_of(request, dictionary), "entries_format": "tsv"}
            ]
        }
    )


async def entries_single(request: Request, glossary_id: str) -> HTTPResponse:
    """A glossary's entries."""
    return text(
        await tsv_of(request, only_dictionary(await named(request, glossary_id))), content_type=f"{TSV}; charset=utf-8"
    )


async def edit(request: Request, glossary_id: str) -> HTTPResponse:
    """Rename a glossary, or add entries to its dictionaries."""
    asked = await read(request, GlossaryEdit)
    return reply(described(await store(request, glossary_id, asked.name, asked.dictionaries or [])))


async def replace_dictionary(request: Request, glossary_id: str) -> HTTPResponse:
    """Add a dictionary, or replace it."""
    asked = await read(request, DictionaryEntries)
    return reply(counted(dictionary_of(await store(request, glossary_id, None, [asked], replaces=True), asked)))


async def delete(request: Request, glossary_id: str) -> HTTPResponse:
    """Delete a glossary."""
    await fields_of(request)
    await database(request).write(glossaries.delete, await glossary_owner(request), valid_id(glossary_id))
    return empty()


async def delete_dictionary(request: Request, glossary_id: str) -> HTTPResponse:
    """Delete a dictionary."""
    await database(request).write(glossaries.delete_dictionary, await named_dictionary(request, glossary_id))
    return empty()


async def read[T](request: Request, kind: type[T]) -> T:
    return validate(with_dictionaries(await fields_of(request)), kind, "The request")


async def store(
    request: Request, glossary_id: str | None, name: str | None, sent: list[DictionaryEntries], replaces: bool = False
) -> StoredGlossary:
    owner, room = await glossary_owner(request), request.app.ctx.options.store.most_bytes
    change = Change(name, await parsed(request, lambda: read_dictionaries(sent)), replaces)
    if glossary_id is None:
        return await database(request).write(glossaries.create, owner, change, room)
    return await database(request).write(glossaries.change, owner, valid_id(glossary_id), change, room)


async def owned(request: Request) -> list[StoredGlossary]:
    await fields_of(request)
    return await database(request).read(glossaries.listed, await glossary_owner(request))


async def named(request: Request, glossary_id: str) -> StoredGlossary:
    await fields_of(request)
    return (await glossaries_by_id(request, [glossary_id]))[0]


async def named_dictionary(request: Request, glossary_id: str) -> Dictionary:
    return dictionary_of(await named(request, glossary_id), await read(request, Pair))


async def tsv_of(request: Request, dictionary: Dictionary) -> str:
    return await asyncio.to_thread(as_tsv, await database(request).read(glossaries.terms_of, dictionary))


def dictionary_of(glossary: StoredGlossary, pair: Pair) -> Dictionary:
    for dictionary in glossary.dictionaries:
        if (dictionary.source, dictionary.target) == pair.codes:
            return dictionary
    raise NotFound(f"The glossary has no dictionary from {' to '.join(pair.codes)}.")


def only_dictionary(glossary: StoredGlossary) -> Dictionary:
    if len(glossary.dictionaries) != 1:
        raise InvalidInput(f"The glossary has {len(glossary.dictionaries)} dictionaries. Use /v3/glossaries.")
    return glossary.dictionaries[0]


def languages_of(dictionary: Dictionary) -> dict[str, Any]:
    return {"source_lang": dictionary.source, "target_lang": dictionary.target}


def counted(dictionary: Dictionary) -> dict[str, Any]:
    return languages_of(dictionary) | {"entry_count": dictionary.entry_count}


def heading(glossary: StoredGlossary) -> dict[str, Any]:
    # DeepL's Python client needs the fraction of a second.
    created = datetime.fromtimestamp(glossary.created, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    return {"glossary_id": glossary.id, "name": glossary.name, "creation_time": created}


def described(glossary: StoredGlossary) -> dict[str, Any]:
    return heading(glossary) | {"dictionaries": list(map(counted, glossary.dictionaries))}


def described_single(glossary: StoredGlossary) -> dict[str, Any]:
    return heading(glossary) | counted(only_dictionary(glossary)) | {"ready": True}


def route(method: str, path: str, handler: Any, replies: Any = dict, **more: Any) -> Route:
    return Route(method, path, handler, ERRORS, replies=(replies,), statuses=(400, 403, 404, 413, 456, 503), **more)


ONE, PAIR = "glossaries/<glossary_id>", {"source_lang": "en", "target_lang": "de"}
DICTIONARY = {**PAIR, "entries": "door\tPforte", "entries_format": "tsv"}
SINGLE, MULTIPLE = {"name": "Example", **DICTIONARY}, {"name": "Example", "dictionaries": [DICTIONARY]}
ROUTES = [
    route("POST", "/v3/glossaries", create, requests=(NewGlossary,), example=MULTIPLE, success=201),
    route("GET", "/v3/glossaries", list_all),
    route("GET", f"/v3/{ONE}", describe),
    route("GET", f"/v3/{ONE}/entries", entries, query=PAIR),
    route("PATCH", f"/v3/{ONE}", edit, requests=(GlossaryEdit,), example=MULTIPLE),
    route("PUT", f"/v3/{ONE}/dictionaries", replace_dictionary, requests=(DictionaryEntries,), example=DICTIONARY),
    route("DELETE", f"/v3/{ONE}/dictionaries", delete_dictionary, None, query=PAIR, success=204),
    route("DELETE", f"/v3/{ONE}", delete, None, success=204),
    route("POST", "/v2/glossaries", create_single, requests=(NewSingleGlossary,), example=SINGLE, success=201),
    route("GET", "/v2/glossaries", list_single),
    route("GET", f"/v2/{ONE}", describe_single),
    route("GET", f"/v2/{ONE}/entries", entries_single, TSV),
    route("DELETE", f"/v2/{ONE}", delete, None, success=204),
]
