"""CTranslate2 as a careful user would call it: beam 2, a replica per core, batches sorted by length."""

import json
import os
from pathlib import Path

import ctranslate2
import sentencepiece

SETTINGS = json.loads(os.environ["PEER_SETTINGS"])
TOKENIZER = sentencepiece.SentencePieceProcessor(model_file=str(Path(SETTINGS["weights"], SETTINGS["tokenizer"])))


def source_tokens(text: str) -> list[str]:
    """Return the text's tokens, between T5's task prefix and the end token."""
    return [*TOKENIZER.encode(f"{SETTINGS['task']} {text}", out_type=str), "</s>"]


class PeerEngine:
    """Translates lists of sentences with the benchmark's model."""

    def __init__(self, replicas: int = SETTINGS["replicas"], threads: int = 1) -> None:
        self._translator = ctranslate2.Translator(
            SETTINGS["weights"],
            SETTINGS["device"],
            compute_type=SETTINGS["compute_type"],
            inter_threads=replicas,
            intra_threads=threads,
        )

    def translate(self, texts: list[str]) -> list[str]:
        batch = [source_tokens(text) for text in texts]
        results = self._translator.translate_batch(batch, beam_size=2, max_batch_size=SETTINGS["batch_size"])
        return [TOKENIZER.decode(result.hypotheses[0]) for result in results]
