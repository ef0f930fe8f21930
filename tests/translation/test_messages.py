import regex


def test_icu_branches_are_translated_as_sentences(script, translate):
    script({"Hello.": "Hallo.", "We have 1 book.": "Wir haben ein Buch.", "We have 14 books.": "Wir haben 14 Bücher.",
            "We have X1 book.": "Wir haben X1 Bücher.", "We have X1 books.": "Wir haben X1 Buch."})  # fmt: skip
    result = translate("Hello. We have {n, plural, one {# book} other {# books}}.\nHello.")
    assert result == "Hallo. {n, plural, one {Wir haben # Buch.} other {Wir haben # Bücher.}}\nHallo."


def test_a_malformed_message_is_kept_with_a_warning(translate_all):
    [result] = translate_all([text := "{n, plural, one {# day other {# days}}"])
    assert (result["text"], result["warnings"]) == (text, [{"kind": "untranslated", "range": [0, len(text) - 1]}])


def test_each_line_gets_its_access_key_back(translate):
    result = translate("Open the &door\r\nThe &window && the roof", accelerator="&")
    assert regex.fullmatch(r"[^&]*&\w[^&]*\r\n[^&]*&\w[^&]*&&[^&]*", result) and "door" not in result


def test_unnumbered_placeholders_keep_their_order_and_say_so(script, translate_all):
    script({"X1 has X2 doors.": "X2 Türen hat X1."})
    [result] = translate_all(["%s has %d doors."])
    assert result["text"] == "%s Türen hat %d." and [each["kind"] for each in result["warnings"]] == ["altered"]
