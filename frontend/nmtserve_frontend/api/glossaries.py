"""Finds the stored glossaries that a request names."""

import re
from collections.abc import Sequence

from sanic import Request

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput
from nmtserve_frontend.access import glossary_owner
from nmtserve_frontend.api.context import database
from nmtserve_frontend.core.glossaries import StoredTerms, stored_terms
from nmtserve_frontend.store import glossaries
from nmtserve_frontend.store.glossaries import StoredGlossary

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


async def terms_by_id(request: Request, ids: Sequence[str]) -> StoredTerms | None:
    """Return a function that gives the named glossaries' terms for a pair of languages, or None if none is named."""
    if not ids:
        return None
    return stored_terms(database(request), await glossaries_by_id(request, ids))


async def glossaries_by_id(request: Request, ids: Sequence[str]) -> list[StoredGlossary]:
    if len(ids) > limits.GLOSSARIES_AT_ONCE:
        raise InvalidInput(f"A translation may use up to {limits.GLOSSARIES_AT_ONCE} stored glossaries.")
    return [await glossary_by_id(request, glossary_id) for glossary_id in ids]


async def glossary_by_id(request: Request, glossary_id: str) -> StoredGlossary:
    """Look up one of the caller's glossaries. Nothing is cached, as another frontend may have changed it."""
    owner = await glossary_owner(request)
    return await database(request).read(glossaries.get, owner, parse_glossary_id(glossary_id))


def parse_glossary_id(given: str) -> str:
    """Return an id as the store spells it."""
    glossary_id = given.strip().lower()
    if not UUID.fullmatch(glossary_id):
        raise InvalidInput("That is not a glossary's id, which is a UUID.")
    return glossary_id
