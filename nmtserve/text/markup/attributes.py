"""The attributes of HTML that people read, and those that name a page's language."""

import html
from collections.abc import Iterator

import regex

from nmtserve.contract.languages import is_right_to_left
from nmtserve.text.markup.tree import Node
from nmtserve.text.markup.values import MarkupValue

NAME = r"(?P<name>[^\s=/>]++)"
VALUE = r"""(?|"(?P<value>[^"]*)"|'(?P<value>[^']*)'|(?P<value>[^\s>]*))"""  # "a b", 'a b' or a
ATTRIBUTE = regex.compile(rf"{NAME}\s*+(?:=\s*+(?P<written>{VALUE}))?")  # alt="A dog", or just: disabled

ALWAYS_READABLE = frozenset("alt title placeholder aria-label aria-description".split())
# A quick test that spares most tags from being parsed.
MAY_BE_READABLE = regex.compile(rf"(?i)(?:{'|'.join(ALWAYS_READABLE)}|label|value|content)\s*=")
BUTTON_TYPES = frozenset(("button", "submit", "reset"))
META_DESCRIPTIONS = frozenset("description og:title og:description twitter:title twitter:description".split())

Attributes = dict[str, regex.Match[str]]  # matches of ATTRIBUTE, by their name in lower case


def attributes_of(source: str, element: Node) -> Attributes:
    attributes: Attributes = {}
    for attribute in ATTRIBUTE.finditer(source, end_of_name(element), element.content_start):
        attributes.setdefault(attribute["name"].lower(), attribute)  # of two with one name, the first counts
    return attributes


def end_of_name(element: Node) -> int:
    return element.start + len("<") + len(element.name)


def value_of(attributes: Attributes, name: str) -> str:
    """Return an attribute's value without its quotes, or "" if it has none."""
    if name not in attributes:
        return ""
    return attributes[name]["value"] or ""


def is_marked_untranslatable(source: str, element: Node) -> bool:
    """Return whether an attribute such as translate="no" or class="notranslate" asks to leave the element alone."""
    if "translat" not in source[element.start : element.content_start].lower():
        return False
    attributes = attributes_of(source, element)
    return (
        value_of(attributes, "translate").lower() == "no"
        or value_of(attributes, "its:translate").lower() == "no"
        or value_of(attributes, "translatable").lower() == "false"
        or "notranslate" in value_of(attributes, "class").lower().split()
    )


def readable_values(source: str, element: Node) -> Iterator[MarkupValue]:
    """Yield the values of the element's attributes that people read."""
    start_tag = element.start, element.content_start
    if element.name in ("html", "link", "style") or not MAY_BE_READABLE.search(source, *start_tag):
        return
    attributes = attributes_of(source, element)
    for name in readable_names(element, attributes) & attributes.keys():
        if text := html.unescape(value_of(attributes, name)):
            start, end = attributes[name].span("written")
            yield MarkupValue(start, end, text, syntax="attribute", source=source[start:end], context=start_tag)


def readable_names(element: Node, attributes: Attributes) -> set[str]:
    """Return the names of the attributes that people read on this kind of element."""
    names = set(ALWAYS_READABLE)
    if element.name in ("option", "optgroup", "track"):
        names.add("label")
    elif element.name == "input" and value_of(attributes, "type").lower() in BUTTON_TYPES:
        names.add("value")
    elif element.name == "meta":
        kinds = {value_of(attributes, "name").lower(), value_of(attributes, "property").lower()}
        if kinds & META_DESCRIPTIONS:
            names.add("content")
    return names


def start_tag_with_language(source: str, root: Node, language: str) -> str:
    """Return the start tag of `root`, changed to say that its text is in that language."""
    attributes = attributes_of(source, root)
    direction = "rtl" if is_right_to_left(language) else "ltr"
    new_values = {"lang": language, "xml:lang": language, "dir": direction}
    required = ("lang", "dir") if direction == "rtl" else ("lang",)

    position = end_of_name(root)
    parts = [source[root.start : position]]
    parts += [f' {name}="{new_values[name]}"' for name in required if name not in attributes]
    for name, attribute in attributes.items():
        if name in new_values:
            parts += [source[position : attribute.start()], f'{attribute["name"]}="{new_values[name]}"']
            position = attribute.end() if attribute["written"] else attribute.end("name")
    parts.append(source[position : root.content_start])
    return "".join(parts)
