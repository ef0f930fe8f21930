"""How sure of itself a model usually is. The checks measure from there."""

from statistics import median

from msgspec.structs import replace

from nmtserve.config.model import ANY_TARGET, ModelConfig
from nmtserve.models.probe.trial import Sample
from nmtserve.translation.judge.checks import doubt

DOUBT_MARGIN = 0.2  # past this, greedy search gets a beam
# A score is a fault only if it is both this far below the usual one, and this many times as negative.
SCORE_MARGIN = 1
SCORE_FACTOR = 2.5


def with_thresholds(config: ModelConfig, samples: list[Sample]) -> ModelConfig:
    """Return the config with a `lowest_score` and `doubt_thresholds` that suit the samples."""
    usual_score = median(sample.score for sample in samples)
    lowest_score = min(usual_score - SCORE_MARGIN, SCORE_FACTOR * usual_score)

    usual_doubt = median(doubt(sample.score, sample.source.text, sample.target.text) for sample in samples)
    doubt_threshold = usual_doubt + DOUBT_MARGIN
    return replace(
        config, lowest_score=round(lowest_score, 2), doubt_thresholds={ANY_TARGET: round(doubt_threshold, 2)}
    )
