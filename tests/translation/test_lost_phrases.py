"""An element none of whose words reach the translation is a fault. Outputs are scripted, and the attention is real."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmtserve.translation.context import RequestedSettings
from nmtserve.translation.judge import phrases
from nmtserve.translation.sentence import Sentence

QUICK = None

PLAIN = "Find a good picture using our free catalogue and click on it."
LOST = "Finden Sie ein gutes Bild und klicken Sie darauf."
KEPT = "Finden Sie ein gutes Bild mit unserem kostenlosen Katalog und klicken Sie darauf."
TAGS = [
    ("html", '<a href="s">', "</a>"),
    ("xml", '<g id="0">', "</g>"),
    ("markdown", "[", "](s.md)"),
]


def around(text, phrase, opening="<b>", closing="</b>"):
    assert phrase in text
    return text.replace(phrase, opening + phrase + closing, 1)


@pytest.mark.parametrize(("text_format", "opening", "closing"), TAGS)
def test_a_lost_phrase_is_retried(translate_all, script, text_format, opening, closing):
    script({PLAIN: {QUICK: LOST, 2: KEPT}})
    [hypothesis] = translate_all([around(PLAIN, "free catalogue", opening, closing)], format=text_format)
    assert hypothesis["text"] == around(KEPT, "kostenlosen Katalog", opening, closing)
    assert "warnings" not in hypothesis


@pytest.mark.parametrize("align_sentences", [False, True])
def test_a_phrase_that_stays_lost_has_a_warning_on_its_sentence(translate_all, script, align_sentences):
    script({"The door is open.": "Die Tür ist offen.", PLAIN: LOST})
    sentence = around(PLAIN, "free catalogue")
    source = f"<p>The <i>door</i> is open. {sentence}</p>"
    [hypothesis] = translate_all([source], format="html", align_sentences=align_sentences)
    start = source.index(sentence)
    assert hypothesis["warnings"] == [{"kind": "lost_phrase", "range": [start, start + len(sentence) - 1]}]


def test_a_phrase_is_found_after_a_marker(translate_all, script):
    script({PLAIN.replace("picture", "X1"): LOST.replace("Bild", "X1")})
    source = around(PLAIN, "free catalogue").replace("picture", "the_name_of_a_picture")
    [hypothesis] = translate_all([source], format="html")
    assert [warning["kind"] for warning in hypothesis["warnings"]] == ["lost_phrase"]


def test_a_sentence_is_halved_beside_its_lost_phrase_and_not_inside_it(translate, script):
    first_half = "Find a good picture for the page using our free catalogue"
    second_half = "and click on the name to copy it to the board."
    script(
        {
            f"{first_half} {second_half}": "Finden Sie ein gutes Bild für die Seite und klicken Sie auf den Namen, "
            "um ihn auf die Tafel zu kopieren.",
            first_half: "Finden Sie ein gutes Bild für die Seite mit unserem kostenlosen Katalog",
            second_half: "und klicken Sie auf den Namen, um ihn auf die Tafel zu kopieren.",
        }
    )
    source = around(f"{first_half} {second_half}", "our free catalogue")
    assert "<b>unserem kostenlosen Katalog</b> und klicken" in translate(source, format="html")


@pytest.mark.parametrize(
    ("text", "phrase", "output"),
    [
        (PLAIN, "good picture", LOST),  # other words are lost
        ("We do like the old house.", "do", "Wir mögen das alte Haus."),
        ("He is a teacher at our school.", " a ", "Er ist Lehrer an unserer Schule."),
        ("Please enter your credit card number.", "card", "Bitte geben Sie Ihre Kreditkartennummer ein."),
        ("The door, however, is open.", ",", "Die Tür ist jedoch offen."),
    ],
)
def test_a_phrase_that_arrives_or_may_vanish_needs_no_retry(translate_all, script, text, phrase, output):
    seen = script({text: output})
    [hypothesis] = translate_all([around(text, phrase)], format="html")
    assert (seen, hypothesis.get("warnings")) == ([text], None)


def test_text_without_markup_is_not_looked_at(translate, script, monkeypatch):
    monkeypatch.delattr(phrases, "neglected_phrases")
    script({PLAIN: LOST})
    assert translate(PLAIN) == LOST
    assert translate(f"<p><b>{PLAIN}</b></p>", format="html") == f"<p><b>{LOST}</b></p>"


@pytest.mark.parametrize(
    ("language", "slight", "content"),
    [
        ("en-GB", "Will be", "not"),
        ("de", "der", "nicht"),
        ("zh", "的", "搜 索"),
        ("hi", "का", "खोजें"),
        ("ar", "في", "البحث"),
    ],
)
def test_only_slight_words_may_vanish(language, slight, content):
    assert not phrases.has_content([*slight.split(), "12", "."], language)
    assert phrases.has_content(content.split(), language)


@given(st.text("ab ,.搜", min_size=2, max_size=60), st.lists(st.tuples(st.integers(0, 60), st.integers(1, 30))))
def test_halves_have_all_of_a_sentence_and_their_own_share_of_its_phrases(translator, text, places):
    text = f"a{text}b"
    _, plan = translator.context.settings(RequestedSettings())
    ranges = sorted((start, start + length) for start, length in places if start + length <= len(text))
    sentence = Sentence(text, 0, [], plan, linked=True, phrases=tuple(ranges))

    pieces = [sentence.piece(start, end) for start, end in sentence.halves() or [(0, len(text))]]
    assert "".join(piece.text for piece in pieces).replace(" ", "") == text.replace(" ", "")
    for piece in pieces:
        assert all(0 <= start < end <= len(piece.text) for start, end in piece.phrases)
