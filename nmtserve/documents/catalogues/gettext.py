"""gettext's PO and POT."""

import re
from datetime import datetime, timezone
from functools import partial
from gettext import c2py

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.catalogues.catalogue import (
    Catalogue,
    Edit,
    Entry,
    is_same_language,
    line_end,
    read_output,
    spliced,
    with_neighbours,
)
from nmtserve.documents.catalogues.message import Message, Syntax
from nmtserve.documents.catalogues.po_syntax import Unit, field_lines, read_units
from nmtserve.messages.plurals import INTEGERS, grouped, locale_of

HEADER = None, ""
NUMBERING = frozenset("c objc php awk perl ruby javascript java-printf tcl elisp librep d".split())
PRINTF = NUMBERING | {"python", "lua", "go", "gcc-internal", "object-pascal"}
PLURAL_FORMS = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=\s*([^;]+)")
UNFILLED = re.compile(r"YEAR-MO-DA|FULL NAME|LANGUAGE <|^$")


def read_gettext(catalogue: Catalogue, data: bytes, existing: bytes | None) -> None:
    sources = read_units(data)
    base, units = (existing, read_output(read_units, existing)) if existing else (data, sources)
    present = {unit.key: unit for unit in sorted(units, key=lambda unit: not unit.is_obsolete)}
    header, language = header_of(units), header_of(sources).get("Language", "")
    if existing:
        catalogue.check_language(header.get("Language"))
    is_foreign = bool(language) and not catalogue.is_target(language)
    file = File(catalogue, line_end(base), header, is_new=is_foreign and not existing)
    catalogue.markers.declared = header_of(sources).get("X-Accelerator-Marker", "")
    # Some projects have keys for msgids, and their own text in a catalogue of the source language.
    file.reads_msgstr = is_foreign and is_same_language(language, catalogue.source or "en")

    edits = []
    wanted = {unit.key: unit for unit in sources if unit.key != HEADER and not unit.is_obsolete}
    first = present[HEADER].end if HEADER in present else min((unit.start for unit in units), default=len(base))
    for key, before in with_neighbours(wanted, present):
        source, old = wanted[key], present.get(key)
        own = [] if is_foreign or catalogue.renews else source.translations
        if old is None:
            place = before.end if before else first
            edits.append(Edit(place, place, [2 * file.newline, file.fill(source, source, own)]))
            continue
        kept = own if not existing else old.translations if old.plural == source.plural else []
        if file.is_whole(source, kept) and not old.is_obsolete:
            catalogue.keep(source.text)
        else:
            edits.append(Edit(old.start, old.end, [file.fill(source, old, kept)]))
    if edits or not existing:
        old = present.get(HEADER)
        start, end = (old.start, old.end) if old else (first, first)
        edits.insert(0, Edit(start, end, [file.header(old)]))
        edits += [] if old else [Edit(first, first, [2 * file.newline])]
    catalogue.pieces = spliced(base, edits)


def header_of(units: list[Unit]) -> dict[str, str]:
    text = next(("".join(unit.translations) for unit in units if unit.key == HEADER), "")
    return {name: value.strip() for name, colon, value in (line.partition(":") for line in text.split("\n")) if colon}


class File:
    def __init__(self, catalogue: Catalogue, newline: bytes, header: dict[str, str], is_new: bool) -> None:
        self._catalogue, self.newline, self._header = catalogue, newline, dict(header)
        self.reads_msgstr = False
        if is_new:
            self._header |= dict.fromkeys(("Language", "Language-Team", "Last-Translator", "Plural-Forms"), "")
        if not (found := PLURAL_FORMS.search(self._header.get("Plural-Forms", ""))):
            from babel.messages.plurals import get_plural  # slow to import

            self._header["Plural-Forms"] = get_plural(locale_of(catalogue.target)).plural_forms
            found = PLURAL_FORMS.search(self._header["Plural-Forms"])
        assert found
        try:
            rule = c2py(found[2])
            numbers = grouped(INTEGERS, lambda number: rule(int(number)))
        except (ValueError, ZeroDivisionError):
            raise InvalidInput("Its header's Plural-Forms is not valid.") from None
        self._forms = {index: numbers.get(index, [2.5]) for index in range(int(found[1]))}

    def is_whole(self, source: Unit, translations: list[str]) -> bool:
        count = 1 if source.plural is None else len(self._forms)
        return len(translations) >= count and all(translations[:count])

    def fill(self, source: Unit, old: Unit, kept: list[str]) -> "partial[bytes]":
        formats = {flag.removesuffix("-format") for flag in source.flags}
        syntax = Syntax(is_printf=bool(formats & PRINTF), may_number=bool(formats & NUMBERING))
        own = source.translations if self.reads_msgstr and source.translations and all(source.translations) else None
        given = {"one": own[0] if own else source.text, "other": own[-1] if own else source.plural or ""}
        forms = [(0, "one", ())] if source.plural is None else [*self._catalogue.forms(given, self._forms)]
        if self.is_whole(source, kept):
            self._catalogue.keep(source.text)
            return partial(self._written, source, old, None, [*kept])
        entry = self._catalogue.entry(repr(source.text[:50]))
        texts = [
            "".join(kept[index : index + 1]) or self._catalogue.add(entry, given[category], syntax, samples)
            for index, category, samples in forms
        ]
        return partial(self._written, source, old, entry, texts)

    def _written(self, source: Unit, old: Unit, entry: Entry | None, texts: list[str | Message]) -> bytes:
        notes = [line for line in old.comments if line[:2].strip() == "#" and not line.startswith("# nmtserve: ")]
        notes += [f"# {entry.note}"] if entry and entry.note else []
        notes += [line for line in source.comments if line[:2] in ("#.", "#:")]
        flags = ["fuzzy"] * bool(entry or "fuzzy" in old.flags) + [flag for flag in source.flags if flag != "fuzzy"]
        lines = [*notes, *([f"#, {', '.join(flags)}"] if flags else []), *source.source_lines]
        for index, text in enumerate(texts):
            name = "msgstr" if source.plural is None else f"msgstr[{index}]"
            lines += field_lines(name, text if isinstance(text, str) else text.text)
        return self.newline.join(line.encode() for line in lines)

    def header(self, old: Unit | None) -> bytes:
        defaults = {
            "Project-Id-Version": "unknown",
            "PO-Revision-Date": f"{datetime.now(timezone.utc):%Y-%m-%d %H:%M%z}",
            "Last-Translator": "Automatically generated",
            "Language-Team": "none",
            "Language": self._catalogue.target.replace("-", "_"),
            "MIME-Version": "1.0",
        }
        fields = self._header | {
            name: new for name, new in defaults.items() if UNFILLED.search(self._header.get(name, ""))
        }
        fields |= {"Content-Type": "text/plain; charset=UTF-8", "Content-Transfer-Encoding": "8bit"}
        comments = [line for line in old.comments if line != "#, fuzzy"] if old else []
        text = "".join(f"{name}: {value}\n" for name, value in fields.items())
        return self.newline.join(line.encode() for line in (*comments, 'msgid ""', *field_lines("msgstr", text)))
