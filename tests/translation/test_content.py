"""Each kind of silent damage, against the real starter model. Where its words matter, they are given to it."""

import re

import pytest

from tests.samples import check_alignment, linked_words

LOREM = "lorem ipsum dolor sit amet consectetur"


def test_no_sentence_is_dropped(translate):
    text = 'Line 12 is long. Page 34 is torn. She said "Box 56 is full. Desk 78 is free."'
    assert sorted(re.findall(r"\d+", translate(text))) == ["12", "34", "56", "78"]


def test_whitespace_comes_back(translate):
    door = translate("The door")
    window = translate("The window")
    assert len({door, window, "", "The door"}) == 4
    assert translate("\ufeff  The door\r\n\r\n\t- The window \n") == f"\ufeff  {door}\r\n\r\n\t- {window} \n"


@pytest.mark.parametrize("text", ["", " \n", "***", "12.50 €", "{a} {b}", "https://a.example", "🎉"])
def test_text_with_nothing_to_translate_skips_the_model(translate_all, text):
    [hypothesis] = translate_all([text])
    assert (hypothesis["text"], hypothesis["score"]) == (text, 0)


def test_a_sentence_too_long_for_the_model_is_translated_whole(translate):
    numbers = [str(number) for number in range(300, 450)]
    result = translate("We counted " + " and ".join(f"{number} green chairs" for number in numbers))
    assert re.findall(r"\d+", result) == numbers
    assert result.count("green") < 10 and len(result.split()) > 3 * len(numbers)


def test_capitals_do_not_change_the_translation(translate):
    assert translate("Please close the window") not in ("", "Please close the window")
    assert translate("PLEASE CLOSE THE WINDOW") == translate("Please close the window").upper()
    assert translate("Delete All Saved Passwords").lower() == translate("Delete all saved passwords").lower()
    assert "5 kW" in translate("THE ENGINE HAS 5 kW")


@pytest.mark.parametrize(
    "spans",
    [
        ("%s", "%s"),
        ("{who}", "${what}"),
        ("Łukasz", "Dvořák"),
        ("X2", "X1"),
        ("a@b.example", "/tmp/x"),
        ("Москва", "🚀"),
    ],
)
def test_protected_spans_come_back_as_often_as_they_went_in(translate, spans):
    text = "Yesterday {} sent a letter to {} again.".format(*spans)
    result = translate(text)
    assert len(result.split()) > 4 and result != text
    assert all(result.count(span) == text.count(span) for span in spans)


def test_a_span_stays_joined_to_its_word(translate, script):
    script({"First line X1 second line": "Erste Zeile X1 zweite Zeile"})
    assert translate("First line{br}second line") == "Erste Zeile{br}zweite Zeile"


@pytest.mark.parametrize(
    ("target", "text", "output"),
    [
        ("de", "Doctors work in Austria.", "Ärzte arbeiten in Österreich."),
        ("fr", "It is at the heart of the problem.", "Il est au cœur du problème."),
        ("de", "We saw Egypt and Rodriguez.", "Wir sahen Ägypten und Rodriguez."),
        ("ro", "Science is important.", "Știința este importantă."),
    ],
)
def test_letters_that_the_vocabulary_lacks(translate, script, target, text, output):
    script({text: output})
    assert translate(text, target=target) == output


def test_a_letter_that_no_word_explains_is_not_guessed(translate_all, script):
    script({"The school is small.": "Die Жcole ist klein."})
    [hypothesis] = translate_all(["The school is small."])
    assert hypothesis["text"] == "Die cole ist klein."
    assert hypothesis["warnings"][0]["kind"] == "unknown_character"


@pytest.mark.parametrize(
    "text", ["She is 100 percent sure.", "Call me at 5 p.m. on 555 0199.", "It fell 30 m (98 feet)."]
)
def test_numbers_survive(translate, text):
    result = translate(text).replace("17", "5").replace("5.00", "5").replace("5:00", "5")
    assert sorted(re.findall(r"\d+", result)) == sorted(re.findall(r"\d+", text))


def test_what_cannot_be_mended_has_a_warning(translate_all, script):
    script({"The door is open.": "Die Tür ist offen.", LOREM: LOREM})
    text = f"The door is open. {LOREM}"
    [hypothesis] = translate_all([text])
    assert hypothesis["warnings"] == [{"kind": "untranslated", "range": [18, len(text) - 1]}]


def test_glossary(translate):
    glossary = {f"term {number}": "x" for number in range(10_000)} | {"car": "Flitzer", "car park": "Stellplatz"}
    result = translate("My car is in the car park. CAR", glossary=glossary)
    assert sorted(re.findall("Flitzer|Stellplatz|FLITZER", result)) == ["FLITZER", "Flitzer", "Stellplatz"]


def test_tags_follow_their_words(translate, script):
    script({"Today I have read the new book.": "Heute habe ich das neue Buch gelesen."})
    result = translate("Today I have <a href='?a&b'>read</a> the <b>new <i>book</i></b>.", format="html")
    assert result == "Heute habe ich das <b>neue <i>Buch</i></b> <a href='?a&b'>gelesen</a>."


def test_markup_keeps_its_layout_and_escapes(translate):
    page = "<ul>\n  <li>\n    Tom &amp; Anna sleep"
    page += "<li>Use <code>a &lt; b</code> with &lt;i&gt;&nbsp;here<!-- door -->\n</ul>"
    result = translate(page, format="html")
    first = translate("Tom & Anna sleep").replace("&", "&amp;")
    assert result.startswith(f"<ul>\n  <li>\n    {first}<li>") and result.endswith("<!-- door -->\n</ul>")
    assert all(part in result for part in ("<code>a &lt; b</code>", "&lt;i&gt;", "&nbsp;"))


def test_alignment_holds_over_sentences_emoji_and_markup(translate_all, script):
    script({"The black dog sleeps.": "Der schwarze Hund schläft.", "We like X1 and X2.": "Wir mögen X1 und X2."})
    text = "😀 The <b>black</b> dog sleeps. We like 東京 and {city}."
    links = linked_words(text, translate_all([text], format="html")[0])
    expected = {"😀": ["😀"], "schwarze": ["black"], "Hund": ["dog"], "京": ["京"], "{city}.": ["{city}."]}
    assert {word: links[word] for word in expected} == expected


@pytest.mark.parametrize("prefix", ["Das Tor", "Das Tor ", "Öffne {x}", "Das Tor steht auf.\nDer Kater", "😀 Die Tü"])
def test_the_translation_starts_with_the_prefix(translate, prefix):
    result = translate("The door {x} is open.\nThe cat is black.", prefix=prefix)
    assert result.startswith(prefix) and len(result.splitlines()[1].split()) > 2
    assert result.count("{x}") == ("\n" not in prefix)


@pytest.mark.parametrize("prefix", [" ", "\n\t", "\u3000"])
@pytest.mark.parametrize(
    "text", ["The door is open. The cat is black.", "  The door", "", " ", "42", " {n, plural, other {# cats}}"]
)
def test_a_prefix_of_whitespace_replaces_that_of_the_source(translate_all, translate, text, prefix):
    [hypothesis] = translate_all([text], prefix=prefix)
    assert hypothesis["text"] == prefix + translate(text).lstrip()
    assert len(hypothesis["align"]) == len(translate_all([text])[0]["align"])


@pytest.mark.parametrize(
    ("prefix", "expected"), [("Die Haus ", "Die Haus ist offen."), ("Die Haus", "Die Haustür ist offen.")]
)
def test_a_space_ends_the_prefixs_last_word(translate_all, script, prefix, expected):
    script({"The door is open.": "Die Haustür ist offen."})
    [hypothesis] = translate_all(["The door is open."], prefix=prefix)
    assert hypothesis["text"] == expected
    check_alignment("The door is open.", hypothesis)


def test_a_word_after_a_prefixs_bracket_and_space_is_kept(translate, script):
    script({"The door (green) is open.": "Die Tür (grün) ist offen."})
    assert translate("The door (green) is open.", prefix="Die Tür ( ") == "Die Tür ( grün) ist offen."
