"""Which stand-in for protected text a model copies most reliably."""

from nmtserve.models.probe.trial import SENTENCES, Trial

CANDIDATES = ("X{}", "__{}__", "%{}", "[{}]")


def choose_marker(trial: Trial) -> str:
    counts = {}
    for marker in dict.fromkeys((trial.config.marker, *CANDIDATES)):  # the default wins a tie
        counts[marker] = count_intact(trial, marker)
        if counts[marker] == SENTENCES:
            break
    return max(counts, key=counts.__getitem__)


def count_intact(trial: Trial, marker: str) -> int:
    """In how many translations both of the sentence's markers come back exactly once."""
    pairs = [(marker.format(n % 4 + 1), marker.format(n % 4 + 2)) for n in range(SENTENCES)]
    results = trial.translate([template.format(*pair) for template, pair in zip(trial.templates, pairs, strict=True)])
    return sum(
        all(sample.target.text.count(one) == 1 for one in pair) for sample, pair in zip(results, pairs, strict=True)
    )
