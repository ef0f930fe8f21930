"""The first entry of a PO file, which names its language and the rule for its plurals."""

import re
from datetime import UTC, datetime
from gettext import c2py

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.catalogues.po.syntax import HEADER_KEY, PoEntry, field_lines
from nmtserve.messages.plurals import FRACTIONS, INTEGERS, group_numbers, locale_of

PLURAL_FORMS = re.compile(r"nplurals\s*=\s*(?P<count>[1-9])\s*;\s*plural\s*=\s*(?P<rule>[^;]+)")
UNFILLED = re.compile(r"YEAR-MO-DA|FULL NAME|LANGUAGE <|^$")  # as a template has it
OF_ONE_LANGUAGE = "Language", "Language-Team", "Last-Translator", "Plural-Forms"


def header_fields(entries: list[PoEntry]) -> dict[str, str]:
    text = next(("".join(entry.translations) for entry in entries if entry.key == HEADER_KEY), "")
    fields = {}
    for line in text.split("\n"):
        name, colon, value = line.partition(":")
        if colon:
            fields[name] = value.strip()
    return fields


class TargetHeader:
    """The output's header: a given one, with what it lacks filled in."""

    def __init__(self, fields: dict[str, str], target: str, is_of_other_language: bool) -> None:
        self._fields = dict(fields)
        self._target = target
        if is_of_other_language:
            self._fields |= dict.fromkeys(OF_ONE_LANGUAGE, "")
        if not PLURAL_FORMS.search(self._fields.get("Plural-Forms", "")):
            from babel.messages.plurals import get_plural  # slow to import

            self._fields["Plural-Forms"] = get_plural(locale_of(target)).plural_forms
        self.plural_forms = numbers_by_form(self._fields["Plural-Forms"])

    def lines(self, old_header: PoEntry | None) -> list[str]:
        defaults = {
            "Project-Id-Version": "unknown",
            "PO-Revision-Date": f"{datetime.now(UTC):%Y-%m-%d %H:%M%z}",
            "Last-Translator": "Automatically generated",
            "Language-Team": "none",
            "Language": self._target.replace("-", "_"),
            "MIME-Version": "1.0",
        }
        fields = dict(self._fields)
        for name, default in defaults.items():
            if UNFILLED.search(fields.get(name, "")):
                fields[name] = default
        fields["Content-Type"] = "text/plain; charset=UTF-8"
        fields["Content-Transfer-Encoding"] = "8bit"

        comments = [line for line in old_header.comments if line != "#, fuzzy"] if old_header else []
        text = "".join(f"{name}: {value}\n" for name, value in fields.items())
        return [*comments, 'msgid ""', *field_lines("msgstr", text)]


def numbers_by_form(plural_forms: str) -> dict[int, list[float]]:
    """Return numbers that take each msgstr index. A form that no integer takes is for fractions."""
    declared = PLURAL_FORMS.search(plural_forms)
    assert declared
    try:
        rule = c2py(declared["rule"])
        numbers = group_numbers(INTEGERS, lambda number: rule(int(number)))
    except (ValueError, ZeroDivisionError):
        raise InvalidInput("Its header's Plural-Forms is not valid.") from None
    return {index: numbers.get(index, [FRACTIONS[0]]) for index in range(int(declared["count"]))}
