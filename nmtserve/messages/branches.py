"""Makes each branch of an ICU message a whole sentence, with the target's plural categories."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec import Struct

from nmtserve.contract import limits
from nmtserve.contract.errors import TooLarge
from nmtserve.messages.icu import Choice, Node, Number, Quoted, arguments_in
from nmtserve.messages.phrase import Count
from nmtserve.messages.placeholders import PLACEHOLDER, count_in
from nmtserve.messages.plurals import categories_of, form_for, rule_of

MOST_SENTENCES = 48  # beyond which the branches and the text around them are translated apart
UNNAMED = "VAR_PLURAL"  # Angular's, which shows its number through some other placeholder
STAND_IN = re.compile(r"\{#[^{}]*\}")
# In ICU an apostrophe before a brace hides it.
QUOTES_SYNTAX = re.compile(r"(?<=\w)'(?=[{}#]|\Z)")


class Branch(Struct):
    text: str
    counts: list[Count]
    stand_ins: dict[str, str] = {}  # placeholders in the text, and what is written for them
    is_in_plural: bool = False
    doubles_apostrophes: bool = False

    def written(self, translation: str) -> str:
        text = translation.replace("'", "''") if self.doubles_apostrophes else QUOTES_SYNTAX.sub("’", translation)
        if self.is_in_plural:
            text = re.sub(r"\{[^{}]*\}|#", lambda found: "'#'" if found[0] == "#" else found[0], text)
        return STAND_IN.sub(lambda found: self.stand_ins.get(found[0], found[0]), text)


class BranchContext(NamedTuple):
    """What the choices around a branch have settled."""

    samples: Mapping[str, tuple[float, ...]] = {}  # by a plural's name
    inner: Choice | None = None
    offset_of: str | None = None  # the # of a plural with an offset has no other spelling


def branches_of(text: str, languages: tuple[str, str]) -> list[str | Branch] | None:
    """With the syntax between them. None if the message is malformed."""
    nodes: list[Node] = []
    position = 0
    for start, end, choice in arguments_in(text):
        if choice is None:
            return None
        nodes += text[position:start], choice
        position = end
    parts, size = [], 0
    for part in Expansion(languages, "''" in text).parts([*nodes, text[position:]], BranchContext()):
        parts.append(part)
        if (size := size + len(part if isinstance(part, str) else part.text)) > limits.MESSAGE_CHARACTERS:
            raise TooLarge(f"An ICU message's branches exceed the limit of {limits.MESSAGE_CHARACTERS:,} characters.")
    return parts


class Expansion:
    def __init__(self, languages: tuple[str, str], doubles_apostrophes: bool) -> None:
        self._source, self._target = languages
        self._doubles_apostrophes = doubles_apostrophes

    def parts(self, nodes: list[Node], place: BranchContext) -> Iterator[str | Branch]:
        choices = [(bool(node.offset), index, node) for index, node in enumerate(nodes) if isinstance(node, Choice)]
        if not choices:
            yield self._branch(nodes, place)
            return
        has_offset, index, choice = min(choices)
        if not (place.offset_of or (has_offset and len(choices) > 1)) and self._sentences(nodes) <= MOST_SENTENCES:
            yield from self._choice(choice, nodes[:index], nodes[index + 1 :], place)
            return
        start = 0
        for _, index, choice in choices:
            yield self._branch(nodes[start:index], place)
            yield from self._choice(choice, [], [], place)
            start = index + 1
        yield self._branch(nodes[start:], place)

    def _choice(
        self, choice: Choice, before: list[Node], after: list[Node], place: BranchContext
    ) -> Iterator[str | Branch]:
        yield f"{{{choice.name}, {choice.kind}," + (f" offset:{choice.offset}" if choice.offset else "")
        for key, nodes, samples in self._target_branches(choice):
            known = {**place.samples, choice.name: samples} if samples else place.samples
            yield f" {key} {{"
            yield from self.parts(
                [*before, *nodes, *after],
                BranchContext(known, choice, choice.name if choice.offset else place.offset_of),
            )
            yield "}"
        yield "}"

    def _target_branches(self, choice: Choice) -> Iterator[tuple[str, list[Node], tuple[float, ...]]]:
        given, ordinal = choice.branches, choice.kind == "selectordinal"
        if choice.kind == "select" or "other" not in given:
            yield from ((key, nodes, ()) for key, nodes in given.items())
            return
        for key, nodes in given.items():
            if key[0] == "=":
                yield key, nodes, (int(key[1:]) - choice.offset,) if key[1:].isdigit() else ()
        counting = [key for key, nodes in given.items() if shows_number(nodes, choice.name)]
        for category, numbers in categories_of(self._target, ordinal).items():
            # Flutter takes =1 and `one` for the same branch.
            if not (max(numbers) == 1 and "=1" in given and category not in given and not choice.offset):
                form = form_for(numbers, rule_of(self._source, ordinal), given, counting)
                yield category, given[form.source], form.samples

    def _sentences(self, nodes: list[Node]) -> int:
        def of_choice(choice: Choice) -> int:
            each = {id(own): self._sentences(own) for own in choice.branches.values()}
            return sum(each[id(own)] for _, own, _ in self._target_branches(choice))

        return math.prod(of_choice(node) for node in nodes if isinstance(node, Choice))

    def _branch(self, nodes: list[Node], place: BranchContext) -> Branch:
        texts, stand_ins = [], {}
        for node in nodes:
            if isinstance(node, Number):
                texts.append(f"{{#{node.name}}}")
                is_own = node.name in (place.offset_of, place.inner and place.inner.name)
                stand_ins[texts[-1]] = "#" if is_own else f"{{{node.name}, number}}"
            elif isinstance(node, Quoted):
                texts.append(f"{{#-{len(stand_ins)}}}")
                stand_ins[texts[-1]] = node.written
            else:
                texts.append(str(node).replace("''", "'"))
        text = "".join(texts)
        counts = [Count(shown, samples) for name, samples in place.samples.items() if (shown := count_of(text, name))]
        is_in_plural = place.inner is not None and place.inner.kind != "select"
        return Branch(text, counts, stand_ins, is_in_plural, self._doubles_apostrophes)


def count_of(text: str, name: str) -> str | None:
    if name.startswith(UNNAMED):
        return count_in(text)
    return next((each for each in PLACEHOLDER.findall(text) if each.strip("{#} ").split(",")[0] == name), None)


def shows_number(nodes: list[Node], name: str) -> bool:
    return any(isinstance(node, (Number, Choice)) or (isinstance(node, str) and count_of(node, name)) for node in nodes)
