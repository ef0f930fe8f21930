"""The patterns of what is not prose: addresses, code, emoji, measures and names. `protect.py` searches with them.

Every repeat is bounded, or starts only where a word starts, so that matching takes linear time.
"""

import re

import regex

from nmtserve.messages.placeholders import PLACEHOLDER_IN_PROSE
from nmtserve.messages.tags import CHARACTER_REFERENCE, TAG
from nmtserve.text.words import LETTER, UNSPACED

EMBEDDED = "\ufffc"  # stands for an element that is left alone, such as <code>
# Not \X, which looks back over all the flags before one.
KEYCAP = r"[#*0-9]\ufe0f?\u20e3"
PICTOGRAPH = r"(?![©®])[\p{Extended_Pictographic}\p{Regional_Indicator}][\p{Grapheme_Extend}\p{Emoji_Modifier}\u200d]*+"
EMOJI = rf"(?:{KEYCAP}|{PICTOGRAPH})"

WORD_START = rf"(?<!{LETTER})"
WORD_END = rf"(?!{LETTER})"

# Chinese puts no space around a file name, and Korean and Arabic join their particles to it. The patterns see such
# letters as NEIGHBOUR, which is no part of a word.
NEIGHBOUR = "\U0010fffd"
CASELESS_WORD = r"\p{Lo}[\p{Lo}\p{M}ـ]*+"
NEIGHBOURING_LETTERS = regex.compile(
    rf"[{UNSPACED}ー]++|(?<=[A-Za-z0-9]){CASELESS_WORD}|(?<!\w){CASELESS_WORD}(?=[A-Za-z])"
)

# Addresses

URL_CHARACTER = rf"""[^\s<>"()\\{EMBEDDED}\u3000-\u303f\uff00-\uff65“”،؛؟।{NEIGHBOUR}]"""
# Such letters belong to a URL where it goes on after them, or where a space marks its end: /wiki/東京
URL_LETTERS = rf"(?<=[/=#_:-]){NEIGHBOUR}++(?=[/_&=.(-]{URL_CHARACTER}|[/_)]|[.,]?(?:\s|\Z))|(?<=_){NEIGHBOUR}++"
URL_BRACKETS = r"\([^\s()]{0,200}\)"  # /wiki/Mercury_(planet)
URL_TAIL = rf"""(?:{URL_CHARACTER}|{URL_LETTERS}|{URL_BRACKETS})*(?<![.,;:!?'’»\]*])"""
URL = rf"{WORD_START}(?:[A-Za-z][A-Za-z0-9+.-]{{1,15}}://|www\.|mailto:|urn:|tel:\+){URL_TAIL}"
EMAIL_ADDRESS = r"(?<![\w.+-])[\w.+'-]{1,64}@[\w-]+(?:\.[\w-]+)+"  # first.last+tag@mail.example
UNIX_PATH = r"(?<![\w/.~])(?:~|\.{1,2})?(?:/[\w.~@%+*-]+)+/?(?<!\.)"  # /var/log, ~/notes, ../up

WINDOWS_ROOT = r"[A-Za-z]:|\\\\[\w.-]+|%\w{1,60}%"  # C:, \\server, %APPDATA%
# The Users of Users\Nancy\Desktop. What follows it must be more than escapes, which "one\ntwo" has.
WINDOWS_FOLDER = r"[\w.-]{2,}+(?=(?:\\[\w-]{1,64}){0,8}?(?:\\[^nNrt]|(?<=\w)\.[a-z]{2}))"
WINDOWS_PATH = rf"(?<![\w\\.-])(?:{WINDOWS_ROOT}|{WINDOWS_FOLDER})(?:\\[\w.~$*-]+)+\\?(?<!\.)"

FOLDERS = r"(?:[\w-]++/)*+"
NAME_STEM = r"(?=\w*[A-Za-z])[\w-]{2,}+|\w(?=\.[a-z]{2})|\*"  # main, the a of a.txt, *; but not the e of e.g.
# src/main.py, example.org/page, os.path.join()
DOTTED_NAME = rf"(?<![\w/.-]){FOLDERS}(?:{NAME_STEM})(?:\.[\w-]+)*\.[a-z]\w*(?:/{URL_TAIL}|\(\))?"
DOTFILE = rf"(?<![^\s(\"'{NEIGHBOUR}])\.[a-z]\w+"  # .gitignore

ADDRESSES = URL, EMAIL_ADDRESS, UNIX_PATH, WINDOWS_PATH, DOTTED_NAME, DOTFILE

# Code

ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|r\\n|[nNrt\"'\\])"  # \n, \u00e9
TERMINAL_COLOUR = r"\x1b\[[0-9;]{0,40}[A-Za-z]"
CONTROL_CHARACTER = r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]"
IN_BACKTICKS = r"`[^`\n]{1,500}`"
EXPRESSION = r"(?<![\w&])&?[A-Za-z_]\w*+(?:\[[\w\"']{0,40}\]|\(\)|::\w+|->\w+)+"  # rows[3], close(), std::map
SNAKE_CASE = rf"{WORD_START}(?={LETTER}*_)(?=_*[\p{{L}}\d]){LETTER}+"  # MAX_SIZE
OPTION = r"(?<![\w.,-])--[a-z][\w-]*(?:=\S*\w)?"  # --dry-run, --level=3
MENTION = r"(?<![\w@])@\w+"  # @ann
HASHTAG = r"(?<![\w&])#\p{L}\w+"  # #launch
UUID = rf"{WORD_START}[0-9a-fA-F]{{8}}(?:-[0-9a-fA-F]{{4,12}}){{4}}{WORD_END}"
DATE_FIELD = "(?:YY(?:YY)?|yy(?:yy)?|M{2,4}|DD|dd|HH|hh|mm|SS|ss)"
DATE_FORMAT = rf"{WORD_START}{DATE_FIELD}(?:[-/.:T]{DATE_FIELD})++{WORD_END}"  # YYYY-MM-DD, HH:mm
ICON_NAME = r"(?:(?=[\d_-]*+[a-z])[a-z\d][a-z\d_-]{0,80}+|[+-]1)"
ICON_CODE = rf"(?<![A-Za-z\d:/])(?::{ICON_NAME}:)++(?![A-Za-z\d])"  # :smile:, :material-arrow-right:, :+1:
OPERATOR = r"[<>!=]=+|[-=]>|&&|\*\*+"  # !=, ->

ESCAPES_AND_MARKUP = ESCAPE, TERMINAL_COLOUR, CONTROL_CHARACTER, IN_BACKTICKS, TAG, CHARACTER_REFERENCE
IDENTIFIERS = EXPRESSION, SNAKE_CASE, OPTION, MENTION, HASHTAG, UUID, DATE_FORMAT, OPERATOR

# What a model usually copies, and what helps it to translate the sentence

UNIT = (
    "°[CF]?|[kmcnµ]m[²³]?|m[²³]|km/h|m/s|mph|[kmµ]g|m[lL]|[kKMGT]i?B|[kKMGT]b(?:ps|it)?|[kMG]?Hz|[kMG]Wh?|mAh?|[kV]?V|W"
    "|ms|px|pt|dpi|dB|rpm|psi|lbs?|oz|ft"
)
MEASURE = rf"(?<![\w.,])\d+(?:[.,]\d+)*+[ \xa0]?(?:{UNIT})(?:/[a-z]{{1,3}})?{WORD_END}"  # 12 km, 40 Mb/s
VERSION = r"(?<![\w.])v?\d+(?:\.\d+){2,}(?:[-+]\w+(?:\.\w+)*)?"  # v1.2.3-beta
# iPhone, A320; but not the French time 14h30
PRODUCT_NAME = rf"{WORD_START}(?!\d\d?h\d\d)(?=\w*?(?:\p{{Ll}}\p{{Lu}}|[A-Za-z]\d)){LETTER}+(?:\.\d+)*"
REFERENCE_NUMBER = rf"{WORD_START}[A-Z]{{2,}}(?:-[A-Z]+)*-\d+(?:-\w+)*{WORD_END}"  # CVE-2020-1234

# The searches. Of two patterns that match at one place, the first counts.

SKIP_PLAIN_WORDS = r"(?<![a-z])(?:[A-Z]?[a-z]*+[ ,])++(*SKIP)(*FAIL)"  # nothing starts in these


def any_of(*patterns: str) -> regex.Pattern[str]:
    return regex.compile("|".join((SKIP_PLAIN_WORDS, *patterns)), regex.V1)


HIDDEN = any_of(
    EMBEDDED, f"{EMOJI}++", ICON_CODE, *ADDRESSES, PLACEHOLDER_IN_PROSE.pattern, *ESCAPES_AND_MARKUP, *IDENTIFIERS
)
WATCHED = any_of(MEASURE, VERSION, PRODUCT_NAME, REFERENCE_NUMBER)

# Each pattern needs one of these clues. Most sentences have none, and skip the search. A clue starts with a set of
# characters, to which the standard library's engine is the faster at skipping, and then looks back at what it found.
HIDDEN_CLUES = (
    r"(?<=[^\w\s.;!?'’‘\"“”()-])",  # a symbol that prose does not have
    r"(?<=[_ℹ])",  # word characters, of which the second is an emoji
    r"(?<=\.)[a-z]",  # main.py, .gitignore
    r"(?<=-)[-\d]",  # an option or a UUID
    r"(?<=\d)-",  # a UUID
    r"(?<=\()\)",  # close()
    r"(?<=[YMDHShmsdy]{2}[-.])",  # DD.MM
)
HIDDEN_CLUE = re.compile(rf"[^a-zA-Z ,](?:{'|'.join(HIDDEN_CLUES)})")
WATCHED_CLUE = re.compile(r"[^a-z ](?:(?<=\d)|(?<=[^\W\dA-Z_][^\W\d_]))")  # a digit, or a capital inside a word
