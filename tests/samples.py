"""Awkward text and markup for property tests, and what must hold of any translation of it."""

import re

from hypothesis import strategies as st

from nmtserve.text.words import SPACED_WORD

WORDS = ["the", "door", "is", "open", "The", "red", "cat", "sleeps", "and", "WE", "Save", "42", "3.5", "it's"]
PROTECTED = [
    *("{name}", "{{a.b}}", "${HOME}", "%1$s", "%(n)d", "https://a.example/b?c=d", "ann@mail.example", "/etc/hosts"),
    *("snake_case", "Žižkov", "東京", "👩‍🚀", "🇩🇪", "X1", "AX27", "`ls -l`", "½"),
]
SEPARATORS = [" ", " ", " ", ". ", ", ", "! ", "\n", "\r\n", "\n\n  ", "\t", ' "', '" ', " (", ") ", "  ", "\xa0"]
TAG = re.compile(r"<[^<>]*>")

pieces = st.tuples(st.sampled_from(WORDS * 3 + PROTECTED), st.sampled_from(SEPARATORS))
prose = st.lists(pieces, max_size=12).map(lambda pairs: "".join(word + gap for word, gap in pairs))
any_text = st.lists(prose | st.text(max_size=8), max_size=3).map("".join)


def _element(children):
    names = st.sampled_from(["b", "i", "a", "span", "p", "li", "code"])
    return st.builds(
        lambda name, inner: f"<{name} id='#'>{''.join(inner)}</{name}>", names, st.lists(children, max_size=4)
    )


def _numbered(parts):
    numbers = iter(range(10_000))
    return re.sub("'#'", lambda _: f"'{next(numbers)}'", "".join(parts))


_leaves = st.lists(pieces, max_size=3).map(lambda pairs: "".join(word + gap for word, gap in pairs)) | st.sampled_from(
    ["<br/>", "<img id='#'/>", "<!-- a note -->", "&amp;", "&lt;i&gt;", " "]
)
markup = st.lists(st.recursive(_leaves, _element, max_leaves=8), max_size=4).map(_numbered)
tag_soup = st.lists(
    st.sampled_from(
        [*WORDS, " ", " ", "<b>", "</b>", "<p>", "</p>", "<i x='", "<", ">", "&", "&#0;", "<!--", "<script>"]
    ),
    max_size=14,
).map("".join)


def words_of(text, is_markup=False):
    visible = TAG.sub(lambda tag: " " * len(tag[0]), text) if is_markup else text
    return [[word.start(), word.end() - 1] for word in SPACED_WORD.finditer(visible)]


def check_alignment(source, hypothesis, is_markup=False):
    """Every range is the word that its id names, and no target word has two entries."""
    words = {"src": words_of(source, is_markup), "tgt": words_of(hypothesis["text"], is_markup)}
    for link in hypothesis["align"]:
        assert len(link["tgt"]) == 1 and link["src"]
        for side, ranges in words.items():
            assert all(list(word["range"]) == ranges[word["id"]] for word in link[side])
    ids = [link["tgt"][0]["id"] for link in hypothesis["align"]]
    assert ids == sorted(set(ids))


def linked_words(source, hypothesis):
    def text_of(text, word):
        return text[word["range"][0] : word["range"][1] + 1]

    return {
        text_of(hypothesis["text"], link["tgt"][0]): [text_of(source, word) for word in link["src"]]
        for link in hypothesis["align"]
    }


def linked_sentences(source, hypothesis):
    return [
        tuple(
            text[first : last + 1] for text, (first, last) in ((source, link["src"]), (hypothesis["text"], link["tgt"]))
        )
        for link in hypothesis["sentences"]
    ]
