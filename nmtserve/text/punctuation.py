"""A sentence's edges, which a translation should have as its source has them."""

import unicodedata
from collections.abc import Callable

import regex

from nmtserve.text.languages import rules_for
from nmtserve.text.segments import sentence_ends

# A pattern with (?r) is matched backwards, from the end of the text.
CLOSERS = r"""\s"'“”‘’«»‹›)\]）」』"""  # what may follow a sentence's last mark
ENDING = regex.compile(rf"(?r)[\p{{Sentence_Terminal}}…][{CLOSERS}]{{0,8}}\Z")  # the ?" of "Why?"
HEAD = regex.compile(r"[\p{P}\s]{0,8}")  # the punctuation that a sentence starts with
TAIL = regex.compile(r"(?r)[\p{P}\s--%‰]{0,12}", regex.V1)  # and that it ends with
STRAY_MARKS = regex.compile(r"(?:[\p{Pd},.;:•](?!\d)\s*)+")  # the dash of "-Seitenleiste", but not of "-5"
FULL_STOP = regex.compile(r"(?<![.。])[.。।۔։።](?![.。])")
ELLIPSIS = regex.compile(r"…+|\.{3,}")
DOTS = regex.compile(r"\s?[.。…।][\s.。…]*(?<!\s)")  # what a model may write for an ellipsis: " . . ."
SPACE_BEFORE_CLOSER = regex.compile(r"""\s+(?=["“”'’)\]])""")
QUOTE = regex.compile(r"""["„“”«»「」『』]|(?<!\w)['‘‚‹]|(?<=\p{P})['’›]""")  # but no apostrophe
FIRST_QUOTE = regex.compile(r"""["„“”«»「『]\s?""")
LAST_QUOTE = regex.compile(r"""(?r)\s?["“”«»」』]""")
CLOSING_QUOTES = {"„": "“", "“": "”", "«": "»", "»": "«", "「": "」", "『": "』", "‘": "’", "‚": "‘", '"': '"'}
OPENING_QUOTES = {closing: opening for opening, closing in CLOSING_QUOTES.items()}
BRACKETS = {"(": "(（", "[": "[【", "（": "(（", ")": ")）", "]": "]】", "）": ")）"}  # each in either width
PAUSES = {",": "，", ";": "；", ":": "："}  # each with its wide form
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
    """Return a table for `str.translate` that replaces the marks which a model cannot read."""
    return {ord(mark): plain for mark, plain in LOOKALIKES.items() if not can_read(mark) and can_read(plain)}


def fit_head(source: str, target: str) -> tuple[int, str]:
    """Return how many characters to take off the start of the translation, and what to put there."""
    if source[:1].isalnum() and target[:1].isalnum():
        return 0, ""
    source_head = edge(HEAD, source)

    cut = 0
    stray = STRAY_MARKS.match(target)
    if stray and stray.end() < len(target) and not STRAY_MARKS.search(source_head):
        cut = stray.end()
    target_head = edge(HEAD, target[cut:])

    lost = lost_brackets(source_head, source, target)
    if quote := lost_quote(source_head, target_head, source, target):
        closer = QUOTE.search(edge(TAIL, target))
        if closer:
            quote = OPENING_QUOTES.get(closer[0], quote)
        lost = quote + lost
    return cut, lost


def fit_tail(source: str, target: str, languages: tuple[str, str]) -> tuple[int, str]:
    """Return how many characters to take off the end of the translation, and what to put there."""
    if source[-1:] == target[-1:] == "." and source[-2:-1].isalnum() and target[-2:-1].isalnum():
        return 0, ""
    source_tail = edge(TAIL, source)
    target_tail = edge(TAIL, target)
    body = target[: len(target) - len(target_tail)]
    if source_tail == target_tail or not body:
        return 0, ""

    source_language, target_language = languages
    tail = SPACE_BEFORE_CLOSER.sub("", target_tail)
    if ellipsis := ELLIPSIS.search(source_tail):
        tail = with_ellipsis(tail, ellipsis[0])
    elif rules_for(source_language).has_full_stops and not ENDING.search(source_tail):
        tail = without_full_stop(tail, body, target_language)
        tail = with_pause(tail, body, source_tail)

    lost = lost_brackets(source_tail, source, target)
    if quote := lost_quote(source_tail, target_tail, source, target):
        opener = QUOTE.search(body)
        if opener:
            quote = CLOSING_QUOTES.get(opener[0], quote)
        lost += quote

    if ENDING.search(source_tail[-1:]) and ENDING.search(tail[-1:]):  # the sentence ends after the lost marks
        return len(target_tail), tail[:-1] + lost + tail[-1]
    return len(target_tail), tail + lost


def with_ellipsis(tail: str, ellipsis: str) -> str:
    """Return the tail with the source's ellipsis in place of any dots that the model wrote."""
    if ellipsis in tail:
        return tail
    if DOTS.search(tail):
        return DOTS.sub(ellipsis, tail, count=1)
    return ellipsis + tail


def without_full_stop(tail: str, body: str, language: str) -> str:
    """Return the tail without its full stop, unless that belongs to an abbreviation."""
    if tail.startswith(".") and FULL_STOP.search(tail) and ends_in_abbreviation(body, language):
        return tail
    return FULL_STOP.sub("", tail, count=1)


def with_pause(tail: str, body: str, source_tail: str) -> str:
    """Return the tail with the comma, semicolon or colon that the source ends in. Only a colon follows other marks."""
    pause = unicodedata.normalize("NFKC", source_tail[-1:])
    if pause not in PAUSES or (tail and pause != ":"):
        return tail
    wide_pause = PAUSES[pause]
    if pause in tail or wide_pause in tail:
        return tail
    return tail + (wide_pause if WIDE.match(body[-1]) else pause)


def lost_brackets(source_edge: str, source: str, target: str) -> str:
    """Return the brackets at an edge of the source of which the translation has too few."""
    return "".join(mark for mark in source_edge if mark in BRACKETS and is_lost(mark, source, target))


def is_lost(bracket: str, source: str, target: str) -> bool:
    forms = BRACKETS[bracket]
    return sum(map(target.count, forms)) < sum(map(source.count, forms))


def lost_quote(source_edge: str, target_edge: str, source: str, target: str) -> str:
    """Return the quotation mark at an edge of the source if the translation has lost it, or else an empty string."""
    quote = QUOTE.search(source_edge)
    if not quote or QUOTE.search(target_edge):
        return ""
    has_fewer = len(QUOTE.findall(target)) < len(QUOTE.findall(source))
    return quote[0] if has_fewer else ""


def unquote(text: str) -> tuple[int, int, str]:
    """Return how to take off a text's outer quotation marks: the lengths to cut at each end, and the new tail."""
    head = edge(HEAD, text)
    tail = edge(TAIL, text)
    if len(head) == len(text):
        return 0, 0, ""
    return len(edge(FIRST_QUOTE, head)), len(tail), LAST_QUOTE.sub("", tail, count=1)


def edge(pattern: regex.Pattern[str], text: str) -> str:
    """Return what a pattern matches at the start of a text, or at its end if the pattern runs backwards."""
    found = pattern.match(text)
    return found[0] if found else ""


def ends_in_abbreviation(text: str, language: str) -> bool:
    """Return whether a full stop after the last word would not end a sentence."""
    last_word = text[-20:].split()[-1]
    return not any(sentence_ends(f"Word {last_word}. Word", language))


def fit_gap(source_before: str, gap: str, target_before: str) -> str:
    """Return what stands for the source's gap between two sentences, given the character before it on each side."""
    if target_before.isspace():  # a prefix has brought its own whitespace
        return gap.removeprefix(target_before) if target_before in gap[:2] else gap.lstrip(" ")
    source_is_wide = bool(WIDE.match(source_before))
    target_is_wide = bool(WIDE.match(target_before))
    if gap == " " and target_is_wide and not source_is_wide:
        return ""
    if not gap and target_before and source_is_wide and not target_is_wide:
        return " "
    return gap
