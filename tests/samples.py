"""Awkward text and markup for property tests, and what must hold of any translation of it."""

import itertools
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
HTML_LEAVES = ["<br/>", "<img id='#'/>", "<!-- a note -->", "&amp;", "&lt;i&gt;", " "]
HTML_FRAGMENTS = ["<b>", "</b>", "<p>", "</p>", "<i x='", "<", ">", "&", "&#0;", "<!--", "<script>"]


def _phrases(most_words):
    pieces = st.tuples(st.sampled_from(WORDS * 3 + PROTECTED), st.sampled_from(SEPARATORS))
    return st.lists(pieces, max_size=most_words).map(lambda pairs: "".join(word + gap for word, gap in pairs))


def _element(children):
    def write(name, content):
        return f"<{name} id='#'>{''.join(content)}</{name}>"

    names = st.sampled_from(["b", "i", "a", "span", "p", "li", "code"])
    return st.builds(write, names, st.lists(children, max_size=4))


def _with_numbered_ids(parts):
    """Join markup, and give each element an id of its own."""
    numbers = itertools.count()
    return re.sub("'#'", lambda _: f"'{next(numbers)}'", "".join(parts))


prose = _phrases(most_words=12)
any_text = st.lists(prose | st.text(max_size=8), max_size=3).map("".join)
_leaves = _phrases(most_words=3) | st.sampled_from(HTML_LEAVES)
markup = st.lists(st.recursive(_leaves, _element, max_leaves=8), max_size=4).map(_with_numbered_ids)
tag_soup = st.lists(st.sampled_from([*WORDS, " ", " ", *HTML_FRAGMENTS]), max_size=14).map("".join)


def words_of(text, is_markup=False):
    """Return each word's range, with the end included. Tags count as spaces."""
    visible = TAG.sub(lambda tag: " " * len(tag[0]), text) if is_markup else text
    return [[word.start(), word.end() - 1] for word in SPACED_WORD.finditer(visible)]


def check_alignment(source, hypothesis, is_markup=False):
    """Assert that every range is the word that its id names, and that no target word has two entries."""
    words = {"src": words_of(source, is_markup), "tgt": words_of(hypothesis["text"], is_markup)}
    for link in hypothesis["align"]:
        assert len(link["tgt"]) == 1 and link["src"]
        for side, ranges in words.items():
            assert all(list(word["range"]) == ranges[word["id"]] for word in link[side])
    ids = [link["tgt"][0]["id"] for link in hypothesis["align"]]
    assert ids == sorted(set(ids))


def linked_words(source, hypothesis):
    """Return the source words of each aligned target word."""
    links = {}
    for link in hypothesis["align"]:
        target_word = _text_in(hypothesis["text"], link["tgt"][0]["range"])
        links[target_word] = [_text_in(source, word["range"]) for word in link["src"]]
    return links


def linked_sentences(source, hypothesis):
    """Return the aligned sentences as pairs of source and translation."""
    return [
        (_text_in(source, link["src"]), _text_in(hypothesis["text"], link["tgt"])) for link in hypothesis["sentences"]
    ]


def _text_in(text, inclusive_range):
    first, last = inclusive_range
    return text[first : last + 1]
