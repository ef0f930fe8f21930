import pytest

from nmtserve.translation.judge.altered import altered_spans
from nmtserve.translation.judge.checks import text_faults

SHOPS = "The shops in the old town close early on Sunday, and the market does not open at all."


@pytest.mark.parametrize(
    ("languages", "source", "target"),
    [
        ("en fr", "Bus stop number", "Numéro de l'arrêt de bus de nuit"),
        ("zh en", "老城区的商店星期天很早关门，市场根本不开。", SHOPS),
        ("en ja", SHOPS, "旧市街の店は日曜日には早く閉まり、市場はまったく開きません。"),
        ("en hi", SHOPS, "पुराने शहर की दुकानें रविवार को जल्दी बंद हो जाती हैं और बाज़ार तो खुलता ही नहीं है।"),
        ("en ta", "The shops close early.", "கடைகள் சீக்கிரமாக மூடப்படுகின்றன."),
        ("ja en", "3月に300万人が来た。", "3 million people came in March."),
        ("zh en", "有1亿2000万人。", "There are 120 million people."),
        ("en ar", "We have 25 rooms.", "لدينا ٢٥ غرفة."),
        ("en hi", "It costs 500,000 rupees.", "इसकी कीमत 5 लाख रुपये है।"),
        ("en ru", "The iPhone weighs 5 kg.", "Айфон весит 5 кг."),
        ("en de", "We have 3 cats and 12 hens.", "Wir haben drei Katzen und zwölf Hennen."),
        ("en de", "It is 10 miles away.", "Es ist 16 Kilometer entfernt."),
        ("en fr", "It is from the 18th century.", "Il date du XVIIIe siècle."),
        ("en fr", "It takes 20 MB.", "Il occupe 20 Mo."),
        ("en th", "It was built in 1990.", "สร้างขึ้นในปี 2533"),
        ("en xx", "It weighs 5 kg.", "Ola pesa 5 kg."),
    ],
)
def test_right_translations_pass(languages, source, target):
    pair = tuple(languages.split())
    assert text_faults(source, target, pair) == []
    assert altered_spans(source, target, pair) == []


@pytest.mark.parametrize(
    ("languages", "source", "target", "fault"),
    [
        ("en zh", SHOPS, "老城区的商店很早关门很早关门很早关门很早关门，市场根本不开。", "looping"),
        ("en hi", SHOPS, "पुराने शहर की दुकानें रविवार को जल्दी जल्दी जल्दी जल्दी बंद हो जाती हैं और बाज़ार खुलता नहीं।", "looping"),
        ("en de", "Folder", "Ordner-Ordner", "looping"),
        ("en zh", SHOPS, "商店很早关门。", "too_short"),
        ("zh en", "老城区的商店星期天很早关门，市场根本不开。", "The shops close early.", "too_short"),
        ("ar en", "المتاجر تغلق مبكرا يوم الأحد", "المتاجر تغلق مبكرا يوم الأحد", "untranslated"),
    ],
)
def test_wrong_translations_have_their_fault(languages, source, target, fault):
    assert text_faults(source, target, tuple(languages.split())) == [fault]


@pytest.mark.parametrize(
    ("languages", "source", "target", "hidden", "replacement"),
    [
        ("en de", "It is 40 feet long.", "Es ist 40 Meter lang.", "40 feet", "40 Fuß"),
        ("en fr", "We walked 3 miles.", "Nous avons marché 3 km.", "3 miles", "3 miles"),
        ("en de", "Wait 6 weeks.", "Warten Sie 6 Monate.", "6 weeks", "6 Wochen"),
        ("en de", "It costs $40.", "Es kostet 40 Euro.", "$40", "40 $"),
        ("en de", "It has 7 billion.", "Es hat 7 Billionen.", "7 billion", "7.000.000.000"),
        ("en de", "It sends 40 Mb/s.", "Es sendet 40 MB/s.", "40 Mb/s", None),
        ("en de", "We have 3 cats.", "Wir haben vier Katzen.", "3", None),
        ("ja en", "300万人が来た。", "300 million people came.", "300万", "3,000,000"),
        ("ja en", "3月に来た。", "He came in May.", "3月", "March"),
        ("ar en", "لدينا ٢٥ غرفة.", "We have 26 rooms.", "٢٥", None),
    ],
)
def test_a_retry_gets_the_right_amount(languages, source, target, hidden, replacement):
    [(start, end, term)] = altered_spans(source, target, tuple(languages.split()))
    assert source[start:end] == hidden
    assert (" ".join(term.text.split()) if term else None) == replacement
