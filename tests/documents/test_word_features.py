"""Word's code, content controls and directions, and its long files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents import slices
from nmtserve.documents.formats import read_document
from tests.documents.files import W, members, segments, translated, word, zipped
from tests.documents.test_word import body, run

UNPROOFED = "<w:noProof/>"
COURIER = '<w:rFonts w:ascii="Courier New"/>'
STORE_ID = "{0A1B2C3D-0000-0000-0000-000000000001}"
CORE_ID = "{6C3C8BC8-F283-45AE-878A-BAB7291924A1}"


def styled(text, properties):
    return run(text, f"<w:rPr>{properties}</w:rPr>")


def paragraph(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>" if properties else f"<w:p>{content}</w:p>"


def style(style_id, name, content=""):
    return f'<w:style w:styleId="{style_id}"><w:name w:val="{name}"/>{content}</w:style>'


def with_styles(content, *styles):
    return zipped(members(word(content)) | {"word/styles.xml": f'<w:styles xmlns:w="{W}">{"".join(styles)}</w:styles>'})


PROSE = paragraph(run("Run the script."))


@pytest.mark.parametrize(
    ("name", "properties", "stays"),
    [
        ("Source Code", "", True),
        ("HTML Preformatted", "", True),
        ("CodeBlock2", "", True),
        ("代码", "", True),
        ("Example", COURIER, True),
        ("Product", UNPROOFED, True),
        ("Code Caption", "", False),
        ("Postcode", "", False),
        ("Plain Text", COURIER, False),
        ("header", UNPROOFED, False),
    ],
)
def test_a_paragraph_stays_by_the_style_that_its_own_is_based_on(name, properties, stays):
    code = paragraph(run("for file in folder:"), '<w:pStyle w:val="b"/>')
    styles = style("a", name, f"<w:rPr>{properties}</w:rPr>"), style("b", "Mine", '<w:basedOn w:val="a"/>')
    assert (code in body(translated(with_styles(PROSE + code, *styles), "docx"))) == stays


@pytest.mark.parametrize("sign", ['<w:rStyle w:val="VerbatimChar"/>', UNPROOFED, COURIER, '<w:lang w:val="zxx"/>'])
def test_code_in_a_sentence_is_one_word_that_moves(sign):
    data = word(paragraph(styled("make ", sign) + styled("all ", sign) + run("is what you then type.")))
    result = translated(data, "docx", {'<x id="0"/> is what you then type.': 'Tippe <x id="0"/>.'})
    assert body(result) == paragraph(run("Tippe ") + styled("make ", sign) + styled("all", sign) + run("."))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (paragraph(styled("Doors", UNPROOFED), '<w:pStyle w:val="TOC1"/>'), "Doors"),
        (paragraph(f'<w:hyperlink w:anchor="_Toc1">{styled("Doors", UNPROOFED)}</w:hyperlink>'), '<g id="0">Doors</g>'),
        (paragraph(styled("Doors", '<w:noProof w:val="0"/>')), "Doors"),
        (paragraph(run("नम") + styled("स्ते", UNPROOFED)), "नमस्ते"),
        (paragraph(run("运行") + styled("ls", UNPROOFED) + run("命令")), '运行<x id="0"/>命令'),
        (paragraph(styled("Dear Ann", COURIER)), "Dear Ann"),
        (paragraph(styled("door " * 80, UNPROOFED)), "door " * 80),
    ],
)
def test_signs_of_code_that_mean_nothing(content, expected):
    assert segments(word(content), "docx") == [expected]


def control(content, path, store_id=STORE_ID, kind="<w:text/>"):
    binding = f'<w:dataBinding w:xpath="{path}" w:storeItemID="{store_id}"/>' if path else ""
    return f"<w:sdt><w:sdtPr>{binding}{kind}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def with_store(content, store, name="customXml/item1.xml"):
    properties = f'<ds:datastoreItem xmlns:ds="urn:ds" ds:itemID="{STORE_ID.lower()}"/>'
    return zipped(members(word(content)) | {name: store, "customXml/itemProps1.xml": properties})


def test_bound_controls_and_their_data_get_one_translation():
    def file(see, title, note):
        inline = paragraph(run(see) + control(run(title), "/ns0:a[1]/ns0:b[2]"))
        blocks = control(paragraph(run(title)), "/a/b[2]") + control(paragraph(run(note)), "/a/@note")
        return with_store(inline + blocks, f'<a xmlns="urn:a" note="{note}"><b>unbound</b><b>{title}</b></a>')

    data = file("see ", "salt &amp; oil", "new")
    assert set(segments(data, "docx")) == {'see <x id="0"/>', "salt &amp; oil", "new"}
    assert members(translated(data, "docx")) == members(file("SEE ", "SALT &amp; OIL", "NEW"))


def test_a_bound_property_is_translated_unless_it_is_a_name():
    def file(subject):
        controls = control(run(subject), "/c/dc:subject", CORE_ID) + control(run("Baker"), "/c/dc:creator[1]", CORE_ID)
        core = f"<c><subject>{subject}</subject><creator>Baker</creator></c>"
        return with_store(paragraph(controls), core, "docProps/core.xml")

    assert members(translated(file("doors"), "docx")) == members(file("DOORS"))


@pytest.mark.parametrize("kind", ["dropDownList", "comboBox"])
def test_a_list_keeps_its_values_and_shows_translations(kind):
    def file(shown):
        choices = f'<w:{kind}><w:listItem w:displayText="{shown}" w:value="open"/></w:{kind}>'
        return with_store(paragraph(control(run(shown), "/a", kind=choices)), "<a>open</a>")

    assert members(translated(file("open"), "docx")) == members(file("OPEN"))


def test_the_data_of_dates_and_of_code_stays():
    date = control(run("5 May"), "/a/b", kind='<w:date><w:lid w:val="en-GB"/></w:date>')
    code = control(styled("make", UNPROOFED), "/a/c")
    store = b"<a><b>2020-05-05T00:00:00Z</b><c>make</c></a>"
    result = translated(with_store(paragraph(date + code), store), "docx")
    assert members(result)["customXml/item1.xml"] == store
    assert body(result) == paragraph(date.replace("May", "MAY").replace("en-GB", "de-DE") + code)


@pytest.mark.parametrize(
    ("path", "store"),
    [
        ("//a[@id='1']", "<a id='1'>door</a>"),
        ("/a", "<a>door</a>".encode("utf-16")),
        ("/a", "<a>&lt;pkg:package/></a>"),
    ],
)
def test_a_control_is_unbound_if_its_data_cannot_be_translated(path, store):
    result = translated(with_store(paragraph(control(run("door"), path)), store), "docx")
    assert body(result) == paragraph(control(run("DOOR"), path=None))


def test_a_right_to_left_target_turns_all_but_code():
    code = paragraph(run("ls"), '<w:pStyle w:val="Code"/>')
    heading = paragraph(styled("door", '<w:b/><w:lang w:val="en-GB"/>'), '<w:keepNext/><w:jc w:val="left"/>')
    table = f"<w:tbl><w:tblPr/><w:tr><w:tc>{paragraph(run('use it'))}</w:tc></w:tr></w:tbl>"
    content = f"{heading}{table}{code}<w:p/><w:sectPr><w:cols/><w:docGrid/></w:sectPr>"
    data = with_styles(content, style("a", "Large", '<w:rPr><w:sz w:val="40"/></w:rPr>'))
    result = translated(data, "docx", {"door": "باب", "use it": "استخدم Acme (UK) الآن."}, language="ar")

    heading_run = styled("باب", '<w:b/><w:bCs/><w:rtl/><w:lang w:val="ar-EG"/>')
    heading = paragraph(heading_run, '<w:keepNext/><w:bidi/><w:jc w:val="left"/>')
    cell = paragraph(styled("استخدم ", "<w:rtl/>") + run("Acme (UK)") + styled(" الآن.", "<w:rtl/>"), "<w:bidi/>")
    table = f"<w:tbl><w:tblPr><w:bidiVisual/></w:tblPr><w:tr><w:tc>{cell}</w:tc></w:tr></w:tbl>"
    section = "<w:sectPr><w:cols/><w:bidi/><w:docGrid/></w:sectPr>"
    assert body(result) == heading + table + code + paragraph("", "<w:bidi/>") + section
    assert b'<w:sz w:val="40"/><w:szCs w:val="40"/>' in members(result)["word/styles.xml"]


def test_a_right_to_left_source_turns_back():
    by_style = '<w:pStyle w:val="a"/>'
    text = styled("דלת", "<w:i/><w:rtl/>")
    content = paragraph(text, "<w:keepNext/><w:bidi/>") + paragraph(text, by_style) + "<w:sectPr><w:bidi/></w:sectPr>"
    data = with_styles(content, style("a", "Hebrew", "<w:pPr><w:bidi/></w:pPr>"))
    text = styled("Tür", "<w:i/>")
    expected = paragraph(text, "<w:keepNext/>") + paragraph(text, by_style + '<w:bidi w:val="0"/>')
    assert body(translated(data, "docx", {"דלת": "Tür"})) == expected + "<w:sectPr></w:sectPr>"


BLOCKS = [
    PROSE,
    "<w:p/>",
    f"<w:tbl><w:tblPr/>{f'<w:tr><w:tc><w:tcPr/>{PROSE}{PROSE}</w:tc></w:tr>' * 2}</w:tbl>",
    paragraph(f"{run('outer')}<w:r><w:txbxContent>{PROSE}{PROSE}</w:txbxContent></w:r>"),
    control(paragraph(run("Baker")), "/c/creator", CORE_ID),
]


@given(st.lists(st.sampled_from(BLOCKS)), st.integers(1, 400), st.sampled_from(["de", "he"]))
def test_slices_change_nothing(blocks, slice_bytes, language):
    data = word("\r\n".join(blocks))
    expected = members(translated(data, "docx", language=language))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(slices, "SLICE_BYTES", slice_bytes)
        assert members(translated(data, "docx", language=language)) == expected


@pytest.mark.parametrize("damage", ["<w:p>", "</w:tbl>", "&nbsp;"])
def test_damage_in_a_later_slice_is_refused(monkeypatch, damage):
    monkeypatch.setattr(slices, "SLICE_BYTES", 100)
    with pytest.raises(InvalidInput, match="damaged"):
        read_document(word(PROSE * 5 + damage + PROSE * 5), "docx")


def test_no_more_than_a_slice_is_parsed_at_once(monkeypatch):
    monkeypatch.setattr(slices, "SLICE_BYTES", 1000)
    table = f"<w:tbl><w:tr><w:tc>{PROSE * 100}</w:tc></w:tr></w:tbl>"
    [data] = members(word(PROSE * 100 + control(table, path=None))).values()
    sizes = []
    slices.sliced_document("a", data, lambda part: sizes.append(len(part.data)), lambda output, _: output)
    assert max(sizes) < 1500


def test_the_labels_of_a_chart_are_translated():
    label = "<c:strRef><c:f>Sheet1!$A$2</c:f><c:strCache><c:pt><c:v>north</c:v></c:pt></c:strCache></c:strRef>"
    namespace = "http://schemas.openxmlformats.org/drawingml/2006/chart"
    chart = f'<c:chartSpace xmlns:c="{namespace}"><c:ser><c:cat>{label}</c:cat></c:ser></c:chartSpace>'
    data = zipped(members(word(PROSE)) | {"word/charts/chart1.xml": chart})
    assert segments(data, "docx") == ["Run the script.", "north"]
