"""PowerPoint, Excel, OpenDocument and e-books."""

import io
import zipfile

import openpyxl
import pptx
import pytest
from openpyxl.cell.rich_text import CellRichText, InlineFont, TextBlock
from openpyxl.comments import Comment
from openpyxl.worksheet.table import Table
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from nmtserve.contract.errors import InvalidInput
from tests.documents.files import members, opendocument, saved, segments, shout, translated, zipped


def test_slides_notes_and_a_charts_title():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    title = slide.shapes.title.text_frame.paragraphs[0]
    title.text = "our\vnew "
    bold = title.add_run()
    bold.text = "plan"
    bold.font.bold = True
    slide.notes_slide.notes_text_frame.text = "speak up"
    numbers = CategoryChartData()
    numbers.categories = ["north"]
    numbers.add_series("sales", [1])
    chart = slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, numbers).chart
    chart.chart_title.text_frame.text = "by region"

    [slide] = pptx.Presentation(io.BytesIO(translated(saved(deck), "pptx"))).slides
    title = slide.shapes.title.text_frame.paragraphs[0]
    assert title.text == "OUR\vNEW PLAN"
    assert [run.text for run in title.runs if run.font.bold] == ["PLAN"]
    assert slide.notes_slide.notes_text_frame.text == "SPEAK UP"
    assert slide.shapes[1].chart.chart_title.text_frame.text == "BY REGION"


def workbook(*rows):
    """Return a workbook and its one sheet, which has those rows."""
    book = openpyxl.Workbook()
    book.active.title = "orders"
    for row in rows:
        book.active.append(row)
    return book, book.active


def translated_sheet(book, translator=shout):
    data = translated(saved(book), "xlsx", translator)
    return openpyxl.load_workbook(io.BytesIO(data), rich_text=True)["orders"]


def test_cells_comments_and_page_headers_but_not_what_formulas_need():
    rich = CellRichText("a very ", TextBlock(InlineFont(b=True), "big"), " box")
    book, sheet = workbook(["chair", 3.5, "paid", '=IF(C1="Paid",1,0)', rich])
    sheet["A1"].comment = Comment("oak", "ann")
    sheet.oddHeader.left.text = "r&&d"
    sheet.oddHeader.right.text = "page &P"

    sheet = translated_sheet(book)
    assert [str(cell.value) for cell in sheet[1]] == ["CHAIR", "3.5", "paid", '=IF(C1="Paid",1,0)', "A VERY BIG BOX"]
    assert [part.text for part in sheet["E1"].value if isinstance(part, TextBlock) and part.font.b] == ["BIG"]
    assert sheet["A1"].comment.text == "OAK"
    assert sheet.oddHeader.left.text == "R&&D"
    assert sheet.oddHeader.right.text == "PAGE &P"


def test_a_cell_never_becomes_a_formula():
    book, _ = workbook(["sum"])
    cell = translated_sheet(book, {"sum": "=SUM(1,2)"})["A1"]
    assert (cell.data_type, cell.value) == ("s", "=SUM(1,2)")


def test_a_tables_columns_keep_the_names_of_its_cells():
    book, sheet = workbook(["price", "cost", "count"], [1, 2, "=SUM(stock[count])"])
    sheet.add_table(Table(displayName="stock", ref="A1:C2"))
    sheet = translated_sheet(book, {"price": "Preis", "cost": "Preis"})
    assert [cell.value for cell in sheet[1]] == sheet.tables["stock"].column_names == ["Preis", "Preis 2", "count"]


def content(data):
    """Return the XML inside the root of an OpenDocument file's content."""
    return members(data)["content.xml"].decode().partition(">")[2].rpartition("<")[0]


def test_opendocument_text():
    note = "<text:note><text:note-citation>i</text:note-citation>"
    note += "<text:note-body><text:p>{}</text:p></text:note-body></text:note>"
    span = '<text:span text:style-name="T1">{}</text:span>'
    page = "<text:page-number>iv</text:page-number>"
    rest = "<text:deletion><text:p>gone</text:p></text:deletion><style:text-properties fo:language={} fo:country={}/>"
    body = f"<text:p>a<text:tab/>{span.format('bi')}{span.format('g')} <text:s/>dog{note.format('mine')}{page}</text:p>"
    data = opendocument(body + rest.format("'en'", "'US'"))
    assert segments(data, "odt") == ['a\t<g id="0">big</g>  dog<x id="1"/><x id="2"/>', "mine"]
    result = translated(data, "odt")
    expected = f'<text:p>A<text:tab/>{span.format("BIG")}<text:s text:c="2"/>DOG{note.format("MINE")}{page}</text:p>'
    assert content(result) == expected + rest.format('"de"', '"DE"')
    first = zipfile.ZipFile(io.BytesIO(result)).infolist()[0]
    assert (first.filename, first.compress_type, first.extra) == ("mimetype", zipfile.ZIP_STORED, b"")


def test_opendocument_cells():
    cells = {
        'office:value-type="string"': "chair",
        'office:value-type="date"': "3 May",
        'office:value-type="string" table:formula="of:=IF([.A1]=&quot;paid&quot;;1;2)"': "result",
        "": "paid",
    }
    body = "".join(
        f"<table:table-cell {kind}><text:p>{text}</text:p></table:table-cell>" for kind, text in cells.items()
    )
    assert segments(opendocument(body, "spreadsheet"), "ods") == ["chair"]


def e_book(**more_members):
    items = '<item href="one%20a.xhtml" media-type="application/xhtml+xml"/>'
    items += '<item href="toc.ncx" media-type="application/x-dtbncx+xml"/>'
    about = "<dc:title>my life</dc:title><dc:creator>ann</dc:creator><dc:language>en</dc:language>"
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="book/content.opf"/></container>',
            "book/content.opf": f'<package xmlns:dc="http://purl.org/dc/elements/1.1/">{about}{items}</package>',
            "book/toc.ncx": '<ncx xml:lang="en"><docAuthor><text>ann</text></docAuthor>'
            "<navLabel><text>youth</text></navLabel></ncx>",
            "book/one a.xhtml": "<html><p>born</p></html>",
            **more_members,
        }
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("content.opf", b"<dc:title>MY LIFE</dc:title><dc:creator>ann</dc:creator><dc:language>de</dc:language>"),
        ("toc.ncx", b'xml:lang="de"><docAuthor><text>ann</text></docAuthor><navLabel><text>YOUTH<'),
        ("one a.xhtml", b"<p>BORN</p>"),
    ],
)
def test_an_e_book(name, expected):
    assert expected in members(translated(e_book(), "epub"))[f"book/{name}"]


def test_an_e_book_with_drm():
    with pytest.raises(InvalidInput, match="DRM"):
        segments(e_book(**{"META-INF/encryption.xml": '<e><CipherReference URI="book/one%20a.xhtml"/></e>'}), "epub")
