import pytest

from nmtserve.contract.detection import detect, is_foreign
from nmtserve.contract.languages import closest


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Nous partons demain matin avec le premier train.", "fr"),
        ("Domani mattina partiamo con il primo treno.", "it"),
        ("WIR FAHREN MORGEN MIT DEM ERSTEN ZUG", "de"),
        ("ありがとう", "ja"),
        ("我们明天早上坐第一班火车出发。", "zh"),
        ("我們明天早上坐第一班火車出發。", "zh-Hant"),
        ("Сутра ујутру крећемо првим возом, јер желимо да стигнемо на време.", "sr"),
        ("Sutra ujutru krećemo prvim vozom, jer uvek želimo da stignemo na vreme u Beograd.", "sr-Latn"),
        ("سنغادر صباح الغد على متن أول قطار.", "ar"),
        ("door", "en"),
        ("Menu", "en"),
        ("12:30", "en"),
        ("Ciao", "en"),
        ("Maria Rossi", "en"),
    ],
)
def test_the_true_language_is_told_unless_the_text_is_too_short(text, language):
    assert detect(text, ("en",))[0].language == language


def test_a_served_code_is_reported_as_it_is_served():
    assert detect("Amanhã de manhã partimos no primeiro comboio.", ("en", "pt-PT"))[0].language == "pt-PT"
    assert [detect(text, ("zh-Hans", "zh-Hant"))[0].language for text in ("这是书", "這是書")] == ["zh-Hans", "zh-Hant"]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Photo by Juan Carlos de la Vega and Maria del Rosario", "en"),
        ("She called it a coup de grâce.", "en"),
        ("我們明天早上坐第一班火車出發。", "zh"),
        ("Sutra ujutru krećemo prvim vozom.", "hr"),
        ("Ngày mai chúng tôi đi chuyến tàu đầu tiên.", "vi"),
        ("Kesho asubuhi tutaondoka kwa treni ya kwanza.", "rn"),  # which the detector does not know
    ],
)
def test_names_loans_and_neighbours_are_not_foreign(sentence, expected):
    assert not is_foreign(sentence, expected)


def test_libretranslates_own_codes():
    assert [closest(code, ("zh", "zh-Hant", "pt")) for code in ("zt", "PB")] == ["zh-Hant", "pt"]
