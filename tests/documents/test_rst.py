"""reStructuredText."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.formats import read_document
from nmtserve.documents.rst.inline import InlineText
from nmtserve.documents.rst.writing import GLUE, RstLinks, write_inline
from tests.documents.files import segments, shout, translated

# Each is its own translation's pattern: what is in {braces} is translated, and nothing else.
PAGES = {
    "titles": "=======\n {a top}\n=======\n\n{one}\n---\n\n{text}\n\n------\n\n{more}\n",
    "lists": "- {one}\n  {two}\n\n  a. {three}\n  b. {four}\n\n#. * {five}\n\n(iv) {six}\n",
    "literal block": "{run this}::\n\n    the door\n\n      the roof\n\n{then} ::\n\n\tthe wall\n\n::\n\n  a b\n",
    "literal in a list": "- {run}::\n\n      the door\n\n  {after}\n",
    "literal in a note": ".. note:: {run}::\n\n      the door\n\n   {after}\n",
    "quoted literal": "{run}::\n\n> the door\n> the roof\n\n{after}\n",
    "doctest": ">>> the door\nthe roof\n\n{after}\n",
    "comments and targets": ".. a door\n   a roof\n\n   a wall\n\n.. _a b: https://a.example\n\n..\n\n  {quoted}\n",
    "admonitions": ".. warning::\n   :class: big red\n\n   {one}\n\n.. Note:: {two}\n\n.. tip::\n   {three}\n",
    "titled": ".. admonition:: {a title}\n   :name: the name\n\n   {one}\n\n.. rubric:: {two}\n",
    "versions": ".. versionadded:: next\n   {one}\n\n.. deprecated:: 2.0b {two}\n\n   {three}\n",
    "code": ".. code-block:: python\n   :caption: {a file}\n   :name: a name\n\n   The door is open.\n\n{after}\n",
    "figure": ".. figure:: the door.png\n   :alt: {a door}\n\n   {a caption}\n\n.. |a b| image:: a.png\n   :alt: {c}\n",
    "toctree": ".. toctree::\n   :caption: {guides}\n\n   intro\n   {the start} <getting/started>\n",
    "glossary": ".. glossary::\n   :sorted:\n\n   door\n   front door\n      {it opens}\n\n{a term}\n   {its use}\n",
    "objects": ".. py:function:: open(door)\n\n   {one}\n\n   :param door: {two}\n   :type door: str\n   :rtype: int\n",
    "unknown prose": ".. exercise:: an argument\n\n   {open the door}.\n",
    "unknown code": ".. diagram::\n\n   door -> roof\n\n   Open the door.\n",
    "fields": ":orphan:\n:Author: john smith\n:Abstract: {one}\n\n-o FILE, --out=FILE  {two}\n",
    "notes": "{one} [#a]_ [cit]_\n\n.. [#a] {two}\n.. |b| replace:: {three}\n",
    "definitions": "{size} : int\n    {one}\n",
    "verse and quotation": "| {one}\n|   {two}\n\n  {three}\n\n  -- mark twain\n",
    "inline": "*{a}* **{b c}** ``d *e*`` `f` |g| _`h` \\*args https://a.example/b_c ``list``\\ {s}\n",
    "roles": ":func:`open` :ref:`{a b} <c-d>` :doc:`intro` :class:`~a.b <c>` :dfn:`{e}` :math:`a b <c>`\n",
    "anonymous links": "`{a b}`__ `{c} <https://a.example>`__\n\n__ https://b.example\n",
    "csv": '.. csv-table:: {a}\n   :header: "{b c}", {d}\n\n   "{e} ""{f}"", {g}", 3\n',
    "list table": ".. list-table:: {a}\n   :widths: auto\n\n   * - {b}\n     - {c}\n",
    "grid": "+-----+---+\n| {one} | 2 |\n+=====+===+\n| ``a b`` |\n+---------+\n",
    "simple table": "===  =====\n{one}  {two}\n     {three}\n===  =====\n\n{after}\n",
}


def rst(page, translator=shout):
    return translated(page.encode(), "rst", translator).decode()


def source_of(pattern):
    return re.sub("[{}]", "", pattern)


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_prose_is_translated_and_all_else_stays(name, mark, newline):
    pattern = mark + PAGES[name].replace("\n", newline)
    assert rst(source_of(pattern)) == re.sub("{(.*?)}", lambda words: words[1].upper(), pattern)


@pytest.mark.parametrize(("title", "width"), [("Das alte Haus", 13), ("老房子", 6), ("पुराना घर", 9), ("بَيْت قديم", 8)])
def test_an_adornment_is_as_wide_as_its_title(title, width):
    assert rst("House\n~~~~~\n", {"House": title}) == f"{title}\n{'~' * width}\n"
    rule = "#" * (width + 2)
    assert rst("#######\n House\n#######\n", {"House": title}) == f"{rule}\n {title}\n{rule}\n"


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("a *b* ``c``", '打开<g id="0">门</g><x id="1"/>。', "打开\\ *门*\\ ``c``。"),
        ("a *b*", 'Haus<g id="0"> Tür </g>ist', "Haus *Tür* ist"),
        ("a *b* ``c``", '<g id="0">die große <x id="1"/> Tür</g>', "*die große* ``c`` Tür"),
        ("a *b*", 'eins <g id="0"></g> zwei', "eins *b* zwei"),
        ("a *b*", '<g id="0">Leser*innen</g>', "*Leser\\*innen*"),
        ("a https://a.example", '见<x id="0"/>的', "见\\ https://a.example\\ 的"),
        ("a", "*eins `zwei drei_ |vier a_b 2 * 3", "\\*eins \\`zwei drei\\_ \\|vier a_b 2 * 3"),
        ("May 1", "1. Mai", "\\1. Mai"),
        ("A. Smith is\nhere", "Da", "Da"),
        ("a b@c.example", '见<x id="0"/>的', "见\\ b@c.example\\ 的"),
        ("a", "- eins", "\\- eins"),
        ("a", "eins::", "eins:\\:"),
        ("Run::", "Lancez :", "Lancez::"),
        ("Run::", "运行：", "运行::"),
        ("Run::", "Starten Sie.", "Starten Sie. ::"),
        ("a\n  b", "un : deux", "un \\: deux\n  b"),
        ("- one two\n  three", "eins zwei drei vier", "- eins\n  zwei\n  drei\n  vier"),
        (".. note:: one\n   two::", "运行：", ".. note:: 运行：\n   ::"),
        (".. csv-table::\n\n   a", 'b, "c"', '.. csv-table::\n\n   "b, ""c"""'),
    ],
)
def test_a_translation_is_read_as_its_source_was(source, translation, expected):
    assert rst(source, {segments(source.encode(), "rst")[0]: translation}) == expected


def test_tables_grow_around_their_cells():
    grid = "+---+---+\n| a | b |\n+===+===+\n| c     |\n| d     |\n+-------+\n"
    translation = "<p>门窗</p><p>x</p><p>one two three</p>"
    assert rst(grid, lambda _: translation).splitlines() == [
        "+------+---+",
        "| 门窗 | x |",
        "+======+===+",
        "| one      |",
        "| two      |",
        "| three    |",
        "+----------+",
    ]
    simple = "  ==  ==\n  a and\n  ------\n  b   c\n  ==  ==\n"
    assert rst(simple, lambda _: "<p>Kopf</p><p>门窗</p><p>Dach</p>").splitlines() == [
        "  ====  ====",
        "  Kopf",
        "  ----------",
        "  门窗  Dach",
        "  ====  ====",
    ]


def test_a_broken_table_stays_and_is_named():
    page = b"text\n\n+---+\n| a  |\n+---+\n"
    assert translated(page, "rst") == page.replace(b"text", b"TEXT")
    assert read_document(page, "rst").remarks == ["line 3: the table cannot be read, and stays as it is"]


def in_german(xml):
    return xml.replace("roof", "Dach").replace("site", "Seite")


def test_a_link_keeps_its_target():
    page = "roof_ `the roof`_ `site <https://a.example>`_ site_\n\n.. _roof:\n.. _the roof: https://b.example\n"
    first_line = "`Dach <roof_>`__ `the Dach <the roof_>`__ `Seite <https://a.example>`__ `Seite <https://a.example>`__"
    assert rst(page, in_german).splitlines() == [first_line, *page.splitlines()[1:]]


def test_a_section_that_is_referred_to_gets_a_label_that_no_other_page_has():
    def label_in(title):
        page = rst(f"{title}\n====\n\nSee `The roof`_.\n\nThe roof\n--------\n", in_german)
        labelled = r"\w+\n====\n\nSee `The Dach <(\d+-the-roof)_>`__.\n\n.. _\1:\n\nThe Dach\n--------\n"
        return re.fullmatch(labelled, page)[1]

    assert label_in("Barn") != label_in("Shed")


@pytest.mark.parametrize("reference", [".. _top: `The roof`_", "|The roof|_"])
def test_a_reference_that_cannot_change_finds_the_old_name(reference):
    page = rst(f"The roof\n========\n\n{reference}\n", in_german)
    assert page == f".. _the roof:\n\nThe Dach\n========\n\n{reference}\n"


def test_a_section_keeps_the_anchor_that_a_link_leads_to():
    page = rst("The roof\n========\n\n`up <#the-roof>`__\n", in_german)
    assert re.fullmatch(r".. _\d+-the-roof:\n\nThe Dach\n========\n\n`up <#the-roof>`__\n", page)


def test_anonymous_links_may_change_places():
    page = rst("a__ b__\n\n__ a.html\n.. __: b.html\n", lambda _: '<g id="1">B</g> <g id="0">A</g>')
    assert re.fullmatch(r"`B <(.+)_>`__ `A <(.+)_>`__\n\n.. _\2: a.html\n.. _\1: b.html\n", page)


def test_too_many_markers_are_refused():
    with pytest.raises(InvalidInput, match="Line 1 starts more than 16 lists"):
        read_document(b"- " * 100 + b"a", "rst")


LINES = [line for pattern in PAGES.values() for line in source_of(pattern).splitlines()]


@given(st.lists(st.tuples(st.sampled_from(["", "", "  ", "\t", "- "]), st.sampled_from(LINES)), max_size=12))
def test_the_ranges_of_any_page_are_in_order(lines):
    data = "\n".join(margin + line for margin, line in lines).encode()
    edges = [edge for paragraph in read_document(data, "rst").paragraphs for edge in paragraph.ranges[0]]
    assert edges == sorted(edges)
    assert GLUE.encode() not in translated(data, "rst")


CODES = '<g id="0">门</g>', '<x id="1"/>', '<g id="2">दो</g>', '<x id="3"/>'


@given(st.permutations(CODES), st.lists(st.text("a门ب *`|_:.,(„“-", max_size=4), min_size=5, max_size=5))
def test_markup_is_recognised_beside_any_text(codes, gaps):
    text = InlineText("**a** ``b`` `c <https://d.example>`__ :func:`e`")
    translation = "".join(gap + code for gap, code in zip(gaps, [*codes, ""], strict=True))
    written = write_inline(text, translation, RstLinks({}, set(), {})).replace(GLUE, " ")
    markups = [markup.written for markup in InlineText(written).markups if not markup.is_word]
    assert sorted(markups) == ["**门**", ":func:`e`", "``b``", "`दो <https://d.example>`__"]
