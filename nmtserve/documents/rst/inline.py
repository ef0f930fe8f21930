"""Reads inline markup: what is emphasised or linked is translated, and all other markup stands as one word."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from nmtserve.documents.inline import Code, InlineXml, Piece

# Markup is recognised only between such characters.
MAY_PRECEDE = r"""[\s'"(<\[{/:\-[[\p{Ps}\p{Pi}\p{Pf}\p{Pd}\p{Po}]--\p{ASCII}]]"""
MAY_FOLLOW = r"""[\s'")>\]}/:\-\\.,;!?[[\p{Pe}\p{Pi}\p{Pf}\p{Pd}\p{Po}]--\p{ASCII}]]"""
BEFORE = rf"(?<=^|{MAY_PRECEDE})"
AFTER = rf"(?=$|{MAY_FOLLOW})"
UNESCAPED = r"(?<!(?<!\\)\\)"

NAME = r"[^\W_]++(?:[-._+:][^\W_]++){0,20}"  # py:class, or read-me
URL = r"(?:[a-z]{2,10}://|mailto:)[!#-&(-;=?-\[\]_a-~]*[\w/=~&&\p{ASCII}]"
EMAIL = r"[a-zA-Z0-9][a-zA-Z0-9_.+-]{0,63}+@[a-zA-Z0-9-]++(?:\.[a-zA-Z0-9-]++)++"
START = regex.compile(
    rf"""{BEFORE}(?:
        (?P<start>\*\*|\*(?!\*)|``|_`|\|(?!\|)|(?::(?P<role>{NAME}):)?`(?!`))(?=\S)
      | (?P<name>{NAME})(?P<underscores>__?){AFTER}
      | \[(?:\#?{NAME}|[\#*])\]_{AFTER}  # a footnote
      | {URL}
      | {EMAIL}
    )""",
    regex.V1 | regex.VERBOSE,
)
ENDS = {
    start: regex.compile(end + AFTER, regex.V1)
    for start, end in {
        "**": rf"(?<=\S){UNESCAPED}\*\*",
        "*": rf"(?<=\S){UNESCAPED}\*",
        "``": r"(?<=\S)``",
        "_`": rf"(?<=\S){UNESCAPED}`",
        "|": rf"(?<=\S){UNESCAPED}\|_{{0,2}}",
        "`": rf"(?<=\S|\\ ){UNESCAPED}`(?::(?P<role>{NAME}):|(?P<underscores>__?))?",
    }.items()
}
QUOTATION_MARKS = frozenset(("''", '""', "()", "[]", "{}", "<>", "“”", "‘’", "«»", "„“", "（）", "「」"))
WITH_TARGET = regex.compile(r"(?P<title>.*?)(?:^|(?<! ) ++)<(?P<target>(?:[^<>\\]|\\.)++)>", regex.S)  # Home <index>
SEVERAL_WORDS = regex.compile(r"\p{L}[\p{L}\p{M}'’-]*+(?: [\p{L}\p{M}'’-]++)+")
SEPARATOR = regex.compile(rf"{UNESCAPED}\\ |^\\(?=\w)")  # which only lets markup touch a word: ``list``\s
WORD_WITH_ESCAPE = regex.compile(r"((?<!\S)[^\s\\]*+\\\S*+)")  # \*args
ESCAPE = regex.compile(r"\\ |\\(.)")

ANONYMOUS = "__ "  # with its words, this is the name that an anonymous link refers to

PROSE_ROLES = frozenset("emphasis strong dfn".split())
TITLED_ROLES = frozenset("ref doc term download any numref pep rfc".split())  # :ref:`A title <label>`
VERBATIM_ROLES = frozenset("code literal math samp file command kbd regexp option".split())


class Markup(NamedTuple):
    """Inline markup as the source has it, and what goes around a translation of its words."""

    written: str
    before: str = ""
    after: str = ""
    refers_to: str = ""  # the name of a target
    defines: str = ""  # the name that other references may use for `address`
    address: str = ""
    section: str = ""  # the name in a :ref:
    is_word: bool = False  # if so, it is no markup but a word with an escape, and may stand anywhere


class InlineText:
    """A stretch of prose on one line. In a plain one, such as an image's description, there is no markup."""

    def __init__(self, source: str, is_plain: bool = False) -> None:
        self.is_plain = is_plain
        self.pieces: list[Piece] = [source] if is_plain else list(read_pieces(source))
        self.markups: list[Markup] = [piece.opening for piece in self.pieces if isinstance(piece, Code)]
        self.inline = InlineXml(self.pieces)

    @property
    def is_translated(self) -> bool:
        """Return whether it has words, or a reference that may have to follow its target."""
        return self.inline.has_words or any(markup.refers_to or markup.section for markup in self.markups)


def read_pieces(source: str) -> Iterator[Piece]:
    unclosed: set[str] = set()  # these are not searched for again, which would take quadratic time
    text_start = 0
    position = 0
    while start := START.search(source, position):
        position = start.end()
        if start["start"]:
            kind = "`" if start["role"] else start["start"]
            is_quoted = source[start.start() - 1 : start.start()] + source[position] in QUOTATION_MARKS
            if kind in unclosed or (is_quoted and not start["role"]):
                continue
            end = ENDS[kind].search(source, position + 1)
            if not end:
                unclosed.add(kind)
                continue
            position = end.end()
            code = enclosed_code(source, kind, start, end)
        elif start["name"]:
            code = reference_code(start[0], start["name"], start["underscores"])
        else:
            code = Code("x", Markup(start[0]))
        yield from text_pieces(source[text_start : start.start()])
        yield code
        text_start = position
    yield from text_pieces(source[text_start:])


def text_pieces(text: str) -> Iterator[Piece]:
    for part in WORD_WITH_ESCAPE.split(SEPARATOR.sub("", text)):
        if "\\" in part:
            yield Code("x", Markup(part, is_word=True))
        elif part:
            yield part


def enclosed_code(source: str, kind: str, start: regex.Match[str], end: regex.Match[str]) -> Code:
    """Return the code for markup that has both a start and an end."""
    written = source[start.start() : end.end()]
    content = source[start.end() : end.start()]
    if kind in ("*", "**"):
        return code_around(content, Markup(written, kind, kind))
    if kind != "`":
        return Code("x", Markup(written))
    if end["underscores"]:
        return reference_code(written, content, end["underscores"])

    role = (start["role"] or end["role"] or "").rpartition(":")[2]
    if role in PROSE_ROLES:
        return code_around(content, Markup(written, start[0], end[0]))
    titled = WITH_TARGET.fullmatch(content)
    section = normalize_name(titled["target"] if titled else content) if role == "ref" else ""
    if titled and has_prose_title(role, titled["title"]):
        after = f" <{titled['target']}>{end[0]}"
        return code_around(titled["title"], Markup(written, start[0], after, section=section))
    return Code("x", Markup(written, section=section))


def has_prose_title(role: str, title: str) -> bool:
    if role in TITLED_ROLES:
        return True
    return bool(role and role not in VERBATIM_ROLES and SEVERAL_WORDS.fullmatch(title))


def reference_code(written: str, content: str, underscores: str) -> Code:
    """Return the code for a link. Its translation names its target, as its words no longer do.

    It also becomes anonymous, as two links whose words are translated alike would define one name twice.
    """
    is_anonymous = underscores == "__"
    titled = WITH_TARGET.fullmatch(content)
    if not titled and is_anonymous:
        return code_around(content, Markup(written, "`", "`__", refers_to=f"{ANONYMOUS}{normalize_name(content)}"))

    title, address = (titled["title"], titled["target"]) if titled else (content, f"{content}_")
    is_name = address.endswith("_") and not address.endswith("\\_") and "://" not in address
    markup = Markup(
        written,
        before="`",
        after=f" <{address}>`__",
        refers_to=normalize_name(address.removesuffix("_")) if is_name or not titled else "",
        defines=normalize_name(title) if titled and not is_anonymous else "",
        address=address,
    )
    return code_around(title, markup)


def code_around(words: str, markup: Markup) -> Code:
    children = list(text_pieces(words))
    return Code("g" if children else "x", markup, children=children)


def normalize_name(name: str) -> str:
    return " ".join(ESCAPE.sub(r"\1", name).lower().split())
