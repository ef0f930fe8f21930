"""Access keys: the marker before the letter that opens a menu item, as in `Save _As` and `Open &recent`."""

from string import ascii_letters

import regex

from nmtserve.messages.placeholders import PLACEHOLDER
from nmtserve.messages.tags import CHARACTER_REFERENCE, TAG

MARKERS = "_&"
ADDRESS = r"(?<!\S)\S*?(?:://|\w[@/=]\w*[_&])\S*"  # https://a.example/b_c, docs/read_me, a=1&b=2
ESCAPE = r"\\\w"
# A search passes over these, as no key is in them.
NOT_PROSE = rf"(?:{PLACEHOLDER.pattern}|{TAG}|{CHARACTER_REFERENCE}|{ADDRESS}|{ESCAPE})(*SKIP)(*FAIL)"
LETTERS = r"[\p{L}\p{M}\d]*+"
WORD = regex.compile(rf"{NOT_PROSE}|(?<![\w&.])[\p{{L}}\d]{LETTERS}(?![\w&]|\.\w)")
# No key types these scripts, so their menus name the source's key in brackets.
TYPED_BY_SOUND = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
CLOSING_PUNCTUATION = regex.compile(r"(?r)[\s.…:：]*")


def key_pattern(marker: str) -> regex.Pattern[str]:
    in_brackets = rf"(?P<in_brackets> ?\({marker}(?P<key>\w)\))"  # 打开(_O)
    in_word = rf"(?P<head>{LETTERS}){marker}(?P<tail>(?P<key>[\p{{L}}\d]){LETTERS})"  # E_xit
    return regex.compile(rf"{NOT_PROSE}|{in_brackets}|(?<![\w{marker}]){in_word}(?![\w{marker}])")


KEY_PATTERNS = {marker: key_pattern(marker) for marker in MARKERS}


def find_key(text: str, marker: str | None) -> regex.Match[str] | None:
    """Find the first access key. The match has its `key`, and its word's `head` and `tail` around the marker."""
    if not marker or marker not in text:
        return None
    return KEY_PATTERNS[marker].search(text)


def without_key(found: regex.Match[str]) -> str:
    """Return the text in which the key was found, without its marker."""
    word = "" if found["in_brackets"] else found["head"] + found["tail"]
    return found.string[: found.start()] + word + found.string[found.end() :]


def with_key(text: str, marker: str, key: str) -> str:
    """Put the marker into a translation: before the source's key if it has that letter, or else before another."""
    words = list(WORD.finditer(text))
    if not words or TYPED_BY_SOUND.search(text):
        punctuation = CLOSING_PUNCTUATION.match(text)
        end = punctuation.start() if punctuation else len(text)
        return f"{text[:end]}({marker}{key.upper()}){text[end:]}"

    word_starts = {word.start() for word in words}

    def drawbacks(position: int) -> tuple[bool, ...]:
        """List what speaks against a place, the gravest first. Not every keyboard has an Ö."""
        letter = text[position]
        return (
            letter.lower() != key.lower(),
            letter not in ascii_letters,
            not letter.isalpha(),
            position not in word_starts,
        )

    positions = (position for word in words for position in range(*word.span()))
    best = min(positions, key=drawbacks)
    return text[:best] + marker + text[best:]
