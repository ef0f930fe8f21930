"""Whether a model's vocabulary and its SentencePiece file belong together."""

from pathlib import Path

from nmtserve.config.model import SentencePiece
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.tokenizers.sentencepiece import SentencePieceTokenizer
from nmtserve.models.probe.trial import Trial

LEAST_SHARE = 0.8  # a vocabulary may lack the pieces that its training data had none of
MOST_UNKNOWN = 0.01  # of the pieces of a text in the model's own language


def check_coverage(trial: Trial) -> None:
    """Refuse a SentencePiece file of another model: it would give unknown tokens, and nothing would fail."""
    source_tokens = set(trial.codec.source_vocabulary.ids)
    target_tokens = set(trial.codec.target_vocabulary.ids)
    for operator in trial.config.preprocess:
        if not isinstance(operator, SentencePiece):
            continue
        if operator.source != operator.target:
            check_share("source", trial.weights / operator.source, source_tokens)
            check_share("target", trial.weights / operator.target, target_tokens)
        elif not reads_its_language(trial):  # else it was cut down to a few languages on purpose
            check_share("shared", trial.weights / operator.source, source_tokens | target_tokens)


def reads_its_language(trial: Trial) -> bool:
    """Tell whether the vocabulary has nearly all pieces of a text in the model's source language."""
    text = " ".join(trial.templates).replace("{}", "")
    pieces = trial.codec.source.encode(text).pieces
    unknown = trial.codec.source_vocabulary.missing_tokens(pieces)
    return trial.has_native_sentences and len(unknown) <= MOST_UNKNOWN * len(pieces)


def check_share(side: str, file: Path, vocabulary: set[str]) -> None:
    pieces = SentencePieceTokenizer(file).pieces()
    share = sum(1 for piece in pieces if piece in vocabulary) / len(pieces)
    if share < LEAST_SHARE:
        raise InvalidInput(
            f"The vocabulary has only {share:.0%} of the pieces of the {side} SentencePiece file, "
            "so the two are not of one model."
        )
