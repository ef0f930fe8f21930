import pytest
from hypothesis import given

from nmtserve.text.protect import hidden_spans
from nmtserve.text.segments import find_segments, halve, shield
from tests.samples import any_text


def segments(text, **options):
    return [text[start:end] for start, end in find_segments(shield(text, hidden_spans(text)), "en", **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dr. Lee left. She ran!", ["Dr. Lee left.", "She ran!"]),
        ('She said "Sit down. Be quiet." We did.', ['She said "Sit down.', 'Be quiet."', "We did."]),
        ('"Why?" he asked. "Why not?"', ['"Why?" he asked.', '"Why not?"']),
        ("  one\r\n\r\n\ttwo\tthree \n", ["one", "two", "three"]),
        ("- milk\n2. eggs\n## Bread", ["milk", "eggs", "Bread"]),
        ("| Name | a|b |", ["Name", "a|b"]),
        ("🎉 We won 🎉", ["We won"]),
        ("See {a. B} and http://a.example/?Q. Go.", ["See {a. B} and http://a.example/?Q.", "Go."]),
        ("你好。再见。", ["你好。", "再见。"]),
    ],
)
def test_segments(text, expected):
    assert segments(text) == expected


def test_splitting_can_be_turned_off():
    assert segments("One. Two.\nThree.", sentences=False) == ["One. Two.", "Three."]
    assert segments("One and\ntwo. Three.", lines=False) == ["One and\ntwo.", "Three."]


def test_halving_prefers_a_clause_boundary():
    text = "We came early, but nobody was there to let us in"
    assert [text[start:end] for start, end in halve(text, [])] == [
        "We came early,",
        "but nobody was there to let us in",
    ]


@given(any_text)
def test_segments_are_ordered_and_leave_out_no_letter(text):
    position = 0
    for start, end in [*find_segments(text, "en"), (len(text), None)]:
        assert position <= start
        assert not any(map(str.isalpha, text[position:start].replace("ℹ", "")))
        position = end
