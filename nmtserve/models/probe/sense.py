"""Whether what a model writes can be translations at all. With a wrong tensor it writes nonsense, and nothing fails."""

import math
from collections import Counter
from pathlib import Path

from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.model_file import ModelFile
from nmtserve.models.probe.trial import Sample, Trial
from nmtserve.translation.judge.checks import comparable_length, text_faults

TOY_WEIGHTS = 1_000_000  # so small a model is made to test a pipeline, and nobody expects it to translate
NONSENSE_SHARE = 0.75  # of the samples; a poor model, or one that is given a foreign language, fails some
LOWEST_SCORE = -3.0  # even on a foreign language, a poor model stays near -2
SHORTEST = 0.3  # of the source's size
CHARACTERS_SHOWN = 80


def check_sense(trial: Trial, samples: list[Sample]) -> None:
    """Refuse a model that made nonsense of most samples."""
    if count_weights(trial.weights) < TOY_WEIGHTS:
        return

    languages = (trial.config.source, trial.config.target)
    # No two sources are equal, so no two translations should be.
    occurrences = Counter(sample.target.text for sample in samples)
    nonsense = [sample for sample in samples if is_nonsense(sample, languages) or occurrences[sample.target.text] > 1]
    if len(nonsense) >= NONSENSE_SHARE * len(samples):
        source = nonsense[0].source.text
        target = nonsense[0].target.text[:CHARACTERS_SHOWN]
        raise InvalidInput(
            f"The model writes nonsense, so its weights are damaged or do not belong together: {source!r} became "
            f"{target!r}. To add it anyway, give --allow-nonsense."
        )


def count_weights(weights: Path) -> int:
    variables = set(ModelFile(weights).variables.values())  # a tied one has several names
    return sum(math.prod(variable.shape) for variable in variables)


def is_nonsense(sample: Sample, languages: tuple[str, str]) -> bool:
    source = sample.source.text
    target = sample.target.text
    if (
        not sample.finished
        or sample.score < LOWEST_SCORE
        or comparable_length(target) < SHORTEST * comparable_length(source)
    ):
        return True
    return "looping" in text_faults(source, target, languages)
