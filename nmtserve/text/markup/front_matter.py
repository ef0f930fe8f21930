"""The settings at the top of a Markdown file, of which people read some, such as the title."""

import re
import tomllib
from collections.abc import Iterator

import yaml

from nmtserve.text.markup.values import MarkupValue

# Keys are compared in lower case and without "_" or "-", so sidebar_label, linkTitle and nav-title are among these.
READABLE_KEYS = frozenset(
    """
    abstract alt caption description details excerpt headline intro lead linktitle menutitle navtitle
    paginationlabel shorttitle sidebarlabel sidebartitle subtitle summary tagline text title
    """.split()
)
# The settings that have readable keys inside them.
READABLE_SECTIONS = frozenset("actions banner cover features hero image params seo sidebar".split())
SECTION_KEYS = READABLE_KEYS | {"label"}  # at the top, MyST's label is the target of links
LONGEST_FRONT_MATTER = 100_000  # characters; YAML is slow to read

OPENING_FENCE = r"(?P<fence>---|\+\+\+)[ \t]*\r?\n"  # --- for YAML, +++ for TOML
CLOSING_FENCE = r"(?:(?P=fence)|\.\.\.)[ \t]*(?:\r?\n|\Z)"  # the same again, or ...
FRONT_MATTER = re.compile(rf"\ufeff?{OPENING_FENCE}(?P<body>.*?\n){CLOSING_FENCE}", re.S)

YAML_KEY = re.compile(r"[\w-]+:")
TOML_STRING = r"""\"{3}(?s:.*?)\"{3}|'{3}(?s:.*?)'{3}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
TOML_FIELD = rf"(?P<key>[\w-]+)[ \t]*=[ \t]*(?P<string>{TOML_STRING})"  # title = "May"
TOML_TABLE = r"\[\[?(?P<table>[\w.-]+)\]"  # [params]
TOML_LINE = re.compile(rf"^[ \t]*(?:{TOML_FIELD}|{TOML_TABLE})", re.M)


def read_front_matter(source: str) -> tuple[int, list[MarkupValue]]:
    """Return where the Markdown starts, and the values to translate before that."""
    start_of_file = 1 if source.startswith("\ufeff") else 0
    front_matter = FRONT_MATTER.match(source, 0, LONGEST_FRONT_MATTER)
    if not front_matter:
        return start_of_file, []

    body = front_matter["body"]
    body_start = front_matter.start("body")
    if front_matter["fence"] == "+++":
        return front_matter.end(), list(toml_values(body, body_start))
    if mapping := parse_yaml_mapping(body):
        return front_matter.end(), list(yaml_values(mapping, body, body_start, READABLE_KEYS))
    if YAML_KEY.match(body):  # settings that have a mistake
        return front_matter.end(), []
    return start_of_file, []  # two rules with text between them


def parse_yaml_mapping(body: str) -> yaml.MappingNode | None:
    try:
        root = yaml.compose(body, yaml.SafeLoader)  # which builds no objects, and expands no alias
    except (yaml.YAMLError, RecursionError):
        return None
    return root if isinstance(root, yaml.MappingNode) else None


def plain_key(key: object) -> str:
    return key.lower().replace("_", "").replace("-", "") if isinstance(key, str) else ""


def yaml_values(node: yaml.Node, body: str, body_start: int, keys: frozenset[str]) -> Iterator[MarkupValue]:
    """Yield the values of those keys in a mapping or a list of mappings, and of the sections inside it."""
    if body.startswith("&", node.start_mark.index) and keys is SECTION_KEYS:
        return  # an alias may repeat it, even inside itself
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from yaml_values(item, body, body_start, keys)
    elif isinstance(node, yaml.MappingNode):
        for key, field in node.value:
            if plain_key(key.value) in READABLE_SECTIONS:
                yield from yaml_values(field, body, body_start, SECTION_KEYS)
            elif plain_key(key.value) in keys and field.tag.endswith(":str") and isinstance(field, yaml.ScalarNode):
                written = body[field.start_mark.index : field.end_mark.index].rstrip()
                has_anchor_or_tag = written.startswith(("&", "!"))  # an alias has the marks of its anchor
                if written and not has_anchor_or_tag:
                    start = body_start + field.start_mark.index
                    yield MarkupValue(start, start + len(written), field.value.strip(), "yaml", source=written)


def toml_values(body: str, body_start: int) -> Iterator[MarkupValue]:
    keys = READABLE_KEYS
    for line in TOML_LINE.finditer(body):
        if line["table"]:
            is_readable = all(plain_key(name) in READABLE_SECTIONS for name in line["table"].split("."))
            keys = SECTION_KEYS if is_readable else frozenset()
        elif plain_key(line["key"]) in keys:
            try:
                text = tomllib.loads(f"text = {line['string']}")["text"]
            except tomllib.TOMLDecodeError:
                continue
            start, end = line.span("string")
            yield MarkupValue(body_start + start, body_start + end, text.strip(), syntax="toml", source=line["string"])
