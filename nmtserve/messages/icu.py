"""Reads ICU's plural and select arguments. All else in a message is text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nmtserve.contract import limits
from nmtserve.contract.errors import TooLarge
from nmtserve.messages.placeholders import BRACES

KEY = r"\s*(=\d{1,15}(?:\.\d{1,6})?|[\w-]+)\s*\{"
HEAD = re.compile(rf"\{{\s*([\w.]+)\s*,\s*(plural|selectordinal|select)\s*,(?:\s*offset:\s*(\d{{1,9}}))?(?={KEY})")
BRANCH, END = re.compile(KEY), re.compile(r"\s*\}")
QUOTED = r"'\{[^'{}]*\}'|'[{}#]+'"
TOKEN = re.compile(rf"(?P<quoted>{QUOTED})|(?P<head>{HEAD.pattern})|''|{BRACES}|[#{{}}]")


class Quoted(NamedTuple):
    written: str


class Number(NamedTuple):
    """A #."""

    name: str


class Choice(NamedTuple):
    name: str
    kind: str
    offset: int
    branches: dict[str, list["Node"]]


Node = str | Quoted | Number | Choice


class Argument(NamedTuple):
    start: int
    end: int
    choice: Choice | None  # None if it is malformed


def arguments_in(text: str) -> Iterator[Argument]:
    position = 0
    while head := HEAD.search(text, position):
        try:
            choice, position = read_choice(head, None, 1)
        except ValueError:
            choice, position = None, end if (end := text.find("\n", head.end())) >= 0 else len(text)
        yield Argument(head.start(), position, choice)


def read_choice(head: re.Match[str], counted: str | None, depth: int) -> tuple[Choice, int]:
    if depth > limits.MESSAGE_DEPTH:
        raise TooLarge(f"An ICU message is nested deeper than the limit of {limits.MESSAGE_DEPTH}.")
    choice, text, position = Choice(head[1], head[2], int(head[3] or 0), {}), head.string, head.end()
    while branch := BRANCH.match(text, position):
        name = counted if choice.kind == "select" else choice.name
        choice.branches[branch[1]], position = read_branch(text, branch.end(), name, depth)
    if not (end := END.match(text, position)):
        raise ValueError
    return choice, end.end()


def read_branch(text: str, position: int, counted: str | None, depth: int) -> tuple[list[Node], int]:
    nodes: list[Node] = []
    while (token := TOKEN.search(text, position)) and token[0] != "{":
        nodes.append(text[position : token.start()])
        position = token.end()
        if token[0] == "}":
            return nodes, position
        if token["head"] and (head := HEAD.match(text, token.start())):
            choice, position = read_choice(head, counted, depth + 1)
            nodes.append(choice)
        elif token[0] == "#" and counted:
            nodes.append(Number(counted))
        else:
            nodes.append(Quoted(token[0]) if token["quoted"] else token[0])
    raise ValueError
