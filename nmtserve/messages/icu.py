"""Parses ICU's plural and select arguments. Everything else in a message is text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nmtserve.contract import limits
from nmtserve.contract.errors import TooLarge
from nmtserve.messages.placeholders import BRACES
from nmtserve.messages.tags import CHARACTER_REFERENCE

SELECTOR = r"\s*(?P<selector>=\d{1,15}(?:\.\d{1,6})?|[\w-]+)\s*\{"  # "one {" or "=0 {"
BRANCH_START = re.compile(SELECTOR)
CHOICE_START = re.compile(  # "{n, plural, offset:1", if a branch follows
    r"\{\s*(?P<name>[\w.]+)\s*,\s*(?P<kind>plural|selectordinal|select)\s*,"
    rf"(?:\s*offset:\s*(?P<offset>\d{{1,9}}))?(?={SELECTOR})"
)
CHOICE_END = re.compile(r"\s*\}")
LITERAL = r"'\{[^'{}]*\}'|'[{}#]+'"  # '{name}', '#'
MERE_TEXT = rf"''|{BRACES}|{CHARACTER_REFERENCE}"  # whose characters would otherwise be taken for syntax
TOKEN = re.compile(rf"(?P<literal>{LITERAL})|(?P<choice>{CHOICE_START.pattern})|{MERE_TEXT}|[#{{}}]")


class Literal(NamedTuple):
    """Text that has ICU's special characters without their meaning."""

    written: str


class Number(NamedTuple):
    """A #, which shows the number of the plural with that name."""

    name: str


class Choice(NamedTuple):
    """A plural or a select, with the content of its branches by their selectors."""

    name: str
    kind: str
    offset: int
    branches: dict[str, list["Node"]]


Node = str | Literal | Number | Choice


class Argument(NamedTuple):
    """An outermost choice, and where it stands in its message."""

    start: int
    end: int
    choice: Choice | None  # None if it is malformed, and then it ends with its line


class Malformed(Exception):
    pass


def has_choices(text: str) -> bool:
    return CHOICE_START.search(text) is not None


def arguments_in(text: str) -> Iterator[Argument]:
    position = 0
    while opening := CHOICE_START.search(text, position):
        argument = read_argument(opening)
        yield argument
        position = argument.end


def read_argument(opening: re.Match[str]) -> Argument:
    """Read the argument whose start `CHOICE_START` has matched."""
    try:
        choice, end = read_choice(opening, plural_name=None, depth=1)
    except Malformed:
        line_end = opening.string.find("\n", opening.end())
        return Argument(opening.start(), len(opening.string) if line_end < 0 else line_end, None)
    return Argument(opening.start(), end, choice)


def read_choice(opening: re.Match[str], plural_name: str | None, depth: int) -> tuple[Choice, int]:
    """Return a choice and its end. `plural_name` is that of the innermost plural around it."""
    if depth > limits.MESSAGE_DEPTH:
        raise TooLarge(f"An ICU message is nested deeper than the limit of {limits.MESSAGE_DEPTH}.")
    choice = Choice(opening["name"], opening["kind"], offset=int(opening["offset"] or 0), branches={})
    if choice.kind != "select":
        plural_name = choice.name

    text = opening.string
    position = opening.end()
    while branch := BRANCH_START.match(text, position):
        nodes, position = read_branch(text, branch.end(), plural_name, depth)
        choice.branches[branch["selector"]] = nodes
    closing = CHOICE_END.match(text, position)
    if not closing:
        raise Malformed
    return choice, closing.end()


def read_branch(text: str, position: int, plural_name: str | None, depth: int) -> tuple[list[Node], int]:
    """Return the content of the branch that starts at the position, and the end of its closing brace."""
    nodes: list[Node] = []
    while True:
        token = TOKEN.search(text, position)
        if not token or token[0] == "{":
            raise Malformed
        nodes.append(text[position : token.start()])
        position = token.end()
        if token[0] == "}":
            return nodes, position

        if token["choice"]:  # its match has the groups of CHOICE_START too
            choice, position = read_choice(token, plural_name, depth + 1)
            nodes.append(choice)
        elif token["literal"]:
            nodes.append(Literal(token[0]))
        elif token[0] == "#" and plural_name:
            nodes.append(Number(plural_name))
        else:
            nodes.append(token[0])
