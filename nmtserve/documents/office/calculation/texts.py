"""Decides which texts of a workbook stay, and takes back the translations that would change a result or not fit."""

import re
from collections import ChainMap, Counter, defaultdict
from collections.abc import MutableMapping, Sequence
from enum import Enum
from typing import cast

from nmtserve.documents.document import Document, Translations, has_letters
from nmtserve.documents.inline import InlineXml, Piece, plain_text
from nmtserve.documents.office.calculation.tracing import Tracer
from nmtserve.documents.office.calculation.workbook import Workbook

LONGEST_COLUMN_NAME = 255
MAY_BE_VALUE = re.compile(r"(?=.{0,15}\d).{1,40}|true|false", re.I)  # July 1, 2026

Paragraphs = list[InlineXml]  # of one cell; only ods has more than one


class Reason(Enum):
    """Why a text stays. Each value follows "because"."""

    MENTIONED = "a formula, filter, list or pivot table names {them}"
    SPELLED = "a formula reads {their} letters or takes {them} as a reference"
    CONVERTED = "a formula takes {them} for a date, a number or a truth value"
    MATCHED = "{they} may match the criterion of a formula, filter or conditional format"
    ALIKE = "formulas compare {them} with a text that differs only in case or spacing"
    WOULD_MATCH = "{their} translation would change what formulas match"
    TOO_LONG = "{their} translation is longer than Excel allows"


def remark_on(reason: Reason, count: int) -> str:
    if count == 1:
        return f"1 text stayed because {reason.value.format(they='it', them='it', their='its')}."
    return f"{count:,} texts stayed because {reason.value.format(they='they', them='them', their='their')}."


def comparison_key(text: str) -> str:
    """Return the text without its case, which comparisons ignore, and without the spaces that TRIM removes."""
    return " ".join(text.casefold().split())


def excel_length(text: str) -> int:
    """Return the length in units of UTF-16."""
    return len(text.encode("utf-16-le", "replace")) // 2


class CellTexts:
    """A reader asks it about each text of a cell, and about each copy of one, such as a chart's category."""

    def __init__(self, workbook: Workbook) -> None:
        self._tracer = Tracer(workbook)
        self._tracer.trace()
        self._reasons = reasons_to_stay(self._tracer)  # by comparison key
        self._forms: dict[str, dict[tuple[str, ...], Paragraphs]] = defaultdict(dict)  # each formatting of a text
        self._tables: list[Sequence[str]] = []
        self._stayed: dict[str, Reason] = {}
        self._taken_back: dict[str, Reason] = {}  # by the latest merge
        self._translations: MutableMapping[str, str] = {}

    def allow(self, *paragraphs: list[Piece]) -> bool:
        """Return whether the text is to be translated, and take note of it either way."""
        text = "\n".join(map(plain_text, paragraphs))
        reason = self._reasons.get(comparison_key(text))
        if not reason and MAY_BE_VALUE.fullmatch(text) and has_letters(text) and text in self._tracer.converted:
            reason = Reason.CONVERTED
        if reason:
            if has_letters(text):
                self._stayed[text] = reason
            return False
        form = [InlineXml(pieces) for pieces in paragraphs]
        self._forms[text][tuple(inline.xml for inline in form)] = form
        return True

    def add_table(self, column_names: Sequence[str]) -> None:
        """Have the names stay distinct, and equal to their cells, as Excel calls the file damaged otherwise."""
        self._tables.append(column_names)

    def fits(self, translation: str, limit: int, source: str) -> bool:
        """Return whether a translation is short enough, and if not, take note that its source stays."""
        if excel_length(translation) > limit:
            self._taken_back[source] = Reason.TOO_LONG
        return excel_length(translation) <= limit

    def result_for(self, text: str) -> str:
        """During a merge, return what a formula's saved result becomes if it is the text of a cell."""
        return min(self._translations_of(text, self._translations))

    def correct(self, translations: MutableMapping[str, str]) -> None:
        """Start a merge, and change those of its translations that must not be written as they are."""
        self._taken_back = {}
        self._translations = translations
        self._check_matches(translations)
        self._check_columns(translations)

    def remarks(self) -> list[str]:
        counts = Counter((self._stayed | self._taken_back).values())
        return [remark_on(reason, counts[reason]) for reason in Reason if counts[reason]]

    def _translations_of(self, text: str, translations: Translations) -> set[str]:
        """Return the plain translations of a text, which may differ with its formatting."""

        def translation_of(inline: InlineXml) -> str:
            return plain_text(inline.decode(translations.get(inline.xml, inline.xml)))

        return {"\n".join(map(translation_of, form)) for form in self._forms.get(text, {}).values()} or {text}

    def _segments_of(self, text: str) -> list[str]:
        return [xml for segments in self._forms.get(text, ()) for xml in segments]

    def _take_back(self, text: str, translations: MutableMapping[str, str], reason: Reason) -> None:
        self._taken_back[text] = reason
        for xml in self._segments_of(text):
            translations[xml] = xml

    def _check_matches(self, translations: MutableMapping[str, str]) -> None:
        """Take back each translation that meets a criterion, or equals another text, where its source did not."""
        tracer = self._tracer
        mentioned = set(map(comparison_key, tracer.mentioned))
        taken = set(map(comparison_key, tracer.compared))  # the sources count, as any of them may come back
        for text in [text for text in self._forms if text in tracer.matched]:
            results = self._translations_of(text, translations)
            keys = set(map(comparison_key, results)) - {comparison_key(text)}
            is_compared = text in tracer.compared
            is_confused = is_compared and (len(results) > 1 or not keys.isdisjoint(taken))
            if is_confused or not keys.isdisjoint(mentioned) or any(map(tracer.criteria.match, results)):
                self._take_back(text, translations, Reason.WOULD_MATCH)
            elif is_compared:
                taken |= keys

    def _check_columns(self, translations: MutableMapping[str, str]) -> None:
        """Add a number to a column's translation if another column of the same table has that name."""
        tables_of: dict[str, list[int]] = defaultdict(list)
        for table, column_names in enumerate(self._tables):
            for name in column_names:
                tables_of[name].append(table)

        new_names = {name: self._column_name(name, translations) for name in tables_of}
        everywhere = {name.casefold() for name in (*new_names, *new_names.values())}
        # The names that stay come first, as they cannot give way.
        taken = {(table, name.casefold()) for name in new_names if new_names[name] == name for table in tables_of[name]}
        last_number: dict[str, int] = defaultdict(lambda: 1)
        for name, new_name in new_names.items():
            key = new_name.casefold()
            if new_name != name and any((table, key) in taken for table in tables_of[name]):
                while f"{key} {last_number[key]}" in everywhere or last_number[key] == 1:
                    last_number[key] += 1
                everywhere.add(f"{key} {last_number[key]}")
                for xml in self._segments_of(name):
                    translations[xml] += f" {last_number[key]}"
            taken.update((table, key) for table in tables_of[name])

    def _column_name(self, name: str, translations: MutableMapping[str, str]) -> str:
        results = self._translations_of(name, translations)
        new_name = min(results)
        room_for_number = len(" 16384")
        if len(results) > 1 or not new_name.strip():
            self._take_back(name, translations, Reason.WOULD_MATCH)
        elif new_name != name and excel_length(new_name) > LONGEST_COLUMN_NAME - room_for_number:
            self._take_back(name, translations, Reason.TOO_LONG)
        else:
            return new_name
        return name


def guarded(document: Document, workbooks: Sequence[CellTexts]) -> Document:
    """Return the document with a merge that checks the translations, and with remarks that each merge completes."""
    remarks = [remark for texts in workbooks for remark in texts.remarks()]

    def merge(translations: Translations, language: str) -> bytes:
        corrections: dict[str, str] = {}
        corrected = ChainMap(corrections, cast(dict[str, str], translations))  # which writes only to the first
        for texts in workbooks:
            texts.correct(corrected)
        data = document.merge(corrected, language)
        remarks[:] = [remark for texts in workbooks for remark in texts.remarks()]
        return data

    return Document(document.segments, merge, remarks=remarks)


def reasons_to_stay(tracer: Tracer) -> dict[str, Reason]:
    """Return why texts stay, by their comparison keys, so that cells which were equal still are."""
    spellings = Counter(map(comparison_key, tracer.compared))
    texts_by_reason = {
        Reason.ALIKE: [key for key, count in spellings.items() if count > 1],
        Reason.MATCHED: [text for text in tracer.matched if tracer.criteria.match(text)],
        Reason.CONVERTED: [text for text in tracer.matched if comparison_key(text) in ("true", "false")],
        Reason.SPELLED: list(tracer.spelled),
        Reason.MENTIONED: list(tracer.mentioned),
    }
    return {comparison_key(text): reason for reason, texts in texts_by_reason.items() for text in texts}
