"""Makes each branch of an ICU message a whole sentence, with the target's plural categories.

"We have {n, plural, one {# book} other {# books}}." becomes "{n, plural, one {We have # book.} other {…}}".
"""

import math
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec import Struct

from nmtserve.contract import limits
from nmtserve.contract.errors import TooLarge
from nmtserve.messages.icu import Choice, Literal, Malformed, Node, Number, arguments_in
from nmtserve.messages.phrase import Count
from nmtserve.messages.placeholders import PLACEHOLDER, count_in
from nmtserve.messages.plurals import Samples, categories_of, form_for, rule_of
from nmtserve.messages.tags import CHARACTER_REFERENCE

MOST_SENTENCES = 48  # beyond which the branches and the text around them are translated apart
UNNAMED_PLURAL = "VAR_PLURAL"  # Angular's, which shows its number through some other placeholder
STAND_IN = re.compile(r"\{#[^{}]*\}")  # a placeholder of ours, for a # or a literal
QUOTING_APOSTROPHE = re.compile(r"(?<=\w)'(?=[{}#]|\Z)")  # as in d'{name}, where ICU would take it to hide the brace
HASH_OR_ITS_HOLDER = re.compile(rf"#|\{{[^{{}}]*\}}|{CHARACTER_REFERENCE}")  # the # of {#n} or &#39; needs no quotes


class Branch(Struct):
    """The text of an innermost branch, with placeholders in place of ICU's syntax."""

    text: str
    counts: list[Count]
    stand_ins: dict[str, str] = {}  # placeholders in the text, and what is written for them
    is_in_plural: bool = False
    doubles_apostrophes: bool = False

    def written(self, translation: str) -> str:
        """Return a translation of the text as it must stand in the message."""
        text = translation.replace("'", "''") if self.doubles_apostrophes else QUOTING_APOSTROPHE.sub("’", translation)
        if self.is_in_plural:
            text = HASH_OR_ITS_HOLDER.sub(lambda found: "'#'" if found[0] == "#" else found[0], text)
        return STAND_IN.sub(lambda found: self.stand_ins.get(found[0], found[0]), text)


class BranchContext(NamedTuple):
    """What the choices around a branch have settled."""

    samples: Mapping[str, Samples] = {}  # by a plural's name
    innermost: Choice | None = None
    offset_plural: str | None = None  # the name of one with an offset, whose # has no other spelling


class TargetBranch(NamedTuple):
    """A branch that the translation needs, and the source's content to make it from."""

    selector: str
    nodes: list[Node]
    samples: Samples = ()


def branches_of(text: str, languages: tuple[str, str]) -> list[str | Branch]:
    """Return the message's branches, with ICU's syntax as the strings between them. Raise `Malformed` if it is."""
    nodes: list[Node] = []
    position = 0
    for start, end, choice in arguments_in(text):
        if choice is None:
            raise Malformed
        nodes += [text[position:start], choice]
        position = end
    nodes.append(text[position:])

    expansion = Expansion(languages, doubles_apostrophes="''" in text)
    parts = []
    characters = 0
    for part in expansion.parts(nodes, BranchContext()):
        parts.append(part)
        characters += len(part if isinstance(part, str) else part.text)
        if characters > limits.MESSAGE_CHARACTERS:
            raise TooLarge(f"An ICU message's branches exceed the limit of {limits.MESSAGE_CHARACTERS:,} characters.")
    return parts


class Expansion:
    """Moves the text around each choice into its branches."""

    def __init__(self, languages: tuple[str, str], doubles_apostrophes: bool) -> None:
        self._source, self._target = languages
        self._doubles_apostrophes = doubles_apostrophes

    def parts(self, nodes: list[Node], context: BranchContext) -> Iterator[str | Branch]:
        choices = {index: node for index, node in enumerate(nodes) if isinstance(node, Choice)}
        if not choices:
            yield self._branch(nodes, context)
            return

        # Another choice would hide the # of a plural with an offset, so such a plural must end up innermost.
        outermost = min(choices, key=lambda index: choices[index].offset != 0)
        would_hide_number = context.offset_plural or (choices[outermost].offset and len(choices) > 1)
        if not would_hide_number and self._count_sentences(nodes) <= MOST_SENTENCES:
            before, after = nodes[:outermost], nodes[outermost + 1 :]
            yield from self._choice_parts(choices[outermost], before, after, context)
            return

        start = 0
        for index, choice in choices.items():
            yield self._branch(nodes[start:index], context)
            yield from self._choice_parts(choice, [], [], context)
            start = index + 1
        yield self._branch(nodes[start:], context)

    def _choice_parts(
        self, choice: Choice, before: list[Node], after: list[Node], context: BranchContext
    ) -> Iterator[str | Branch]:
        """Yield a choice whose branches all start with `before` and end with `after`."""
        offset = f" offset:{choice.offset}" if choice.offset else ""
        offset_plural = choice.name if choice.offset else context.offset_plural
        yield f"{{{choice.name}, {choice.kind},{offset}"
        for branch in self._target_branches(choice):
            samples = {**context.samples, choice.name: branch.samples} if branch.samples else context.samples
            yield f" {branch.selector} {{"
            yield from self.parts([*before, *branch.nodes, *after], BranchContext(samples, choice, offset_plural))
            yield "}"
        yield "}"

    def _target_branches(self, choice: Choice) -> Iterator[TargetBranch]:
        given = choice.branches
        if choice.kind == "select" or "other" not in given:
            yield from (TargetBranch(selector, nodes) for selector, nodes in given.items())
            return

        for selector, nodes in given.items():
            if selector.startswith("="):
                exact = selector.removeprefix("=")
                yield TargetBranch(selector, nodes, (int(exact) - choice.offset,) if exact.isdigit() else ())

        is_ordinal = choice.kind == "selectordinal"
        with_number = [selector for selector, nodes in given.items() if shows_number(nodes, choice.name)]
        for category, numbers in categories_of(self._target, is_ordinal).items():
            is_covered = max(numbers) == 1 and "=1" in given and category not in given and not choice.offset
            if is_covered:
                continue  # Flutter takes =1 and `one` for the same branch
            form = form_for(numbers, rule_of(self._source, is_ordinal), given, with_number)
            yield TargetBranch(category, given[form.source], form.samples)

    def _count_sentences(self, nodes: list[Node]) -> int:
        """Return how many innermost branches there would be if all the choices were nested."""

        def count_for(choice: Choice) -> int:
            # Several of the target's branches may come from one of the source's, which is counted only once.
            counts = {id(content): self._count_sentences(content) for content in choice.branches.values()}
            return sum(counts[id(branch.nodes)] for branch in self._target_branches(choice))

        return math.prod(count_for(node) for node in nodes if isinstance(node, Choice))

    def _branch(self, nodes: list[Node], context: BranchContext) -> Branch:
        """Make a branch of nodes that hold no choice."""
        innermost = context.innermost
        names_shown_by_hash = context.offset_plural, innermost.name if innermost else None
        stand_ins: dict[str, str] = {}
        pieces = []
        for node in nodes:
            if isinstance(node, Number):
                piece = f"{{#{node.name}}}"
                stand_ins[piece] = "#" if node.name in names_shown_by_hash else f"{{{node.name}, number}}"
            elif isinstance(node, Literal):
                piece = f"{{#-{len(stand_ins)}}}"
                stand_ins[piece] = node.written
            else:
                piece = str(node).replace("''", "'")
            pieces.append(piece)
        text = "".join(pieces)

        counts = []
        for name, samples in context.samples.items():
            if placeholder := placeholder_for(name, text):
                counts.append(Count(placeholder, samples))
        is_in_plural = innermost is not None and innermost.kind != "select"
        return Branch(text, counts, stand_ins, is_in_plural, self._doubles_apostrophes)


def placeholder_for(plural_name: str, text: str) -> str | None:
    """Return the text's placeholder that shows the number of that plural."""
    if plural_name.startswith(UNNAMED_PLURAL):
        return count_in(text)
    for placeholder in PLACEHOLDER.findall(text):
        name = placeholder.strip("{#} ").partition(",")[0]
        if name == plural_name:
            return str(placeholder)
    return None


def shows_number(nodes: list[Node], plural_name: str) -> bool:
    """Return whether a branch may show its plural's number."""
    if any(isinstance(node, Number | Choice) for node in nodes):
        return True
    return any(placeholder_for(plural_name, node) for node in nodes if isinstance(node, str))
