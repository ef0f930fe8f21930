import itertools

import pytest

from nmtserve.text.glossary import Glossary, find_terms
from nmtserve.text.protect import hidden_spans

TERMS = {"cat": "kater", "cat food": "Futter", "food bowl stand": "Ständer", "US": "USA", "C++": "C++", "猫": "Katze"}


def applied(text, *glossaries, language="en"):
    """Return each term that is found in the text, with the translation that it gets."""
    terms = find_terms(text, [Glossary(terms) for terms in glossaries or [TERMS]], hidden_spans(text), language)
    return [(text[start:end], term.text) for start, end, term in sorted(terms)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a category of bobcat", []),
        ("the cat's cat food", [("cat", "kater"), ("cat food", "Futter")]),
        ("cat food bowl stand", [("cat", "kater"), ("food bowl stand", "Ständer")]),
        ("Cat or CAT", [("Cat", "Kater"), ("CAT", "KATER")]),
        ("tell us about the US", [("US", "USA")]),
        ("cat  food, cat\nfood", [("cat  food", "Futter"), ("cat", "kater")]),
        ("C++, not C", [("C++", "C++")]),
        ("我的猫很好", [("猫", "Katze")]),
        ("{cat} at https://a.example/cat", []),
    ],
)
def test_terms(text, expected):
    assert applied(text) == expected


@pytest.mark.parametrize(
    ("language", "term", "text", "found"),
    [
        ("en", "file", "Files, filed, filing and profiles", ["Files"]),
        ("en", "city hall", "two city halls in two cities", ["city halls"]),
        ("en", "city", "CITIES", ["CITIES"]),
        ("en", "new", "the news", []),
        ("de", "Haus", "die Häuser, des Hauses, der Haushalt", ["Häuser", "Hauses"]),
        ("fr", "pomme de terre", "des pommes de terre", ["pommes de terre"]),
        ("ru", "книга", "нет книги", ["книги"]),
        ("hi", "किताब", "मेरी किताबें", ["किताबें"]),
        ("ar", "كتاب", "هذا الكتاب", ["الكتاب"]),
        ("yo", "ilé", "ilés", []),
    ],
)
def test_inflected_forms(language, term, text, found):
    assert [form for form, _ in applied(text, {term: "x"}, language=language)] == found


def test_an_exact_term_wins_and_a_name_is_not_inflected():
    assert applied("goods Apples", {"good": "gut", "goods": "Waren", "Apple": "Apple"}) == [("goods", "Waren")]


def test_any_of_very_many_spellings_matches():
    spellings = ["".join(letters) for letters in itertools.product(*zip("NATIONAL", "national", strict=True))]
    terms = {spelling: spelling[::-1] for spelling in spellings if spelling != "nationaL"}
    assert applied("natIOnal", terms) == [("natIOnal", "lanOItan")]
    assert len(applied("nationaL", terms)) == 1


def test_the_later_glossary_wins():
    assert applied("cat dog", {"cat": "a", "dog": "b"}, {"cat": "c"}) == [("cat", "c"), ("dog", "b")]
