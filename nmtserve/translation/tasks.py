"""The tasks that a request is cut into. Each runs in one place, inline or in a worker, and does all it can there."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from msgspec import Struct

from nmtserve.engine.numbering import NumberedJob, NumberedResult
from nmtserve.translation.context import ModelContext
from nmtserve.translation.finish.finished import FinishedBlock
from nmtserve.translation.render.replies import Reply, render
from nmtserve.translation.retry_loop import translate_blocks
from nmtserve.translation.source import Source
from nmtserve.translation.split.batches import Split, split
from nmtserve.translation.split.blocks import Block
from nmtserve.translation.workers.payload import Payload

LIGHT_WEIGHT = 10_000  # anything heavier could hold up whatever shares its process
SMALL_SENTENCES = 8  # a request with more is bulk

# Takes whether the request is bulk, and jobs. It leads to the model's one queue, from any process.
ToQueue = Callable[[bool, list[NumberedJob]], Awaitable[list[list[NumberedResult]]]]


class Translated(Struct):
    """The replies to some texts, with counts for the model's statistics."""

    replies: list[Reply]
    sentences: int
    retries: int


def is_bulk(sentences: int) -> bool:
    return sentences > SMALL_SENTENCES


def is_light(texts: Split) -> bool:
    return max(texts.outlines.weight, texts.weight) <= LIGHT_WEIGHT


async def translate_request(
    context: ModelContext, to_queue: ToQueue, sources: Sequence[Source], align: bool
) -> Translated | Split:
    """Do all of a light request. One that turns out to be heavy is only split."""
    texts = split(context, sources, align)
    if not is_light(texts):
        return texts
    return await translate_texts(context, to_queue, texts, is_bulk(texts.sentences))


async def translate_texts(context: ModelContext, to_queue: ToQueue, texts: Split, bulk: bool) -> Translated:
    """Do all that follows the split, for texts that are light together."""
    blocks = [block for batch in texts.batches for block in batch.open()]
    finished, retries = await translate_blocks(context.codec, partial(to_queue, bulk), blocks)
    replies = render(context, texts.outlines, [Payload(finished, weight=0)])
    return Translated(replies, texts.sentences, retries)


async def translate_batch(
    context: ModelContext, to_queue: ToQueue, batch: Payload[list[Block]], bulk: bool
) -> tuple[Payload[list[FinishedBlock]], int]:
    """Return the finished blocks of one batch of heavy texts, and how many retries they took."""
    finished, retries = await translate_blocks(context.codec, partial(to_queue, bulk), batch.open())
    return Payload(finished, weight=0), retries
