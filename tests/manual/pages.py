"""Reads the manual: its examples, links and anchors.

An example is a fenced block of `sh` or `python`. A block of `text` or `json` that follows it directly is its output.
HTML comments before a block, which do not show when the page is rendered, say how to test it:

    <!-- not run: it needs Docker -->          before an example that cannot run in CI
    <!-- exit status: 1 -->                    before an example that is meant to fail
    <!-- varies: Hallo | die Tür ist offen --> before an output: the parts that differ between machines
    <!-- optional line: A screen -->           before an output: the start of a line that only some machines print
"""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

EXAMPLE_LANGUAGES = {"sh", "python"}
OUTPUT_LANGUAGES = {"text", "json"}
MARK = re.compile(r"<!-- (not run|exit status|varies|optional line): (\S.*?) -->")


@dataclass
class Block:
    """A fenced block, with the marks that stand before it."""

    place: str
    language: str
    text: str
    marks: dict[str, str]
    follows_block: bool  # with no prose between them


@dataclass
class Example:
    code: Block
    output: Block | None

    @property
    def is_run(self):
        return "not run" not in self.code.marks

    @property
    def exit_status(self):
        return int(self.code.marks.get("exit status", 0))

    @property
    def varying_parts(self):
        if "varies" not in self.output.marks:
            return []
        return self.output.marks["varies"].split(" | ")

    def without_optional_line(self, text):
        if "optional line" not in self.output.marks:
            return text
        lines = text.splitlines(keepends=True)
        return "".join(line for line in lines if not line.startswith(self.output.marks["optional line"]))


def parse(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def read_blocks(page):
    blocks = []
    marks = {}
    follows_block = False
    for token in parse(page):
        if token.type == "html_block" and MARK.match(token.content):
            marks.update(MARK.findall(token.content))
            continue
        if token.type == "fence":
            place = f"{page.name}:{token.map[0] + 1}"
            blocks.append(Block(place, token.info, token.content, marks, follows_block))
        marks = {}
        follows_block = token.type == "fence"
    return blocks


def read_examples(page):
    examples = []
    for block, following in pairwise([*read_blocks(page), None]):
        if block.language in EXAMPLE_LANGUAGES:
            has_output = following and following.follows_block and following.language in OUTPUT_LANGUAGES
            examples.append(Example(code=block, output=following if has_output else None))
    return examples


def read_links(page):
    """Return the addresses of the page's links and images."""
    links = []
    for token in parse(page):
        for child in token.children or ():
            if child.type == "link_open":
                links.append(child.attrs["href"])
            elif child.type == "image":
                links.append(child.attrs["src"])
    return links


def read_anchors(page):
    """Return the anchors that GitHub makes from the page's headings."""
    anchors = set()
    for token, following in pairwise(parse(page)):
        if token.type == "heading_open":
            words = re.sub(r"[^\w\- ]", "", following.content.lower())
            anchors.add(words.replace(" ", "-"))
    return anchors
