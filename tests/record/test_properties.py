"""Random source changes, edits, interruptions and runs. A source has a token such as s3, and an edit one like H4."""

import itertools
import json
import random
import re
from pathlib import Path

import pytest

from nmtserve.cli.run.summary import Summary
from nmtserve.record.record import Record
from tests.documents.catalogues import android, xliff, xliff2

SEEDS, STEPS = 6, 40
NOUNS = "harbour lantern meadow orchard pebble quarry river saddle thimble valley wagon anchor basket candle".split()
SET_ASIDE = re.compile(r"^#.*|<alt-trans.*?</alt-trans>|<note.*?</note>", re.M)
TOKEN = re.compile(r"\b[SH]\d+\b")


def each(template, separator="\n"):
    return lambda items: separator.join(template.format(key=key, text=text) for key, text in items) + "\n"


def cues(template, start=""):
    def render(items):
        blocks = (template.format(number=n, minute=key % 60, text=text) for n, (key, text) in enumerate(items, 1))
        return start + "".join(blocks)

    return render


def within(outer, inner):
    return lambda items: outer(inner(items))


IN_ORDER = {
    "a.md": each("{text}", "\n\n"),
    "list.md": cues("{number}. {text}\n"),
    "table.md": within("| Text | Key |\n|---|---|\n{}".format, each("| {text} | {key} |")),
    "a.html": within("<html>\n<body><ul>{}</ul></body></html>".format, each("<li><p>{text}</p></li>")),
    "a.xml": within('<?xml version="1.0"?>\n<all>{}</all>'.format, each('<item id="{key}">{text}</item>')),
    "a.txt": each("{text}"),
    "a.srt": cues("{number}\n00:{minute:02}:01,000 --> 00:{minute:02}:02,000\n{text}\n\n"),
    "a.vtt": cues("00:{minute:02}:01.000 --> 00:{minute:02}:02.000\n{text}\n\n", "WEBVTT\n\n"),
    "a.ass": cues("Dialogue: 0,0:{minute:02}:01.00,0:{minute:02}:02.00,Default,,0,0,0,,{text}\n", "[Events]\n"),
    "list.json": lambda items: json.dumps({"list": [text for _, text in items]}, indent=2),
    "objects.json": lambda items: json.dumps([{"id": key, "text": text} for key, text in items]),
    "array.xml": within(
        android, within('<string-array name="a">{}</string-array>'.format, each("<item>{text}</item>"))
    ),
}
BY_KEY = {
    "a.json": lambda items: json.dumps({f"k{key}": text for key, text in items}, indent=2),
    "a.arb": lambda items: json.dumps({f"k{key}": text for key, text in items}, indent=2),
    "strings.xml": within(android, each('<string name="k{key}">{text}</string>')),
    "a.xlf": within(xliff, each('<trans-unit id="{key}"><source>{text}</source></trans-unit>')),
    "two.xlf": within(xliff2, each('<unit id="{key}"><segment><source>{text}</source></segment></unit>')),
    "a.po": each('msgid "{text}"\nmsgstr ""', "\n\n"),
    "plural.po": each('msgid "k{key}"\nmsgid_plural "{text}"\nmsgstr[0] ""\nmsgstr[1] ""', "\n\n"),
}
# After what a person may add a paragraph, and how that is written.
NOTES = {"a.md": (r"\.\n", "\n{}\n"), "a.html": ("</li>", "<li>{}</li>"), "a.xml": ("</item>", "<own>{}</own>")}


class Story:
    def __init__(self, project, name, seed):
        self.project, self.name, self.chance = project, name, random.Random(seed)
        self.source, self.output = f"{seed}/en/{name}", f"{seed}/de/{name}"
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
        return self.keys[number], number, f"Go {' '.join(self.chance.sample(NOUNS, 3))} s{number}."

    def save(self):
        self.project.write(self.source, (IN_ORDER | BY_KEY)[self.name]([(key, text) for key, _, text in self.items]))

    def change_source(self):
        index, action = self.chance.randrange(len(self.items)), self.chance.choice("ccirm")
        if action == "c":
            self.items[index] = self.new_item(self.items[index][0])
        elif action == "i" or len(self.items) < 3:
            self.items.insert(self.chance.randint(0, len(self.items)), self.new_item())
        elif action == "r":
            del self.items[index]
        else:
            self.items.insert(self.chance.randrange(len(self.items)), self.items.pop(index))
        self.save()

    def tokens(self):
        exists = (self.project.folder / self.output).exists()
        return TOKEN.findall(SET_ASIDE.sub("", self.project.read(self.output))) if exists else []

    def number_of(self, token):
        return self.edits[token] if token[0] == "H" else int(token[1:])

    def edit_output(self):
        if not (tokens := self.tokens()):
            return
        old, new = self.chance.choice(tokens), f"H{next(self.numbers)}"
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
        self.notes.add(note := f"N{next(self.numbers)}.")
        self.project.write(self.output, text[:position] + template.format(note) + text[position:])

    def run(self):
        format_flag = ["--format", "xml"] if self.name == "a.xml" else []
        return self.project.run(str(Path(self.source).parent), "-o", str(Path(self.output).parent), *format_flag)

    def interrupt(self):
        """As a kill does: nothing is saved afterwards."""

        def stop(*_):
            raise KeyboardInterrupt

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Record, "save", lambda _: None)
            steps = [(Record, "announce"), (Path, "replace"), (Record, "settle"), (Summary, "add")]
            patch.setattr(*self.chance.choice(steps), stop)
            self.run()
        self.was_interrupted = True

    def run_and_check(self):
        numbers = [number for _, number, _ in self.items]
        wanted = {token for token in self.tokens() if token[0] == "H" and self.edits[token] in numbers}
        result = self.run()
        assert result.status == 0, result.said

        tokens = self.tokens()
        found = [self.number_of(token) for token in tokens]
        if self.name in IN_ORDER:
            assert found == numbers
        else:  # an entry that the source no longer has stays, as does a PO entry that is like no new one
            assert set(numbers) <= set(found)
            present = {key for key, *_ in self.items}
            assert self.name == "a.po" or len([n for n in found if self.keys[n] in present]) == len(numbers)
        everything = self.project.read(self.output) + self.project.read(
            f"{self.output.partition('/')[0]}/.nmtserve/record.txt"
        )
        assert set(self.edits) <= set(TOKEN.findall(everything))
        assert all(note in everything for note in self.notes)
        if not self.was_interrupted and not self.notes:  # else a text may not be told from its neighbour
            assert wanted <= set(tokens)
            assert {int(n) for text in result.sent for n in re.findall(r"\bs(\d+)", text)} == set(
                numbers
            ) - self.translated
        self.translated, self.was_interrupted = set(numbers), False

        before = self.project.snapshot()
        assert not self.run().sent and self.project.snapshot() == before


@pytest.mark.parametrize("name", IN_ORDER | BY_KEY)
def test_no_edit_is_lost_and_no_translation_outlives_its_source(project, name):
    for seed in range(SEEDS):
        story = Story(project, name, seed)
        steps = [story.change_source] * 3 + [story.edit_output] * 3 + [story.run_and_check] * 2 + [story.interrupt]
        steps += [story.add_note] * (seed % 2)
        for _ in range(STEPS):
            story.chance.choice(steps)()
        story.run_and_check()
