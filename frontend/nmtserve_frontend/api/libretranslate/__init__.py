"""LibreTranslate's API."""

from nmtserve_frontend.api.libretranslate import files, texts

ROUTES = [*texts.ROUTES, *files.ROUTES]
