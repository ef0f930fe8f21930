"""Which jobs are small. A zip of a few kilobytes can hold a million paragraphs, so its unpacked size counts too."""

import asyncio
from collections.abc import Sequence

from nmtserve.documents.package import unpacked_size
from nmtserve_frontend.store.jobs import DocumentJob

SMALL_BYTES = 256 * 1024
SMALL_UNPACKED_BYTES = 2 * 1024 * 1024  # the styles of an empty docx can take 800 kB


async def measure_unpacked(parts: Sequence[bytes]) -> int | None:
    """Return the bytes that an upload unpacks to, or None if it is large as it is."""
    if sum(map(len, parts)) > SMALL_BYTES:
        return None
    return await asyncio.to_thread(unpacked_size, b"".join(parts), SMALL_UNPACKED_BYTES)


def is_small(job: DocumentJob) -> bool:
    """Whether a waiting job is small. One that an earlier release has stored has no unpacked size."""
    return job.size <= SMALL_BYTES and (job.characters or 0) <= SMALL_UNPACKED_BYTES
