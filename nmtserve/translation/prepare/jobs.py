"""From a sentence to a job for the engine."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from nmtserve.contract.detection import is_foreign
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.codec import Codec
from nmtserve.engine.jobs import Job
from nmtserve.engine.tokenizers.base import Tokens
from nmtserve.text.protect import LONGEST_WORD, Span, blank_out, is_plain, merge_spans, unreadable_spans
from nmtserve.text.segments import halve
from nmtserve.text.words import Range
from nmtserve.translation.judge.policy import Attempt, Decode
from nmtserve.translation.prepare.masking import Masked, Presentation, has_prose
from nmtserve.translation.sentence import Sentence

MOST_MARKERS = 9
RETRY_CUTS = 3  # how often a faulty sentence is halved
NO_PREFIX = Tokens("", [], [])
# How many times longer than the source the output may get. A loop runs until then.
FIRST_ROOM, ROOM = 2.5, 4


class Pending(Struct):
    step: Decode
    masked: Masked
    prefix: Tokens
    job: Job


class Progress(Struct):
    """How far a sentence has come. With no attempt, job or halves, it has nothing to translate."""

    sentence: Sentence
    cuts_left: int = RETRY_CUTS
    attempts: tuple[Attempt, ...] = ()
    pending: Pending | None = None
    halves: tuple["Progress", ...] = ()
    is_foreign: bool = False


def prepare(codec: Codec, sentence: Sentence) -> Progress:
    if sentence.prefix:
        if max(len(sentence.text), len(sentence.prefix)) > LONGEST_WORD * sentence.plan.max_length:
            raise too_long(sentence)
        return begin(codec, without_given_spans(protected(codec, sentence)))
    if is_foreign(blank_out(sentence.text, sentence.spans), sentence.plan.languages[0]):
        return Progress(sentence, is_foreign=True)
    # Nearly every sentence is readable as a whole, and its tokens show that at no further cost.
    if is_plain(sentence.text):
        masked = Masked(
            with_joined_spans(sentence, sentence.spans) if sentence.spans else sentence, codec, Presentation()
        )
        if codec.source_vocabulary.has_all(masked.tokens.pieces):
            return begin(codec, masked.sentence, masked=masked)
    return begin(codec, protected(codec, sentence))


def begin(codec: Codec, sentence: Sentence, cuts_left: int = RETRY_CUTS, masked: Masked | None = None) -> Progress:
    if not (sentence.prefix or has_prose(sentence.text, sentence.spans)):
        return Progress(sentence)
    masked = masked or Masked(sentence, codec, Presentation())
    is_too_long = (
        len(masked.tokens.pieces) > sentence.plan.most_tokens or len(masked.spans) + len(masked.terms) > MOST_MARKERS
    )
    if is_too_long and not sentence.prefix and (halves := halve(sentence.text, sentence.spans)):
        return Progress(sentence, halves=begin_halves(codec, sentence, halves, cuts_left))
    return Progress(sentence, cuts_left, pending=order(codec, masked, Decode()))


def begin_halves(codec: Codec, sentence: Sentence, halves: tuple[Range, Range], cuts_left: int) -> tuple[Progress, ...]:
    return tuple(begin(codec, sentence.piece(*half), cuts_left) for half in halves)


def order(codec: Codec, masked: Masked, step: Decode) -> Pending:
    sentence = masked.sentence
    frame, search = sentence.plan.frame, sentence.plan.search
    prefix = codec.target.encode(sentence.prefix.rstrip()) if sentence.prefix else NO_PREFIX
    source, forced = (*frame.before, *masked.tokens.pieces, *frame.after), (*frame.target_start, *prefix.pieces)
    most = sentence.plan.max_length - 1  # the engine may add an end token
    if max(len(source), len(forced) + 1) > most:
        raise too_long(sentence)
    room = ROOM if search.beam_size or step.beam or step.view.hidden else FIRST_ROOM
    free = 1 if sentence.prefix_is_whole else int(room * len(masked.tokens.pieces)) + 10
    if step.beam:
        search = search._replace(beam_size=step.beam, hypotheses=step.beam)
    elif sentence.n_best > 1:
        beam = search.beam_size or (None if sentence.alternatives else sentence.n_best)
        search = search._replace(beam_size=beam, hypotheses=sentence.n_best)
    return Pending(
        step, masked, prefix, Job(source, forced, min(len(forced) + free, most), search, masked.needs_alignment)
    )


def waiting(progress: Progress) -> Iterator[Pending]:
    if progress.pending:
        yield progress.pending
    for half in progress.halves:
        yield from waiting(half)


def too_long(sentence: Sentence) -> InvalidInput:
    most = sentence.plan.max_length - 1
    return InvalidInput(f"A sentence with a `target_prefix`, and that prefix, may have {most} tokens each.")


def protected(codec: Codec, sentence: Sentence) -> Sentence:
    """Hides the words that the model cannot read."""
    unreadable = unreadable_spans(codec.readable(sentence.text), sentence.spans, codec.can_read)
    return with_joined_spans(sentence, merge_spans(len(sentence.text), sentence.spans, unreadable))


def with_joined_spans(sentence: Sentence, spans: list[Span]) -> Sentence:
    """One marker for spans that touch or have only a space between them: fewer markers are copied more surely."""
    joined: list[Span] = []
    for span in spans:
        last = joined[-1] if joined else None
        if last and last.term is None and span.term is None and sentence.text[last.end : span.start] in ("", " "):
            joined[-1] = Span(last.start, span.end)
        else:
            joined.append(span)
    return replace(sentence, spans=joined)


def without_given_spans(sentence: Sentence) -> Sentence:
    """The spans that the prefix holds already are owed no more."""
    owed, unclaimed = [], sentence.prefix
    for span in [] if sentence.prefix_is_whole else sentence.spans:
        wanted = span.term.text if span.term else sentence.text[span.start : span.end]
        if wanted in unclaimed:
            unclaimed = unclaimed.replace(wanted, "\0", 1)
        else:
            owed.append(span)
    return replace(sentence, spans=owed)
