import pytest

from nmtserve.documents.plain import SHORTEST_PIECE, read_text


@pytest.mark.parametrize(
    ("unit", "ending"),
    [
        ("One line.\r\nAnd one that\r\nruns on.\r\n\r\n", "\r\n\r\n"),
        ("It runs\non.\n", ".\n"),
        ("It costs 3.50 here. ", ". "),
        ("门开着。", "。"),
        ("दरवाज़ा खुला है। ", "। "),
        ("a", "a"),
    ],
)
def test_long_text_is_cut_at_its_best_places(unit, ending):
    text = unit * (8 * SHORTEST_PIECE // len(unit))
    document = read_text(text.encode())
    pieces = [segment.text for segment in document.segments]
    assert "".join(pieces) == text == document.merge({}, "de").decode()
    assert len(pieces) > 2
    assert all(piece.endswith(ending) for piece in pieces)
