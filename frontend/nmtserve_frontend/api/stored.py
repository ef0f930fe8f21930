"""Finds the stored glossaries that a request names."""

import re
from collections.abc import Sequence

from sanic import Request

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput
from nmtserve_frontend.access import glossary_owner
from nmtserve_frontend.api.wire import database
from nmtserve_frontend.core.glossaries import StoredTerms, stored_terms
from nmtserve_frontend.store import glossaries
from nmtserve_frontend.store.glossaries import StoredGlossary

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


async def terms_by_id(request: Request, ids: Sequence[str]) -> StoredTerms | None:
    return stored_terms(database(request), await glossaries_by_id(request, ids)) if ids else None


async def glossaries_by_id(request: Request, ids: Sequence[str]) -> list[StoredGlossary]:
    """They are looked up each time, as another frontend may have changed them."""
    if len(ids) > limits.GLOSSARIES_AT_ONCE:
        raise InvalidInput(f"A translation may use up to {limits.GLOSSARIES_AT_ONCE} stored glossaries.")
    return [await database(request).read(glossaries.get, await glossary_owner(request), valid_id(each)) for each in ids]


def valid_id(given: str) -> str:
    if not UUID.fullmatch(glossary := given.strip().lower()):
        raise InvalidInput("That is not a glossary's id, which is a UUID.")
    return glossary
