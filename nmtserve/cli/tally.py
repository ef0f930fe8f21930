"""The closing summary of a run over catalogues."""

from dataclasses import dataclass, field


@dataclass
class Tally:
    translated: int = 0
    kept: int = 0
    doubtful: list[str] = field(default_factory=list)

    def add(self, translated: int, kept: int, doubtful: list[str]) -> None:
        self.translated += translated
        self.kept += kept
        self.doubtful += doubtful

    def __str__(self) -> str:
        counts = f"Entries: {self.translated} translated, {self.kept} kept, {len(self.doubtful)} need review."
        return "\n".join([*(f"Needs review: {each}" for each in self.doubtful), counts])
