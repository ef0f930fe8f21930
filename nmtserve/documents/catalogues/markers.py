"""Tells a catalogue's access keys from the underscores and ampersands in names."""

from functools import cached_property

import regex

from nmtserve.messages.access_keys import MARKERS, find_key

# How strongly one string shows that the catalogue uses a marker. It does if they add up to CERTAIN.
CERTAIN = 3  # _Open, &open
LIKELY = 2  # Pr_eferences
POSSIBLE = 1  # _id


class Markers:
    """The markers that a catalogue uses, judged by all of its strings."""

    def __init__(self) -> None:
        self.texts: list[str] = []  # all of the source
        self.declared = ""  # by the file's header

    def marker_of(self, text: str) -> str | None:
        """Return the marker of the text's access key, if it has one."""
        for marker in self._in_use:
            key = find_key(text, marker)
            if key and (not key["head"] or self._is_word(key["head"] + key["tail"])):
                return marker
        return None

    def _is_word(self, joined: str) -> bool:
        """Return whether the letters around a marker are a word, as in E_xit, and no name such as user_id."""
        return joined.istitle() or (not joined.isupper() and joined.lower() in self._words)

    @cached_property
    def _in_use(self) -> list[str]:
        return [marker for marker in MARKERS if marker == self.declared or self._is_evident(marker)]

    def _is_evident(self, marker: str) -> bool:
        return sum(evidence(text, marker) for text in self.texts) >= CERTAIN

    @cached_property
    def _words(self) -> set[str]:
        return set(regex.findall(r"\w+", " ".join(self.texts).lower()))


def evidence(text: str, marker: str) -> int:
    key = find_key(text, marker)
    if not key:
        return 0
    if key["head"]:
        return LIKELY if (key["head"] + key["tail"]).istitle() else 0
    return POSSIBLE if marker == "_" and key["key"].islower() else CERTAIN
