"""How large a batch fits on a GPU."""

from nmtserve.engine.model_file import ModelFile

FEWEST_TOKENS = 256
MOST_TOKENS = 16384
USABLE_SHARE = 0.5  # other models may follow, and the estimate is rough
CACHED_POSITIONS = 6  # for each source token: itself, and 2.5 target tokens, which are copied at each step
SHORT_SENTENCE = 8  # tokens that share one row of logits
FEED_FORWARD_COPIES = 4  # of the widest layer's output, held at once
LOGITS_COPIES = 3


def batch_tokens_for(model: ModelFile, compute_type: str, free_bytes: int, batches: int) -> int:
    """Return the budget for each of that many batches at once, in padded source tokens times the beam."""
    batch_bytes = USABLE_SHARE * free_bytes / batches
    tokens = int(batch_bytes / max(bytes_per_token(model, compute_type), 1))
    return max(FEWEST_TOKENS, min(MOST_TOKENS, tokens))


def bytes_per_token(model: ModelFile, compute_type: str) -> int:
    """Estimate the memory that one source token takes while it is decoded."""
    kv_cache = CACHED_POSITIONS * sum(output_widths(model, "/attention/linear_1/weight"))
    feed_forward = FEED_FORWARD_COPIES * max(output_widths(model, "/ffn/linear_0/weight"), default=0)
    logits = LOGITS_COPIES * sum(output_widths(model, "/projection/weight")) // SHORT_SENTENCE
    bytes_per_number = 2 if compute_type.endswith("float16") else 4
    return (kv_cache + feed_forward + logits) * bytes_per_number


def output_widths(model: ModelFile, name_ending: str) -> list[int]:
    """Return the number of outputs of each matrix whose name ends so."""
    return [variable.shape[0] for name, variable in model.variables.items() if name.endswith(name_ending)]
