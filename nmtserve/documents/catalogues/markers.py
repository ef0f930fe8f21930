"""Tells a catalogue's access keys from the underscores and ampersands in names."""

from functools import cached_property

import regex

from nmtserve.messages.access_keys import find_key


class Markers:
    def __init__(self) -> None:
        self.texts: list[str] = []  # all of the source
        self.declared = ""

    def marker_of(self, text: str) -> str | None:
        for marker in self._in_use:
            if found := find_key(text, marker):
                word = (found["head"] or "") + (found["tail"] or "")
                is_word = word.istitle() or ((not found["tail"] or not word.isupper()) and word.lower() in self._words)
                if not found["head"] or is_word:
                    return marker
        return None

    @cached_property
    def _in_use(self) -> list[str]:
        """One `_Open` shows it, but not one `_id`."""

        def evidence(text: str, marker: str) -> int:
            if not (found := find_key(text, marker)):
                return 0
            if found["head"]:
                return int((found["head"] + found["tail"]).istitle()) * 2
            return 3 if marker == "&" or not found["key"].islower() else 1

        return [m for m in "_&" if m == self.declared or sum(evidence(text, m) for text in self.texts) >= 3]

    @cached_property
    def _words(self) -> set[str]:
        return set(regex.findall(r"\w+", " ".join(self.texts).lower()))
