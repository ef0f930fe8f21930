"""A drop cap is read as part of its word, and goes onto the first letter of the translation."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmtserve.contract.settings import Settings
from nmtserve.text.markup.drop_caps import find_drop_cap
from nmtserve.text.markup.html_and_xml import HtmlOrXml
from nmtserve.text.markup.projection import put_markup_back
from nmtserve.text.words import WORD, Word, join
from tests.samples import TAG, check_alignment

OUTPUTS = {
    "When the rain stopped, we went home.": "Als der Regen aufhörte, gingen wir nach Hause.",
    "It was a dark night.": "Es war eine dunkle Nacht.",
    "A king lived there.": "Ein König lebte dort.",
    "I did it.": "Ich habe es getan.",
    "Today I saw the dog.": "Heute sah ich den Hund.",
    "Open X1 now.": "X1 jetzt öffnen.",
}
RAIN = " stopped, we went home."
REGEN = " aufhörte, gingen wir nach Hause."


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f"<b>W</b><span>HEN THE RAIN</span>{RAIN}", f"<b>A</b><span>LS DER REGEN</span>{REGEN}"),
        (f"<b>W</b><span>hen the rain</span>{RAIN}", f"<b>A</b><span>ls der Regen</span>{REGEN}"),
        (f"<span><b>W</b>hen the rain</span>{RAIN}", f"<span><b>A</b>ls der Regen</span>{REGEN}"),
        (f"\r\n  <b>W</b>HEN THE RAIN{RAIN}", f"\r\n  <b>A</b>LS DER REGEN{REGEN}"),
        (f"<a id=c1></a><b>W</b>hen the <i>rain</i>{RAIN}", f"<a id=c1></a><b>A</b>ls der <i>Regen</i>{REGEN}"),
        ("<b>I</b><span>T</span> was a dark night.", "<b>E</b><span>S</span> war eine dunkle Nacht."),
        ("<b>T</b>ODAY I saw the dog.", "<b>H</b>EUTE sah ich den Hund."),
        ("<b class=dropcap>A</b> king lived there.", "<b class=dropcap>E</b>in König lebte dort."),
        ("<b>I</b> did it.", "<b>Ich</b> habe es getan."),
    ],
)
def test_a_drop_cap_keeps_one_letter(translate_all, script, source, expected):
    script(OUTPUTS)
    [hypothesis] = translate_all([f"<p>{source}</p>"], format="html")
    assert hypothesis["text"] == f"<p>{expected}</p>"
    assert "warnings" not in hypothesis
    check_alignment(f"<p>{source}</p>", hypothesis, is_markup=True)


@pytest.mark.parametrize(
    ("text_format", "layout"), [("xml", '<g id="0">{}</g><g id="1">{}</g>{}'), ("markdown", "**{}**{}{}")]
)
def test_other_formats_have_drop_caps_too(translate, script, text_format, layout):
    script(OUTPUTS)
    source = layout.format("W", "HEN THE RAIN", RAIN)
    assert translate(source, format=text_format) == layout.format("A", "LS DER REGEN", REGEN)


@pytest.mark.parametrize("span", ["{name}", "user_id", "www.example.com"])
def test_a_protected_span_is_not_cut_or_recased_for_a_drop_cap(translate, script, span):
    script(OUTPUTS)
    assert span in translate(f"<b>O</b>PEN {span} now.", format="html")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<b>&ldquo;W</b><span>HEN</span>", ["“WHEN"]),
        ("<b><i>É</i></b><span>TÉ</span>", ["ÉTÉ"]),
        ("<b class=initial>L</b><span>LOYD</span>", ["LLOYD"]),
        ("<span>J</span><span>JOHN SMITH</span>", ["J", "JOHN SMITH"]),
        ("<span>Q</span><span>What is it?</span>", ["Q", "What is it?"]),
        ("<span>A</span><span>B</span><span>C</span>", ["A", "B", "C"]),
        ("<a>A</a><a>BOOKS</a>", ["A", "BOOKS"]),
    ],
)
def test_a_letter_joins_the_next_element_only_as_a_drop_cap(source, expected):
    assert [passage.text for passage in HtmlOrXml(source, Settings(format="html")).passages()] == expected


def projected(source, translation, choose_source):
    """Return a translation with the source's tags. `choose_source` picks the source word for each of its words."""
    page = HtmlOrXml(source, Settings(format="html"))
    [passage] = page.passages()
    source_words = [word.span() for word in WORD.finditer(passage.text)]
    words = []
    position = 0
    for word in WORD.finditer(translation):
        start, end = choose_source(source_words)
        words.append(Word(translation[position : word.start()], word[0], ((start, end),), anchor=start))
        position = word.end()
    return join(put_markup_back(passage, page.visible, words))


@pytest.mark.parametrize(
    ("source", "translation", "start"),
    [
        ("<b>W</b>hen it rains", "बारिश होने पर", "<b>बा</b>रिश"),
        ("<b>बा</b>रिश होने पर", "When it rains", "<b>W</b>hen"),
        ("<b>W</b><i>HEN IT</i> rains", "下雨的时候", "<b>下</b>"),
        ("<b class=drop-cap>雨</b>停了", "The rain stopped", "<b class=drop-cap>T</b>he"),
        ("<b>W</b>hen it rains", "عندما تمطر", "<b>ع</b>ندما"),
        ("<b>W</b>hen it rains", "E\u0301te\u0301 pluvieux", "<b>E\u0301</b>t"),
        ("<b>“W</b>here is it?”", "« Où est-il ? »", "<b>« O</b>ù"),
        ("“<b>W</b>here is it?”", "„Wo ist es?“", "„<b>W</b>o"),
        ("<b>T</b><i>HE</i> end", "À la fin", "<b>À</b> <i>"),
    ],
)
@given(random=st.randoms())
def test_the_first_letter_gets_the_drop_cap_whatever_the_alignment(source, translation, start, random):
    result = projected(source, translation, random.choice)
    assert result.startswith(start)
    assert TAG.findall(result) == TAG.findall(source)
    assert TAG.sub("", result).lower() == translation.lower()


@pytest.mark.parametrize(
    "source",
    ["<b>P</b>ortable <b>D</b>ocument", "<sup>A</sup>See below", "<i>X</i>-ray", "<i>n</i>th item", "<b>雨</b>停了"],
)
def test_other_single_letters_are_no_drop_caps(source):
    [passage] = HtmlOrXml(source, Settings(format="html")).passages()
    assert find_drop_cap(passage) is None
