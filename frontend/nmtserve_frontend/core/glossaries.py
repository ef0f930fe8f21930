"""Which of a stored glossary's dictionaries serves a pair of languages."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

import msgspec

from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.languages import closest, plain_code
from nmtserve_frontend.cluster.connection import Terms
from nmtserve_frontend.store.database import Database
from nmtserve_frontend.store.glossaries import Dictionary, StoredGlossary, read_terms

StoredTerms = Callable[[str, str], tuple[Terms, ...]]  # by source and target language; the later wins


def stored_terms(database: Database, glossaries: Sequence[StoredGlossary]) -> StoredTerms:
    """Return a function that gives the glossaries' terms for a pair of languages."""
    terms_by_pair: dict[tuple[str, str], tuple[Terms, ...]] = {}

    def terms_for_pair(source: str, target: str) -> tuple[Terms, ...]:
        if (source, target) not in terms_by_pair:
            terms_by_pair[source, target] = tuple(
                as_terms(dictionary.revision, dictionary.source, partial(database.read, read_terms, dictionary))
                for dictionary in dictionaries_for(glossaries, source, target)
            )
        return terms_by_pair[source, target]

    return terms_for_pair


def as_terms(revision: str, source: str, read: Callable[[], Awaitable[bytes]]) -> Terms:
    """Describe a dictionary for a model. `read` returns its entries as JSON, and is called only if they are needed."""

    async def load() -> bytes:
        return msgspec.json.encode({"source": source, "glossary": msgspec.Raw(await read())})

    return Terms(revision, load)


def dictionaries_for(glossaries: Sequence[StoredGlossary], source: str, target: str) -> list[Dictionary]:
    """Return each glossary's dictionary for a pair, in reverse order, so that the first glossary wins."""
    return [dictionary_for(glossary, source, target) for glossary in reversed(glossaries)]


def dictionary_for(glossary: StoredGlossary, source: str, target: str) -> Dictionary:
    """Return the dictionary that fits a pair best.

    DeepL's clients store `pt` and `zh` for every variant, so any variant will do if the right one is missing.
    """
    plain_pair = (plain_code(source), plain_code(target))
    fitting = [
        dictionary
        for dictionary in glossary.dictionaries
        if (plain_code(dictionary.source), plain_code(dictionary.target)) == plain_pair
    ]
    if not fitting:
        raise InvalidInput(f"No dictionary found for language pair {source} to {target} in the glossary {glossary.id}.")

    best_source = closest(source, tuple(dictionary.source for dictionary in fitting))
    best_target = closest(target, tuple(dictionary.target for dictionary in fitting))
    return max(fitting, key=lambda dictionary: (dictionary.target == best_target, dictionary.source == best_source))
