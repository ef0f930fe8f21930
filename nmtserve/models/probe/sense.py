"""Whether what a model writes can be translations at all. With a wrong tensor it writes nonsense, and nothing fails."""

import math
from collections import Counter

from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.model_file import ModelFile
from nmtserve.models.probe.trial import Sample, Trial
from nmtserve.translation.judge.checks import size, text_faults

TOY_WEIGHTS = 1_000_000  # so small a model is made to test a pipeline, and nobody expects it to translate
NONSENSE_SHARE = 0.75  # of the samples; a poor model, or one that is given a foreign language, fails some
LOWEST_SCORE = -3.0  # even on a foreign language, a poor model stays near -2
SHORTEST = 0.3  # of the source's size


def check_sense(trial: Trial, samples: list[Sample]) -> None:
    variables = set(ModelFile(trial.weights).variables.values())
    if sum(math.prod(variable.shape) for variable in variables) < TOY_WEIGHTS:
        return
    languages = trial.config.source, trial.config.target
    outputs = Counter(sample.target.text for sample in samples)  # no two sources are equal
    nonsense = [sample for sample in samples if is_nonsense(sample, languages) or outputs[sample.target.text] > 1]
    if len(nonsense) >= NONSENSE_SHARE * len(samples):
        source, target = nonsense[0].source.text, nonsense[0].target.text
        raise InvalidInput(
            f"The model writes nonsense, so its weights are damaged or do not belong together: {source!r} became "
            f"{target[:80]!r}. To add it anyway, give --allow-nonsense."
        )


def is_nonsense(sample: Sample, languages: tuple[str, str]) -> bool:
    source, target = sample.source.text, sample.target.text
    if not sample.finished or sample.score < LOWEST_SCORE or size(target) < SHORTEST * size(source):
        return True
    return "looping" in text_faults(source, target, languages)
