import io

import docx
import pytest

from tests.documents.files import W, members, saved, segments, translated, word

BOLD = "<w:rPr><w:b/></w:rPr>"


def run(text, properties=""):
    return f'<w:r>{properties}<w:t xml:space="preserve">{text}</w:t></w:r>'


def field(instruction, result):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end"))
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{run(result)}{end}"


def body(data):
    """Return the XML inside a docx's <w:body>."""
    return members(data)["word/document.xml"].decode().partition("<w:body>")[2].partition("</w:body>")[0]


@pytest.mark.parametrize("namespace", [W, "http://purl.oclc.org/ooxml/wordprocessingml/main"])
def test_a_sentence_is_whole_across_runs_and_bold_follows_its_word(namespace):
    spelling = '<w:proofErr w:type="spellStart"/>' + run("ve ", "<w:rPr><w:noProof/></w:rPr>")
    data = word(f"<w:p>{run('I ha')}{spelling}{run('read', BOLD)}{run(' it &amp; more.')}</w:p>", namespace)
    result = translated(
        data, "docx", {'I have <g id="0">read</g> it &amp; more.': 'Ich habe es &lt; <g id="0">gelesen</g>.'}
    )
    assert body(result) == f"<w:p>{run('Ich habe es &lt; ')}{run('gelesen', BOLD)}{run('.')}</w:p>"


def test_fields_and_deleted_text_are_untouched_but_a_links_text_is_not():
    deleted = "<w:del><w:r><w:delText>old words</w:delText></w:r></w:del>"
    page = field(" PAGE ", "iv")
    link = field(' HYPERLINK "http://a.example" ', "the site")
    data = word(f"<w:p>{run('Page ')}{page}{deleted}<w:ins>{run(' of ')}</w:ins>{link}</w:p>")
    assert segments(data, "docx") == ['Page <x id="0"/><!--1--><g id="2"> of </g><g id="3">the site</g>']
    expected = (
        f"<w:p>{run('PAGE ')}{page}{deleted}<w:ins>{run(' OF ')}</w:ins>{link.replace('the site', 'THE SITE')}</w:p>"
    )
    assert body(translated(data, "docx")) == expected


def test_a_comments_anchors_move_with_their_words():
    start, end = '<w:commentRangeStart w:id="7"/>', '<w:commentRangeEnd w:id="7"/>'
    data = word(f"<w:p>{start}{run('Read')}{end}{run(' it')}</w:p>")
    result = translated(data, "docx", {'<g id="0">Read</g> it': 'Es <g id="0">lesen</g>'})
    assert body(result) == f"<w:p>{run('Es ')}{start}{run('lesen')}{end}</w:p>"


def test_a_text_box_and_its_alt_text_are_translated_inside_their_paragraph():
    inner = f"<w:txbxContent><w:p>{run('inner')}</w:p></w:txbxContent>"
    box = f'<w:r><w:drawing><docPr name="box" descr="a note"/>{inner}</w:drawing></w:r>'
    result = translated(word(f"<w:p>{run('outer')}{box}</w:p>"), "docx")
    assert body(result) == f"<w:p>{run('OUTER')}{box.replace('inner', 'INNER').replace('a note', 'A NOTE')}</w:p>"


@pytest.mark.parametrize(
    ("language", "tag"), [("de", 'w:val="de-DE" w:bidi="he-IL"'), ("ar", 'w:val="ar-EG" w:bidi="ar-EG"')]
)
def test_language_tags_follow_the_target(language, tag):
    data = word("<w:p>" + run("door", '<w:rPr><w:lang w:val="en-GB" w:bidi="he-IL"/></w:rPr>') + "</w:p>")
    assert tag in body(translated(data, "docx", language=language))


def test_all_places_of_a_document_and_nothing_else():
    document = docx.Document()
    paragraph = document.add_paragraph("one\ttwo\nthree ")
    document.add_comment(paragraph.add_run("four"), "a remark", author="ann")
    document.add_table(1, 2).cell(0, 0).text = "cell"
    document.sections[0].header.paragraphs[0].text = "head"
    document.sections[0].footer.paragraphs[0].text = "foot"
    original = saved(document)
    data = translated(original, "docx")

    result = docx.Document(io.BytesIO(data))
    [section] = result.sections
    [comment] = result.comments
    assert result.paragraphs[0].text == "ONE\tTWO\nTHREE FOUR"
    assert result.tables[0].cell(0, 0).text == "CELL"
    assert section.header.paragraphs[0].text == "HEAD"
    assert section.footer.paragraphs[0].text == "FOOT"
    assert comment.text == "A REMARK"
    assert comment.author == "ann"

    before = members(original)
    after = members(data)
    assert list(after) == list(before)
    changed = {name for name in after if after[name] != before[name]}
    assert changed == {
        f"word/{name}.xml" for name in ("document", "comments", "header1", "footer1", "styles", "stylesWithEffects")
    }
