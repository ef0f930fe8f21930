from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput
from nmtserve.text.markup.page import Page
from nmtserve.text.markup.projection import put_markup_back
from nmtserve.text.words import WORD, Word, join
from tests.samples import TAG, markup


def passages(source, xml=False, **options):
    return [passage.text for passage in Page(source, xml=xml, **options).passages() if passage.text.strip()]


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


@pytest.mark.parametrize(
    ("source", "position"), [("<a>\n<b></a>", "line 2, column 6"), ("a & b", "line 1, column 4"), ("<a>", "line 1")]
)
def test_ill_formed_xml_is_refused_with_its_position(source, position):
    with pytest.raises(InvalidInput, match=position):
        Page(source, xml=True)


def test_entities_are_not_expanded():
    levels = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
    assert passages(f'<!DOCTYPE r [<!ENTITY e0 "ha">{levels}]><r>a &e11;</r>', xml=True) == ["a \ufffc"]


def test_nesting_is_limited():
    assert passages("<b>" * limits.MARKUP_DEPTH + "a") == ["a"]
    with pytest.raises(InvalidInput, match="nested"):
        passages("<b>" * (limits.MARKUP_DEPTH + 1))


@given(markup, st.randoms(), st.booleans(), st.integers(2, 200))
def test_tags_come_back_once_and_nested_whatever_the_word_order(source, random, xml, longest):
    page, result, position = Page(source, xml=xml), "", 0
    pieces = [
        piece
        for whole in page.passages()
        for piece in whole.pieces((at, min(at + longest, len(whole.text))) for at in range(0, len(whole.text), longest))
    ]
    for passage in pieces:
        words = [Word(" ", word[0], (word.span(),), word.start()) for word in WORD.finditer(passage.text)]
        words = [word for word in words if word.text == "\ufffc" or random.random() < 0.8]
        random.shuffle(words)
        result += source[position : passage.start] + join(
            put_markup_back(passage, page.visible[passage.start :], words)
        )
        position = passage.start + len(passage.source)
    result += source[position:]

    elements = ElementTree.fromstring(f"<r>{source}</r>").iter()
    wrappers = {element.get("id") for element in elements if element.tag != "code" and element.text}

    def parents(text):
        root = ElementTree.fromstring(f"<r>{text}</r>")
        pairs = [(child, parent) for parent in root.iter() for child in parent if child.get("id")]
        # An element that is left alone, or empty, may stand in for a word, and then goes where that word goes.
        return {child.get("id"): parent.get("id") for child, parent in pairs if child.get("id") in wrappers}

    assert sorted(TAG.findall(result)) == sorted(TAG.findall(source))
    if len(pieces) == sum(bool(whole.text) for whole in page.passages()):  # an element that is cut keeps its place only
        assert parents(result) == parents(source)
