"""The HTTP routes: one thin module or package for each wire format, and what they share.

The wire formats are `rest` (the native one), `libretranslate`, `deepl` and `v2`; `translate` chooses between the first
two. They and `management` each list their handlers as `route.Route`s, from which `openapi` builds its document.

A request comes in through `body` and `parameters`, or `upload` if it has a file; `forms` parses forms for both. A
handler finds the service and the store through `context`, uses `glossaries` and `documents` for what is stored, and
answers through `replies` or `download`.
"""
