import pytest
from hypothesis import given

from nmtserve.messages.placeholders import PLACEHOLDER
from nmtserve.text import protect, verbatim
from tests.samples import any_text


@pytest.mark.parametrize(
    "span",
    [
        *("%s", "%05.2f", "%2$s", "%(user)s", "%@", "%1", "%PATH%", "{0}", "{}", "{{ user.name }}", "${x}", "$HOME"),
        *(
            "{% if a %}",
            "{n, plural, one {# day} other {# days}}",
            "<%= name %>",
            "</b>",
            "&amp;",
            "\\n",
            ":count",
            "\x1b[32m",
        ),
        *("https://a.example/x_(y)?a=1&b=2#c", "www.a.example", "a.example/docs", "first.last+tag@mail.example"),
        *("/var/log", "~/notes/a.txt", "../up", "C:\\Temp\\a.log", "src/main.py", "report.pdf", ".gitignore"),
        *("MAX_SIZE", "os.path.join", "close()", "rows[3]", "--dry-run", "@ann", "#launch", "`a b`", "👨‍👩‍👧", "1️⃣"),
        *(":smile:", ":material-arrow-right:", ":+1:"),
        *("YYYY-MM-DD", "DD.MM.YYYY", "HH:mm", "dd/mm/yyyy", "Users\\Nancy\\Desktop", "https://hi.example/wiki/भारत"),
    ],
)
def test_hidden_spans_end_before_punctuation(span):
    text = f"Look at {span}, or at ({span})."
    assert [text[start:end] for start, end, _ in protect.hidden_spans(text)] == [span, span]


@pytest.mark.parametrize(
    "text",
    ["It rose 5% on Monday, e.g. in the U.S. and/or at 5 p.m.", "It costs $5: a bargain.", "He left.Then we ate."],
)
def test_prose_is_not_hidden(text):
    assert protect.hidden_spans(text) == []


@pytest.mark.parametrize("span", ["12 km", "3.5GB", "20 °C", "40 Mb/s", "v1.2.3", "iPhone", "A320", "CVE-2020-1234"])
def test_watched_spans(span):
    text = f"About {span}."
    assert [text[start:end] for start, end, _ in protect.watched_spans(text)] == [span]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("请打开settings.yaml文件，再访问https://a.example/b获取帮助。", ["settings.yaml", "https://a.example/b"]),
        ("詳細は https://a.example/wiki/東京 をご覧ください。", ["https://a.example/wiki/東京"]),
        ("访问https://a.example/文档/index.html了解", ["https://a.example/文档/index.html"]),
        ("ส่งถึงann@mail.exampleวันนี้", ["ann@mail.example"]),
        (".gitignore lists them", [".gitignore"]),
        ("main.py를 여세요", ["main.py"]),
        ("افتح وmain.py الآن", ["main.py"]),
        ("变量user_name的值是{名字}", ["user_name", "{名字}"]),
        ("We stay\\Nuntil it ends, see http://a.example\\nBye", ["\\N", "http://a.example", "\\n"]),
    ],
)
def test_a_token_does_not_hide_its_neighbours(text, expected):
    assert [text[start:end] for start, end, _ in protect.hidden_spans(text)] == expected


@given(any_text)
def test_the_quick_clues_miss_nothing(text):
    assert verbatim.HIDDEN_CLUE.search(text) or not verbatim.HIDDEN.search(text)
    assert verbatim.WATCHED_CLUE.search(text) or not verbatim.WATCHED.search(text)


def test_a_later_span_gets_what_is_left_of_it():
    merged = protect.merge_spans(10, [protect.Span(3, 5, "term")], [protect.Span(1, 8)])
    assert merged == [(1, 3, None), (3, 5, "term"), (5, 8, None)]


PLACEHOLDERS = [
    *("%s", "%lld", "%1$s", "%(user)s", "%<n>d", "%<PRIu64>", "%#@files@", "%H", "%%", "%L1", "%count%", "%PATH%"),
    *("{0}", "{{- name }}", "#{name}", "<%= name %>", "[[name]]"),
    *("$t(menu.name)", "@:menu.name", "$NAME$", "$HOME", "$(CC)"),
]


@pytest.mark.parametrize("placeholder", PLACEHOLDERS)
@pytest.mark.parametrize("around", ["Go to {} now", "See /home/{} now", "See https://a.example/{} now", "请打开{}文件"])
def test_what_a_catalogue_takes_for_a_placeholder_is_hidden_whole(placeholder, around):
    text = around.format(placeholder)
    assert PLACEHOLDER.findall(text) == [placeholder]
    assert any(placeholder in text[start:end] for start, end, _ in protect.hidden_spans(text))


@pytest.mark.parametrize(("text", "expected"), [("%lld%%", ["%lld", "%%"]), ("%dmin%s", ["%d", "%s"]), ("50%off", [])])
def test_percent_signs_side_by_side(text, expected):
    assert PLACEHOLDER.findall(text) == expected
