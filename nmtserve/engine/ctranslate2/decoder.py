"""The one place that calls the CTranslate2 translator."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np

from nmtserve.engine.ctranslate2.threading_record import ThreadingRecord
from nmtserve.engine.device import Device
from nmtserve.engine.jobs import Decoded, Job
from nmtserve.engine.tokenizers.base import UNKNOWN
from nmtserve.engine.vocabulary import read_conventions

RULED_OUT = -1e9  # after a prefix, CTranslate2 fills its beam with hypotheses below this log-probability


class Decoder:
    """Decodes batches of jobs with CTranslate2. Several threads may call it at once."""

    def __init__(self, weights: Path, device: Device, lone_threads: int = 1) -> None:
        """With several `lone_threads`, a second translator is loaded for batches that run alone."""
        load = partial(
            ctranslate2.Translator, str(weights), device.kind, device_index=device.gpu, compute_type=device.compute_type
        )
        # One thread per replica: under load, sentences in parallel are more efficient than a parallel matrix product.
        # The extra replica is the engine's spare; replicas share their weights.
        self._translator = load(inter_threads=device.replicas + 1, intra_threads=1)
        self._threaded_translator = load(intra_threads=lone_threads) if lone_threads > 1 else None
        self._threading = ThreadingRecord(one_thread_step_seconds=math.inf)
        self._conventions = read_conventions(weights)
        self.compute_type: str = self._translator.compute_type

    def warm_up(self, job: Job) -> None:
        """Decode a trial job, and time a step on one thread."""
        self.decode([job])  # a missing cuBLAS shows only at the first translation
        if self._threaded_translator:
            started = time.perf_counter()
            [[decoded]] = self.decode([job])
            self._threading = ThreadingRecord(seconds_per_step(started, job, decoded))
            self.decode([job], alone=True)

    def decode(self, jobs: Sequence[Job], alone: bool = False) -> list[list[Decoded]]:
        """Decode jobs of one search as one batch; blocks, without the GIL. `alone` says that nothing else runs."""
        uses_threads = alone and self._threaded_translator and self._threading.pays_off
        if not uses_threads:
            return self._decode(self._translator, jobs)

        started = time.perf_counter()
        answers = self._decode(self._threaded_translator, jobs)
        is_comparable_to_trial = len(jobs) == 1 and jobs[0].search.beam_size in (None, 1)
        if is_comparable_to_trial:
            [hypotheses] = answers
            self._threading.add(seconds_per_step(started, jobs[0], hypotheses[0]))
        return answers

    def _decode(self, translator: Any, jobs: Sequence[Job]) -> list[list[Decoded]]:
        """Decode a batch under its longest limit. A job that runs past its own is decoded again, under that one."""
        batch_limit = max(job.limit for job in jobs)
        results = translate_batch(translator, jobs, batch_limit)

        answers: dict[Job, list[Decoded]] = {}
        overruns_by_limit: dict[int, list[Job]] = defaultdict(list)
        for job, result in zip(jobs, results, strict=True):
            longest_hypothesis = max(map(len, result.hypotheses))
            if longest_hypothesis > job.limit and job.limit < batch_limit:
                overruns_by_limit[job.limit].append(job)
            else:
                answers[job] = self._read_hypotheses(job, result)

        for overruns in overruns_by_limit.values():
            answers.update(zip(overruns, self._decode(translator, overruns), strict=True))
        return [answers[job] for job in jobs]

    def _read_hypotheses(self, job: Job, result: Any) -> list[Decoded]:
        """Convert CTranslate2's TranslationResult into the hypotheses that the job asks for."""
        hypotheses: list[Decoded] = []
        for index, tokens in enumerate(result.hypotheses[: job.search.hypotheses]):
            # CTranslate2's score is normalized by the length.
            log_probability = result.scores[index] * len(tokens) ** job.search.length_penalty
            if hypotheses and log_probability < RULED_OUT:
                break
            chosen_tokens = max(len(tokens) - len(job.prefix), 1)
            finished = tokens[-1:] == [self._conventions.eos_token]
            text_tokens = tokens[:-1] if finished else tokens
            pieces = [UNKNOWN if token == self._conventions.unk_token else token for token in text_tokens]
            attention = None
            if job.wants_attention:
                attention = np.array(result.attention[index], np.float32).astype(np.float16)
            hypotheses.append(Decoded(pieces, log_probability, chosen_tokens, finished, attention))
        return hypotheses


def translate_batch(translator: Any, jobs: Sequence[Job], limit: int) -> Any:
    """Call CTranslate2 for jobs of one search, and return its TranslationResult for each."""
    search = jobs[0].search
    beam_size = search.beam_size or 1
    sources = [job.source for job in jobs]
    prefixes = None
    if any(job.prefix for job in jobs):
        prefixes = [job.prefix or None for job in jobs]
    return translator.translate_batch(
        sources,
        prefixes,
        beam_size=beam_size,
        num_hypotheses=beam_size,  # all of them, to see how far the search went
        length_penalty=search.length_penalty,
        repetition_penalty=search.repetition_penalty,
        no_repeat_ngram_size=search.no_repeat_ngram_size,
        max_input_length=0,  # its default cuts the source without telling
        max_decoding_length=limit,
        return_end_token=True,
        return_scores=True,
        return_attention=any(job.wants_attention for job in jobs),
    )


def seconds_per_step(started: float, job: Job, decoded: Decoded) -> float:
    """Return the mean time of a step, for a decode that began at `started` and has just ended."""
    steps = len(job.prefix) + decoded.chosen_tokens
    return (time.perf_counter() - started) / steps
