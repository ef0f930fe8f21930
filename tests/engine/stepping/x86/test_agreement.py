"""The x86 network computes what CTranslate2 computes, within the noise of int8.

That noise is measured: it is how far CTranslate2 in int8 is from itself in float32, on the same stored weights.
"""

import struct

import ctranslate2
import numpy as np
import pytest

from benchmarks.random_models import random_spec, save
from nmtserve.engine.ctranslate2.decoder import Decoder
from nmtserve.engine.device import Device
from nmtserve.engine.jobs import Job, Search
from nmtserve.engine.model_file import TYPES, ModelFile
from nmtserve.engine.tokenizers.base import UNKNOWN
from nmtserve.engine.vocabulary import read_vocabularies
from tests.engine.stepping import models
from tests.engine.stepping.decoding import ManualBatch, load
from tests.engine.stepping.models import english, random_sources


def check_agreement(weights, sources, limit=24, max_length=160):
    """Check that our scores and attention are about as close to float32 as CTranslate2's are in int8."""
    ours = ManualBatch(load(weights, max_length))
    exact, rounded = (Decoder(weights, Device("cpu", 0, kind, 1)) for kind in ("float32", "int8"))
    scorers = [ctranslate2.Translator(str(weights), compute_type=kind) for kind in ("float32", "int8")]
    score_errors = []
    attention_errors = []
    for source in sources:
        [whole] = ours.decode(Job(source, (), limit))
        # Some starts of that output are forced, and each one's four likeliest next tokens are scored.
        for length in range(1, len(whole.pieces), 1 + limit // 12):
            prefix = tuple(whole.pieces[:length])
            for decoded in ours.decode(Job(source, prefix, length + 1, Search(4, 4))):
                pieces = ["<unk>" if piece == UNKNOWN else piece for piece in decoded.pieces]
                truth, theirs = (scorer.score_batch([source], [pieces])[0].log_probs[length] for scorer in scorers)
                score_errors.append((decoded.log_probability - truth, theirs - truth))
        # The attention of tokens that it chose one at a time, against that of the same tokens forced.
        forced = Job(source, tuple(whole.pieces), len(whole.pieces) + 1)
        rows = len(whole.attention)
        truth, theirs = (decoder.decode([forced])[0][0].attention[:rows] for decoder in (exact, rounded))
        attention_errors += zip((whole.attention - truth).ravel(), (theirs - truth).ravel(), strict=True)
    for errors, floor in ((score_errors, 0.005), (attention_errors, 0.0003)):
        our_error, their_error = np.abs(np.array(errors, float)).mean(axis=0)
        print(f"{len(errors)} values: ours are {our_error:.5f} off, CTranslate2's {their_error:.5f}")
        assert len(errors) > 30
        assert our_error < 2 * their_error + floor


@pytest.mark.parametrize("family", models.FAMILIES)
def test_tiny_checkpoints(family, tmp_path):
    weights = models.tiny_checkpoint(family, tmp_path)
    check_agreement(weights, random_sources(weights, end=["</s>"]))


@pytest.mark.parametrize("shape", models.SHAPES)
def test_awkward_shapes(shape, tmp_path):
    check_agreement(models.awkward_shape(shape, tmp_path), random_sources(tmp_path))


def test_marians_own_format(tmp_path):
    check_agreement(models.marians_own_format(tmp_path), random_sources(tmp_path))


def test_an_argos_model_from_ctranslate2_1(tmp_path):
    """Its settings hold for both stacks, it has no config.json, and its vocabularies are text files."""
    file = ModelFile(save(random_spec(positions=200, end_bias=0), tmp_path))
    variables = {name.replace("embeddings_0", "embeddings"): file.read(name).copy() for name in file.variables}
    variables = {name: value for name, value in variables.items() if value.ndim}
    variables |= {"num_heads": np.int8(3), "with_source_eos": np.int8(1), "with_target_bos": np.int8(0)}
    variables["encoder/embeddings/multiply_by_sqrt_depth"] = np.int8(0)

    def text(name):
        return struct.pack("<H", len(name) + 1) + name.encode() + b"\0"

    parts = [struct.pack("<I", 4), text("TransformerSpec"), struct.pack("<II", 3, len(variables))]
    for name, value in variables.items():
        header = value.ndim, *value.shape, TYPES.index(value.dtype), value.nbytes
        parts += [text(name), struct.pack(f"<B{value.ndim}IBI", *header), value.tobytes()]
    file.path.write_bytes(b"".join([*parts, struct.pack("<I", 0)]))
    for side, vocabulary in zip(("source", "target"), read_vocabularies(tmp_path), strict=True):
        (tmp_path / f"{side}_vocabulary.txt").write_bytes(
            "".join(f"{token}\r\n" for token in vocabulary.tokens).encode()
        )
    for leftover in tmp_path.glob("*.json"):
        leftover.unlink()
    check_agreement(tmp_path, random_sources(tmp_path))


def test_real_t5(starter_weights):
    check_agreement(starter_weights, english(starter_weights), limit=40)


def test_real_flan_t5(tmp_path):
    weights = models.real_flan_t5(tmp_path)
    check_agreement(weights, english(weights), limit=40)


@pytest.mark.parametrize("penalty", [{"repetition_penalty": 1.7}, *({"no_repeat_ngram_size": n} for n in (1, 2, 3))])
def test_penalties(penalty, tmp_path):
    """With so few tokens, a beam shows the log-probability of decoded."""
    save(random_spec(targets=16), tmp_path)
    ours = ManualBatch(load(tmp_path))
    theirs = Decoder(tmp_path, Device("cpu", 0, "float32", 1))
    plain = Job(("s1", "s2"), tuple(f"t{n}" for n in (1, 2, 3, 4, 2, 5, 1, 2, 6, 3, 1, 2)), 13, Search(16, 16))
    penalized = plain._replace(search=Search(16, 16, **penalty))

    def scores(hypotheses):
        return {
            decoded.pieces[-1]: decoded.log_probability
            for decoded in hypotheses
            if not decoded.finished and decoded.log_probability > -50
        }

    expected = pytest.approx(scores(theirs.decode([penalized])[0]), abs=0.25)
    assert scores(ours.decode(penalized)) == expected != scores(ours.decode(plain))
