"""The settings at the top of a Markdown file, of which people read the title and the description."""

import json
import re

import yaml

from nmtserve.text.markup.values import MarkupValue

READABLE_KEYS = "title", "description"
LONGEST_FRONT_MATTER = 100_000  # characters; YAML is slow to read

OPENING_FENCE = r"(?P<fence>---|\+\+\+)[ \t]*\r?\n"  # --- for YAML, +++ for TOML
CLOSING_FENCE = r"(?:(?P=fence)|\.\.\.)[ \t]*(?:\r?\n|\Z)"  # the same again, or ...
FRONT_MATTER = re.compile(rf"\ufeff?{OPENING_FENCE}(?P<body>.*?\n){CLOSING_FENCE}", re.S)

YAML_KEY = re.compile(r"[\w-]+:")
TOML_STRING = r'"(?:[^"\\\n]|\\.)+"'
TOML_FIELD = re.compile(rf"^(?:{'|'.join(READABLE_KEYS)})[ \t]*=[ \t]*(?P<string>{TOML_STRING})", re.M)  # title = "May"


def read_front_matter(source: str) -> tuple[int, list[MarkupValue]]:
    """Return where the Markdown starts, and the values to translate before that."""
    start_of_file = 1 if source.startswith("\ufeff") else 0
    front_matter = FRONT_MATTER.match(source, 0, LONGEST_FRONT_MATTER)
    if not front_matter:
        return start_of_file, []

    body = front_matter["body"]
    body_start = front_matter.start("body")
    if front_matter["fence"] == "+++":
        return front_matter.end(), toml_values(body, body_start)
    if mapping := parse_yaml_mapping(body):
        return front_matter.end(), yaml_values(mapping, body, body_start)
    if YAML_KEY.match(body):  # settings that have a mistake
        return front_matter.end(), []
    return start_of_file, []  # two rules with text between them


def parse_yaml_mapping(body: str) -> yaml.MappingNode | None:
    try:
        root = yaml.compose(body, yaml.SafeLoader)  # which builds no objects, and expands no alias
    except (yaml.YAMLError, RecursionError):
        return None
    return root if isinstance(root, yaml.MappingNode) else None


def yaml_values(mapping: yaml.MappingNode, body: str, body_start: int) -> list[MarkupValue]:
    values = []
    for key, field in mapping.value:
        if key.value not in READABLE_KEYS or not field.tag.endswith(":str"):
            continue
        written = body[field.start_mark.index : field.end_mark.index].rstrip()
        has_anchor_or_tag = written.startswith(("&", "!"))
        is_alias = field.start_mark.index <= key.start_mark.index  # its marks are those of its anchor
        if written and not has_anchor_or_tag and not is_alias:
            start = body_start + field.start_mark.index
            values.append(MarkupValue(start, start + len(written), field.value.strip(), syntax="yaml", source=written))
    return values


def toml_values(body: str, body_start: int) -> list[MarkupValue]:
    before_first_table = body.partition("\n[")[0]
    values = []
    for field in TOML_FIELD.finditer(before_first_table):
        try:
            text = json.loads(field["string"])
        except ValueError:
            continue
        start, end = field.span("string")
        values.append(MarkupValue(body_start + start, body_start + end, text, syntax="toml", source=field["string"]))
    return values
