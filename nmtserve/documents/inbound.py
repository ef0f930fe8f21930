"""The links that lead to a page's headings from the other pages of its folder. They name a heading by its words."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote

from nmtserve.documents.rst.inline import normalize_name

# A relative address with a fragment, as in `text <../guide.html#the-title>`_ or [text](intro.ipynb#The-title)
LINK = re.compile(
    r"""(?:[<(]|:[ ]|href=\\?["'])
    (?P<page>[\w./%-]{1,200}?)(?:\.html|\.rst|\.ipynb|/)
    \#(?P<fragment>(?:[^\s"'()<>\\]|\([^\s()]*\))++)""",
    re.VERBOSE,
)
SPHINX_REFERENCE = re.compile(r":ref:`(?:[^`<]*<)?([^`<>]+)>?`")  # :ref:`name` or :ref:`text <name>`
SPHINX_LABEL = re.compile(r"\.\. +_`?([^\n]{1,200}?)`?:(?=\s|$)")  # .. _name:


class Inbound(NamedTuple):
    """What a page's reader needs to know of the other pages."""

    fragments: tuple[str, ...] = ()  # that they link to
    # Names in :ref: that Sphinx's autosectionlabel makes from titles: those that the page uses, and those of its own.
    sections_used: tuple[str, ...] = ()
    sections_held: tuple[tuple[str, str], ...] = ()  # each with its title


NO_INBOUND = Inbound()


def inbound_links(pages: Mapping[str, str], titles: Mapping[str, set[str]]) -> dict[str, Inbound]:
    """Return what leads to each page. Pages go by their path without its suffix.

    `titles` has the names of each page's sections, if Sphinx turns those into labels.
    """
    fragments = defaultdict(set)
    for path, text in pages.items():
        for link in LINK.finditer(text):
            linked_path = posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(link["page"])))
            fragments[linked_path].add(unquote(link["fragment"]))

    used = {path: set(map(normalize_name, SPHINX_REFERENCE.findall(pages[path]))) for path in titles}
    labels = {normalize_name(label) for path in titles for label in SPHINX_LABEL.findall(pages[path])}
    wanted = set().union(*used.values()) - labels
    held: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for path, page_titles in titles.items():
        for title in sorted(page_titles):
            held[path] += [(name, title) for name in (title, f"{path.lower()}:{title}") if name in wanted]
    found = {name for sections in held.values() for name, _ in sections}

    return {
        path: Inbound(
            fragments=tuple(sorted(fragments[path])),
            sections_used=tuple(sorted(used.get(path, set()) & found)),
            sections_held=tuple(held[path]),
        )
        for path in pages
    }
