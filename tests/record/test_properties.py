"""Random source changes, edits, interruptions and runs. A source has a token such as s3, and an edit one like H4."""

import itertools
import json
import random
import re
from pathlib import Path
from typing import NamedTuple

import pytest

from nmtserve.cli.run.summary import Summary
from nmtserve.record.record import Record
from tests.documents.catalogues import android, xliff, xliff2

SEEDS = 6
STEPS = 40
NOUNS = "harbour lantern meadow orchard pebble quarry river saddle thimble valley wagon anchor basket candle".split()
SET_ASIDE = re.compile(r"^#.*|<alt-trans.*?</alt-trans>|<note.*?</note>", re.M)  # where wordings are kept
TOKEN = re.compile(r"\b[SH]\d+\b")


def per_item(template, separator="\n"):
    """Return a function that writes each (key, text) by the template."""
    return lambda items: separator.join(template.format(key=key, text=text) for key, text in items) + "\n"


def cues(template, start=""):
    """Return a function that writes each (key, text) with its number, and with a time that its key decides."""

    def render(items):
        blocks = (
            template.format(number=number, minute=key % 60, text=text) for number, (key, text) in enumerate(items, 1)
        )
        return start + "".join(blocks)

    return render


def within(outer, inner):
    """Return a function that wraps what `inner` writes in what `outer` writes."""
    return lambda items: outer(inner(items))


# How to write a source, by its name: first those whose texts are known by their place, then those with keys.
IN_ORDER = {
    "a.md": per_item("{text}", "\n\n"),
    "list.md": cues("{number}. {text}\n"),
    "table.md": within("| Text | Key |\n|---|---|\n{}".format, per_item("| {text} | {key} |")),
    "a.html": within("<html>\n<body><ul>{}</ul></body></html>".format, per_item("<li><p>{text}</p></li>")),
    "a.xml": within('<?xml version="1.0"?>\n<all>{}</all>'.format, per_item('<item id="{key}">{text}</item>')),
    "a.txt": per_item("{text}"),
    "a.srt": cues("{number}\n00:{minute:02}:01,000 --> 00:{minute:02}:02,000\n{text}\n\n"),
    "a.vtt": cues("00:{minute:02}:01.000 --> 00:{minute:02}:02.000\n{text}\n\n", "WEBVTT\n\n"),
    "a.ass": cues("Dialogue: 0,0:{minute:02}:01.00,0:{minute:02}:02.00,Default,,0,0,0,,{text}\n", "[Events]\n"),
    "list.json": lambda items: json.dumps({"list": [text for _, text in items]}, indent=2),
    "objects.json": lambda items: json.dumps([{"id": key, "text": text} for key, text in items]),
    "array.xml": within(
        android, within('<string-array name="a">{}</string-array>'.format, per_item("<item>{text}</item>"))
    ),
}
BY_KEY = {
    "a.json": lambda items: json.dumps({f"k{key}": text for key, text in items}, indent=2),
    "a.arb": lambda items: json.dumps({f"k{key}": text for key, text in items}, indent=2),
    "strings.xml": within(android, per_item('<string name="k{key}">{text}</string>')),
    "a.xlf": within(xliff, per_item('<trans-unit id="{key}"><source>{text}</source></trans-unit>')),
    "two.xlf": within(xliff2, per_item('<unit id="{key}"><segment><source>{text}</source></segment></unit>')),
    "a.po": per_item('msgid "{text}"\nmsgstr ""', "\n\n"),
    "plural.po": per_item('msgid "k{key}"\nmsgid_plural "{text}"\nmsgstr[0] ""\nmsgstr[1] ""', "\n\n"),
}
# After what a person may add a paragraph, and how that is written.
NOTES = {"a.md": (r"\.\n", "\n{}\n"), "a.html": ("</li>", "<li>{}</li>"), "a.xml": ("</item>", "<own>{}</own>")}


class SourceItem(NamedTuple):
    key: int  # stays when the text changes
    number: int  # of the text's token
    text: str


class Story:
    """One source and its output through random steps, with what must hold of them after each run."""

    def __init__(self, project, name, seed):
        self.project = project
        self.name = name
        self.chance = random.Random(seed)
        self.source = f"{seed}/en/{name}"
        self.output = f"{seed}/de/{name}"
        self.record = f"{seed}/.nmtserve/record.txt"
        self.numbers = itertools.count()
        self.keys = {}  # by the number of a source
        self.items = [self.new_item() for _ in range(4)]
        self.edits = {}  # each live edit's token, with the number of the source that it translates
        self.notes = set()
        self.translated = set()
        self.was_interrupted = False
        self.save()

    def new_item(self, key=None):
        number = next(self.numbers)
        self.keys[number] = number if key is None else key
        words = " ".join(self.chance.sample(NOUNS, 3))
        return SourceItem(self.keys[number], number, f"Go {words} s{number}.")

    def save(self):
        render = (IN_ORDER | BY_KEY)[self.name]
        self.project.write(self.source, render([(item.key, item.text) for item in self.items]))

    def change_source(self):
        index = self.chance.randrange(len(self.items))
        action = self.chance.choice(["change", "change", "insert", "remove", "move"])
        if action == "change":
            self.items[index] = self.new_item(self.items[index].key)
        elif action == "insert" or len(self.items) < 3:
            self.items.insert(self.chance.randint(0, len(self.items)), self.new_item())
        elif action == "remove":
            del self.items[index]
        else:
            self.items.insert(self.chance.randrange(len(self.items)), self.items.pop(index))
        self.save()

    def tokens(self):
        """Return the tokens of the output's live translations."""
        if not (self.project.folder / self.output).exists():
            return []
        return TOKEN.findall(SET_ASIDE.sub("", self.project.read(self.output)))

    def number_of(self, token):
        """Return the number of the source that the token's text translates."""
        return self.edits[token] if token.startswith("H") else int(token.removeprefix("S"))

    def edit_output(self):
        """Replace one token, or its whole sentence, as a person would."""
        tokens = self.tokens()
        if not tokens:
            return
        old = self.chance.choice(tokens)
        new = f"H{next(self.numbers)}"
        self.edits[new] = self.number_of(old)
        self.edits.pop(old, None)
        rewritten = rf"(?:Go[ a-z\n]*)?\b{old}\b" if self.chance.random() < 0.5 else rf"\b{old}\b"
        self.project.write(self.output, re.sub(rewritten, new, self.project.read(self.output)))

    def add_note(self):
        if self.name not in NOTES or not self.tokens():
            return
        before, template = NOTES[self.name]
        text = self.project.read(self.output)
        position = self.chance.choice([found.end() for found in re.finditer(before, text)])
        note = f"N{next(self.numbers)}."
        self.notes.add(note)
        self.project.write(self.output, text[:position] + template.format(note) + text[position:])

    def run(self):
        format_flag = ["--format", "xml"] if self.name == "a.xml" else []
        return self.project.run(str(Path(self.source).parent), "-o", str(Path(self.output).parent), *format_flag)

    def interrupt(self):
        """Stop a run at a random step. As after a kill, nothing is saved afterwards."""

        def stop(*_):
            raise KeyboardInterrupt

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Record, "save", lambda _: None)
            steps = [(Record, "announce"), (Path, "replace"), (Record, "settle"), (Summary, "add")]
            patch.setattr(*self.chance.choice(steps), stop)
            self.run()
        self.was_interrupted = True

    def run_and_check(self):
        numbers = [item.number for item in self.items]
        wanted = {token for token in self.tokens() if token.startswith("H") and self.edits[token] in numbers}
        result = self.run()
        assert result.status == 0, result.said

        tokens = self.tokens()
        found = [self.number_of(token) for token in tokens]
        if self.name in IN_ORDER:
            assert found == numbers
        else:  # an entry that the source no longer has stays, as does a PO entry that is like no new one
            assert set(numbers) <= set(found)
            present_keys = {item.key for item in self.items}
            present = [number for number in found if self.keys[number] in present_keys]
            assert self.name == "a.po" or len(present) == len(numbers)

        everything = self.project.read(self.output) + self.project.read(self.record)
        assert set(self.edits) <= set(TOKEN.findall(everything))
        assert all(note in everything for note in self.notes)
        if not self.was_interrupted and not self.notes:  # else a text may not be told from its neighbour
            assert wanted <= set(tokens)
            sent = {int(number) for text in result.sent for number in re.findall(r"\bs(\d+)", text)}
            assert sent == set(numbers) - self.translated
        self.translated = set(numbers)
        self.was_interrupted = False

        before = self.project.snapshot()
        assert not self.run().sent
        assert self.project.snapshot() == before


@pytest.mark.parametrize("name", IN_ORDER | BY_KEY)
def test_no_edit_is_lost_and_no_translation_outlives_its_source(project, name):
    for seed in range(SEEDS):
        story = Story(project, name, seed)
        steps = [story.change_source] * 3 + [story.edit_output] * 3 + [story.run_and_check] * 2 + [story.interrupt]
        if seed % 2 == 1:
            steps.append(story.add_note)
        for _ in range(STEPS):
            story.chance.choice(steps)()
        story.run_and_check()
