"""Whether a model's vocabulary and its SentencePiece file belong together."""

from pathlib import Path

from nmtserve.config.model import SentencePiece
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.tokenizers.sentencepiece import SentencePieceTokenizer
from nmtserve.models.probe.trial import Trial

LEAST_SHARE = 0.8  # a vocabulary may lack the pieces that its training data had none of


def check_coverage(trial: Trial) -> None:
    """With another model's file, a model reads and writes unknown tokens, and nothing fails."""
    codec = trial.codec
    for files in (operator for operator in trial.config.preprocess if isinstance(operator, SentencePiece)):
        if files.source != files.target:
            check_share("source", trial.weights / files.source, {*codec.source_vocabulary.ids})
            check_share("target", trial.weights / files.target, {*codec.target_vocabulary.ids})
        elif not reads_its_language(trial):  # else it was cut down to a few languages on purpose
            check_share(
                "shared", trial.weights / files.source, {*codec.source_vocabulary.ids, *codec.target_vocabulary.ids}
            )


def reads_its_language(trial: Trial) -> bool:
    pieces = trial.codec.source.encode(" ".join(trial.templates).replace("{}", "")).pieces
    return trial.is_native and len(trial.codec.source_vocabulary.lacks(pieces)) <= 0.01 * len(pieces)


def check_share(side: str, file: Path, vocabulary: set[str]) -> None:
    pieces = SentencePieceTokenizer(file).pieces()
    if (share := sum(map(vocabulary.__contains__, pieces)) / len(pieces)) < LEAST_SHARE:
        raise InvalidInput(
            f"The vocabulary has only {share:.0%} of the pieces of the {side} SentencePiece file, "
            "so the two are not of one model."
        )
