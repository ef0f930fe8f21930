import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmtserve.contract.errors import TooLarge
from nmtserve.messages.access_keys import find_key, with_key, without_key
from nmtserve.messages.branches import branches_of
from nmtserve.messages.icu import Choice, Number, arguments_in
from nmtserve.messages.phrase import Count, TranslatedText, read_phrase

FILES = "{n, plural, one {# file} other {# files}}"


def expanded(text, target="de"):
    parts = branches_of(text, ("en", target))
    return "".join(part if isinstance(part, str) else part.written(part.text) for part in parts)


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("ro", "one {See # file.} few {See # files.} other {See # files.}"),
        ("zh", "other {See # files.}"),
        ("hi", "one {See # file.} other {See # files.}"),
        ("ar", "zero {S} one {See # file.} two {S} few {S} many {S} other {S}".replace("{S}", "{See # files.}")),
    ],
)
def test_branches_are_whole_and_have_the_targets_categories(target, expected):
    assert expanded(f"See {FILES}.", target) == f"{{n, plural, {expected}}}"


def test_a_singular_without_its_number_does_not_serve_for_21():
    assert "one {# files}" in expanded("{n, plural, one {One file} other {# files}}", "ru")


def test_a_sign_that_moves_into_a_plural_stays_a_sign():
    assert "other {Room '#'4: # files}" in expanded(f"Room #4: {FILES}")


def formatted(text, values):
    def of(nodes):
        return "".join(map(one, nodes))

    def one(node):
        if not isinstance(node, Choice):
            return str(values[node.name] - (node.name == "o")) if isinstance(node, Number) else node
        value = values[node.name]
        key = value if node.kind == "select" else "one" if value - node.offset == 1 else "other"
        return of(node.branches.get(key, node.branches["other"]))

    for start, end, choice in reversed([*arguments_in(text)]):
        text = text[:start] + one(choice) + text[end:]
    return text.replace("{n, number}", str(values["n"]))


def choices(inner):
    heads = [
        "{n, plural, one {# %s} other {%s #}}",
        "{o, plural, offset:1 one {%s} other {# %s}}",
        "{g, select, a {%s} other {%s}}",
    ]
    return st.lists(
        st.builds(lambda head, a, b: head % (a, b), st.sampled_from(heads), inner, inner) | inner, max_size=3
    ).map(" ".join)


@given(
    st.recursive(st.sampled_from(["a", "b c", "{x}"]), choices, max_leaves=10),
    st.integers(1, 2),
    st.integers(2, 3),
    st.sampled_from("ab"),
)
def test_expansion_keeps_the_meaning(text, n, o, g):
    assert formatted(expanded(text), values := {"n": n, "o": o, "g": g}) == formatted(text, values)


def test_many_choices_do_not_multiply():
    assert expanded(text := " and ".join([FILES] * 40)) == text


@pytest.mark.parametrize("depth", [7, 9, 5000])
def test_deep_messages_are_refused(depth):
    with pytest.raises(TooLarge, match="limit"):
        expanded("{n, plural, other {word " * depth + "}}" * depth, "ar")


@pytest.mark.parametrize(
    ("translation", "expected"),
    [("Aveți 1 mesaj", "Aveți %d mesaj"), ("Aveți un mesaj", "Aveți %d mesaj"), ("Aveți mesajul", "other variant %d")],
)
def test_a_sample_number_becomes_the_placeholder_again(translation, expected):
    phrase = read_phrase("You have %d message", [Count("%d", (1,))], None, "ro")
    assert phrase.variants == ["You have 1 message", "You have %d message"]
    _, written = phrase.written([TranslatedText(translation), TranslatedText("other variant %d")])
    assert written.text == expected


def test_a_sample_differs_from_the_numbers_of_the_text():
    assert read_phrase("%d files in 14 days", [Count("%d", (14, 24))], None, "de").variants[0] == "24 files in 14 days"


@pytest.mark.parametrize(
    ("source", "plain", "translation", "expected"),
    [
        ("Save _As", "Save As", "Datei ablegen", "Datei _ablegen"),
        ("E_xit {a_x}", "Exit {a_x}", "{a_x} beenden", "{a_x} _beenden"),
        ("_Open…", "Open…", "打开…", "打开(_O)…"),
        ("打开(_O)", "打开", "खोलें", "_खोलें"),
        ("_Open", "Open", "فتح", "_فتح"),
    ],
)
def test_access_keys(source, plain, translation, expected):
    found = find_key(source, "_")
    assert (without_key(found), with_key(translation, "_", found["key"])) == (plain, expected)
