"""How sure of itself a model usually is. The checks measure from there."""

from statistics import median
from typing import Any

from nmtserve.config.model import ANY_TARGET
from nmtserve.models.probe.trial import Sample
from nmtserve.translation.judge.checks import doubt

DOUBT_MARGIN = 0.2  # past this, greedy search gets a beam


def choose_thresholds(samples: list[Sample]) -> dict[str, Any]:
    """As fields of the config."""
    usual = median(each.score for each in samples)
    usual_doubt = median(doubt(each.score, each.source.text, each.target.text) for each in samples)
    return {
        "lowest_score": round(min(usual - 1, 2.5 * usual), 2),
        "doubt_thresholds": {ANY_TARGET: round(usual_doubt + DOUBT_MARGIN, 2)},
    }
