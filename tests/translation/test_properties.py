import re
from xml.etree import ElementTree

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.samples import PROTECTED, TAG, any_text, check_alignment, markup, prose, tag_soup

# Texts come several at a time, so that the model gets batches.
few_examples = settings(max_examples=12)


def several(strategy):
    return st.lists(strategy, min_size=8, max_size=8)


def line_shape(text):
    """Return the text with an x for the content of each line or cell."""
    return re.sub(r"\S([^\r\n\t]*\S)?", "x", text)


@few_examples
@given(several(prose))
def test_spans_and_lines_survive(translate_all, texts):
    for text, hypothesis in zip(texts, translate_all(texts), strict=True):
        assert {span: hypothesis["text"].count(span) for span in PROTECTED} == {
            span: text.count(span) for span in PROTECTED
        }
        assert line_shape(hypothesis["text"]) == line_shape(text)
        check_alignment(text, hypothesis)


@few_examples
@given(several(any_text), st.text(max_size=6))
def test_any_text_and_prefix_is_translated(translate_all, texts, prefix):
    for text, hypothesis in zip(texts, translate_all(texts, prefix=prefix if prefix.strip() else ""), strict=True):
        assert hypothesis["text"].strip() or not text.strip()
        assert "⁇" not in hypothesis["text"] or "⁇" in text + prefix
        check_alignment(text, hypothesis)


@few_examples
@given(several(markup), st.sampled_from(["html", "xml"]))
def test_tags_survive(translate_all, texts, text_format):
    for text, hypothesis in zip(texts, translate_all(texts, format=text_format), strict=True):
        assert sorted(TAG.findall(hypothesis["text"])) == sorted(TAG.findall(text))
        ElementTree.fromstring(f"<r>{hypothesis['text']}</r>")
        check_alignment(text, hypothesis, is_markup=True)


@few_examples
@given(several(tag_soup))
def test_sloppy_html_keeps_its_tags(translate_all, texts):
    for text, hypothesis in zip(texts, translate_all(texts, format="html"), strict=True):
        assert all(hypothesis["text"].count(tag) == text.count(tag) for tag in ("<b>", "</b>", "<p>", "<script>"))


@few_examples
@given(several(prose))
def test_alignment_does_not_change_the_text(translate_all, texts):
    plain = translate_all(texts, align=False)
    assert [hypothesis["text"] for hypothesis in plain] == [hypothesis["text"] for hypothesis in translate_all(texts)]
    assert not any("align" in hypothesis for hypothesis in plain)
