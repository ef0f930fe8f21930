"""Which sentences of a text a `target_prefix` has translated so far.

A person adds, splits and joins sentences, so counting them will not do. The prefix is compared with the model's own
translation of each sentence.
"""

from collections.abc import Sequence
from heapq import nlargest
from itertools import pairwise
from typing import NamedTuple

import regex

from nmtserve.config.layers import Resolved
from nmtserve.text.punctuation import ENDING, WIDE
from nmtserve.translation.context import ModelContext
from nmtserve.translation.judge.checks import size
from nmtserve.translation.source import SentencePair, Source
from nmtserve.translation.split.reading import read

# So many sentences of the text for so many of the prefix. None of the text: the person has added one.
MOVES = (1, 1), (2, 1), (1, 2), (0, 1), (3, 1), (1, 3)
# A run of letters that both sides have gains 1. These are the costs, on the same scale.
NOT_IN_PREFIX, BEYOND_DRAFT, EXTRA_SENTENCE, ADDED, OTHER_LINE = 0.25, 0.2, 3, 1, 4
BEAM = 6
REACH = 3  # times the prefix's size, within which its last sentence has its source
NOT_A_WORD = regex.compile(r"[\W_]+")


class Side(NamedTuple):
    runs: list[str]
    ends_line: bool


class Path(NamedTuple):
    score: float
    pair: SentencePair
    before: "Path | None"


def sentences_in_reach(context: ModelContext, sources: Sequence[Source]) -> list[list[str]]:
    """For each text, what to translate for the comparison. With one sentence there is nothing to decide."""
    results = []
    for source in sources:
        settings, _ = context.settings(source.asked)
        sentences, room = list[str](), REACH * size(source.prefix)
        if settings.config.format == "text":
            text, _, segments = read(source.text, settings, settings.config.source)
            position = 0
            for _, end in segments:
                if room < 0 and len(sentences) > 1:
                    break
                sentences.append(text[position:end])
                room, position = room - size(sentences[-1]), end
        results.append(sentences if len(sentences) > 1 else [])
    return results


def pair_all(
    context: ModelContext, sources: Sequence[Source], drafts: Sequence[list[str]]
) -> list[tuple[SentencePair, ...]]:
    results = []
    for source, own in zip(sources, drafts, strict=True):
        config = context.settings(source.asked)[0].config
        prefix, _, segments = read(source.prefix, Resolved(config, ()), config.target)
        ends = [end for _, end in segments]
        results.append(pair(own, prefix, [*ends[:-1], len(prefix)]) if own else ())
    return results


def pair(drafts: Sequence[str], prefix: str, ends: Sequence[int]) -> tuple[SentencePair, ...]:
    """Each draft starts with the gap before it. `ends` are those of the prefix's sentences."""
    ours, theirs = sides(drafts), sides([prefix[start:end] for start, end in pairwise([0, *ends])])
    is_open = not (ENDING.search(prefix.rstrip()) or prefix.endswith("\n"))
    paths: list[dict[int, Path]] = [{0: Path(0.0, SentencePair(0, 0), None)}, *({} for _ in ends)]
    for given in range(len(ends)):
        for path in nlargest(BEAM, paths[given].values(), key=lambda path: path.score):
            done = path.pair.sentences
            for count, prefix_count in MOVES:
                reached, is_last = given + prefix_count, given + prefix_count == len(ends)
                # What is still being typed cannot be an added sentence while the text has more.
                may_add = done > 0 and (done == len(ours) or not (is_last and is_open))
                if reached > len(ends) or done + count > len(ours) or not (count or may_add):
                    continue
                score = path.score + likeness(ours[done : done + count], theirs[given:reached], is_last, is_open)
                if done + count not in paths[reached] or score > paths[reached][done + count].score:
                    paths[reached][done + count] = Path(score, SentencePair(done + count, ends[reached - 1]), path)
        paths[given].clear()

    pairs: list[SentencePair] = []
    last = max(paths[-1].values(), key=lambda path: path.score)
    while last.before:
        if not pairs or pairs[-1].sentences > last.pair.sentences:
            pairs.append(last.pair)
        last = last.before
    return tuple(reversed(pairs))


def sides(sentences: Sequence[str]) -> list[Side]:
    result = []
    for sentence, following in zip(sentences, [*sentences[1:], ""], strict=True):
        letters, length = f" {NOT_A_WORD.sub(' ', sentence.lower()).strip()} ", 2 if WIDE.search(sentence) else 4
        runs = [letters[start : start + length] for start in range(len(letters) - length + 1)]
        result.append(Side(runs, "\n" in following[: len(following) - len(following.lstrip())]))
    return result


def likeness(ours: list[Side], theirs: list[Side], is_last: bool, is_open: bool) -> float:
    if not ours:
        return -ADDED
    draft, given = ([run for side in group for run in side.runs] for group in (ours, theirs))
    # The rest of a sentence that is still being typed is not missing.
    due = draft[: max(len(given), len(draft) - len(ours[-1].runs))] if is_last and is_open else draft
    breaks, own_breaks = (
        sum([side.ends_line for side in group[: -1 if is_last else None]]) for group in (ours, theirs)
    )
    known = {*given}
    return (
        -EXTRA_SENTENCE * abs(len(ours) - len(theirs))
        + len(known.intersection(due if is_last and is_open and len(ours) > 1 else draft))
        - NOT_IN_PREFIX * len({*due} - known)
        - BEYOND_DRAFT * max(len(given) - len(draft), 0)
        - OTHER_LINE * (breaks != own_breaks)
    )
