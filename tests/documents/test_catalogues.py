import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmtserve.contract.errors import NmtserveError
from nmtserve.contract.replies import Hypothesis, SentenceWarning
from nmtserve.documents.catalogues.catalogue import Catalogue
from nmtserve.documents.formats import read_catalogue
from nmtserve.text.protect import hidden_spans
from tests.documents.catalogues import SAMPLES, android, xliff, xliff2


def shout(text):
    """Put in capitals all that the server would let a model see. Tags are among what it hides."""
    shouted = [character.upper() if character.isascii() else character for character in text]
    for start, end, _ in hidden_spans(text):
        shouted[start:end] = text[start:end]
    return "".join(shouted)


def run(text, file_format, existing=None, target="de", translator=shout, warns=False):
    catalogue = read_catalogue(Catalogue(target), file_format, text.encode(), existing and existing.encode())
    warnings = [SentenceWarning("too_short", (0, 0))] * warns
    texts = [segment.text for segment in catalogue.segments()]
    results = {text: Hypothesis(translator(text), 0, None, warnings) for text in texts}
    return catalogue.merge(results).decode()


def swap(text):
    first, second = re.findall(r"<x [^>]*>|%\S+", text)
    return f"{second} von {first}"


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_second_run_changes_nothing(name, saved):
    file_format, text = SAMPLES[name]
    first = run(saved(text), file_format, target="ro", warns=True)
    assert "DOOR" in first and run(text, file_format, first, "ro", translator=None) == first
    assert re.sub("Revision.*", "", first.replace("\r", "")).lstrip("\ufeff") == re.sub(
        "Revision.*", "", run(text, file_format, target="ro", warns=True)
    )
    assert ("too short" in first) == (file_format not in ("json", "arb"))


def test_po_keeps_edits_and_revives_what_is_obsolete():
    source = 'msgid "a"\nmsgstr ""\n\nmsgctxt "x"\nmsgid "a"\nmsgstr ""\n\nmsgid "b"\nmsgstr ""\n'
    old = '# mine\nmsgid "a"\nmsgstr "eins"\n\n#~ msgid "b"\n#~ msgstr "zwei"\n\n#~ msgid "c"\n#~ msgstr "drei"\n'
    _, *entries = run(source, "po", old).split("\n\n")
    mine, _, obsolete = old.split("\n\n")
    assert entries == [mine, '#, fuzzy\nmsgctxt "x"\nmsgid "a"\nmsgstr "A"', 'msgid "b"\nmsgstr "zwei"', obsolete]


@pytest.mark.parametrize(
    ("flag", "translator", "expected"),
    [
        ("c", swap, '"%2$d von %1$s"'),
        ("c", lambda xml: xml + " 5 %", '"%s has %d 5 %%"'),
        ("python", swap, '"%s von %d"'),
    ],
)
def test_unnumbered_placeholders(flag, translator, expected):
    result = run(f'#, {flag}-format\nmsgid "%s has %d"\nmsgstr ""', "po", translator=translator)
    assert result.endswith(expected) and ("# nmtserve: altered" in result) == (flag == "python")


def test_po_without_a_header_gets_a_new_first_entry():
    result = run('msgid "a"\nmsgstr ""\nmsgid "b"\nmsgstr ""', "po", 'msgid "b"\nmsgstr "mine"')
    assert result.split("\n\n")[1:] == ['#, fuzzy\nmsgid "a"\nmsgstr "A"', 'msgid "b"\nmsgstr "mine"']


@pytest.mark.parametrize(
    "kept", ["https://example.org/{id}?tab=general", "\x1b[32m", "$t(a.b)", "@:a.b", "{{- a}}", "%<n>d"]
)
def test_what_a_program_reads_stays(kept):
    assert json.loads(run(json.dumps([f"see {kept} now"]), "json")) == [f"SEE {kept} NOW"]


def test_a_catalogue_shows_its_access_keys():
    texts = ["_Open", "Pr_eferences", "Bad user_id"]
    assert json.loads(run(json.dumps(texts), "json", translator=lambda xml: "x " + xml)) == [
        f"x {t}" for t in texts[:1]
    ] + ["x Pr_eferences", "x Bad user_id"]
    assert json.loads(run('["No _id"]', "json", translator=lambda xml: xml.replace("No _id", "_id fehlt"))) == [
        "_id fehlt"
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"don\'t\n  \"go\" &amp;\u00e9", r"DON\'T\n \"GO\" &amp;é"),
        ('" it\'s  so "', r"\u0020IT\'S \u0020SO\u0020"),
        (r"\@ home", r"\@ HOME"),
        ("@string/other", "@string/other"),
        ("<![CDATA[a <b>door</b> & it\\'s]]>", "<![CDATA[A <b>DOOR</b> & IT\\'S]]>"),
        ('a <b>door</b> <xliff:g id="n">name</xliff:g>', 'A <b>DOOR</b> <xliff:g id="n">name</xliff:g>'),
    ],
)
def test_androids_escapes(source, expected):
    assert run(android(f'<string name="a">{source}</string>'), "android") == android(
        f'<string name="a">{expected}</string>'
    )


def test_android_numbers_placeholders_inside_their_elements():
    text = android('<string name="a"><xliff:g id="a">%s</xliff:g> has %d</string>')
    assert '>%2$d von <xliff:g id="a">%1$s</xliff:g><' in run(text, "android", translator=swap)


@pytest.mark.parametrize(
    "old", ["<resources/>", '<resources><plurals name="n"><item quantity="one">mine</item></plurals></resources>']
)
def test_android_adds_what_is_missing(old):
    result = run(SAMPLES["strings.xml"][1], "android", old, "ro")
    assert re.findall(r'quantity="(\w+)"', result) == ["one", "few", "other"]
    assert "xmlns:xliff" in result and "brand" not in result and ("mine" in result) == ("mine" in old)


@pytest.mark.parametrize(
    ("file", "unit"),
    [(xliff, '<trans-unit id="{}">{}</trans-unit>'), (xliff2, '<unit id="{}"><segment>{}</segment></unit>')],
)
def test_xliff_translates_new_and_changed_sources_only(file, unit):
    source = file("".join(unit.format(n, f"<source>{text}</source>") for n, text in enumerate(["a", "b", "c"])))
    old = file(
        "".join(unit.format(n, f"<source>{text}</source><target>mine</target>") for n, text in [(0, "a"), (2, "was")])
    )
    result = run(source, "xliff", old)
    current = re.sub("<alt-trans.*?</alt-trans>", "", result)
    assert re.findall(r"<source>(\w+)</source><target[^>]*>(\w+)", current) == [("a", "mine"), ("b", "B"), ("c", "C")]
    assert result.count("needs-review") == 2 and re.search('(target-language|trgLang)="de"', result)


def test_angulars_tags_lie_around_their_words():
    unit = '<trans-unit id="a"><source>a <x id="START_LINK"/>b<x id="CLOSE_LINK"/></source></trans-unit>'
    result = run(xliff(unit), "xliff", translator={'a <g id="0">b</g>': '<g id="0">B</g> A'}.get)
    assert '><x id="START_LINK"/>B<x id="CLOSE_LINK"/> A</target>' in result


def test_json_gets_the_targets_plural_keys():
    result = json.loads(run(SAMPLES["en.json"][1], "json", target="ro"))
    assert [*result] == ["menu", "item_one", "item_few", "item_other", "gender_other", "size"]
    assert result["item_few"] == "{{count}} HOUSES" and "$t(menu.name)" in result["menu"]["open"]


def test_of_a_key_that_comes_twice_the_last_counts():
    assert run('{"a": "x", "b": "y", "a": "z", "c": "w"}', "json") == '{"a": "Z", "b": "Y", "c": "W"}'


def test_arb_translates_a_recorded_change():
    old = '{"a": "mine", "@a": {"source_text": "was"}}'
    assert json.loads(run('{"a": "now"}', "arb", old)) == {"a": "NOW", "@a": {"source_text": "now"}}


KEYS = st.sampled_from("abcd")
TREES = st.dictionaries(
    KEYS,
    st.recursive(
        st.sampled_from(["a door", 'say "no"\n', 5]), lambda values: st.dictionaries(KEYS, values), max_leaves=6
    ),
)


@given(TREES, TREES, st.sampled_from([None, 2, "\t"]), st.sampled_from([None, 4]))
def test_json_merges_as_trees_do(source, old, indent, old_indent):
    def merged(new, present):
        if isinstance(new, dict) and isinstance(present, dict | None):
            present = present or {}
            return present | {key: merged(value, present.get(key)) for key, value in new.items()}
        if present is not None:
            return present
        return new.upper() if isinstance(new, str) else new

    text = json.dumps(source, indent=indent)
    assert run(text, "json", translator=str) == text
    assert json.loads(run(text, "json", json.dumps(old, indent=old_indent))) == merged(source, old)


@pytest.mark.parametrize(
    ("cause", "arguments"),
    [
        ("Line 2 is not valid JSON", ('{"a":\n}', "json")),
        ("nested", ("[" * 100 + "]" * 100, "json")),
        ("Line 2", ('msgid "a"\nmsgstr "b', "po")),
        ("damaged", ("<resources>", "android")),
        ("in fr, not de", ('{"a": "b"}', "arb", '{"@@locale": "fr"}')),
        ("The output.*Line 1", ('{"a": "b"}', "json", "<<<<<<< HEAD")),
    ],
)
def test_a_bad_catalogue_has_its_cause_named(cause, arguments):
    with pytest.raises(NmtserveError, match=cause):
        run(*arguments)
