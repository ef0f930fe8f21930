import json

import pytest
import regex
from msgspec import convert

from nmtserve.contract.replies import Hypothesis
from nmtserve.documents.formats import read_file


def test_icu_branches_are_translated_as_sentences(script, translate):
    script({"Hello.": "Hallo.", "We have 1 book.": "Wir haben ein Buch.", "We have 14 books.": "Wir haben 14 Bücher.",
            "We have X1 book.": "Wir haben X1 Bücher.", "We have X1 books.": "Wir haben X1 Buch."})  # fmt: skip
    result = translate("Hello. We have {n, plural, one {# book} other {# books}}.\nHello.")
    assert result == "Hallo. {n, plural, one {Wir haben # Buch.} other {Wir haben # Bücher.}}\nHallo."


def test_a_malformed_message_is_kept_with_a_warning(translate_all):
    [result] = translate_all([text := "{n, plural, one {# day other {# days}}"])
    assert (result["text"], result["warnings"]) == (text, [{"kind": "untranslated", "range": [0, len(text) - 1]}])


def test_each_line_gets_its_access_key_back(translate):
    result = translate("Open the &door\r\nThe &window && the roof", accelerator="&")
    assert regex.fullmatch(r"[^&]*&\w[^&]*\r\n[^&]*&\w[^&]*&&[^&]*", result) and "door" not in result


def test_unnumbered_placeholders_keep_their_order_and_say_so(script, translate_all):
    script({"X1 has X2 doors.": "X2 Türen hat X1."})
    [result] = translate_all(["%s has %d doors."])
    assert result["text"] == "%s Türen hat %d." and [warning["kind"] for warning in result["warnings"]] == ["altered"]


@pytest.fixture
def translate_entry(translate_all):
    """Translate a string as the one entry of a JSON catalogue."""

    def translate(text, target):
        catalogue = read_file(json.dumps([text]).encode(), "json", source=None, target=target)
        results = {}
        for segment in catalogue.segments():
            [result] = translate_all([segment.text], format=segment.format, target=target)
            results[segment.text] = convert(result, Hypothesis)
        [translation] = json.loads(catalogue.merge(results))
        return translation

    return translate


@pytest.mark.parametrize("target", ["de", "ro"])
@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Go to $t(settings) and open the door.", "$t(settings)"),
        ("Open @:menu.file and close the window.", "@:menu.file"),
        ("We found %#@files@ in the house.", "%#@files@"),
        ("The train leaves at %H:%M from the old town.", "%H"),
        ("You have %count% new letters & two books.", "%count%"),
        ("%s has opened %d doors.", "%d"),
        ("The file is in /home/%(user)s for a week.", "/home/%(user)s"),
        ("Good morning, {{name}}.<br>The door is open.", "{{name}}"),
        ("We have {n, plural, one {# book} other {# books}}.", "other {"),
        ("Good morning. We have {n, plural, one {# book} other {# books}}. Close the door.", "other {"),
        ("{who, select, her {She has} other {They have}} {n, plural, one {a house} other {# houses}}.", "her {"),
        ("{n, plural, one {# day other {# days}}", "# day other"),
    ],
)
def test_a_string_comes_out_the_same_as_text_and_as_a_catalogue_entry(translate, translate_entry, text, kept, target):
    as_text = translate(text, target=target)
    assert translate_entry(text, target) == as_text
    assert kept in as_text


BOOKS = {
    "Hello.": "Hallo.",
    "We have 1 book.": "Wir haben 1 Buch.",
    "We have 14 books.": "Wir haben 14 Bücher.",
    "We have X1 book.": "Wir haben X1 Buch.",
    "We have X1 books.": "Wir haben X1 Bücher.",
    "Shelf": "Regal",
}
PLURAL = "We have {n, plural, one {# book} other {# books}}."
GERMAN_PLURAL = "{n, plural, one {Wir haben # Buch.} other {Wir haben # Bücher.}}"


@pytest.mark.parametrize(
    ("text_format", "page"),
    [
        ("html", "<p>Hello. MESSAGE Hello.</p><p>Hello.</p>"),
        ("html", '<img alt="MESSAGE"><code>{n, plural, other {# books}}</code>'),
        ("xml", "<a><b>MESSAGE</b><c><![CDATA[MESSAGE]]></c></a>"),
        ("markdown", "# Hello.\n\n- MESSAGE Hello.\n\n> MESSAGE\n"),
    ],
)
def test_a_message_inside_markup_is_translated_as_in_text(script, translate, text_format, page):
    script(BOOKS)
    expected = page.replace("MESSAGE", GERMAN_PLURAL).replace("Hello", "Hallo")
    assert translate(page.replace("MESSAGE", PLURAL), format=text_format) == expected


@pytest.mark.parametrize(
    ("text_format", "opening", "closing", "rest"),
    [
        ("html", '<a href="/a" title="Shelf">', "</a>", ""),
        ("markdown", "[", "][shelf]", "\n\n[shelf]: /a\n"),
    ],
)
def test_each_branch_gets_the_markup_that_stood_around_the_choice(
    script, translate, text_format, opening, closing, rest
):
    script(BOOKS)
    result = translate(f"{opening}{PLURAL}{closing}{rest}", format=text_format)
    opening = opening.replace("Shelf", "Regal")
    singular, plural = (f"{opening}Wir haben # {noun}.{closing}" for noun in ("Buch", "Bücher"))
    assert result == f"{{n, plural, one {{{singular}}} other {{{plural}}}}}{rest}"


def test_a_choice_may_go_on_over_several_passages(script, translate):
    script(BOOKS)
    page = "<p>Hello. {n, plural, one {Hello.<br>We have # book.} other {Hello.<br>We have # books.}} Hello.</p>"
    expected = (
        "<p>Hallo. {n, plural, one {Hallo.<br>Wir haben # Buch.} other {Hallo.<br>Wir haben # Bücher.}} Hallo.</p>"
    )
    assert translate(page, format="html") == expected


@pytest.mark.parametrize("message", ["{n, plural, one {# day other {# days}}", "{n, plural, one {<g>a} other {b</g>}}"])
def test_a_message_that_cannot_be_read_inside_markup_is_kept_with_a_warning(translate_all, message):
    [result] = translate_all([f"<a>{message}</a>"], format="xml")
    assert result["text"] == f"<a>{message}</a>"
    assert [warning["kind"] for warning in result["warnings"]] == ["untranslated"]
