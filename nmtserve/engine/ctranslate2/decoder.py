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
    def __init__(self, weights: Path, device: Device, lone_threads: int = 1) -> None:
        load = partial(
            ctranslate2.Translator, str(weights), device.kind, device_index=device.gpu, compute_type=device.compute_type
        )
        # One thread per replica: under load, sentences in parallel are more efficient than a parallel matrix product.
        # The extra replica is the engine's spare; replicas share their weights.
        self._translator = load(inter_threads=device.replicas + 1, intra_threads=1)
        self._threaded = load(intra_threads=lone_threads) if lone_threads > 1 else None
        self._threading = ThreadingRecord(math.inf)
        self.compute_type: str = self._translator.compute_type
        self._special = read_conventions(weights)

    def warm_up(self, job: Job) -> None:
        """A missing cuBLAS shows only at the first translation. This also times a step on one thread."""
        self.decode([job])
        if self._threaded:
            started = time.perf_counter()
            [[decoded]] = self.decode([job])
            self._threading = ThreadingRecord(step_seconds(started, job, decoded))
            self.decode([job], alone=True)

    def decode(self, jobs: Sequence[Job], alone: bool = False) -> list[list[Decoded]]:
        """Decode jobs of one search as one batch; blocks, without the GIL. `alone` says that nothing else runs."""
        if not (alone and self._threaded and self._threading.pays_off):
            return self._decode(self._translator, jobs)
        started = time.perf_counter()
        decoded = self._decode(self._threaded, jobs)
        if len(jobs) == 1 and jobs[0].search.beam_size in (None, 1):
            self._threading.add(step_seconds(started, jobs[0], decoded[0][0]))
        return decoded

    def _decode(self, translator: Any, jobs: Sequence[Job]) -> list[list[Decoded]]:
        """A batch has one limit, its longest. A job that runs past its own is decoded again, under that one."""
        search, beam, longest = jobs[0].search, jobs[0].search.beam_size or 1, max(job.limit for job in jobs)
        results = translator.translate_batch(
            [job.source for job in jobs],
            [job.prefix or None for job in jobs] if any(job.prefix for job in jobs) else None,
            beam_size=beam,
            num_hypotheses=beam,  # all of them, to see how far the search went
            length_penalty=search.length_penalty,
            repetition_penalty=search.repetition_penalty,
            no_repeat_ngram_size=search.no_repeat_ngram_size,
            max_input_length=0,  # its default cuts the source without telling
            max_decoding_length=longest,
            return_end_token=True,
            return_scores=True,
            return_attention=any(job.wants_attention for job in jobs),
        )
        decoded, overrun = {}, defaultdict(list)
        for job, result in zip(jobs, results, strict=True):
            if max(map(len, result.hypotheses)) > job.limit and job.limit < longest:
                overrun[job.limit].append(job)
            else:
                decoded[job] = self._read(job, result)
        for again in overrun.values():
            decoded.update(zip(again, self._decode(translator, again), strict=True))
        return [decoded[job] for job in jobs]

    def _read(self, job: Job, result: Any) -> list[Decoded]:
        decoded: list[Decoded] = []
        for index, tokens in enumerate(result.hypotheses[: job.search.hypotheses]):
            log_probability = result.scores[index] * len(tokens) ** job.search.length_penalty
            if decoded and log_probability < RULED_OUT:
                break
            finished = tokens[-1:] == [self._special.eos_token]
            pieces = tokens[:-1] if finished else tokens
            decoded.append(
                Decoded(
                    [UNKNOWN if piece == self._special.unk_token else piece for piece in pieces],
                    log_probability,
                    max(len(tokens) - len(job.prefix), 1),
                    finished,
                    np.array(result.attention[index], np.float32).astype(np.float16) if job.wants_attention else None,
                )
            )
        return decoded


def step_seconds(started: float, job: Job, decoded: Decoded) -> float:
    return (time.perf_counter() - started) / (len(job.prefix) + decoded.chosen_tokens)
