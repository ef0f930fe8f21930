import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmtserve.text.words import BEYOND_LATIN, SPACED_WORD, WORD, find_words

LATIN = [character for character in map(chr, range(0x3000)) if not BEYOND_LATIN.match(character)]


@pytest.mark.parametrize("pattern", [WORD, SPACED_WORD])
@given(st.text("a1 -'’.,:_\n"))
def test_latin_text_has_the_same_words_by_either_engine(pattern, text):
    text += "".join(f"a{character}a 1.{character} " for character in LATIN)
    assert list(find_words(pattern, text, 0, len(text))) == [word.span() for word in pattern.finditer(text)]
