"""Inputs that a careless algorithm would take minutes or gigabytes for. `benchmarks/awkward.py` has their times."""

import re
from xml.etree import ElementTree

import pytest

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput, TooLarge
from tests.samples import TAG, check_alignment


@pytest.mark.parametrize(
    "text",
    [
        "🇩🇪" * 500_000,
        "🇩🇪    " * 300_000,
        "a" * 1_500_000 + "^",
        "?$" * 500_000,
        "1\t" * 200_000,
        "a" + " " * 1_500_000 + "1",
    ],
    ids=lambda text: ascii(text[:3]),
)
def test_a_long_run_comes_back(translate, text):
    assert translate(text, align=False).endswith(text[-100_000:])


def test_a_long_term_has_a_link_for_each_word_and_no_more(translate_all):
    term = " ".join("a" * 128)
    text = f"{term}\n" * 100
    [hypothesis] = translate_all([text], glossary={term: term.upper()})
    assert hypothesis["text"] == text.upper()
    assert [[word["id"] for word in link["src"]] for link in hypothesis["align"]] == [[n] for n in range(12_800)]


def test_alignment_holds_across_blocks_and_long_copies(translate_all):
    text = ("The door is open. We like {city}.\n" * 40 + "1 2 3\n" * 4000) * 2
    [hypothesis] = translate_all([text])
    check_alignment(text, hypothesis)
    assert hypothesis["text"].count("{city}") == 80
    assert len(hypothesis["align"]) > 24_000 + 80 * 4


def test_a_long_paragraph_keeps_its_tags_nested(translate_all):
    text = "<p><em>" + "The <b>old house</b> is <i>empty. The <u>door</u></i> is open.<!-- a --> " * 300 + "</em></p>"
    [hypothesis] = translate_all([text], format="xml")
    assert sorted(TAG.findall(hypothesis["text"])) == sorted(TAG.findall(text))
    assert len([bold for bold in ElementTree.fromstring(hypothesis["text"]).iter("b") if bold.text]) == 300
    assert not re.search(r"\b(house|empty|door)\b", hypothesis["text"])
    check_alignment(text, hypothesis, is_markup=True)


@pytest.mark.parametrize(("length", "error"), [(1_000_000, InvalidInput), (5_000_000, TooLarge)])
def test_a_huge_prefix_is_refused(translate, length, error):
    with pytest.raises(error, match="prefix"):
        translate("The door is open.", prefix="Tür " * (length // 4))


def test_too_many_aligned_words_are_refused_with_the_remedy(translate):
    with pytest.raises(TooLarge, match="Set `align` to false"):
        translate("中" * (limits.ALIGNED_WORDS + 1))


def test_a_reply_stops_growing_at_its_limit(translate, monkeypatch):
    monkeypatch.setattr(limits, "REPLY_BYTES", 10_000)
    with pytest.raises(TooLarge, match="10,000 bytes"):
        translate("1 " * 500)
