"""The command in a folder of its own, with a translator that needs no model."""

import re
from typing import NamedTuple

from click.testing import CliRunner

from nmtserve.cli.main import main
from nmtserve.client import Client
from nmtserve.contract.replies import Hypothesis, SentenceWarning

WORDS = re.compile(r"\b(?:s\d+|doors?|windows?|roofs?|walls?|odd)\b")


class Run(NamedTuple):
    status: int
    said: str
    sent: list[str]


class Project:
    """Its translator puts some words in capitals, and warns about "odd"."""

    def __init__(self, folder, monkeypatch):
        self.folder = folder
        self.during_request = lambda: None
        self._sent = []
        monkeypatch.chdir(folder)
        monkeypatch.setattr(Client, "translate", lambda _, sources, config: self._translate(sources))

    def _translate(self, sources):
        self.during_request()
        self._sent += [source["text"] for source in sources]
        return [
            Hypothesis(
                WORDS.sub(lambda word: word[0].upper(), source["text"]),
                0,
                warnings=[SentenceWarning("too_short", (0, 0))] * ("odd" in source["text"]),
            )
            for source in sources
        ]

    def run(self, *arguments):
        self._sent = []
        result = CliRunner().invoke(main, ["translate", "--to", "de", *arguments], catch_exceptions=False)
        return Run(result.exit_code, result.output, self._sent)

    def write(self, name, text):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())

    def read(self, name):
        return (self.folder / name).read_bytes().decode()

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new, 1))

    @property
    def record(self):
        return self.read(".nmtserve/record.txt")

    def snapshot(self):
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}
