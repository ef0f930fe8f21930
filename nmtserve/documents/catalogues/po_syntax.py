"""The entries of a PO file, with their places in it."""

import codecs
import re
from dataclasses import dataclass, field

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.encoding import decode

LINE = re.compile(r'(#~\s*)?(msgctxt|msgid|msgid_plural|msgstr(?:\[\d\])?)?\s*"((?:[^"\\]|\\.)*)"')
ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))")
ESCAPED = dict(zip('ntrabfv"\\', '\n\t\r\a\b\f\v"\\', strict=True))
ESCAPES = str.maketrans({character: "\\" + letter for letter, character in ESCAPED.items()})
HEADER = None, ""

Key = tuple[str | None, str]  # msgctxt and msgid


@dataclass
class Unit:
    start: int
    end: int = 0  # before its last line break
    comments: list[str] = field(default_factory=list)
    source_lines: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)
    is_obsolete: bool = False

    @property
    def text(self) -> str:
        return self.fields["msgid"]

    @property
    def key(self) -> Key:
        return self.fields.get("msgctxt"), self.text

    @property
    def plural(self) -> str | None:
        return self.fields.get("msgid_plural")

    @property
    def translations(self) -> list[str]:
        """Each stands at its own index, and one that is missing is empty."""
        forms = {int(name[7:-1] or 0): text for name, text in self.fields.items() if name.startswith("msgstr")}
        return [forms.get(index, "") for index in range(max(forms, default=-1) + 1)]

    @property
    def flags(self) -> list[str]:
        return [
            flag.strip() for line in self.comments if line[:2] == "#," for flag in line[2:].split(",") if flag.strip()
        ]


def read_units(data: bytes) -> list[Unit]:
    decode(data)
    units: list[Unit] = []
    end, name = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0, "msgstr"
    for number, raw in enumerate(data[end:].splitlines(keepends=True), 1):
        start, end, line = end, end + len(raw), raw.decode().strip()
        if not line:
            continue
        found = LINE.fullmatch(line)
        if name.startswith("msgstr") and (not found or found[2] in ("msgctxt", "msgid") or not units):
            units.append(Unit(start))
            name = ""
        unit = units[-1]
        unit.end = start + len(raw.rstrip(b"\r\n"))
        if not found and line[0] == "#":
            unit.comments.append(line)
            continue
        if not found or not (name := found[2] or name) or found[2] in unit.fields:
            raise InvalidInput(f"Line {number} is not valid in a PO file.")
        if name.startswith("msgstr") and "msgid" not in unit.fields:
            raise InvalidInput(f"Line {number} has a msgstr without a msgid.")
        unit.fields[name] = unit.fields.get(name, "") + ESCAPE.sub(unescaped, found[3])
        unit.is_obsolete = bool(found[1])
        unit.source_lines += [] if name.startswith("msgstr") else [line.removeprefix(found[1] or "")]
    if units and units[-1].fields and not units[-1].translations:
        raise InvalidInput("Its last entry has no msgstr.")
    return [unit for unit in units if unit.fields]


def unescaped(found: re.Match[str]) -> str:
    octal, hexadecimal, letter = found.groups()
    return ESCAPED.get(letter, letter) if letter else chr(int(octal, 8) if octal else int(hexadecimal, 16))


def translation_lines(translations: list[str], is_plural: bool) -> list[str]:
    names = [f"msgstr[{index}]" for index in range(len(translations))] if is_plural else ["msgstr"]
    return [line for name, text in zip(names, translations, strict=False) for line in field_lines(name, text)]


def source_lines(context: str | None, text: str, plural: str | None) -> list[str]:
    fields = {"msgctxt": context, "msgid": text, "msgid_plural": plural}
    return [line for name, value in fields.items() if value is not None for line in field_lines(name, value)]


def obsolete_lines(unit: Unit, context: str | None) -> list[str]:
    """Return the entry as gettext keeps one that is no longer used."""
    comments = [f"#~{line[1:]}" if line.startswith("#|") else line for line in unit.comments]
    fields = source_lines(context, unit.text, unit.plural) + translation_lines(unit.translations, bool(unit.plural))
    return [*comments, *(f"#~ {line}" for line in fields)]


def field_lines(name: str, text: str) -> list[str]:
    lines = [f'"{line.translate(ESCAPES)}"' for line in re.findall(r"[^\n]*\n|[^\n]+", text)]
    return [f"{name} {lines[0]}"] if len(lines) == 1 else [f'{name} ""', *lines]
