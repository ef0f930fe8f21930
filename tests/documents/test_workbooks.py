"""A translated workbook computes what it did."""

import io
import random

import openpyxl
import pptx
import pytest
import xlsxwriter
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from nmtserve.documents.formats import read_document
from nmtserve.documents.office.calculation.areas import Area
from nmtserve.documents.office.calculation.formulas import Formula
from nmtserve.documents.office.calculation.texts import CellTexts
from nmtserve.documents.office.calculation.workbook import Cell, Grid, Workbook
from tests.documents.files import members, opendocument, saved, segments, translated, zipped

ROWS = [
    ["item", "amount", "region", "note"],
    ["invoice overdue", 10, "east", "overdue"],
    ["invoice paid", 20, "west", "my costs"],
    ["late refund", 30, "east", "invoice*"],
]
TEXTS = {text for row in ROWS for text in row if isinstance(text, str)}


def xlsx(prepare, rows=ROWS, **options):
    """Return a workbook with the rows on its first sheet, after `prepare` has had the book and that sheet."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": not options, **options}) as book:
        sheet = book.add_worksheet("orders")
        book.add_worksheet("my costs")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        prepare(book, sheet)
    return buffer.getvalue()


def with_formula(formula, rows=ROWS, **options):
    return xlsx(lambda _, sheet: sheet.write_formula("F9", formula), rows, **options)


def staying(data, file_format="xlsx"):
    return TEXTS - set(segments(data, file_format))


def edited(data, name, old, new):
    contents = members(data)
    assert old in contents[name]
    return zipped(contents | {name: contents[name].replace(old, new)})


def column_of(data, letter):
    return [cell.value for cell in openpyxl.load_workbook(io.BytesIO(data)).active[letter] if cell.value]


INVOICES = {"invoice overdue", "invoice paid"}


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ('SUMIF(A:A,"*overdue*",B:B)', {"invoice overdue"}),
        ('COUNTIF(orders!$A$1:$A$9,"Inv*")', INVOICES),
        ('SUM(COUNTIFS(B:B,">0",A:A,{"<>*paid","l?te*"}))', {"invoice paid", "late refund"}),
        ('COUNTIF(A:A,"*")+COUNTIF(A:A,"?*")+COUNTIF(A:A,"<>")+COUNTIF(A:A,">5")', set()),
        ('COUNTIF(A:D,"*~*")', {"invoice*"}),
        ('COUNTIF(C2:C4,">m")', {"east", "west"}),
        ('SEARCH("paid",A3)', {"invoice paid"}),
        ('ISNUMBER(SEARCH("paid",A2))', set()),
        ('SUMIF(A:A,"*"&D2&"*",B:B)', {"overdue", "invoice overdue"}),
        ("SUMIF(A:A,D4,B:B)", {"invoice*", *INVOICES}),
        ('SUMIFS(B:B,C:C,C2,B:B,">="&B2)', set()),
        ("VLOOKUP(C2,C2:D4,2,FALSE)", set()),
        ("VLOOKUP(C2,C2:D4,2)", {"east", "west"}),
        ("LEN(VLOOKUP(10,B2:D4,2,0))", {"east", "west"}),
        ("VLOOKUP(C3,[1]prices!A:B,2,0)", {"west"}),
        ('INDIRECT("\'"&D3&"\'!A1")', {"my costs"}),
        ("LEN(A4)", {"late refund"}),
        ("LEN(TRIM(A4))=0", set()),
        ('SUMPRODUCT(--(LEFT(A2:A4,3)="inv"))', INVOICES),
        ("_xlfn.LET(_xlpm.x,A4,CODE(_xlpm.x))", {"late refund"}),
        ('COUNTIF(OFFSET(A1,1,0,3),"*e")', {"invoice overdue"}),
        ('COUNTIF(C2:C4,TEXT(B2,"mmm"))', {"east", "west"}),
        ("C2<C3", {"east", "west"}),
        ('IF(B2>0,A2&" "&A3,SUM(A:D))', set()),
    ],
)
def test_only_the_cells_that_a_result_needs_stay(formula, expected):
    assert staying(with_formula(formula)) == expected


def test_cells_are_found_however_they_are_written():
    formula = 'COUNTIF(A:A,"*overdue")'
    assert staying(with_formula(formula, constant_memory=True)) == {"invoice overdue"}
    data = edited(with_formula(formula), "xl/worksheets/sheet1.xml", b' r="A2"', b"")
    assert staying(data) == {"invoice overdue"}
    data = edited(data, "xl/worksheets/sheet1.xml", b'<c r="B2"><v>10', b'<c r="B2" t="str"><v>ten')
    assert "ten" in segments(data, "xlsx")


@pytest.mark.parametrize("word", ["逾期", "बकाया", "متأخر"])
def test_criteria_and_sheets_in_other_scripts(word):
    def prepare(book, sheet):
        book.add_worksheet(word).write_column("A1", [f"a {word} b", "other"])
        sheet.write_formula("A1", f'COUNTIF({word}!A:A,"*{word}*")')

    assert segments(xlsx(prepare, rows=[]), "xlsx") == ["other"]


def test_a_use_is_followed_through_names_and_shared_formulas():
    def prepare(book, sheet):
        book.define_name("tidy", "=orders!$E$3:$E$4")
        sheet.write_column("E2", ["=TRIM(A2)", "=1", "=1"])
        sheet.write_formula("F9", 'COUNTIF(tidy,"late*")')

    data = edited(xlsx(prepare), "xl/worksheets/sheet1.xml", b"<f>TRIM", b'<f t="shared" ref="E2:E4" si="0">TRIM')
    data = edited(data, "xl/worksheets/sheet1.xml", b"<f>1</f>", b'<f t="shared" si="0"/>')
    assert staying(data) == {"late refund"}


def test_filters_and_conditional_formats():
    def prepare(_, sheet):
        sheet.autofilter("A1:D4")
        sheet.filter_column_list("C", ["east"])
        sheet.filter_column("A", "x == *paid")
        sheet.conditional_format("A2:A4", {"type": "text", "criteria": "begins with", "value": "late"})
        sheet.conditional_format("D2:D4", {"type": "formula", "criteria": '=SEARCH("cost",$D2)'})

    assert staying(xlsx(prepare)) == {"east", "invoice paid", "late refund", "my costs"}


def test_a_translation_that_would_change_a_result_is_taken_back():
    rows = [["price"], ["cost"], ["chair"], ["desk"], ["lamp"]]
    data = with_formula('COUNTIF(A:A,A1)+COUNTIF(A:A,"*uhl")+COUNTIF(A:A,"Tisch")', rows)
    translations = {"price": "Preis", "cost": "Preis", "chair": "Stuhl", "desk": "Tisch", "lamp": "Lampe"}
    document = read_document(data, "xlsx")
    assert column_of(document.merge(translations, "de"), "A") == ["Preis", "cost", "chair", "desk", "Lampe"]
    assert document.remarks == ["3 texts stayed because their translation would change what formulas match."]


def test_the_remarks_say_how_many_stayed_and_why():
    data = with_formula('COUNTIF(A:A,"invoice*")+LEN(C2)')
    assert read_document(data, "xlsx").remarks == [
        "1 text stayed because a formula, filter, list or pivot table names it.",
        "1 text stayed because a formula reads its letters or takes it as a reference.",
        "2 texts stayed because they may match the criterion of a formula, filter or conditional format.",
    ]


def test_compared_cells_that_differ_only_in_case_stay():
    assert segments(with_formula("COUNTIF(A:A,A1)", [["east"], ["East"], ["west"]]), "xlsx") == ["west"]


def test_a_text_that_is_taken_for_a_date_stays():
    rows = [["July 1, 2026"], ["2026年7月1日"], ["June 1, 2026"]]
    assert segments(with_formula("EDATE(A1,1)-A2+COUNTA(A:A)", rows), "xlsx") == ["June 1, 2026"]
    assert segments(with_formula("MATCH(A1,B1:B9,0)", [["TRUE", True], ["False"]]), "xlsx") == ["False"]


def test_a_pivot_table_keeps_its_fields_and_the_items_that_it_groups_by():
    namespace = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    fields = '<cacheField name="region"><s v="east"/></cacheField><cacheField name="note"><s v="overdue"/></cacheField>'
    uses = '<pivotFields><pivotField axis="axisRow"/><pivotField/></pivotFields>'
    pivot = {
        "xl/pivotCache/pivotCacheDefinition1.xml": f"<pivotCacheDefinition {namespace}>{fields}</pivotCacheDefinition>",
        "xl/pivotTables/pivotTable1.xml": f"<pivotTableDefinition {namespace}>{uses}</pivotTableDefinition>",
    }
    assert staying(zipped(members(with_formula("1")) | pivot)) == {"region", "note", "east"}


def test_saved_results_follow_their_cells():
    def prepare(_, sheet):
        sheet.write_formula("E1", "=C2", value="east")
        sheet.write_formula("E2", '=C2&"!"', value="east!")

    result = members(translated(edited(xlsx(prepare), "xl/workbook.xml", b' fullCalcOnLoad="1"', b""), "xlsx"))
    assert b"<f>C2</f><v>EAST</v>" in result["xl/worksheets/sheet1.xml"]
    assert b'<calcPr fullCalcOnLoad="1" ' in result["xl/workbook.xml"]


def with_table(names, formula="1"):
    def prepare(_, sheet):
        sheet.add_table(0, 0, 1, len(names) - 1, {"name": "stock", "columns": [{"header": name} for name in names]})
        sheet.write_formula("A9", formula)

    return xlsx(prepare, rows=[])


def test_columns_whose_names_are_escaped_in_formulas():
    formula = "SUM(stock[item '#],stock[[#This Row],[cost '[net']]],stock[ann''s],INDIRECT(\"stock\"&\"[tax]\"))"
    assert set(segments(with_table(["item #", "cost [net]", "ann's", "tax", "free"], formula), "xlsx")) == {"free"}


def test_a_column_with_a_line_break_equals_its_cell():
    result = members(translated(with_table(["unit\nprice"]), "xlsx"))
    assert b'name="UNIT_x000a_PRICE"' in result["xl/tables/table1.xml"]
    assert b">UNIT\nPRICE<" in result["xl/sharedStrings.xml"]


def test_columns_get_distinct_names():
    data = with_table(["a", "b", "c", "d", "same"], "SUM(stock[same])")
    result = translated(data, "xlsx", {"a": "Same", "b": "same", "c": "same 3", "d": "long" * 70})
    sheet = openpyxl.load_workbook(io.BytesIO(result)).active
    expected = ["Same 2", "same 4", "same 3", "d", "same"]
    assert [cell.value for cell in sheet[1]] == sheet.tables["stock"].column_names == expected


def test_very_many_equal_columns_do_not_grow():
    column = b'<tableColumn id="1" name="a"/>'
    data = edited(with_table(["a"]), "xl/tables/table1.xml", column, column * 3000)
    assert members(translated(data, "xlsx"))["xl/tables/table1.xml"].count(b'name="A"') == 3000


def test_a_footer_keeps_the_source_of_a_section_that_does_not_fit():
    data = xlsx(lambda _, sheet: sheet.set_footer("&Lterms&Rpage &P"), rows=[])
    result = translated(data, "xlsx", lambda xml: xml.replace("terms", "x" * 250).replace("page", "Seite"))
    assert b"<oddFooter>&amp;Lterms&amp;RSeite &amp;P<" in members(result)["xl/worksheets/sheet1.xml"]


def test_the_messages_of_a_validation():
    messages = {"input_title": "area", "input_message": "pick\none", "error_title": "no", "error_message": "try again"}
    data = xlsx(lambda _, sheet: sheet.data_validation("C2", {"validate": "list", "source": ["east"], **messages}))
    translations = {"area": "Gebiet", "pick\none": "Wähle\neins", "no": "n" * 33, "try again": "Nochmal"}
    before = members(data)["xl/worksheets/sheet1.xml"]
    after = members(translated(data, "xlsx", translations))
    expected = before.replace(b"area", b"Gebiet").replace(b"try again", b"Nochmal")
    assert after["xl/worksheets/sheet1.xml"] == expected.replace(b"pick&#xA;one", "Wähle_x000a_eins".encode())


def test_a_charts_labels_follow_their_cells():
    def prepare(book, sheet):
        chart = book.add_chart({"type": "pie"})
        chart.add_series({"name": "=orders!$B$1", "categories": "=orders!$C$2:$C$3", "values": "=orders!$B$2:$B$3"})
        sheet.insert_chart("G1", chart)
        sheet.write_formula("F9", 'COUNTIF(C:C,"west")')

    chart = members(translated(xlsx(prepare), "xlsx"))["xl/charts/chart1.xml"]
    assert all(text in chart for text in (b">AMOUNT<", b">EAST<", b">west<", b">orders!$B$1<", b">General<"))


def test_a_slides_chart_is_translated_with_its_workbook():
    deck = pptx.Presentation()
    numbers = CategoryChartData()
    numbers.categories = ["north"]
    numbers.add_series("sales", [1])
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, numbers)

    chart = pptx.Presentation(io.BytesIO(translated(saved(deck), "pptx"))).slides[0].shapes[0].chart
    assert (list(chart.plots[0].categories), chart.series[0].name) == (["NORTH"], "SALES")
    assert column_of(chart.part.chart_workbook.xlsx_part.blob, "A") == ["NORTH"]

    [name] = [name for name in members(saved(deck)) if name.endswith(".xlsx")]
    assert "north" in segments(zipped(members(saved(deck)) | {name: b"damaged"}), "pptx")


def ods(formula="1", before="", after="", settings='table:use-wildcards="true"'):
    def cell(value):
        kind = "string" if isinstance(value, str) else "float"
        return f'<table:table-cell office:value-type="{kind}"><text:p>{value}</text:p></table:table-cell>'

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
    rows += f"<table:table-row><table:table-cell table:formula='of:={formula}'/></table:table-row>"
    body = f'<table:calculation-settings {settings}/>{before}<table:table table:name="orders">{rows}</table:table>'
    return opendocument(f"<office:spreadsheet>{body}{after}</office:spreadsheet>", "spreadsheet")


FILTER = """<table:database-range table:target-range-address="orders.A1:orders.D4"><table:filter>
<table:filter-condition table:field-number="2" table:operator="=" table:value="east"/>
<table:filter-condition table:field-number="0" table:operator="ends" table:value="paid"/>
</table:filter></table:database-range>"""
CONDITIONAL_FORMAT = """<conditional-format target-range-address="orders.A2:orders.A4">
<condition value='contains-text("refund")' base-cell-address="orders.A2"/>
<condition value='formula-is(SEARCH("cost";[.$D2]))' base-cell-address="orders.A2"/></conditional-format>"""
NAME = '<table:named-range table:name="items" table:cell-range-address="$orders.$A$2:.$A$4"/>'


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (ods('SUMIF([.A:.A];"*overdue*";[.B:.B])'), {"invoice overdue"}),
        (ods('COUNTIF([$orders.A1:.A4];"inv.*d")', settings=""), {"invoice paid"}),
        (ods('COUNTIF([.C2:.C4];"[e-f]+ast")', settings=""), {"east", "west"}),
        (
            ods('COUNTIF([.A1:.A4];"voice")', settings='table:search-criteria-must-apply-to-whole-cell="false"'),
            INVOICES,
        ),
        (ods('INDIRECT([.D3]&amp;".A1")'), {"my costs"}),
        (ods('COUNTIF(items;"late*")', after=NAME), {"late refund"}),
        (ods(after=FILTER), {"east", "invoice paid"}),
        (ods(after=CONDITIONAL_FORMAT), {"late refund", "my costs"}),
    ],
    ids=range(8),
)
def test_the_same_holds_in_opendocument(data, expected):
    assert staying(data, "ods") == expected


def test_messages_and_charts_in_opendocument():
    data = ods("LEN([.C2])", before='<table:help-message table:title="hint"><text:p>pick</text:p></table:help-message>')
    cells = "<table:table-cell><text:p>{}</text:p><svg:desc xmlns:svg='urn:opendocument:xmlns:svg'>a.B1</svg:desc>"
    cells += "</table:table-cell>"
    chart = opendocument(f"<office:chart>{cells.format('east')}{cells.format('south')}</office:chart>")
    data = zipped(members(data) | {"Object 1/content.xml": members(chart)["content.xml"]})
    assert set(segments(data, "ods")) == TEXTS - {"east"} | {"hint", "pick", "south"}


def test_any_text_can_be_read_as_a_formula():
    tokens = [*"()[]{}'\"!:;,.$#@&=<>*~ -1", "A1", "A:B", "a", "LET(", "VLOOKUP(", "INDIRECT(", "LEFT(", "COUNTIF("]
    tokens += ["SWITCH(", "OFFSET(", "SORT(", "INDEX(", "LEN(", "9" * 400]
    generator = random.Random(0)
    for _ in range(3000):
        text = "".join(generator.choices(tokens, k=generator.randrange(14)))
        formula = Formula(f"LEN({text}", "a", is_ods=generator.random() < 0.3)
        cells = [Cell(Area("a", 1, 1, 1, 1), formula), Cell(Area("a", 2, 1, 2, 1), text)]
        CellTexts(Workbook(read_formulas=[formula].copy, read_cells=cells.copy, sheets={"a"}))
    CellTexts(Workbook(read_formulas=[Formula("LEN(" + "(1&" * 5000, "a")].copy))


def test_the_grid_gives_each_cell_of_the_areas_once():
    generator = random.Random(0)
    places = {(generator.randint(1, 30), generator.randint(1, 30)) for _ in range(400)}
    grid = Grid(Cell(Area("a", row, column, row, column), f"{row} {column}") for row, column in places)
    for _ in range(60):
        top, left = generator.randint(1, 30), generator.randint(1, 30)
        inside = {(row, column) for row, column in places if top <= row <= top + 8 and left <= column <= left + 4}
        found = grid.unseen_in(Area("a", top, left, top + 8, left + 4), "purpose")
        assert sorted(found) == sorted(f"{row} {column}" for row, column in inside)
        places -= inside
