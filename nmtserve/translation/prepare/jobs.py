"""From a sentence to a job for the engine."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from nmtserve.contract.detection import is_foreign
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.codec import Codec
from nmtserve.engine.jobs import Job, Search
from nmtserve.engine.tokenizers.base import Tokens
from nmtserve.text.protect import LONGEST_WORD, Span, blank_out, is_plain, merge_spans, unreadable_spans
from nmtserve.text.words import Range
from nmtserve.translation.judge.policy import Attempt, Decode
from nmtserve.translation.prepare.masking import MaskedSentence, Presentation, has_prose
from nmtserve.translation.sentence import Sentence

MOST_MARKERS = 9  # a sentence with more markers and terms is halved
RETRY_CUTS = 3  # how often a faulty sentence is halved
NO_PREFIX = Tokens("", [], [])
# How many times longer than the source the output may get, and some tokens more. A loop runs until then.
FIRST_LENGTH_RATIO = 2.5  # for the engine's quick search, before anything is hidden
LENGTH_RATIO = 4
SPARE_TOKENS = 10


class PendingJob(Struct):
    """A job for the engine, with what it takes to read the answer."""

    step: Decode
    masked: MaskedSentence
    prefix: Tokens
    job: Job


class Progress(Struct):
    """How far a sentence has come. With no attempt, job or halves, it has nothing to translate."""

    sentence: Sentence
    cuts_left: int = RETRY_CUTS
    attempts: tuple[Attempt, ...] = ()
    pending: PendingJob | None = None
    halves: tuple["Progress", ...] = ()
    is_foreign: bool = False


def prepare(codec: Codec, sentence: Sentence) -> Progress:
    """Return a sentence's progress before its first attempt."""
    if sentence.prefix:
        if max(len(sentence.text), len(sentence.prefix)) > LONGEST_WORD * sentence.plan.max_length:
            raise too_long_error(sentence)
        return begin(codec, without_spans_in_prefix(with_unreadable_hidden(codec, sentence)))
    if is_foreign(blank_out(sentence.text, sentence.spans), sentence.plan.source_language):
        return Progress(sentence, is_foreign=True)

    # Nearly every sentence is readable as a whole, and its tokens show that at no further cost.
    if is_plain(sentence.text):
        joined = with_joined_spans(sentence, sentence.spans) if sentence.spans else sentence
        masked = MaskedSentence(joined, codec, Presentation())
        if codec.source_vocabulary.has_all(masked.tokens.pieces):
            return begin(codec, joined, masked=masked)
    return begin(codec, with_unreadable_hidden(codec, sentence))


def begin(
    codec: Codec, sentence: Sentence, cuts_left: int = RETRY_CUTS, masked: MaskedSentence | None = None
) -> Progress:
    """Make a sentence's first job, or those of its halves if it is too long. `masked` saves masking it again."""
    if not (sentence.prefix or has_prose(sentence.text, sentence.spans)):
        return Progress(sentence)
    if masked is None:
        masked = MaskedSentence(sentence, codec, Presentation())

    is_too_long = len(masked.tokens.pieces) > sentence.plan.most_tokens
    is_too_crowded = len(masked.spans) + len(masked.terms) > MOST_MARKERS
    if (is_too_long or is_too_crowded) and not sentence.prefix:
        halves = sentence.halves()
        if halves:
            return Progress(sentence, halves=begin_halves(codec, sentence, halves, cuts_left))
    return Progress(sentence, cuts_left, pending=make_job(codec, masked, Decode()))


def begin_halves(codec: Codec, sentence: Sentence, halves: tuple[Range, Range], cuts_left: int) -> tuple[Progress, ...]:
    return tuple(begin(codec, sentence.piece(start, end), cuts_left) for start, end in halves)


def make_job(codec: Codec, masked: MaskedSentence, step: Decode) -> PendingJob:
    """Return the job that decodes a masked sentence as a step asks."""
    sentence = masked.sentence
    plan = sentence.plan
    prefix = codec.target.encode(sentence.prefix.rstrip()) if sentence.prefix else NO_PREFIX
    source = (*plan.frame.before, *masked.tokens.pieces, *plan.frame.after)
    forced = (*plan.frame.target_start, *prefix.pieces)
    most_tokens = plan.max_length - 1  # the engine may add an end token
    if max(len(source), len(forced) + 1) > most_tokens:
        raise too_long_error(sentence)

    if sentence.prefix_is_whole:
        free_tokens = 1
    else:
        is_quick = not (plan.search.beam_size or step.beam or step.presentation.hidden)
        ratio = FIRST_LENGTH_RATIO if is_quick else LENGTH_RATIO
        free_tokens = int(ratio * len(masked.tokens.pieces)) + SPARE_TOKENS
    limit = min(len(forced) + free_tokens, most_tokens)

    job = Job(source, forced, limit, search_for(sentence, step), masked.needs_alignment)
    return PendingJob(step, masked, prefix, job)


def search_for(sentence: Sentence, step: Decode) -> Search:
    """Return the client's search, with a retry's beam or with room for all the hypotheses that are wanted."""
    search = sentence.plan.search
    if step.beam:
        return search._replace(beam_size=step.beam, hypotheses=step.beam)
    if sentence.n_best == 1:
        return search
    if search.beam_size or sentence.alternatives:
        return search._replace(hypotheses=sentence.n_best)
    return search._replace(beam_size=sentence.n_best, hypotheses=sentence.n_best)


def pending_jobs(progress: Progress) -> Iterator[PendingJob]:
    """Yield the jobs that a sentence and its halves wait for, in the order in which `judge` takes their answers."""
    if progress.pending:
        yield progress.pending
    for half in progress.halves:
        yield from pending_jobs(half)


def too_long_error(sentence: Sentence) -> InvalidInput:
    most_tokens = sentence.plan.max_length - 1
    return InvalidInput(f"A sentence with a `target_prefix`, and that prefix, may have {most_tokens} tokens each.")


def with_unreadable_hidden(codec: Codec, sentence: Sentence) -> Sentence:
    """Return the sentence with a span for each word that the model cannot read."""
    unreadable = unreadable_spans(codec.readable(sentence.text), sentence.spans, codec.can_read)
    return with_joined_spans(sentence, merge_spans(len(sentence.text), sentence.spans, unreadable))


def with_joined_spans(sentence: Sentence, spans: list[Span]) -> Sentence:
    """Join the spans that touch or are a space apart, as fewer markers are copied more surely."""
    joined: list[Span] = []
    for span in spans:
        last = joined[-1] if joined else None
        if last and last.term is None and span.term is None and sentence.text[last.end : span.start] in ("", " "):
            joined[-1] = Span(last.start, span.end)
        else:
            joined.append(span)
    return replace(sentence, spans=joined)


def without_spans_in_prefix(sentence: Sentence) -> Sentence:
    """Return the sentence without the spans that its prefix holds already, which need not be put back."""
    if sentence.prefix_is_whole:
        return replace(sentence, spans=[])
    remaining = []
    unclaimed = sentence.prefix
    for span in sentence.spans:
        wanted = span.term.text if span.term else sentence.text[span.start : span.end]
        if wanted in unclaimed:
            unclaimed = unclaimed.replace(wanted, "\0", 1)
        else:
            remaining.append(span)
    return replace(sentence, spans=remaining)
