"""A sentence's edges, which a translation should have as its source has them."""

import unicodedata
from collections.abc import Callable

import regex

from nmtserve.text.languages import language
from nmtserve.text.segments import sentence_ends

CLOSERS = r"""\s"'“”‘’«»‹›)\]）」』"""
ENDING = regex.compile(rf"(?r)[\p{{Sentence_Terminal}}…][{CLOSERS}]{{0,8}}\Z")
HEAD = regex.compile(r"[\p{P}\s]{0,8}")
TAIL = regex.compile(r"(?r)[\p{P}\s--%‰]{0,12}", regex.V1)
STRAY = regex.compile(r"(?:[\p{Pd},.;:•](?!\d)\s*)+")
FULL_STOP = regex.compile(r"(?<![.。])[.。।۔։።](?![.。])")
ELLIPSIS = regex.compile(r"…+|\.{3,}")
DOTS = regex.compile(r"\s?[.。…।][\s.。…]*(?<!\s)")
SPACE_BEFORE_CLOSER = regex.compile(r"""\s+(?=["“”'’)\]])""")
QUOTE = regex.compile(r"""["„“”«»「」『』]|(?<!\w)['‘‚‹]|(?<=\p{P})['’›]""")
OUTER_QUOTE = regex.compile(r"""["„“”«»「『]\s?""")
LAST_QUOTE = regex.compile(r"""(?r)\s?["“”«»」』]""")
CLOSING_QUOTES = {"„": "“", "“": "”", "«": "»", "»": "«", "「": "」", "『": "』", "‘": "’", "‚": "‘", '"': '"'}
BRACKETS = {"(": "(（", "[": "[【", "（": "(（", ")": ")）", "]": "]】", "）": ")）"}  # each in either width
PAUSES = {",": "，", ";": "；", ":": "："}
# Scripts whose punctuation has its own room, so that no space goes between sentences.
WIDE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\u3001-\u303f\uff01-\uff60]")
# For a model that cannot read the first of each pair. The same length keeps the offsets.
LOOKALIKES = {
    **dict.fromkeys("‘’‚‛ʼ´′‹›", "'"),
    **dict.fromkeys("“”„‟«»″「」『』《》", '"'),
    **dict.fromkeys("‐‑‒–—―−", "-"),
    **dict(zip("。、，！？：；（）،؛؟।۔", ".,,!?:;(),;?..", strict=True)),
}


def readable_punctuation(can_read: Callable[[str], bool]) -> dict[int, str]:
    return {ord(mark): plain for mark, plain in LOOKALIKES.items() if not can_read(mark) and can_read(plain)}


def fit_head(source: str, target: str) -> tuple[int, str]:
    """How many characters to take off the start of the translation, and what to put there."""
    if source[:1].isalnum() and target[:1].isalnum():
        return 0, ""
    own = edge(HEAD, source)
    stray = STRAY.match(target) if not STRAY.search(own) else None
    cut = stray.end() if stray and stray.end() < len(target) else 0
    theirs = edge(HEAD, target[cut:])
    lost = "".join(mark for mark in own if mark in BRACKETS and is_lost(mark, source, target))
    if (quote := QUOTE.search(own)) and not QUOTE.search(theirs) and quotes(target) < quotes(source):
        closer = QUOTE.search(edge(TAIL, target))
        lost = next((one for one, other in CLOSING_QUOTES.items() if closer and other == closer[0]), quote[0]) + lost
    return cut, lost


def fit_tail(source: str, target: str, languages: tuple[str, str]) -> tuple[int, str]:
    """The same for its end."""
    if source[-1:] == target[-1:] == "." and source[-2:-1].isalnum() and target[-2:-1].isalnum():
        return 0, ""
    own, theirs = edge(TAIL, source), edge(TAIL, target)
    body = target[: len(target) - len(theirs)]
    if own == theirs or not body:
        return 0, ""
    tail = SPACE_BEFORE_CLOSER.sub("", theirs)
    if ellipsis := ELLIPSIS.search(own):
        if ellipsis[0] not in tail:
            tail = DOTS.sub(ellipsis[0], tail, 1) if DOTS.search(tail) else ellipsis[0] + tail
    elif language(languages[0]).has_full_stops and not ENDING.search(own):
        if FULL_STOP.search(tail) and not (tail[0] == "." and is_abbreviation(body, languages[1])):
            tail = FULL_STOP.sub("", tail, 1)
        pause = unicodedata.normalize("NFKC", own[-1:])
        if pause in PAUSES and (pause == ":" or not tail) and not {pause, PAUSES[pause]} & {*tail}:
            tail += PAUSES[pause] if WIDE.match(body[-1]) else pause
    lost = "".join(mark for mark in own if mark in BRACKETS and is_lost(mark, source, target))
    if (quote := QUOTE.search(own)) and not QUOTE.search(theirs) and quotes(target) < quotes(source):
        opener = QUOTE.search(body)
        lost += CLOSING_QUOTES.get(opener[0], quote[0]) if opener else quote[0]
    is_inside = ENDING.search(own[-1:]) and ENDING.search(tail[-1:])  # the sentence ends after them
    return len(theirs), tail[:-1] + lost + tail[-1] if is_inside else tail + lost


def unquote(text: str) -> tuple[int, int, str]:
    """Without the quotation marks around it: how much goes at the start, and what the end is and becomes."""
    head, tail = edge(HEAD, text), edge(TAIL, text)
    if len(head) == len(text):
        return 0, 0, ""
    return len(edge(OUTER_QUOTE, head)), len(tail), LAST_QUOTE.sub("", tail, 1)


def edge(pattern: regex.Pattern[str], text: str) -> str:
    return found[0] if (found := pattern.match(text)) else ""


def quotes(text: str) -> int:
    return len(QUOTE.findall(text))


def is_lost(bracket: str, source: str, target: str) -> bool:
    return sum(map(target.count, BRACKETS[bracket])) < sum(map(source.count, BRACKETS[bracket]))


def is_abbreviation(text: str, code: str) -> bool:
    return not any(sentence_ends(f"Word {text[-20:].split()[-1]}. Word", code))


def joint(source_before: str, gap: str, before: str) -> str:
    """What stands for the source's `gap` between two sentences, given the last characters before it on each side."""
    if before.isspace():  # a prefix has brought its own
        return gap.removeprefix(before) if before in gap[:2] else gap.lstrip(" ")
    was_wide, is_wide = bool(WIDE.match(source_before)), bool(WIDE.match(before))
    if gap == " " and is_wide and not was_wide:
        return ""
    return " " if not gap and before and was_wide and not is_wide else gap
