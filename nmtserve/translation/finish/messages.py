"""Puts a message together from the translations of its variants."""

from collections.abc import Iterator, Sequence

from nmtserve.messages.message import ParsedMessage
from nmtserve.messages.phrase import TranslatedText
from nmtserve.text.words import Range
from nmtserve.translation.finish.finished import BlockHypothesis, FinishedBlock
from nmtserve.translation.sentence import best_combinations


def message_hypotheses(
    message: ParsedMessage, variant_blocks: Sequence[Sequence[FinishedBlock]], place: Range, n_best: int
) -> list[BlockHypothesis]:
    """Return a message's distinct hypotheses, best first. Each warning is about all of its place."""
    variants = [
        list(variant_hypotheses(variant, blocks, n_best))
        for variant, blocks in zip(message.variants, variant_blocks, strict=True)
    ]
    by_text: dict[str, BlockHypothesis] = {}
    # A variant that is not chosen changes nothing, so there are more combinations than hypotheses.
    for combination in best_combinations(variants, 2 * n_best - 1):
        translations = [TranslatedText(part.text, [fault for fault, _ in part.warnings]) for part in combination]
        written = message.written(translations)
        hypothesis = scored_as(written.text, [combination[index] for index in written.chosen_variants])
        hypothesis.warnings = [(fault, place) for fault in dict.fromkeys(written.faults)]
        by_text.setdefault(written.text, hypothesis)
    return list(by_text.values())[:n_best]


def variant_hypotheses(variant: str, blocks: Sequence[FinishedBlock], n_best: int) -> Iterator[BlockHypothesis]:
    """Yield the variant with translations in place of its blocks."""
    for combination in best_combinations([block.hypotheses for block in blocks], n_best):
        texts = []
        position = 0
        for block, hypothesis in zip(blocks, combination, strict=True):
            texts += [variant[position : block.start], hypothesis.text]
            position = block.end
        texts.append(variant[position:])
        whole = scored_as("".join(texts), combination)
        whole.warnings = [warning for hypothesis in combination for warning in hypothesis.warnings]
        yield whole


def scored_as(text: str, parts: Sequence[BlockHypothesis]) -> BlockHypothesis:
    log_probability = sum(part.log_probability for part in parts)
    return BlockHypothesis(text, log_probability, tokens=sum(part.tokens for part in parts))
