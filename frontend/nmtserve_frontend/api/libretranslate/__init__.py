"""LibreTranslate's API: `texts` has translation, detection and the lists of languages, and `files` has documents."""

from nmtserve_frontend.api.libretranslate import files, texts

ROUTES = [*texts.ROUTES, *files.ROUTES]
