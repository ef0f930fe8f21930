"""gettext's PO and POT."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from gettext import c2py

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.catalogues.catalogue import (
    Catalogue,
    Edit,
    Entry,
    Piece,
    is_same_language,
    line_end,
    read_output,
    spliced,
    with_neighbours,
)
from nmtserve.documents.catalogues.history import Place, Verdict
from nmtserve.documents.catalogues.message import CatalogueMessage, Syntax
from nmtserve.documents.catalogues.po_changes import comment_lines, former_entries, place_of
from nmtserve.documents.catalogues.po_syntax import (
    HEADER,
    Key,
    Unit,
    field_lines,
    obsolete_lines,
    read_units,
    translation_lines,
)
from nmtserve.documents.digest import digest
from nmtserve.messages.plurals import INTEGERS, grouped, locale_of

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
    file = File(catalogue, line_end(base), header, present, is_new=is_foreign and not existing)
    catalogue.markers.declared = header_of(sources).get("X-Accelerator-Marker", "")
    # Some projects have keys for msgids, and their own text in a catalogue of the source language.
    file.reads_msgstr = is_foreign and is_same_language(language, catalogue.source or "en")

    edits: list[Edit] = []
    wanted = {unit.key: unit for unit in sources if unit.key != HEADER and not unit.is_obsolete}
    first = present[HEADER].end if HEADER in present else min((unit.start for unit in units), default=len(base))
    formers = former_entries(catalogue.history, wanted, present) if existing else {}
    for key, before in with_neighbours(wanted, present):
        source, old = wanted[key], present.get(key)
        given = [] if is_foreign or catalogue.renews else source.translations
        if old and existing:
            edits += file.updates(source, old)
        elif old and file.is_whole(source, given):
            catalogue.keep(source.text)
        elif old:
            edits.append(Edit(old.start, old.end, [file.fill(source, old, given)]))
        else:
            former = formers.get(key)
            position = before.end if before else first
            edits.append(Edit(position, position, [2 * file.newline, file.fill(source, former or source, given)]))
            edits += [file.retirement(source, former)] if former else []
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
    def __init__(
        self, catalogue: Catalogue, newline: bytes, header: dict[str, str], present: dict[Key, Unit], is_new: bool
    ) -> None:
        self._catalogue, self.newline, self._header = catalogue, newline, dict(header)
        self._present = present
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

    def updates(self, source: Unit, old: Unit) -> Iterator[Edit]:
        """Yield the changes to an entry that the output has under the same msgid."""
        verdict = self._judge(place_of(source), source, old) if any(old.translations) else Verdict.CURRENT
        kept = old.translations if verdict is Verdict.CURRENT else []
        if self.is_whole(source, kept) and not old.is_obsolete:
            self._catalogue.keep(source.text)
            return
        pieces: list[Piece] = [self.fill(source, old, kept)]
        if verdict is Verdict.OUTDATED_AND_PERSONS:
            # gettext allows no second entry with this context and msgid, even an obsolete one.
            context = f"{old.key[0] or ''} (version {digest(repr(old.fields))})".lstrip()
            if (context, old.text) not in self._present:
                pieces += 2 * self.newline, self._joined(obsolete_lines(old, context))
        yield Edit(old.start, old.end, pieces)

    def retirement(self, source: Unit, former: Unit) -> Edit:
        """Return the edit that makes an entry obsolete, as its msgid has become that of `source`."""
        self._judge(place_of(source)._replace(former_key=place_of(former).key), source, former)
        return Edit(former.start, former.end, [self._joined(obsolete_lines(former, former.key[0]))])

    def fill(self, source: Unit, old: Unit, kept: list[str]) -> Piece:
        """Return the entry with the forms that are not kept translated, and with the comments and flags of `old`."""
        if self.is_whole(source, kept):
            self._catalogue.keep(source.text)
            return partial(self._written, source, old, None, [*kept])
        formats = {flag.removesuffix("-format") for flag in source.flags}
        syntax = Syntax(is_printf=bool(formats & PRINTF), may_number=bool(formats & NUMBERING))
        given, place = self._given(source), place_of(source)
        forms = [(0, "one", ())] if source.plural is None else [*self._catalogue.forms(given, self._forms)]
        entry = self._catalogue.entry(place.label)
        texts = [
            "".join(kept[index : index + 1]) or self._catalogue.add(entry, place, given[category], syntax, samples)
            for index, category, samples in forms
        ]
        return partial(self._written, source, old, entry, [*texts, *kept[len(texts) :]])

    def _given(self, source: Unit) -> dict[str, str]:
        if self.reads_msgstr and source.translations and all(source.translations):
            return {"one": source.translations[0], "other": source.translations[-1]}
        return {"one": source.text, "other": source.plural or ""}

    def _judge(self, place: Place, source: Unit, old: Unit) -> Verdict:
        return self._catalogue.history.judge(
            place,
            source="\0".join(self._given(source).values()),
            text=" | ".join(old.translations),
            state="fuzzy" if "fuzzy" in old.flags else "",
            has_changed=(old.key, old.plural) != (source.key, source.plural),
        )

    def _written(self, source: Unit, old: Unit, entry: Entry | None, texts: list[str | CatalogueMessage]) -> bytes:
        translations = [text if isinstance(text, str) else text.text for text in texts]
        lines = comment_lines(source, old, entry.note if entry else None) + source.source_lines
        return self._joined(lines + translation_lines(translations, source.plural is not None))

    def _joined(self, lines: Iterable[str]) -> bytes:
        return self.newline.join(line.encode() for line in lines)

    def header(self, old: Unit | None) -> bytes:
        defaults = {
            "Project-Id-Version": "unknown",
            "PO-Revision-Date": f"{datetime.now(UTC):%Y-%m-%d %H:%M%z}",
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
        return self._joined((*comments, 'msgid ""', *field_lines("msgstr", text)))
