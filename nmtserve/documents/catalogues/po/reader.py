"""Finds the entries of a PO file that the output lacks, or has outdated."""

from collections.abc import Iterable, Iterator

from nmtserve.documents.catalogues.catalogue import Catalogue, Entry
from nmtserve.documents.catalogues.edits import Chunk, Edit, insertion, line_end, spliced, with_predecessors
from nmtserve.documents.catalogues.history import Place, Verdict
from nmtserve.documents.catalogues.message import CatalogueMessage, Syntax
from nmtserve.documents.catalogues.po.changes import comment_lines, former_entries, place_of
from nmtserve.documents.catalogues.po.header import TargetHeader, header_fields
from nmtserve.documents.catalogues.po.syntax import HEADER_KEY, PoEntry, obsolete_lines, read_entries, translation_lines
from nmtserve.documents.digest import digest
from nmtserve.documents.existing_output import is_same_language, read_output
from nmtserve.messages.plurals import Form

# As the flags name them: c-format.
FORMATS_WITH_POSITIONS = frozenset("c objc php awk perl ruby javascript java-printf tcl elisp librep d".split())
PRINTF_FORMATS = FORMATS_WITH_POSITIONS | {"python", "lua", "go", "gcc-internal", "object-pascal"}
WITHOUT_PLURAL = {0: Form("one", samples=())}


def read_gettext(catalogue: Catalogue, data: bytes, existing: bytes | None) -> None:
    catalogue.chunks = PoUpdate(catalogue, data, existing).chunks()


class PoUpdate:
    """The edits to an existing output, or else to the source, which then serves as the output's first state."""

    def __init__(self, catalogue: Catalogue, data: bytes, existing: bytes | None) -> None:
        self._catalogue = catalogue
        self._has_output = bool(existing)
        self._data = existing or data
        self._newline = line_end(self._data)
        self._blank_line = 2 * self._newline

        source_entries = read_entries(data)
        entries = read_output(read_entries, existing) if existing else source_entries
        self._wanted = {
            entry.key: entry for entry in source_entries if entry.key != HEADER_KEY and not entry.is_obsolete
        }
        # Of two entries with one key, the obsolete one does not count.
        self._present = {entry.key: entry for entry in sorted(entries, key=lambda entry: not entry.is_obsolete)}
        self._old_header = self._present.get(HEADER_KEY)
        first_start = min((entry.start for entry in entries), default=len(self._data))
        self._header_end = self._old_header.end if self._old_header else first_start

        source_fields = header_fields(source_entries)
        output_fields = header_fields(entries)
        if existing:
            catalogue.check_language(output_fields.get("Language"))
        catalogue.markers.declared = source_fields.get("X-Accelerator-Marker", "")
        language = source_fields.get("Language", "")
        is_other_language = bool(language) and not catalogue.is_target(language)
        self._header = TargetHeader(output_fields, catalogue.target, is_other_language and not existing)
        self._keeps_source_msgstr = not is_other_language and not catalogue.renews
        # Some projects have keys for msgids, and their own text in a catalogue of the source language.
        self._translates_msgstr = is_other_language and is_same_language(language, catalogue.likely_source)

    def chunks(self) -> list[Chunk]:
        edits = list(self._entry_edits())
        if not edits and self._has_output:
            return [self._data]
        header = self._joined(self._header.lines(self._old_header))
        if self._old_header:
            edits.insert(0, Edit(self._old_header.start, self._old_header.end, [header]))
        else:  # new entries at the top go between these two
            edits = [insertion(self._header_end, header), *edits, insertion(self._header_end, self._blank_line)]
        return spliced(self._data, edits)

    def _entry_edits(self) -> Iterator[Edit]:
        formers = former_entries(self._catalogue.history, self._wanted, self._present) if self._has_output else {}
        for key, predecessor in with_predecessors(self._wanted, self._present):
            source = self._wanted[key]
            old = self._present.get(key)
            given = source.translations if self._keeps_source_msgstr else []
            if not old:
                former = formers.get(key)
                position = predecessor.end if predecessor else self._header_end
                yield insertion(position, self._blank_line, self._completed(source, former or source, given))
                if former:
                    yield self._retirement(former, source)
            elif self._has_output:
                yield from self._renewal(source, old)
            elif self._is_complete(source, given):
                self._catalogue.keep(source.text)
            else:
                yield Edit(old.start, old.end, [self._completed(source, old, given)])

    def _renewal(self, source: PoEntry, old: PoEntry) -> Iterator[Edit]:
        """Yield the edit, if it needs one, of an entry that the output has under the same msgid."""
        verdict = self._judge(place_of(source), source, old) if any(old.translations) else Verdict.CURRENT
        kept = old.translations if verdict is Verdict.CURRENT else []
        if self._is_complete(source, kept) and not old.is_obsolete:
            self._catalogue.keep(source.text)
            return
        chunks = [self._completed(source, old, kept)]
        if verdict is Verdict.OUTDATED_AND_PERSONS:
            # gettext allows no second entry with this context and msgid, even an obsolete one.
            context = f"{old.context or ''} (version {digest(repr(old.fields))})".lstrip()
            if (context, old.text) not in self._present:
                chunks += [self._blank_line, self._joined(obsolete_lines(old, context))]
        yield Edit(old.start, old.end, chunks)

    def _retirement(self, former: PoEntry, source: PoEntry) -> Edit:
        """Return the edit that makes an entry obsolete, as its msgid has become that of `source`."""
        self._judge(place_of(source)._replace(former_key=place_of(former).key), source, former)
        return Edit(former.start, former.end, [self._joined(obsolete_lines(former, former.context))])

    def _completed(self, source: PoEntry, old: PoEntry, kept: list[str]) -> Chunk:
        """Return the entry with the comments and flags of `old`, and a new translation for each form not in `kept`."""
        translations: dict[int, str | CatalogueMessage] = dict(enumerate(kept))
        entry: Entry | None = None
        if self._is_complete(source, kept):
            self._catalogue.keep(source.text)
        else:
            place = place_of(source)
            entry = self._catalogue.new_entry(place.label)
            texts = self._source_texts(source)
            forms = (
                WITHOUT_PLURAL
                if source.plural is None
                else dict(self._catalogue.forms(texts, self._header.plural_forms))
            )
            for index, form in forms.items():
                if not translations.get(index):
                    content = [texts[form.source]]
                    translations[index] = self._catalogue.add(entry, place, content, syntax_of(source), form.samples)

        def written() -> bytes:
            texts = [form if isinstance(form, str) else form.text for form in translations.values()]
            lines = comment_lines(source, old, entry.note if entry else None)
            lines += source.source_lines
            lines += translation_lines(texts, is_plural=source.plural is not None)
            return self._joined(lines)

        return written

    def _is_complete(self, source: PoEntry, translations: list[str]) -> bool:
        count = 1 if source.plural is None else len(self._header.plural_forms)
        return len(translations) >= count and all(translations[:count])

    def _source_texts(self, source: PoEntry) -> dict[str, str]:
        """Return the texts to translate, by plural category."""
        if self._translates_msgstr and source.translations and all(source.translations):
            return {"one": source.translations[0], "other": source.translations[-1]}
        return {"one": source.text, "other": source.plural or ""}

    def _judge(self, place: Place, source: PoEntry, old: PoEntry) -> Verdict:
        return self._catalogue.history.judge(
            place,
            source="\0".join(self._source_texts(source).values()),
            text=" | ".join(old.translations),
            state="fuzzy" if "fuzzy" in old.flags else "",
            has_changed=not old.has_source_of(source),
        )

    def _joined(self, lines: Iterable[str]) -> bytes:
        return self._newline.join(line.encode() for line in lines)


def syntax_of(entry: PoEntry) -> Syntax:
    formats = {flag.removesuffix("-format") for flag in entry.flags}
    return Syntax(is_printf=bool(formats & PRINTF_FORMATS), may_number=bool(formats & FORMATS_WITH_POSITIONS))
