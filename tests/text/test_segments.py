import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmtserve.text.protect import cover, hidden_spans
from nmtserve.text.segments import LONGEST_SEGMENT, find_segments, halve, shield, short_ranges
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


def test_a_long_line_is_split_as_a_short_one_is():
    sentences = ["Dr. Lee left at 5 p.m. on Monday.", "She ran!", "Why did nobody stop her?"] * 400
    assert segments(" ".join(sentences)) == sentences


@given(any_text, st.integers(1, 1000))
def test_short_ranges_are_ordered_and_lose_nothing(unit, count):
    text = (unit * count).strip()
    spans = hidden_spans(text)
    ranges = list(short_ranges(text, spans, 0, len(text)))
    assert "".join("".join(text[start:end] for start, end in ranges).split()) == "".join(text.split())
    inside = cover(len(text), spans, inset=1)
    longest_span = max((end - start for start, end, _ in spans), default=0)
    assert all(not inside[start] and 0 < end - start <= 2 * LONGEST_SEGMENT + longest_span for start, end in ranges)
