"""The entries of a PO file, with their places in it."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.encoding import decode

# msgid "text", a bare "text" that continues the field before it, or either of them after #~
STRING_LINE = re.compile(
    r'(?P<obsolete>#~\s*)?(?P<keyword>msgctxt|msgid|msgid_plural|msgstr(?:\[\d\])?)?\s*"(?P<text>(?:[^"\\]|\\.)*)"'
)
ESCAPE = re.compile(r"\\(?:(?P<octal>[0-7]{1,3})|x(?P<hexadecimal>[0-9a-fA-F]{1,2})|(?P<letter>.))")
CHARACTERS = dict(zip('ntrabfv"\\', '\n\t\r\a\b\f\v"\\', strict=True))  # by the letter of their escape
ESCAPES = str.maketrans({character: "\\" + letter for letter, character in CHARACTERS.items()})

Key = tuple[str | None, str]  # msgctxt and msgid
HEADER_KEY: Key = None, ""


@dataclass
class PoEntry:
    start: int
    end: int = 0  # before its last line break
    comments: list[str] = field(default_factory=list)
    source_lines: list[str] = field(default_factory=list)  # its msgctxt, msgid and msgid_plural, as they are written
    fields: dict[str, str] = field(default_factory=dict)  # by keyword
    is_obsolete: bool = False

    @property
    def context(self) -> str | None:
        return self.fields.get("msgctxt")

    @property
    def text(self) -> str:
        return self.fields["msgid"]

    @property
    def plural(self) -> str | None:
        return self.fields.get("msgid_plural")

    @property
    def key(self) -> Key:
        return self.context, self.text

    @property
    def translations(self) -> list[str]:
        """Its msgstr, or each plural form at its own index. A form that is missing is empty."""
        forms = {}
        for keyword, text in self.fields.items():
            if keyword.startswith("msgstr"):
                index = keyword.removeprefix("msgstr").strip("[]")
                forms[int(index or 0)] = text
        return [forms.get(index, "") for index in range(max(forms, default=-1) + 1)]

    @property
    def flags(self) -> list[str]:
        listed = ",".join(line.removeprefix("#,") for line in self.comments_starting("#,"))
        return [flag.strip() for flag in listed.split(",") if flag.strip()]

    def comments_starting(self, prefix: str) -> list[str]:
        return [line for line in self.comments if line.startswith(prefix)]

    def has_source_of(self, other: "PoEntry") -> bool:
        return self.key == other.key and self.plural == other.plural


class PoLine(NamedTuple):
    number: int
    start: int
    end: int  # before its line break
    text: str  # without the spaces around it


def read_entries(data: bytes) -> list[PoEntry]:
    entries: list[PoEntry] = []
    keyword = ""  # of the last field, which a bare string continues
    for line in lines_of(data):
        string = STRING_LINE.fullmatch(line.text)
        may_start_entry = not string or string["keyword"] in ("msgctxt", "msgid")
        if not entries or (keyword.startswith("msgstr") and may_start_entry):
            entries.append(PoEntry(line.start))
            keyword = ""
        entry = entries[-1]
        entry.end = line.end
        if not string and line.text.startswith("#"):
            entry.comments.append(line.text)
            continue

        if not string or not (string["keyword"] or keyword) or string["keyword"] in entry.fields:
            raise InvalidInput(f"Line {line.number} is not valid in a PO file.")
        keyword = string["keyword"] or keyword
        if keyword.startswith("msgstr") and "msgid" not in entry.fields:
            raise InvalidInput(f"Line {line.number} has a msgstr without a msgid.")
        entry.fields[keyword] = entry.fields.get(keyword, "") + ESCAPE.sub(unescape, string["text"])
        entry.is_obsolete = bool(string["obsolete"])
        if not keyword.startswith("msgstr"):
            entry.source_lines.append(line.text.removeprefix(string["obsolete"] or ""))

    if entries and entries[-1].fields and not entries[-1].translations:
        raise InvalidInput("Its last entry has no msgstr.")
    return [entry for entry in entries if entry.fields]


def lines_of(data: bytes) -> Iterator[PoLine]:
    """Yield the lines that are not blank."""
    decode(data)  # for the error that names the line
    start = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    for number, line in enumerate(data[start:].splitlines(keepends=True), 1):
        if text := line.decode().strip():
            yield PoLine(number, start, start + len(line.rstrip(b"\r\n")), text)
        start += len(line)


def unescape(escape: re.Match[str]) -> str:
    if escape["octal"]:
        return chr(int(escape["octal"], 8))
    if escape["hexadecimal"]:
        return chr(int(escape["hexadecimal"], 16))
    return CHARACTERS.get(escape["letter"], escape["letter"])


def field_lines(keyword: str, text: str) -> list[str]:
    """Write a field. A text of several lines starts below its keyword, as gettext's tools have it."""
    lines = [f'"{line.translate(ESCAPES)}"' for line in re.findall(r"[^\n]*\n|[^\n]+", text)]
    if len(lines) == 1:
        return [f"{keyword} {lines[0]}"]
    return [f'{keyword} ""', *lines]


def source_lines(context: str | None, text: str, plural: str | None) -> list[str]:
    lines = []
    for keyword, value in (("msgctxt", context), ("msgid", text), ("msgid_plural", plural)):
        if value is not None:
            lines += field_lines(keyword, value)
    return lines


def translation_lines(translations: list[str], is_plural: bool) -> list[str]:
    if not is_plural:
        return field_lines("msgstr", translations[0]) if translations else []
    lines = []
    for index, translation in enumerate(translations):
        lines += field_lines(f"msgstr[{index}]", translation)
    return lines


def obsolete_lines(entry: PoEntry, context: str | None) -> list[str]:
    """Write an entry as gettext keeps one that is no longer used."""
    comments = [f"#~{line[1:]}" if line.startswith("#|") else line for line in entry.comments]
    fields = source_lines(context, entry.text, entry.plural)
    fields += translation_lines(entry.translations, is_plural=bool(entry.plural))
    return [*comments, *(f"#~ {line}" for line in fields)]
