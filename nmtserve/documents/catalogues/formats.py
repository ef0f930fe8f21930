"""Which module reads a catalogue."""

import re
from collections.abc import Callable
from functools import partial

import webencodings

from nmtserve.contract import limits
from nmtserve.contract.errors import TooLarge
from nmtserve.documents.catalogues.android import read_android
from nmtserve.documents.catalogues.catalogue import Catalogue
from nmtserve.documents.catalogues.gettext import read_gettext
from nmtserve.documents.catalogues.json_strings import read_json
from nmtserve.documents.catalogues.xliff import read_xliff
from nmtserve.documents.encoding import as_utf8

CATALOGUE_READERS: dict[str, Callable[[Catalogue, bytes, bytes | None], None]] = {
    "po": read_gettext,
    "xliff": read_xliff,
    "android": read_android,
    "json": read_json,
    "arb": partial(read_json, is_arb=True),
}
BILINGUAL = "po", "xliff"  # these hold their source, so they can be translated in place
ROOTS = {"xliff": "xliff", "resources": "android"}


def read_catalogue(catalogue: Catalogue, file_format: str, data: bytes, existing: bytes | None) -> Catalogue:
    """`existing` is the output of an earlier run, if there is one."""
    if max(len(data), len(existing or b"")) > limits.CATALOGUE_BYTES:
        raise TooLarge(f"It is larger than the limit of {limits.CATALOGUE_BYTES:,} bytes.")
    existing = as_utf8(existing, file_format) if existing and existing.strip() else None
    CATALOGUE_READERS[file_format](catalogue, as_utf8(data, file_format), existing)
    return catalogue


def catalogue_in_xml(start: bytes) -> str | None:
    text, _ = webencodings.decode(start, "utf-8")
    root = re.search(r"<(?:\w+:)?(\w+)", re.sub(r"<!--.*?(?:-->|\Z)", "", text, flags=re.S))
    return ROOTS.get(root[1]) if root else None
