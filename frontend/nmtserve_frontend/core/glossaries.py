"""Which of a stored glossary's dictionaries serves a pair of languages."""

from collections.abc import Awaitable, Callable, Sequence

import msgspec

from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.languages import closest, plain_code
from nmtserve_frontend.cluster.connection import Terms
from nmtserve_frontend.store.database import Database
from nmtserve_frontend.store.glossaries import Dictionary, StoredGlossary, terms_of

StoredTerms = Callable[[str, str], tuple[Terms, ...]]  # by source and target language; the later wins


def stored_terms(database: Database, glossaries: Sequence[StoredGlossary]) -> StoredTerms:
    def terms(dictionary: Dictionary) -> Terms:
        return as_terms(dictionary.revision, dictionary.source, lambda: database.read(terms_of, dictionary))

    found: dict[tuple[str, str], tuple[Terms, ...]] = {}

    def for_pair(source: str, target: str) -> tuple[Terms, ...]:
        if (source, target) not in found:
            found[source, target] = tuple(map(terms, dictionaries_for(glossaries, source, target)))
        return found[source, target]

    return for_pair


def as_terms(revision: str, source: str, read: Callable[[], Awaitable[bytes]]) -> Terms:
    async def load() -> bytes:
        return msgspec.json.encode({"source": source, "glossary": msgspec.Raw(await read())})

    return Terms(revision, load)


def dictionaries_for(glossaries: Sequence[StoredGlossary], source: str, target: str) -> list[Dictionary]:
    """In reverse, so that the first glossary wins."""
    return [dictionary_for(glossary, source, target) for glossary in reversed(glossaries)]


def dictionary_for(glossary: StoredGlossary, source: str, target: str) -> Dictionary:
    """DeepL's clients store `pt` and `zh` for every variant, so any variant will do if the right one is missing."""
    pair = plain_code(source), plain_code(target)
    fitting = [each for each in glossary.dictionaries if (plain_code(each.source), plain_code(each.target)) == pair]
    if not fitting:
        raise InvalidInput(f"No dictionary found for language pair {source} to {target} in the glossary {glossary.id}.")
    best_source = closest(source, tuple(each.source for each in fitting))
    best_target = closest(target, tuple(each.target for each in fitting))
    return min(fitting, key=lambda each: (each.target != best_target, each.source != best_source))
