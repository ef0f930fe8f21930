"""Short names for texts, which are the same however a checkout has saved them."""

import base64
import codecs
import hashlib
from collections.abc import Iterable

DIGEST_BYTES = 6


def digest(content: str | bytes) -> str:
    """Return eight characters that stand for the content."""
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return digest_of_parts([data])


def digest_of_parts(parts: Iterable[bytes]) -> str:
    """Return the digest of the joined parts. Carriage returns and a byte-order mark do not count."""
    hasher = hashlib.sha256()
    for number, part in enumerate(parts):
        content = part if number else part.removeprefix(codecs.BOM_UTF8)
        hasher.update(content.replace(b"\r", b""))
    return base64.urlsafe_b64encode(hasher.digest()[:DIGEST_BYTES]).decode()
