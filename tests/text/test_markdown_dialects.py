"""What is read as text in the Markdown of documentation sites. Each page marks it: «a passage», and ‹a value›."""

import re
import tomllib
from itertools import pairwise

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from nmtserve.contract.errors import InvalidInput
from nmtserve.record.paragraphs import markdown_paragraphs
from nmtserve.text.markup.markdown import Markdown
from nmtserve.text.verbatim import EMBEDDED

CONTAINERS = [
    '!!! warning "«Hot *surface*»"\n\n    «Do not touch.»\n\n        code\n\n«After.»\n\n    code\n',
    "!!! danger\n    «No blank\n    line.»\n«Outside.»\n",
    '???+ note inline end "«Say "when"»"\n\n\t«A tab.»\n',
    '!!! note ""\n\n    «No title.»\n',
    "!!! note «Mind the gap!»\n",
    '=== "«Latest»"\n\n    !!! tip\n\n        - «One»\n\n            «Two»\n\n    ```\n    !!! a "b"\n    ```\n',
    '===+ ":material-cat: «Cats»"\n\n    «Purr.»\n',
    "1.  «Step»\n\n    !!! note\n\n        «Inside.»\n\n    «Still the step.»\n",
    '- !!! note "«Title»"\n\n      «Body.»\n',
    "«Term»\n\n:   «Meaning.»\n\n    «More.»\n",
    ":::note «Good to know»\n«Body.»\n:::\n",
    "::::tip[«A **bold** title»]{.wide}\n\n:::danger\n«Body.»\n:::\n\n::::\n",
    '::: {.callout-note title=‹"Mind the gap"›}\n«Body.»\n:::\n',
    "::: Warning ::::\n«Body.»\n::::::::\n",
    "- «Item»\n\n  :::note\n  «Body.»\n  :::\n",
    '::video[«A film»]{#a}\n\n:::image source="a b" alt-text=‹"A boat"›:::\n',
    "::: app.module\n    options:\n      show source: true\n",
    "/// details | «Summary»\n«Body.»\n///\n",
    "> [!tip] «Title»\n> «Body.»\n\n> [!NOTE]\n> «Body.»\n",
    "````{admonition} «Title»\n:class: tip\n\n«Body.»\n```python\nx = 1\n```\n````\n\n«After.»\n",
    "```{figure} boat.png\n:alt: «A boat»\n:width: 20em\n\n«Caption.»\n```\n",
    "```{toctree}\nfirst page\n```\n\n:::{math}\na b\n\nc d\n:::\n\n(install)=\n# «Install»\n",
    '--8<-- "some notes"\n\n[TOC]\n\n*[W3C]: «World Wide Web Consortium»\n',
    "# «Install» { #install .wide }\n\n## «Use» \\{#use}\n\n«Text.»\n{: .note }\n",
    '«[Go](a){ .button title=‹"Go on"› }»\n',
]
TEMPLATES = [
    "{{< highlight python >}}\nfor a in b:\n\n    print(a)\n{{< / highlight >}}\n\n«After.»\n",
    "{% highlight ruby %}\nputs a\n\nputs b\n{% endhighlight %}\n«After.»\n",
    "{%- comment -%}\nnot shown\n{%- endcomment -%}\n",
    '{{< figure src="a b.jpg"\n    caption=‹"A \\"small\\" boat"› alt=‹`A boat`› >}}\n«Text.»\n',
    "{% include figure.html url='a b' caption=‹'A boat'› %}\n",
    '{{% alert title=‹"Note"› color="some red" %}}\n«Body.»\n{{% /alert %}}\n',
    '{{< tabs >}}\n  {{% tab header=‹"One"› %}}\n    «First.»\n\n    «Second.»\n  {{% /tab %}}\n{{< /tabs >}}\n',
    '{{< tabpane >}}\n{{< tab header="C" >}}\nint main\n{{< /tab >}}\n{{< /tabpane >}}\n',
    '{{< tabpane text=true >}}\n{{< tab lang="en" >}}\n«Text.»\n{{< /tab >}}\n{{< /tabpane >}}\n',
    '{{< tab codelang="go" >}}\nfunc main\n{{< /tab >}}\n',
    "{{< code-toggle config=a />}}\n\n«Text.»\n\n{{< code-toggle >}}\na = b\n{{< /code-toggle >}}\n",
    '«See the\n{{< term "pod" >}}\nfor more.»\n',
    "{% if a %}«Yes»{% else %}«No»{% endif %}\n",
    "{% raw %}\n```\n{% highlight a %}\n```\n{% endraw %}\n\n«Text.»\n",
]
MDX = [
    "import A from './a';\nimport {\n  B,\n\n  C,\n} from 'b';\n\n«import duties are high.»\n",
    "export const A = () => (\n  <p>\n    some words\n\n    more words\n  </p>\n);\n\n«Text.»\n",
    '<Tabs values={[\n  {label: "A > b"},\n\n]}>\n  <TabItem value="a b" label=‹"Apple"›>\n\n'
    "        «Deep.»\n\n    ```js\n    a b\n    ```\n\n  </TabItem>\n</Tabs>\n",
    '<Tabs>\n  <Tab title=‹"A"›>«Apple»</Tab>\n  <Tab>«Pear»</Tab>\n</Tabs>\n',
    "{/* a comment\n\nthat goes on */}\n\n## «Title» {/* #title */}\n",
    "<Note>«One.»\n\n«Two.»</Note>\n",
    "<CodeBlock>\n  let a be b\n</CodeBlock>\n",
    "```mdx-code-block\nimport A from 'a';\n```\n\n```mdx-code-block\n<Box>\n  «Text.»\n</Box>\n```\n",
    "<Box />\n\n<div>\n\n    «Not code.»\n\n</div>\n",
]
HTML = [
    '<p align="center">«A <b>small</b>\n    tool.»</p>\n',
    "<details>\n<summary>«Show»</summary>\n\n«Text.»\n\n    code\n\n</details>\n",
    "<table>\n  <tr>\n    <td>«One»</td><td>«Two»<br>«Three»</td>\n  </tr>\n</table>\n",
    '<div>\n  <a href="a">«Home»</a>\n  <a href="b"><img alt=‹"A dog"›></a>\n</div>\n',
    '<div translate="no">\n<div>a b</div>\n\nc d\n</div>\n\n«Text.»\n',
    "<pre>\na b\n\nc d\n</pre>\n<script>\nlet a\n</script>\n<!-- a\n\nb -->\n",
    "    <Project>\n      a b\n    </Project>\n\n<div>\n\n    code\n\n</div>\n",
    "> <p>«Quoted\n> text.»</p>\n",
    '> <p class="a"\n>    title=‹"A dog"›>\n>\n> «Text.»\n',
    '    <p title="a b">code</p>\n\n```\n<p title="a b">code</p>\n```\n\n«Use `<p title="a b">`.»\n',
    '<img alt="{{ "dog" | t }}">\n',
]
FRONT_MATTER = [
    "---\nsidebar_label: ‹Garden›\nlinkTitle: ‹Garden›\nslug: a b\nlabel: a\nsidebar:\n  label: ‹Garden›\n---\n",
    "---\nhero: &a\n  hero: *a\nfeatures:\n  - title: ‹Fast›\n    link: a b\nauthor:\n  title: a b\n---\n",
    "+++\ntitle = ‹'Garden'›\nsummary = ‹'''\nA\nb'''›\n[params]\nlead = ‹\"Go\"›\n[menu]\ntitle = 'a'\n+++\n",
]
PAGES = CONTAINERS + TEMPLATES + MDX + HTML + FRONT_MATTER


def without_marks(page):
    return re.sub("[«»‹›]", "", page)


def with_marks(source):
    markdown = Markdown(source)
    marks = []
    for passage in markdown.passages():
        marks += [(passage.start, "«"), (passage.start + len(passage.source), "»")]
    for value in markdown.values():
        marks += [(value.start, "‹"), (value.end, "›")]
    for position, mark in sorted(marks, reverse=True):
        source = source[:position] + mark + source[position:]
    return source


def texts_in(source):
    """Return what would be translated, and how it would be escaped."""
    markdown = Markdown(source)
    passages = [(passage.text, passage.syntax) for passage in markdown.passages()]
    return passages + [(value.text, value.syntax) for value in markdown.values()]


@pytest.mark.parametrize("page", PAGES)
def test_prose_is_found_and_syntax_is_not(page):
    for saved in page, "\ufeff" + page.replace("\n", "\r\n"), page.replace("\n", "\r"), page.removesuffix("\n"):
        assert with_marks(without_marks(saved)) == saved


@pytest.mark.parametrize("page", PAGES)
def test_the_paragraphs_of_a_second_run_are_read_as_the_page_is(page):
    source = without_marks(page)
    apart = [text for paragraph in markdown_paragraphs(source) for text in texts_in(paragraph.segment.text)]
    assert sorted(apart) == sorted(texts_in(source))


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("Press :material-arrow-right:{ .big } or ++ctrl+n++ now.", "Press X or X now."),
        ("按:material-arrow-right:继续", "按X继续"),
        ("At 10:30:15, std::map::at failed.", "At 10:30:15, std::map::at failed."),
        ('See [the guide]({{< ref "a b" >}}) and [this]({% link a.md %}).', "See the guide and this."),
        ("See [the shop]({{ site.url }}/shop).", "See the shop."),
        ("Made by {{ site.name | append: '*' }} in {year}.", "Made by X in {year}."),
        ("A <Tip text={a > b}>red</Tip> <Icon /> is {a * b * c} wide.", "A red X is X wide."),
        ("A [small]{.caps} and ==new== {ref}`door <a>`.", "A small and new X."),
        ("Use [the cache][app.Cache] for rows[i][j] at {:.2f} each.", "Use the cache for rows[i][j] at {:.2f} each."),
        ("Write {{</* note */>}} here.", "Write X here."),
    ],
)
def test_syntax_in_a_sentence_is_a_word_or_a_tag(source, text):
    [passage] = Markdown(source).passages()
    assert passage.text.replace(EMBEDDED, "X") == text


@pytest.mark.parametrize(
    ("source", "written"),
    [
        ('{{< a title="b" >}}', '"l\'\\"eau\\" & <"'),
        ('{% a title="b" %}', "\"l''eau' & <\""),
        ("{% a title='b' %}", "'l’\"eau\" & <'"),
        ('<Box title="b" />', '"l\'&quot;eau&quot; &amp; &lt;"'),
    ],
)
def test_a_translation_stays_inside_its_quotes(source, written):
    [value] = Markdown(source).values()
    assert value.written('l\'"eau" & <') == written


def test_a_translation_stays_one_value_of_front_matter():
    [in_yaml] = Markdown("---\nhero: {title: May}\n---\n").values()
    assert yaml.safe_load(f"{{title: {in_yaml.written('Mai, gut')}}}") == {"title": "Mai, gut"}
    [in_toml] = Markdown("+++\ntitle = 'May'\n+++\n").values()
    assert tomllib.loads("title = " + in_toml.written("l'eau")) == {"title": "l'eau"}


def test_tags_nested_too_deeply_are_refused():
    with pytest.raises(InvalidInput, match="nested"):
        Markdown("<b>a " * 2000 + "</b>" * 2000)


SCRAPS = sorted({scrap for page in PAGES for scrap in re.findall(r"\s+|\S+", without_marks(page))})
LINES = sorted({line for page in PAGES for line in without_marks(page).splitlines(keepends=True)})


@given(st.lists(st.sampled_from(SCRAPS) | st.sampled_from(LINES) | st.sampled_from("\n\r\t >*[]é门"), max_size=30))
def test_passages_and_values_lie_apart_in_any_mixture(parts):
    check_offsets("".join(parts))


def check_offsets(source):
    markdown = Markdown(source)
    assert len(markdown.visible) == len(source)
    places = []
    for passage in markdown.passages():
        end = passage.start + len(passage.source)
        places += [passage.start, end]

        # Its characters and its tags are all of it, and none is there twice.
        ranges = [*zip(passage.starts, passage.ends, strict=True), *((tag.start, tag.end) for tag in passage.tags)]
        assert "".join(source[slice(*place)] for place in sorted(ranges)) == passage.source
    assert places == sorted(places)

    values = sorted((value.start, value.end) for value in markdown.values())
    assert all(end <= next_start for (_, end), (next_start, _) in pairwise(values))
