"""Translates a sentence with the least work that passes the checks.

The rungs: the engine's quick search; a beam; hiding what the model altered; translating the clauses one by one.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.replies import Fault
from nmtserve.engine.alternatives import alternatives
from nmtserve.engine.codec import Codec
from nmtserve.engine.jobs import Decoded, Job, Search
from nmtserve.engine.statistics import Statistics
from nmtserve.engine.tokenizers.base import Tokens
from nmtserve.text.protect import Span
from nmtserve.text.segments import halve
from nmtserve.text.words import Range, Word, join
from nmtserve.translation.checks import altered_spans, doubt, find_faults, has_its_markers
from nmtserve.translation.draft import Draft
from nmtserve.translation.masking import Masked, blank_out
from nmtserve.translation.restoring import copy_sentence, restore
from nmtserve.translation.sentence import Sentence, Translation, best_chains

LONGEST_SENTENCE = 120  # tokens; models that were trained on sentences drop clauses from longer ones
SHORT_SENTENCE = 80  # characters; a shorter one is cut between clauses only
MOST_MARKERS = 9
RETRY_BEAMS = 2, 4
RETRY_CUTS = 3  # how often a faulty sentence is halved
NO_PREFIX = Tokens("", [], [])
LOST_CONTENT: frozenset[Fault] = frozenset(("cut_off", "looping", "too_short", "low_confidence", "untranslated"))


class Checked(NamedTuple):
    draft: Draft
    faults: list[Fault]

    @property
    def badness(self) -> tuple[int, bool, float]:
        return severity(self.faults), not has_its_markers(self.draft), doubt(self.draft)


def severity(faults: Sequence[Fault]) -> int:
    return sum(2 if fault in LOST_CONTENT else 1 for fault in faults)


class Ladder:
    def __init__(
        self,
        codec: Codec,
        decode: Callable[[Job], Awaitable[list[Decoded]]],
        doubt_threshold: Callable[[str], float],
        statistics: Statistics,
    ) -> None:
        self._codec = codec
        self._decode = decode
        self._doubt_threshold = doubt_threshold
        self._statistics = statistics

    async def translate(self, sentence: Sentence, cuts_left: int = RETRY_CUTS) -> list[Translation]:
        """Distinct hypotheses, best first."""
        if not sentence.prefix and not any(map(str.isalpha, blank_out(sentence.text, sentence.spans))):
            return [Translation(copy_sentence(sentence))]
        masked = Masked(sentence, self._codec)
        if self._is_too_long(masked) and (halves := halve(sentence.text, sentence.spans)):
            return await self._in_pieces(sentence, halves, cuts_left)

        may_cut = cuts_left and not (sentence.prefix or sentence.alternatives)
        drafts = await self._best_drafts(masked, may_cut=bool(may_cut) and len(sentence.text) >= SHORT_SENTENCE)
        whole = distinct([finish(checked) for checked in drafts])
        # A marker can be put back, but the words that were dropped with it cannot.
        faults, marker_lost = drafts[0].faults, not has_its_markers(drafts[0].draft)
        if not may_cut or (LOST_CONTENT.isdisjoint(faults) and not marker_lost):
            return whole
        if not (halves := halve(sentence.text, sentence.spans, clauses_only=len(sentence.text) < SHORT_SENTENCE)):
            return whole
        self._statistics.retries += 1
        pieces = await self._in_pieces(sentence, halves, cuts_left - 1)
        remaining = severity(list({fault for fault, _ in pieces[0].warnings}))
        return pieces if remaining < severity(faults) + marker_lost else whole

    async def _best_drafts(self, masked: Masked, may_cut: bool) -> list[Checked]:
        sentence, config = masked.sentence, masked.sentence.config
        search = Search(
            config.beam_size or (None if sentence.alternatives or sentence.n_best == 1 else sentence.n_best),
            sentence.n_best,
            config.length_penalty,
            config.repetition_penalty,
            config.no_repeat_ngram_size,
        )
        drafts = await self._attempt(masked, search)
        ours_to_choose = config.beam_size is None and search.hypotheses == 1 and not sentence.alternatives
        acceptable = 0, False, self._doubt_threshold(config.target)
        if ours_to_choose and not sentence.prefix_is_whole and drafts[0].badness > acceptable:
            # Halves join the next batch, whereas a rare beam size needs a batch of its own.
            for beam in RETRY_BEAMS[:1] if may_cut else RETRY_BEAMS:
                search = search._replace(beam_size=beam, hypotheses=beam)
                drafts = [min(*drafts, *await self._retry(masked, search), key=lambda checked: checked.badness)]
                if LOST_CONTENT.isdisjoint(drafts[0].faults):
                    break
        hidden: list[Span] = []
        # Hiding one number can make the model change another.
        while "altered" in drafts[0].faults and len(hidden) < 2 * MOST_MARKERS:
            if may_cut and not LOST_CONTENT.isdisjoint(drafts[0].faults):
                break
            hidden += altered_spans(drafts[0].draft)
            retried = await self._retry(Masked(sentence, self._codec, hidden), search)
            drafts = [min(retried, key=lambda checked: checked.badness)] if ours_to_choose else retried
        return drafts

    async def _retry(self, masked: Masked, search: Search) -> list[Checked]:
        self._statistics.retries += 1
        return await self._attempt(masked, search, room=4)

    async def _attempt(self, masked: Masked, search: Search, room: float = 2.5) -> list[Checked]:
        """`room` is how many times longer than the source the output may get: a loop holds up its whole batch."""
        sentence, frame = masked.sentence, masked.sentence.frame
        prefix = self._codec.target.encode(sentence.prefix.rstrip()) if sentence.prefix else NO_PREFIX
        source, forced = (*frame.before, *masked.tokens.pieces, *frame.after), (*frame.target_start, *prefix.pieces)
        most = sentence.config.max_length - 1  # CTranslate2 may add an end token
        if max(len(source), len(forced) + 1) > most:
            raise InvalidInput(f"A sentence with a `target_prefix`, and that prefix, may have {most} tokens each.")
        room = 4 if sentence.config.beam_size else room
        free = 1 if sentence.prefix_is_whole else int(room * len(masked.tokens.pieces)) + 10
        job = Job(source, forced, min(len(forced) + free, most), search, masked.needs_alignment)
        outputs = await (alternatives(self._decode, job) if sentence.alternatives else self._decode(job))
        drafts = [Draft(masked, decoded, self._codec.target, prefix) for decoded in outputs]
        return [Checked(draft, find_faults(draft)) for draft in sorted(drafts, key=lambda draft: -draft.score)]

    def _is_too_long(self, masked: Masked) -> bool:
        config = masked.sentence.config
        most = min(LONGEST_SENTENCE, config.max_length // 3) if config.split_sentences else config.max_length // 2
        return not masked.sentence.prefix and (len(masked.tokens.pieces) > most or len(masked.spans) > MOST_MARKERS)

    async def _in_pieces(self, sentence: Sentence, halves: tuple[Range, Range], cuts_left: int) -> list[Translation]:
        first, second = (sentence.piece(*half) for half in halves)
        heads, tails = await asyncio.gather(self.translate(first, cuts_left), self.translate(second, cuts_left))
        gap = Translation([Word(sentence.text[halves[0][1] : halves[1][0]], "")])
        return best_chains([[run_on(head, first) for head in heads], [gap], tails], sentence.n_best)


def finish(checked: Checked) -> Translation:
    sentence, decoded = checked.draft.masked.sentence, checked.draft.decoded
    place = sentence.start, sentence.start + len(sentence.text)
    warnings = tuple((fault, place) for fault in checked.faults)
    # An empty answer would lose the sentence altogether.
    words = restored if join(restored := restore(checked.draft)).strip() else copy_sentence(sentence)
    if sentence.prefix_is_whole:
        return Translation(words)
    return Translation(words, decoded.log_probability, decoded.chosen_tokens, warnings)


def distinct(translations: list[Translation]) -> list[Translation]:
    """Different tokens can spell the same text."""
    if len(translations) == 1:
        return translations
    return list({join(translation.words): translation for translation in reversed(translations)}.values())[::-1]


def run_on(translation: Translation, piece: Sentence) -> Translation:
    """Take off the full stop that a model gives to the first half of a sentence."""
    *words, last = translation.words
    if piece.text.endswith(".") or not last.text.endswith(".") or (piece.spans and last.sources and len(last.text) > 1):
        return translation
    ending = piece.text[-1] if piece.text[-1] in ",;:" else ""
    return translation._replace(words=[*words, last._replace(text=last.text[:-1] + ending)])
