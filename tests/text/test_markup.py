from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.settings import Settings
from nmtserve.text.markup.html_and_xml import HtmlOrXml
from nmtserve.text.markup.projection import put_markup_back
from nmtserve.text.words import WORD, Word, join
from tests.samples import TAG, markup


def passages(source, xml=False, **options):
    """Return the text of each passage that is not blank."""
    page = HtmlOrXml(source, Settings(format="xml" if xml else "html", **options))
    return [passage.text for passage in page.passages() if passage.text.strip()]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<P>One <B>two</B><p>Three<br>four", ["One two", "Three", "four"]),
        ("<a title='a > b'>x</a> &lt; y &amp z", ["x < y &amp z"]),
        ("<a>Home</a> <a>Shop</a>", ["Home ", "Shop"]),
        ("<script>a<b && c</script><style>p{}</style><!-- <p>no --><pre>no</pre>yes", ["yes"]),
        ("Run <code>it</code> on <b class='x notranslate'>Mars</b>", ["Run \ufffc on \ufffc"]),
        ("<div TRANSLATE=no><div>a</div>b</div>c", ["c"]),
        ("<table>" + "<tr><td>a" * 300, ["a"] * 300),
        ("1 < 2 </b> and 3 > 2", ["1 < 2  and 3 > 2"]),
    ],
)
def test_html_passages(source, expected):
    assert passages(source) == expected


def test_xml_elements_are_inline_only_beside_text():
    assert passages("<r>\n<a>One</a>\n<b>Two <g>three</g> <x/></b></r>", xml=True) == ["One", "Two three \ufffc"]
    assert passages("Hi <x>you</x>", xml=True, ignore_tags=["x"]) == ["Hi \ufffc"]


def test_adjacent_xml_elements_are_one_sentence_where_it_runs_on():
    assert passages("<s><pc>Do not </pc><g>Open</g><pc> it.</pc></s>", xml=True) == ["Do not Open it."]
    assert passages("<p><run>Close </run><run>the door.</run></p>", xml=True) == ["Close the door."]
    row = "<row><name>Ann </name><city>Rome</city><job>cook</job></row>"
    assert passages(row, xml=True) == ["Ann ", "Rome", "cook"]


@pytest.mark.parametrize(
    ("source", "options", "expected"),
    [
        ("One <s>two</s> three", {"splitting_tags": ["s"]}, ["One ", "two", " three"]),
        ("One<s/>Two", {"splitting_tags": ["s"]}, ["One", "Two"]),
        ("<d><par>We met </par><par>Ann.</par></d>", {}, ["We met ", "Ann."]),
        ("<d><par>We met </par><par>Ann.</par></d>", {"non_splitting_tags": ["par"]}, ["We met Ann."]),
        ("<d><p>We met </p>  <p>Ann.</p><h>Hi</h></d>", {"non_splitting_tags": ["p"]}, ["We met   Ann.", "Hi"]),
        ("<p>We met </p><q>Ann.</q>", {"outline_detection": False}, ["We met Ann."]),
        ("<t>Hi </t><p>We <q>met</q></p>", {"outline_detection": False, "splitting_tags": ["t"]}, ["Hi ", "We met"]),
    ],
)
def test_named_tags_decide_where_xml_splits(source, options, expected):
    assert passages(source, xml=True, **options) == expected


def test_named_tags_decide_where_html_splits():
    assert passages("a <B>b</B> c<br>d", splitting_tags=["b"], non_splitting_tags=["BR"]) == ["a ", "b", " c\ufffcd"]


def projected(source, *translation):
    """Return a translation with the source's tags. Each word is its gap and text, and then its source words."""
    page = HtmlOrXml(source, Settings(format="html"))
    [passage] = page.passages()

    def range_of(source_word):
        start = passage.text.index(source_word)
        return start, start + len(source_word)

    words = []
    for text, *source_words in translation:
        gap = " " if text.startswith(" ") else ""
        sources = tuple(map(range_of, source_words))
        words.append(Word(gap, text.strip(), sources, anchor=sources[0][0]))
    return join(put_markup_back(passage, page.visible, words))


@pytest.mark.parametrize(
    ("source", "words", "expected"),
    [
        ("pure H<sub>2</sub>O", [("H2O", "H2O"), (" pur", "pure")], "H<sub>2</sub>O pur"),
        ("see <a>#<b>art</b></a>", [("#art", "#art"), (" sehen", "see")], "<a>#<b>art</b></a> sehen"),
        ("<b>call</b> <a>centre</a>", [("Call-Center", "call", "centre")], "<b>Call-</b><a>Center</a>"),
        ("<a>credit</a> <a2>card</a2>", [("Kreditkarte", "credit", "card")], "<a>Kredit</a><a2>karte</a2>"),
        ("Go <a>on</a>.", [("Weiter", "Go"), (".", "on", ".")], "<a>Weiter</a>."),
    ],
)
def test_tags_keep_their_own_characters_and_never_lose_their_words(source, words, expected):
    assert projected(source, *words) == expected


@pytest.mark.parametrize(
    ("source", "kept"),
    [
        ("about 10<sup>6</sup> or 3 m<sup>2</sup>", ["106", "m2"]),
        ("C<sub>6</sub>H<sub>12</sub>O<sub>6</sub> and NaH<sub>2</sub>", ["C6H12O6", "NaH2"]),
        ("the tower<sup>[3]</sup> and <sup>a longer remark</sup>", ["[3]"]),
    ],
)
def test_formulas_and_footnotes_are_kept_from_the_model(source, kept):
    [passage] = HtmlOrXml(source, Settings(format="html")).passages()
    assert [passage.text[start:end] for start, end, _ in passage.kept] == kept


@pytest.mark.parametrize(
    ("source", "position"), [("<a>\n<b></a>", "line 2, column 6"), ("a & b", "line 1, column 4"), ("<a>", "line 1")]
)
def test_ill_formed_xml_is_refused_with_its_position(source, position):
    with pytest.raises(InvalidInput, match=position):
        HtmlOrXml(source, Settings(format="xml"))


def test_entities_are_not_expanded():
    levels = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
    assert passages(f'<!DOCTYPE r [<!ENTITY e0 "ha">{levels}]><r>a &e11;</r>', xml=True) == ["a \ufffc"]


def test_nesting_is_limited():
    assert passages("<b>" * limits.MARKUP_DEPTH + "a") == ["a"]
    with pytest.raises(InvalidInput, match="nested"):
        passages("<b>" * (limits.MARKUP_DEPTH + 1))


def pieces_of(page, longest):
    """Yield the page's passages, cut into pieces of at most that many characters."""
    for passage in page.passages():
        length = len(passage.text)
        yield from passage.pieces((start, min(start + longest, length)) for start in range(0, length, longest))


def scrambled(text, random):
    """Return most of the text's words, and all of its embedded elements, in a random order."""
    words = [Word(" ", word[0], (word.span(),), word.start()) for word in WORD.finditer(text)]
    words = [word for word in words if word.text == "\ufffc" or random.random() < 0.8]
    random.shuffle(words)
    return words


def parent_ids(fragment, child_ids):
    """Return the id of the parent of each element that has one of those ids."""
    parents = {}
    for parent in ElementTree.fromstring(f"<r>{fragment}</r>").iter():
        for child in parent:
            if child.get("id") in child_ids:
                parents[child.get("id")] = parent.get("id")
    return parents


def has_implied_end(fragment):
    """Return whether a <p> or <li> lies inside another, which HTML then ends before its end tag."""
    root = ElementTree.fromstring(f"<r>{fragment}</r>")
    return any(root.find(f".//{name}//{name}") is not None for name in ("p", "li"))


@given(markup, st.randoms(), st.booleans(), st.integers(2, 200))
def test_tags_come_back_once_and_nested_whatever_the_word_order(source, random, xml, longest):
    page = HtmlOrXml(source, Settings(format="xml" if xml else "html"))
    pieces = list(pieces_of(page, longest))
    result = ""
    position = 0
    for piece in pieces:
        words = put_markup_back(piece, page.visible[piece.start :], scrambled(piece.text, random))
        result += source[position : piece.start] + join(words)
        position = piece.start + len(piece.source)
    result += source[position:]

    assert sorted(TAG.findall(result)) == sorted(TAG.findall(source))

    # An element that is left alone, or empty, may stand in for a word, and then goes where that word goes.
    elements = ElementTree.fromstring(f"<r>{source}</r>").iter()
    wrappers = {element.get("id") for element in elements if element.tag != "code" and element.text} - {None}
    whole_passages = [passage for passage in page.passages() if passage.text]
    is_cut = len(pieces) > len(whole_passages)  # then an element keeps its place only
    if not is_cut and (xml or not has_implied_end(source)):
        assert parent_ids(result, wrappers) == parent_ids(source, wrappers)
