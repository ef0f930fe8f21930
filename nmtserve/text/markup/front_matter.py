"""The settings at the top of a Markdown file, of which people read the title and the description."""

import json
import re
from contextlib import suppress

import yaml

from nmtserve.text.markup.values import Value

FRONT_MATTER = re.compile(
    r"\ufeff?(?P<fence>---|\+\+\+)[ \t]*\r?\n(?P<body>.*?\n)(?:(?P=fence)|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.S
)
TOML_FIELD = re.compile(r'^(?:title|description)[ \t]*=[ \t]*("(?:[^"\\\n]|\\.)+")', re.M)
READ = "title", "description"
LONGEST = 100_000  # characters; YAML is slow to read


def read_front_matter(source: str) -> tuple[int, list[Value]]:
    """Where the Markdown starts, and the text before that."""
    if not (found := FRONT_MATTER.match(source, 0, LONGEST)):
        return int(source.startswith("\ufeff")), []
    body, start = found["body"], found.start("body")
    if found["fence"] == "+++":
        return found.end(), toml_values(body, start)
    try:
        fields = yaml.compose(body, yaml.SafeLoader)  # which builds no objects, and expands no alias
    except (yaml.YAMLError, RecursionError):
        fields = None
    if not isinstance(fields, yaml.MappingNode):
        # Two rules with text between them, unless it looks like settings that have a mistake.
        return (found.end() if re.match(r"[\w-]+:", body) else int(source.startswith("\ufeff"))), []
    values = []
    for key, field in fields.value:
        written = body[field.start_mark.index : field.end_mark.index].rstrip()
        if (
            key.value in READ
            and field.tag.endswith(":str")
            and written[:1] not in "&!"
            and field.start_mark.index > key.start_mark.index
        ):
            first = start + field.start_mark.index
            values.append(Value(first, first + len(written), field.value.strip(), "yaml", written))
    return found.end(), values


def toml_values(body: str, start: int) -> list[Value]:
    values = []
    for field in TOML_FIELD.finditer(body.partition("\n[")[0]):
        with suppress(ValueError):
            values.append(Value(start + field.start(1), start + field.end(1), json.loads(field[1]), "toml", field[1]))
    return values
