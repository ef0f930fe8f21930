"""Finds which sentences of a text a `target_prefix` has translated so far.

A person adds, splits and joins sentences, so counting them will not do. The prefix's sentences are aligned with drafts,
the model's own translations of the text's, by a beam search that rewards the character n-grams that they share.
"""

from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import regex

from nmtserve.config.layers import ResolvedConfig
from nmtserve.text.punctuation import ENDING, WIDE
from nmtserve.translation.context import ModelContext
from nmtserve.translation.judge.checks import comparable_length
from nmtserve.translation.source import SentencePair, Source
from nmtserve.translation.split.reading import read

# So many drafts go with so many sentences of the prefix. With no draft, the person has added a sentence.
MOVES = (1, 1), (2, 1), (1, 2), (0, 1), (3, 1), (1, 3)
BEAM = 6
REACH = 3  # times the prefix's size, within which its last sentence has its source

# An n-gram that both sides have gains 1. These are the costs, on the same scale.
NOT_IN_PREFIX = 0.25  # for an n-gram
BEYOND_DRAFT = 0.2  # for an n-gram
EXTRA_SENTENCE = 3
ADDED_SENTENCE = 1
OTHER_LINE_BREAKS = 4

NGRAM_LENGTH = 4
WIDE_NGRAM_LENGTH = 2  # for Chinese and its like
NOT_A_WORD = regex.compile(r"[\W_]+")


class ComparedSentence(NamedTuple):
    ngrams: list[str]
    ends_line: bool


class PartialAlignment(NamedTuple):
    """The last pair of a partial alignment, and the alignment before it."""

    score: float
    pair: SentencePair
    previous: "PartialAlignment | None"


def sentences_in_reach(context: ModelContext, sources: Sequence[Source]) -> list[list[str]]:
    """Return for each text the sentences to make drafts of, each with the gap before it."""
    return [first_sentences(source, context.settings(source.requested)[0]) for source in sources]


def first_sentences(source: Source, settings: ResolvedConfig) -> list[str]:
    if settings.config.format != "text":
        return []
    text, _, segments = read(source.text, settings, settings.config.source)
    sentences: list[str] = []
    room = REACH * comparable_length(source.prefix)
    position = 0
    for _, end in segments:
        if room < 0 and len(sentences) > 1:
            break
        sentences.append(text[position:end])
        room -= comparable_length(sentences[-1])
        position = end
    return sentences if len(sentences) > 1 else []  # with one there is nothing to decide


def pair_all(
    context: ModelContext, sources: Sequence[Source], drafts: Sequence[list[str]]
) -> list[tuple[SentencePair, ...]]:
    """Return each text's pairs, given the translations of its `sentences_in_reach`."""
    results = []
    for source, text_drafts in zip(sources, drafts, strict=True):
        settings, _ = context.settings(source.requested)
        prefix, _, segments = read(source.prefix, ResolvedConfig(settings.config, ()), settings.config.target)
        ends = [end for _, end in segments]
        results.append(pair(text_drafts, prefix, [*ends[:-1], len(prefix)]) if text_drafts else ())
    return results


def pair(drafts: Sequence[str], prefix: str, ends: Sequence[int]) -> tuple[SentencePair, ...]:
    """Align the drafts with the prefix, whose sentences have those ends."""
    pairs: list[SentencePair] = []
    alignment = PrefixAligner(drafts, prefix, ends).best_alignment()
    while alignment.previous:
        # A sentence that the person has added goes with the pair before it.
        if not pairs or pairs[-1].sentences > alignment.pair.sentences:
            pairs.append(alignment.pair)
        alignment = alignment.previous
    return tuple(reversed(pairs))


class PrefixAligner:
    def __init__(self, drafts: Sequence[str], prefix: str, ends: Sequence[int]) -> None:
        self._ends = ends
        self._drafts = compared(drafts)
        self._given = compared([prefix[start:end] for start, end in pairwise([0, *ends])])
        self._is_being_typed = not (ENDING.search(prefix.rstrip()) or prefix.endswith("\n"))

    def best_alignment(self) -> PartialAlignment:
        # By how many of the prefix's sentences they cover, and then by how many drafts.
        best: list[dict[int, PartialAlignment]] = [{} for _ in range(len(self._given) + 1)]
        best[0][0] = PartialAlignment(0.0, SentencePair(0, 0), None)
        for covered in range(len(self._given)):
            for alignment in nlargest(BEAM, best[covered].values(), key=attrgetter("score")):
                for now_covered, longer in self._extensions(alignment, covered):
                    rival = best[now_covered].get(longer.pair.sentences)
                    if not rival or longer.score > rival.score:
                        best[now_covered][longer.pair.sentences] = longer
            best[covered].clear()
        return max(best[-1].values(), key=attrgetter("score"))

    def _extensions(self, alignment: PartialAlignment, given_start: int) -> Iterator[tuple[int, PartialAlignment]]:
        """Yield the alignment after each possible move, with how many of the prefix's sentences it then covers."""
        draft_start = alignment.pair.sentences
        for draft_count, given_count in MOVES:
            draft_end = draft_start + draft_count
            given_end = given_start + given_count
            if draft_end > len(self._drafts) or given_end > len(self._given):
                continue
            is_last = given_end == len(self._given)
            is_unfinished = is_last and self._is_being_typed
            # What is still being typed cannot be an added sentence while the text has more.
            may_be_added = draft_start > 0 and (draft_start == len(self._drafts) or not is_unfinished)
            if draft_count:
                drafts, given = self._drafts[draft_start:draft_end], self._given[given_start:given_end]
                gain = likeness(drafts, given, is_last=is_last, is_unfinished=is_unfinished)
            elif may_be_added:
                gain = -ADDED_SENTENCE
            else:
                continue
            new_pair = SentencePair(draft_end, self._ends[given_end - 1])
            yield given_end, PartialAlignment(alignment.score + gain, new_pair, alignment)


def compared(sentences: Sequence[str]) -> list[ComparedSentence]:
    """Prepare sentences for the comparison. Each starts with the gap before it."""
    result = []
    for sentence, following in zip(sentences, [*sentences[1:], ""], strict=True):
        letters = f" {NOT_A_WORD.sub(' ', sentence.lower()).strip()} "
        length = WIDE_NGRAM_LENGTH if WIDE.search(sentence) else NGRAM_LENGTH
        ngrams = [letters[start : start + length] for start in range(len(letters) - length + 1)]
        following_gap = following[: len(following) - len(following.lstrip())]
        result.append(ComparedSentence(ngrams, ends_line="\n" in following_gap))
    return result


def likeness(
    drafts: list[ComparedSentence], given: list[ComparedSentence], is_last: bool, is_unfinished: bool
) -> float:
    """Score how well some drafts go with some of the prefix's sentences."""
    draft_ngrams = [ngram for draft in drafts for ngram in draft.ngrams]
    given_ngrams = [ngram for sentence in given for ngram in sentence.ngrams]
    expected = draft_ngrams
    if is_unfinished:  # the rest of the last sentence is not missing
        before_last = len(draft_ngrams) - len(drafts[-1].ngrams)
        expected = draft_ngrams[: max(len(given_ngrams), before_last)]

    in_prefix = set(given_ngrams)
    shared = in_prefix.intersection(expected if len(drafts) > 1 else draft_ngrams)
    score = float(len(shared) - EXTRA_SENTENCE * abs(len(drafts) - len(given)))
    score -= NOT_IN_PREFIX * len(set(expected) - in_prefix)
    score -= BEYOND_DRAFT * max(len(given_ngrams) - len(draft_ngrams), 0)
    if count_line_breaks(drafts, is_last) != count_line_breaks(given, is_last):
        score -= OTHER_LINE_BREAKS
    return score


def count_line_breaks(sentences: list[ComparedSentence], is_last: bool) -> int:
    """Count the line breaks after the sentences. What follows the prefix's end is not known."""
    return sum(sentence.ends_line for sentence in (sentences[:-1] if is_last else sentences))
