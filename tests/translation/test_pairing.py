import pytest

from nmtserve.text.segments import find_segments
from nmtserve.translation.split.pairing import pair

GERMAN = ["Der Zug ist pünktlich.", " Das Wetter bleibt trocken.", " Wir essen am Bahnhof.", " Dann fahren wir heim."]
CHINESE = ["火车很准时。", "天气一直很干燥。", "我们在车站吃饭。", "然后我们回家。"]


@pytest.mark.parametrize(
    ("translations", "prefix", "sentences"),
    [
        (GERMAN, "Der", [1]),
        (GERMAN, "Der Zug ist pünktlich. ", [1]),
        (GERMAN, "Die Bahn kommt rechtzeitig. Das Wetter bleibt schön. Wir", [1, 2, 3]),
        (GERMAN, "Der Zug ist pünktlich und das Wetter bleibt trocken. Wir", [2, 3]),
        (GERMAN, "Der Zug ist pünktlich, und das Wetter", [2]),
        (GERMAN, "Der Zug ist da. Er ist pünktlich. Das Wetter", [1, 2]),
        (GERMAN, "Der Zug ist pünktlich. So ein Glück! Das Wetter bleibt", [1, 2]),
        (GERMAN, "Der Zug ist pünktlich. So ein Glück!", [1]),
        (GERMAN, "Hallo! Der Zug ist", [1]),
        (GERMAN[:2], "Der Zug ist pünktlich. Das Wetter bleibt trocken. Eins. Zwei. Drei. Vier. Fünf", [1, 2]),
        (CHINESE, "火车很准时，天气一直很干燥。我们", [2, 3]),
        (CHINESE, "火车很准时。真好！天气", [1, 2]),
    ],
)
def test_a_prefix_is_paired_by_what_it_says(translations, prefix, sentences):
    ends = [end for _, end in find_segments(prefix, "de")]
    pairs = pair(translations, prefix, [*ends[:-1], len(prefix)])
    assert [sentence_pair.sentences for sentence_pair in pairs] == sentences
    assert pairs[-1].prefix_end == len(prefix)


def test_any_start_of_our_own_translation_keeps_each_sentence_once(translate):
    text = "We stock 11 nails, screws, etc. The van has 22 seats. Room 33 is free.\nGate 44 is shut."
    whole = translate(text)
    for end in (index + 1 for index, character in enumerate(whole) if character in " \n"):
        result = translate(text, prefix=whole[:end])
        assert result.startswith(whole[:end]) and not result[end].isspace()
        assert [result.count(part) for part in ("11", "22", "33", "44", "\n")] == [1] * 5
