"""The attributes of HTML that people read, and those that name a page's language."""

import html
from collections.abc import Iterator

import regex

from nmtserve.contract.languages import is_right_to_left
from nmtserve.text.markup.tree import Node
from nmtserve.text.markup.values import Value

ATTRIBUTE = regex.compile(r"""([^\s=/>]++)\s*+(?:=\s*+(?P<written>(?|"([^"]*)"|'([^']*)'|([^\s>]*))))?""")
READ = frozenset("alt title placeholder aria-label aria-description".split())
MAY_BE_READ = regex.compile(rf"(?i)(?:{'|'.join(READ)}|label|value|content)\s*=")
BUTTONS = frozenset(("button", "submit", "reset"))
DESCRIPTIONS = frozenset("description og:title og:description twitter:title twitter:description".split())


def attributes_of(source: str, node: Node) -> dict[str, regex.Match[str]]:
    found = ATTRIBUTE.finditer(source, node.start + 1 + len(node.name), node.content_start)
    return {each[1].lower(): each for each in reversed(list(found))}  # of two with one name, the first counts


def value_of(attributes: dict[str, regex.Match[str]], name: str) -> str:
    return (attributes[name][3] or "") if name in attributes else ""


def readable_values(source: str, node: Node) -> Iterator[Value]:
    if node.name in ("html", "link", "style") or not MAY_BE_READ.search(source, node.start, node.content_start):
        return
    attributes = attributes_of(source, node)
    names = {*READ}
    if node.name in ("option", "optgroup", "track"):
        names.add("label")
    if node.name == "input" and value_of(attributes, "type").lower() in BUTTONS:
        names.add("value")
    if node.name == "meta" and DESCRIPTIONS & {value_of(attributes, key).lower() for key in ("name", "property")}:
        names.add("content")
    for name in names & attributes.keys():
        if text := html.unescape(value_of(attributes, name)):
            found = attributes[name]
            yield Value(*found.span("written"), text, "attribute", found["written"], (node.start, node.content_start))


def with_language(source: str, root: Node, language: str) -> str:
    """The start tag of `root`, saying that its text is in that language."""
    attributes, is_reversed = attributes_of(source, root), is_right_to_left(language)
    wanted = {"lang": language, "xml:lang": language, "dir": "rtl" if is_reversed else "ltr"}
    missing = [name for name in ("lang", "dir")[: 1 + is_reversed] if name not in attributes]
    position = root.start + 1 + len(root.name)
    parts = [source[root.start : position], *(f' {name}="{wanted[name]}"' for name in missing)]
    for name in sorted(wanted.keys() & attributes.keys(), key=lambda name: attributes[name].start()):
        found = attributes[name]
        parts += [source[position : found.start()], f'{found[1]}="{wanted[name]}"']
        position = found.end() if found["written"] else found.end(1)
    return "".join([*parts, source[position : root.content_start]])
