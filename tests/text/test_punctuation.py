import pytest

from nmtserve.text.punctuation import fit_gap, fit_head, fit_tail, readable_punctuation


def fitted(source, target, languages):
    """Return the translation with both of its edges fitted to the source."""
    length, head = fit_head(source, target)
    target = head + target[length:]
    length, tail = fit_tail(source, target, languages)
    return target[: len(target) - length] + tail


@pytest.mark.parametrize(
    ("languages", "source", "target", "expected"),
    [
        ("en de", '"We are late."', "„Wir sind spät dran.", "„Wir sind spät dran.“"),
        ("en de", '"We are late."', "Wir sind spät dran.“", "„Wir sind spät dran.“"),
        ("en de", 'He said "go (now)."', 'Er sagte "geh (jetzt). "', 'Er sagte "geh (jetzt)."'),
        ("en de", "It is old (very old).", "Es ist alt (sehr alt.", "Es ist alt (sehr alt)."),
        ("en de", "[door closes]", "Tür schließt.", "[Tür schließt]"),
        ("en de", "Your name:", "Ihr Name.", "Ihr Name:"),
        ("en de", "Please wait…", "Bitte warten.", "Bitte warten…"),
        ("en zh", "Good night", "晚安。", "晚安"),
        ("en zh", "First of all,", "首先。", "首先，"),
        ("en hi", "Good night", "शुभ रात्रि।", "शुभ रात्रि"),
    ],
)
def test_edges_are_mended(languages, source, target, expected):
    assert fitted(source, target, tuple(languages.split())) == expected


@pytest.mark.parametrize(
    ("languages", "source", "target"),
    [
        ("en de", "and so on", "usw."),
        ("en de", "Are you sure", "Sind Sie sicher?"),
        ("en de", "minus 5", "-5"),
        ("en de", 'He called it "art".', "Er hat es „Kunst“ genannt."),
        ("en de", "It is the boys'", "Es gehört den Jungen"),
        ("en fr", '"Stop!"', "« Arrête ! »"),
        ("en es", "Why?", "¿Por qué?"),
        ("zh en", "你好。", "Hello."),
        ("ar en", "كيف حالك؟", "How are you?"),
        ("th en", "ฉันกลับบ้าน", "I am going home."),
    ],
)
def test_right_edges_stand(languages, source, target):
    assert fitted(source, target, tuple(languages.split())) == target


@pytest.mark.parametrize(
    ("source", "gap", "target", "expected"),
    [("。", "", ".", " "), (".", " ", "。", ""), ("。", "", "。", ""), (".", "\n", "。", "\n"), (">", "", "e", "")],
)
def test_sentences_are_spaced_as_the_target_has_it(source, gap, target, expected):
    assert fit_gap(source, gap, target) == expected


def test_only_unreadable_punctuation_is_replaced():
    table = readable_punctuation(lambda mark: mark not in "’，")
    assert "l’homme，«oui»".translate(table) == "l'homme,«oui»"
