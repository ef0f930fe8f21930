"""The wording of what a run lists under "Needs review"."""

import json
from collections.abc import Mapping

from nmtserve.record.facts import Mark, Wording


def review_of(mark: Mark, wording_texts: Mapping[str, str]) -> str:
    """Return why a person should look at the text, or an empty string. The wordings' texts go by their names."""
    reasons = []
    if mark.warnings:
        reasons.append(", ".join(mark.warnings))
    replaced_texts = [quoted(wording_texts[name]) for name in mark.wordings if name in wording_texts]
    if replaced_texts:
        reasons.append(f"its source changed, and it was {' and '.join(replaced_texts)}")
    return "; ".join(reasons)


def review_of_removed(wording: Wording) -> str:
    """Return the notice for a person's text that has left the output with nothing in its place."""
    return f"{wording.place}: its source is gone, and it was {quoted(wording.text)}"


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
