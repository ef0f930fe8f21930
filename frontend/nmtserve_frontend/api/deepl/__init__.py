"""DeepL's API."""

from nmtserve_frontend.api.deepl import documents, glossaries, languages, texts

ROUTES = [*texts.ROUTES, *languages.ROUTES, *glossaries.ROUTES, *documents.ROUTES]
