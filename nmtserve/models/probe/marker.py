"""Which stand-in for protected text a model copies most reliably."""

from nmtserve.models.probe.trial import SENTENCE_COUNT, Trial

CANDIDATES = ("X{}", "__{}__", "%{}", "[{}]")
FIRST_NUMBERS = 4  # a sentence's markers are numbered from 1, 2, 3 or 4, in turn


def choose_marker(trial: Trial) -> str:
    """Return the pattern of the marker that comes back intact most often."""
    intact_counts = {}
    for pattern in dict.fromkeys((trial.config.marker, *CANDIDATES)):  # the default wins a tie
        intact_counts[pattern] = count_intact(trial, pattern)
        if intact_counts[pattern] == SENTENCE_COUNT:
            break
    return max(intact_counts, key=intact_counts.__getitem__)


def count_intact(trial: Trial, pattern: str) -> int:
    """Return in how many translations both of the sentence's markers come back exactly once."""
    sentences = []
    marker_pairs = []
    for index, template in enumerate(trial.templates):
        number = index % FIRST_NUMBERS + 1
        markers = (pattern.format(number), pattern.format(number + 1))
        sentences.append(template.format(*markers))
        marker_pairs.append(markers)

    intact_count = 0
    for sample, markers in zip(trial.translate(sentences), marker_pairs, strict=True):
        if all(sample.target.text.count(marker) == 1 for marker in markers):
            intact_count += 1
    return intact_count
