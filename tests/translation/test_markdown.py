import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from nmtserve.text.markup.markdown_safety import has_same_syntax
from tests.samples import linked_words

render = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render


def elements(markdown):
    """Return the start tags that the Markdown renders to, sorted and without alt text."""
    html = render(markdown).replace("<s>", "<del>")
    html = re.sub(r' alt="[^"]*"', "", html)
    return sorted(re.findall(r"<\w[^<>]*>", html))


def test_only_what_people_read_is_translated(translate, script):
    script({"The door": "Die Tür", "Run X1 now.": "Jetzt X1 ausführen.", "A dog": "Ein Hund"})
    form = (
        "---\ntitle: {door}\nslug: The door\n---\n\n# {door} #\n\n- [x] {run}\n\n```\nThe door\n```\n\n"
        "<div>{door}</div>\n\n"
        "| {door} | 5 |\n|---|---|\n\n![{dog}](dog.png)\n\n[{door}][The door]\n\n[The door]: /the/door\n"
    )
    source = form.format(door="The door", run="Run `the door` now.", dog="A dog")
    expected = form.format(door="Die Tür", run="Jetzt `the door` ausführen.", dog="Ein Hund")
    assert translate(source, format="markdown") == expected


def test_emphasis_and_links_follow_their_words_over_lines_and_keep_their_labels(translate_all, script):
    script({"Today I have read the new book.": "Heute habe ich das neue Buch gelesen."})
    source = "> Today I have **read**\n> the new [book].\n\n[book]: /b\n"
    [hypothesis] = translate_all([source], format="markdown")
    on_one_line = hypothesis["text"].replace("\n> ", " ")
    assert on_one_line == "> Heute habe ich das neue [Buch][book] **gelesen**.\n\n[book]: /b\n"
    assert hypothesis["text"].count("\n> ") == 1
    assert linked_words(source, hypothesis)["gelesen"] == ["read"]


@pytest.mark.parametrize("output", ["3. Mai", "# Mai", "*Mai*", "[Mai](x)", "Mai | 3", "+ Mai", "_Mai_ &amp;"])
@pytest.mark.parametrize("form", ["{}\n", "- {}\n", "| {} |\n|-|\n"])
def test_a_translation_never_turns_into_syntax(translate, script, form, output):
    script({"May": output})
    result = translate(form.format("May"), format="markdown", glossary={"May": output})
    assert render(result) == render(form.format("May")).replace("May", output.replace("&", "&amp;"))


def test_emphasis_that_would_not_work_inside_a_word_becomes_a_tag(translate, script):
    script({"credit card": "Kreditkarte"})
    assert elements(translate("_credit_ __card__", format="markdown")) == ["<em>", "<p>", "<strong>"]


def test_a_title_stays_one_value(translate):
    result = translate("---\ntitle: May\n---\n", format="markdown", glossary={"May": "Mai: gut"})
    assert result == '---\ntitle: "Mai: gut"\n---\n'


def test_the_syntax_of_sites_stays_around_translations(translate, script):
    script({"The door": "Die Tür", "Press X1 now.": "Jetzt X1 drücken."})
    form = (
        'import Door from "./door";\n\n!!! danger "DOOR"\n\n    === "DOOR"\n\n        PRESS\n\n'
        ':::note DOOR\n<Door kind="The door" label="DOOR">DOOR</Door>\n:::\n\n'
        '{{< figure src="The door" caption="DOOR" >}}\n\n## DOOR { #the-door }\n'
    )
    source = form.replace("DOOR", "The door").replace("PRESS", "Press :material-door: now.")
    expected = form.replace("DOOR", "Die Tür").replace("PRESS", "Jetzt :material-door: drücken.")
    assert translate(source, format="markdown") == expected


def test_a_shortcut_link_keeps_its_label_and_its_attributes(translate, script):
    script({"The door": "Die Tür"})
    result = translate("[The door]{ .button }\n\n[The door]: /door\n", format="markdown")
    assert result == "[Die Tür][The door]{ .button }\n\n[The door]: /door\n"


@pytest.mark.parametrize("line", ["#34 beschrieben", ": gut", "<b>gut</b>"])
def test_a_line_break_does_not_move_to_where_it_would_start_a_block(line):
    assert not has_same_syntax(f"wie in\n{line}", source=f"as\nin {line}")


def test_a_block_of_html_is_escaped_as_html(translate):
    result = translate("<p>May</p>\n\nMay\n", format="markdown", glossary={"May": "3. Mai & *"})
    assert result == "<p>3. Mai &amp; *</p>\n\n3\\. Mai \\& \\*\n"


def paragraph(mark, parts, gap):
    """Return the parts as a paragraph, list item or quotation, with that gap between them."""
    continuation = mark.replace("-", " ")
    return mark + gap.replace("\n", "\n" + continuation).join(parts) + "\n\n"


inline = st.sampled_from(
    [
        "the door",
        "is open.",
        "*red*",
        "**very old**",
        "`x`",
        "[a cat](u)",
        "![a dog](d)",
        "~~not~~",
        "2 \\* 3",
        "<b>we</b>",
    ]
)
block = st.builds(
    paragraph,
    mark=st.sampled_from(["", "- ", "> "]),
    parts=st.lists(inline, min_size=1, max_size=5),
    gap=st.sampled_from([" ", "\n", "  \n"]),
)


@settings(max_examples=12)
@given(st.lists(block, min_size=8, max_size=8))
def test_the_elements_stay(translate_all, texts):
    for text, hypothesis in zip(texts, translate_all(texts, format="markdown"), strict=True):
        assert elements(hypothesis["text"]) == elements(text)
