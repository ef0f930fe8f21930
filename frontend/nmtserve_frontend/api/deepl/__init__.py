"""DeepL's API.

`texts`, `documents`, `glossaries` and `languages` have the routes. `fields` reads the parameters that they share, and
`entries` reads and writes a glossary's entries.
"""

from nmtserve_frontend.api.deepl import documents, glossaries, languages, texts

ROUTES = [*texts.ROUTES, *languages.ROUTES, *glossaries.ROUTES, *documents.ROUTES]
