"""Which parts of a directive people read: those of Docutils, Sphinx and their common extensions."""

import re
from collections.abc import Iterator, Sequence

import regex

from nmtserve.documents.inline import plain_text
from nmtserve.documents.rst.inline import WITH_TARGET, InlineText
from nmtserve.documents.rst.lines import DIRECTIVE, FIELD, RstLine
from nmtserve.documents.rst.passages import RstPassage, as_paragraph, joined, phrase

# These have no argument, so their content may start on their first line.
ADMONITIONS = frozenset(
    """attention caution danger error hint important note tip warning seealso todo epigraph highlights pull-quote
    compound replace impl-detail""".split()
)
# Their argument is a version, which prose may follow.
VERSIONED = frozenset(
    """versionadded versionchanged versionremoved deprecated version-added version-changed version-removed
    version-deprecated""".split()
)
# Their argument is a title.
TITLED = frozenset(
    """admonition topic sidebar rubric table list-table csv-table flat-table contents centered title tab group-tab
    tab-item dropdown card grid-item-card collapse""".split()
)
WITH_PROSE = (ADMONITIONS | VERSIONED | TITLED) | frozenset(
    """figure container class rst-class only ifconfig glossary hlist header footer line-block tabs tab-set grid
    grid-item div toggle describe object function method attribute property data exception decorator classmethod
    staticmethod module type member macro var struct enum option cmdoption envvar confval directive role event
    automodule autoclass autofunction automethod autoattribute autodata autoexception""".split()
)
WITHOUT_PROSE = frozenset(
    """code code-block sourcecode code-tab literalinclude parsed-literal raw math include image index meta toctree
    csv-table autosummary productionlist doctest testcode testoutput testsetup testcleanup graphviz graph digraph
    mermaid uml plot ipython jupyter-execute""".split()
)
PLAIN_OPTIONS = frozenset(("alt", "synopsis", "img-alt", "link-alt", "description"))
PROSE_OPTIONS = frozenset(("caption", "subtitle"))
CSV_DIALECT_OPTIONS = frozenset(("delim", "quote", "escape"))

VERSION = re.compile(r"\S+\s*")
CSV_FIELD = re.compile(r'"(?P<quoted>(?:[^"]|"")*+)"|(?P<bare>[^,\s][^,\r\n]*)')
# In a field, these show that it holds more than a paragraph.
SEVERAL_BLOCKS = re.compile(r"\n[ \t\r]*\n|^\s*(?:[-*+|]|\.\.) ")
SENTENCE_END = regex.compile(r"[\p{STerm}:：]\W{0,2}$")
LIKE_CODE = re.compile(r"[={}\\]|\w\(|->|^[#$%>/]")


def start_of_content(directive: re.Match[str]) -> int:
    """Return where a directive's content starts in its first line, which for most of them is at its end."""
    name = directive["name"].lower()
    if name in ADMONITIONS:
        return directive.end()
    version = VERSION.match(directive.string, directive.end()) if name in VERSIONED else None
    return version.end() if version else len(directive.string)


def has_prose(name: str, first_paragraph: Sequence[RstLine]) -> bool:
    """Return whether a directive's content is reStructuredText. For an unknown one, its start has to show that."""
    if name in WITHOUT_PROSE:
        return False
    if name in WITH_PROSE or ":" in name:  # such as py:function
        return True
    source = joined(first_paragraph)
    if DIRECTIVE.match(source):
        return True
    words = plain_text(InlineText(source).pieces)
    return bool(SENTENCE_END.search(words)) and not LIKE_CODE.search(words)


def split_options(lines: Sequence[RstLine]) -> tuple[list[RstLine], dict[str, list[RstLine]]]:
    """Return the lines of a directive's argument, and those of each option's value."""
    argument: list[RstLine] = []
    options: dict[str, list[RstLine]] = {}
    current = argument
    for line in lines:
        if field := FIELD.match(line.text):
            current = options[field["name"]] = []
            line = line.after(field.end())
        if line.text:
            current.append(line)
    return argument, options


def option_passages(page: str, name: str, options: dict[str, list[RstLine]]) -> Iterator[RstPassage]:
    for option, lines in options.items():
        if not lines:
            continue
        if option in PLAIN_OPTIONS or option in PROSE_OPTIONS:
            yield phrase(lines, is_plain=option in PLAIN_OPTIONS or name == "toctree")
        elif option == "header" and name == "csv-table" and CSV_DIALECT_OPTIONS.isdisjoint(options):
            yield from csv_fields(page, lines[0].start, lines[-1].end)


def toctree_titles(lines: Sequence[RstLine]) -> Iterator[RstPassage]:
    """Yield the title of each entry that has one, as in: Getting started <intro>."""
    for line in lines:
        if entry := WITH_TARGET.fullmatch(line.text):
            yield phrase([line._replace(text=entry["title"])], is_plain=True)


def csv_fields(page: str, start: int, end: int) -> Iterator[RstPassage]:
    for field in CSV_FIELD.finditer(page, start, end):
        is_quoted = field["bare"] is None
        source = field["quoted"].replace('""', '"') if is_quoted else field["bare"]
        if not SEVERAL_BLOCKS.search(source):
            yield csv_field(field, " ".join(source.split()), is_quoted)


def csv_field(field: re.Match[str], source: str, is_quoted: bool) -> RstPassage:
    def write(translations: Iterator[str]) -> str:
        translation = as_paragraph(next(translations))
        needs_quotes = is_quoted or "," in translation or '"' in translation
        return '"' + translation.replace('"', '""') + '"' if needs_quotes else translation

    return RstPassage(field.start(), field.start() + len(field[0].rstrip()), [InlineText(source)], write)
