import pytest
from hypothesis import given, settings

from nmtserve.contract import limits
from nmtserve.contract.errors import TooLarge
from tests.samples import TAG, linked_sentences, markup


@pytest.mark.parametrize(
    ("format", "parts"),
    [
        (
            "text",
            ["😀 ", "Mr. Smith is here.", " ", "The door\nis open.", "\n\n12\n- ", "{n, plural, other {# books}}"],
        ),
        ("text", ["", "门开着。", "", "猫在睡觉。", "\n", "الباب مفتوح الآن.", " ", "दरवाज़ा खुला है।"]),
        ("html", ['<html lang="en"><p title=', '"A door"', ">", "<b>The dog</b> barks.", " ", "It is late.", "</p>"]),
        (
            "html",
            ["", "<i>It is late. We go</i> home.", " ", "<b>😀 Hello</b> world.", "<br>", "门开着。<b>猫在睡觉。</b>"],
        ),
        ("markdown", ["# ", "The door", "\n\n```\nA b.\n```\n> ", "The **dog** barks.", " ", "It is\n> late."]),
    ],
)
def test_sentences_are_linked_and_nothing_else_changes(translate_all, format, parts):
    """Every second part is a sentence."""
    text = "".join(parts)
    [plain] = translate_all([text], format=format, align_sentences=False)
    [linked] = translate_all([text], format=format, align_sentences=True)
    sources, targets = zip(*linked_sentences(text, linked), strict=True)
    assert list(sources) == parts[1::2]
    assert all(target and target == target.strip() for target in targets)
    assert linked["text"] == plain["text"]
    assert "sentences" not in plain


@settings(max_examples=40)
@given(markup)
def test_a_sentence_has_the_same_tags_on_both_sides(translate_all, text):
    [linked] = translate_all([text], format="html", align_sentences=True)
    for source, target in linked_sentences(text, linked):
        assert sorted(TAG.findall(source)) == sorted(TAG.findall(target))
    for side in ("src", "tgt"):
        edges = [edge for link in linked["sentences"] for edge in link[side]]
        assert edges == sorted(edges)


def test_the_number_of_linked_sentences_is_limited(translate):
    most_sentences = limits.ALIGNED_WORDS // limits.WORDS_PER_ALIGNED_SENTENCE
    with pytest.raises(TooLarge, match="align_sentences"):
        translate("a\n" * (most_sentences + 1), align=False, align_sentences=True)
