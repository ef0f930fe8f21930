import pytest

from nmtserve.contract.settings import Settings
from nmtserve.text.markup.html_and_xml import HtmlOrXml
from tests.samples import check_alignment


def test_attributes_are_translated_in_tags_that_move(translate_all, script):
    script(
        {
            "Today I have read the new book.": "Heute habe ich das neue Buch gelesen.",
            "Notes": 'Die "Notizen"',
            "Cover": "Titel",
        }
    )
    source = "<p title=Cover>Today I have <a title='Cover'>read</a> the <b id=Notes aria-label=\"Notes\">new book</b>."
    [hypothesis] = translate_all([source], format="html")
    assert hypothesis["text"] == (
        '<p title="Titel">Heute habe ich das <b id=Notes aria-label="Die &quot;Notizen&quot;">neue Buch</b> '
        "<a title='Titel'>gelesen</a>."
    )
    check_alignment(source, hypothesis, is_markup=True)


def test_only_attributes_that_people_read_are_translated():
    source = (
        '<meta NAME="Description" content="a"><meta name="viewport" content="no"><link title="no"><img ALT="b &amp; c">'
        '<input type=submit value=d><input value=no placeholder=e><textarea placeholder="f"></textarea>'
        '<p translate=no><img alt=no></p><code title="no"></code>'
    )
    values = HtmlOrXml(source, Settings(format="html")).values()
    assert sorted(value.text for value in values) == ["a", "b & c", "d", "e", "f"]


@pytest.mark.parametrize(
    ("root", "language", "expected"),
    [
        ("<html>", "de", '<html lang="de">'),
        ("<HTML class=a LANG=en xml:lang='en' dir=rtl>", "de", '<HTML class=a LANG="de" xml:lang="de" dir="ltr">'),
        ('<html lang="en">', "ar", '<html dir="rtl" lang="ar">'),
    ],
)
def test_the_root_names_the_target_language(root, language, expected):
    doctype = "<!doctype html>"
    edits = HtmlOrXml(doctype + root, Settings(format="html")).edits(language)
    assert edits == [((len(doctype), len(doctype + root)), expected)]
