"""The marker before the letter that opens a menu item: Save _As, Open &recent."""

from string import ascii_letters

import regex

from nmtserve.messages.placeholders import PLACEHOLDER

NOT_PROSE = rf"(?:{PLACEHOLDER.pattern}|</?\w[^<>]{{0,500}}>|&#?\w{{1,31}};|(?<!\S)\S*?(?:://|\w[@/=]\w*[_&])\S*|\\\w)(*SKIP)(*FAIL)"
MARKED = {
    marker: regex.compile(
        rf"{NOT_PROSE}|(?P<apart> ?\({marker}(?P<key>\w)\))"
        rf"|(?<![\w{marker}])(?P<head>[\p{{L}}\p{{M}}\d]*+){marker}(?P<tail>(?P<key>[\p{{L}}\d])[\p{{L}}\p{{M}}\d]*+)(?![\w{marker}])"
    )
    for marker in "_&"
}
WORD = regex.compile(rf"{NOT_PROSE}|(?<![\w&.])[\p{{L}}\d][\p{{L}}\p{{M}}\d]*+(?![\w&]|\.\w)")
# No key types these, so their menus name the source's key in brackets.
TYPED_BY_SOUND = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
ENDING = regex.compile(r"(?r)[\s.…:：]*")


def find_key(text: str, marker: str | None) -> regex.Match[str] | None:
    return MARKED[marker].search(text) if marker and marker in text else None


def without_key(found: regex.Match[str]) -> str:
    word = "" if found["apart"] else found["head"] + found["tail"]
    return found.string[: found.start()] + word + found.string[found.end() :]


def with_key(text: str, marker: str, key: str) -> str:
    """On the same letter if the translation has it, and best where a word starts. Not every keyboard has an Ö."""
    words = [*WORD.finditer(text)]
    if not words or TYPED_BY_SOUND.search(text):
        end = ending.start() if (ending := ENDING.match(text)) else len(text)
        return f"{text[:end]}({marker}{key.upper()}){text[end:]}"
    _, _, place = min(
        (
            text[place].lower() != key.lower(),
            (text[place] not in ascii_letters, not text[place].isalpha(), place > word.start()),
            place,
        )
        for word in words
        for place in range(*word.span())
    )
    return text[:place] + marker + text[place:]
