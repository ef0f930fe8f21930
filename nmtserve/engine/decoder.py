"""The one place that calls the CTranslate2 translator."""

import json
import math
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import ctranslate2
import numpy as np
from numpy.typing import NDArray

from nmtserve.engine.device import Device
from nmtserve.engine.threading_record import ThreadingRecord
from nmtserve.engine.tokenizers.base import UNKNOWN

WARM_UP_STEPS = 6


class Search(NamedTuple):
    """Decoding options. CTranslate2 applies them per call, so only equal searches share a batch."""

    beam_size: int = 1
    hypotheses: int = 1
    length_penalty: float = 1.0
    repetition_penalty: float = 1.0
    no_repeat_ngram_size: int = 0
    alternatives: bool = False


class Job(NamedTuple):
    source: tuple[str, ...]
    prefix: tuple[str, ...]
    limit: int  # target tokens, prefix included
    search: Search = Search()


class Decoded(NamedTuple):
    pieces: list[str]  # prefix included, end token left out
    log_probability: float  # summed over the tokens that the model chose
    chosen_tokens: int
    finished: bool
    attention: NDArray[np.float16]  # a row per piece, and one for the end token; a column per source token


class Decoder:
    def __init__(self, weights: Path, device: Device) -> None:
        load = partial(
            ctranslate2.Translator, str(weights), device.kind, device_index=device.gpu, compute_type=device.compute_type
        )
        # One thread per replica: under load, sentences in parallel are more efficient than a parallel matrix product.
        # The extra replica is the pool's spare; replicas share their weights.
        self._translator = load(inter_threads=device.replicas + 1, intra_threads=1)
        self._threaded = load(intra_threads=device.lone_threads) if device.lone_threads > 1 else None
        self._threading = ThreadingRecord(math.inf)
        self.compute_type: str = self._translator.compute_type
        special_file = weights / "config.json"  # CTranslate2's own; models from before its version 3 have none
        special = json.loads(special_file.read_bytes()) if special_file.exists() else {}
        self._end_token = special.get("eos_token", "</s>")
        self._unknown_token = special.get("unk_token", "<unk>")

    def warm_up(self, source: tuple[str, ...], prefix: tuple[str, ...]) -> None:
        """A missing cuBLAS shows only at the first translation. This also times a step on one thread."""
        job = Job(source, prefix, len(prefix) + WARM_UP_STEPS)
        self.decode([job])
        if self._threaded:
            started = time.perf_counter()
            [[decoded]] = self.decode([job])
            self._threading = ThreadingRecord((time.perf_counter() - started) / len(decoded.attention))
            self.decode([job], alone=True)

    def decode(self, jobs: Sequence[Job], alone: bool = False) -> list[list[Decoded]]:
        """Decode jobs of one search as one batch; blocks, without the GIL. `alone` says that nothing else runs."""
        if not (alone and self._threaded and self._threading.pays_off):
            return self._decode(self._translator, jobs)
        started = time.perf_counter()
        decoded = self._decode(self._threaded, jobs)
        if len(jobs) == 1 and jobs[0].search == Search():
            self._threading.add((time.perf_counter() - started) / len(decoded[0][0].attention))
        return decoded

    def _decode(self, translator: Any, jobs: Sequence[Job]) -> list[list[Decoded]]:
        search = jobs[0].search
        results = translator.translate_batch(
            [job.source for job in jobs],
            [job.prefix or None for job in jobs] if any(job.prefix for job in jobs) else None,
            beam_size=search.beam_size,
            num_hypotheses=search.hypotheses,
            length_penalty=search.length_penalty,
            repetition_penalty=search.repetition_penalty,
            no_repeat_ngram_size=search.no_repeat_ngram_size,
            return_alternatives=search.alternatives,
            max_input_length=0,  # its default cuts the source without telling
            max_decoding_length=max(job.limit for job in jobs),
            return_end_token=True,
            return_scores=True,
            return_attention=True,
        )
        return [self._read(job, result) for job, result in zip(jobs, results, strict=True)]

    def _read(self, job: Job, result: Any) -> list[Decoded]:
        decoded = []
        for tokens, score, attention in zip(result.hypotheses, result.scores, result.attention, strict=True):
            # A job ends at its own limit, whatever its batch mates were allowed.
            kept = tokens[: job.limit]
            finished = kept[-1:] == [self._end_token]
            pieces = kept[:-1] if finished else kept
            if job.search.alternatives:
                total = self._score(job, pieces)  # their own scores mix two scales
            else:
                total = score * len(tokens) ** job.search.length_penalty
            decoded.append(
                Decoded(
                    [UNKNOWN if piece == self._unknown_token else piece for piece in pieces],
                    total,
                    max(len(tokens) - len(job.prefix), 1),
                    finished,
                    np.array(attention[: job.limit], dtype=np.float32).astype(np.float16),
                )
            )
        return decoded

    def _score(self, job: Job, pieces: list[str]) -> float:
        [scored] = self._translator.score_batch([job.source], [pieces], max_input_length=0)
        return float(sum(scored.log_probs[len(job.prefix) :]))
