"""Two translations in a row, presented as one."""

from collections.abc import Mapping
from typing import Any

from nmtserve.contract.replies import Hypothesis, Link, SentenceWarning


def first_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """Only the best translation into the pivot goes on."""
    return {key: value for key, value in config.items() if key != "n_best"}


def second_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """The first leg has put the glossary's terms in, so the second must leave them as they are."""
    if not config.get("glossary"):
        return dict(config)
    return {**config, "glossary": {term: term for term in config["glossary"].values()}}


def compose(source: str, first: Hypothesis, second: Hypothesis) -> Hypothesis:
    align = None
    if first.align is not None and second.align is not None:
        origins = {link.tgt[0].id: link.src for link in first.align}
        align = []
        for link in second.align:
            words = {word.id: word for pivot_word in link.src for word in origins.get(pivot_word.id, ())}
            if words:
                align.append(Link(link.tgt, [words[index] for index in sorted(words)]))
    # The second leg's ranges are in the pivot text, which the client never sees.
    late = [SentenceWarning(kind, (0, len(source) - 1)) for kind in dict.fromkeys(w.kind for w in second.warnings)]
    return Hypothesis(second.text, round((first.score + second.score) / 2, 5), align, first.warnings + late)
