"""How large a batch fits on a GPU."""

from nmtserve.engine.model_file import ModelFile

FEWEST_TOKENS, MOST_TOKENS = 256, 16384
USABLE_SHARE = 0.5  # other models may follow, and the estimate is rough
CACHED_POSITIONS = 6  # for each source token: itself, and 2.5 target tokens, which are copied at each step
SHORT_SENTENCE = 8  # tokens that share one row of logits


def batch_tokens_for(model: ModelFile, compute_type: str, free_bytes: int, batches: int) -> int:
    """Padded source tokens times the beam, for each of that many batches at once."""

    def outputs(ending: str) -> list[int]:
        return [variable.shape[0] for name, variable in model.variables.items() if name.endswith(ending)]

    keys_and_values = CACHED_POSITIONS * sum(outputs("/attention/linear_1/weight"))
    feed_forward = 4 * max(outputs("/ffn/linear_0/weight"), default=0)
    logits = 3 * sum(outputs("/projection/weight")) // SHORT_SENTENCE
    token_bytes = (keys_and_values + feed_forward + logits) * (2 if compute_type.endswith("float16") else 4)
    return max(FEWEST_TOKENS, min(MOST_TOKENS, int(USABLE_SHARE * free_bytes / batches / max(token_bytes, 1))))
