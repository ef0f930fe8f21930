"""What the whole pipeline does by default with wrapped lines, glossaries, other languages and invented sentences."""

import pytest

from nmtserve.text.words import Word
from nmtserve.translation.finish.sentences import distinct
from nmtserve.translation.sentence import Translation

HOTEL = "Das Hotel ist sehr zentral gelegen.", -1.0  # an invented output, with its score


def warning_kinds(hypothesis):
    return [warning["kind"] for warning in hypothesis.get("warnings", [])]


def test_an_invented_sentence_is_tried_as_a_tidy_one_and_as_a_quotation(translate_all, script):
    seen = script({"the old mill": HOTEL, "The old mill.": HOTEL, '"The old mill."': "„Die alte Mühle“."})
    [hypothesis] = translate_all(["the old mill"])
    assert (hypothesis["text"], warning_kinds(hypothesis), len(seen)) == ("Die alte Mühle", [], 3)


@pytest.mark.parametrize("align", [True, False])
def test_if_every_attempt_is_invented_the_source_stands(translate_all, script, align):
    script({"The old mill.": HOTEL, '"The old mill."': HOTEL, "It is red.": "Es ist rot."})
    [hypothesis] = translate_all(["The old mill. It is red."], align=align)
    assert (hypothesis["text"], warning_kinds(hypothesis)) == ("The old mill. Es ist rot.", ["unrelated"])


def test_an_unsure_translation_is_not_an_invented_one(translate_all, script):
    script({"The old mill.": ("Die alte Mühle.", -1.0)})
    assert translate_all(["The old mill."])[0]["text"] == "Die alte Mühle."


@pytest.mark.parametrize(
    "foreign",
    [
        "La réunion commence à neuf heures dans la grande salle.",
        "明日の会議は九時に始まります。",
        "बैठक कल सुबह नौ बजे शुरू होगी।",
    ],
)
def test_a_sentence_in_another_language_stays(translate_all, script, foreign):
    script({"She wrote this.": "Sie schrieb dies."})
    [hypothesis] = translate_all([f"She wrote this. {foreign}"])
    assert hypothesis["text"] == f"Sie schrieb dies. {foreign}"
    assert hypothesis["warnings"] == [{"kind": "other_language", "range": [16, 15 + len(foreign)]}]


@pytest.mark.parametrize(
    ("outputs", "expected"),
    [
        (["Wir verkauften den Wagen."], "Wir verkauften den Wagen."),
        (["Wir verkauften das Auto.", "Wir verkauften den Wagen."], "Wir verkauften den Wagen."),
        (["Wir verkauften das Auto."] * 2 + ["Wir verkauften die X1."], "Wir verkauften die Wagen."),
    ],
)
def test_a_term_is_read_then_written_in_then_hidden(translate, script, outputs, expected):
    sources = ["We sold the car.", "We sold the Wagen.", "We sold the X1."][: len(outputs)]
    seen = script(dict(zip(sources, outputs, strict=True)))
    assert (translate("We sold the car.", glossary={"car": "Wagen"}), seen) == (expected, sources)


def test_a_term_counts_only_in_its_own_place(translate, script):
    script(
        {"The cat sees the dog.": "Die Katze sieht den Hund.", "The Hund sees the Katze.": "Der Hund sieht die Katze."}
    )
    assert translate("The cat sees the dog.", glossary={"cat": "Hund", "dog": "Katze"}) == "Der Hund sieht die Katze."


def test_the_model_may_inflect_a_term_that_the_source_inflects(translate, script):
    script({"The books are new.": "Die Bücher sind neu."})
    assert translate("The books are new.", glossary={"book": "Buch"}) == "Die Bücher sind neu."


def test_a_swapped_unit_is_put_back(translate, script):
    script(
        {"The pool is 9 feet deep.": "Das Becken ist 9 Meter tief.", "The pool is X1 deep.": "Das Becken ist X1 tief."}
    )
    assert translate("The pool is 9 feet deep.") == "Das Becken ist 9 Fuß tief."


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\\n", "\\N"])
def test_a_wrapped_sentence_is_translated_whole_and_keeps_its_lines(translate, script, line_break):
    script({"The government gave up the well-known plan.": "Die Regierung gab den bekannten Plan auf."})
    result = translate(line_break.join(["The govern-", "ment gave", "up the well-", "known plan."]))
    assert result.count(line_break) == 3
    assert result.replace(line_break, " ") == "Die Regierung gab den bekannten Plan auf."


def test_split_lines_decides_either_way(translate, script):
    seen = script({"We gave": "Wir gaben", "up.": "auf.", "the cat the dog": "die Katze der Hund"})
    assert translate("We gave\nup.", split_lines=True) == "Wir gaben\nauf."
    assert translate("the cat\nthe dog", split_lines=False) == "die Katze\nder Hund"
    assert len(seen) == 3


def test_an_escape_that_the_text_speaks_of_is_a_word(translate, script):
    script({"Type X1 here.": "Geben Sie hier X1 ein."})
    assert translate("Type \\n here.") == "Geben Sie hier \\n ein."


def test_punctuation_that_the_model_cannot_read_does_not_hide_its_word(translate, script):
    script({"We don't sell well-known brands.": "Wir verkaufen keine bekannten Marken."})
    assert translate("We donʼt sell well‐known brands.") == "Wir verkaufen keine bekannten Marken."


@pytest.mark.parametrize("count", [2, 60])
def test_sentences_without_a_space_between_them_get_one(translate, script, count):
    script({"It is late.": "Es ist spät."})
    assert translate("It is late。" * count) == " ".join(["Es ist spät."] * count)


def test_raised_text_stays_with_its_word(translate, script):
    script({"The bridge X1 holds X2 cars.": "Die Brücke X1 trägt X2 Autos.", "It is old.": "Sie ist alt."})
    result = translate("The bridge<sup>4</sup> holds 10<sup>3</sup> cars.<sup>[5]</sup> It is old.", format="html")
    assert result == "Die Brücke<sup>4</sup> trägt 10<sup>3</sup> Autos.<sup>[5]</sup> Sie ist alt."


def test_the_better_of_two_equal_hypotheses_keeps_its_place():
    ranked = [Translation([Word("", text)], -rank, 1) for rank, text in enumerate("ABA")]
    assert distinct(ranked) == ranked[:2]
