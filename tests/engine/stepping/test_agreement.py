"""The stepping decoder computes what CTranslate2 computes, within the noise of int8.

That noise is measured: it is how far CTranslate2 in int8 is from itself in float32, on the same stored weights.
"""

import random
import struct

import ctranslate2
import numpy as np
import pytest
from ctranslate2.specs import Activation

from benchmarks.random_models import random_spec, save
from nmtserve.engine.ctranslate2.decoder import Decoder
from nmtserve.engine.device import Device
from nmtserve.engine.jobs import Job, Search
from nmtserve.engine.model_file import TYPES, ModelFile
from nmtserve.engine.tokenizers.base import UNKNOWN
from nmtserve.engine.tokenizers.sentencepiece import SentencePieceTokenizer
from nmtserve.engine.vocabulary import read_vocabularies
from tests.engine.jobs import TASK
from tests.engine.stepping.decoding import Alone, load

SENTENCES = (
    "The committee met on Monday and agreed on a new budget for the schools of the town.",
    "Why did nobody tell us that the bridge was closed?",
    "Prices rose by 4.5 percent in March, far more than the central bank had expected, and wages did not follow.",
    "She left.",
)


def check_agreement(weights, sources, limit=24, max_length=160):
    ours = Alone(load(weights, max_length))
    exact, rounded = (Decoder(weights, Device("cpu", 0, kind, 1)) for kind in ("float32", "int8"))
    scorers = [ctranslate2.Translator(str(weights), compute_type=kind) for kind in ("float32", "int8")]
    score_errors, attention_errors = [], []
    for source in sources:
        [whole] = ours.decode(Job(source, (), limit))
        # Some starts of that output are forced, and each one's four likeliest next tokens are scored.
        for length in range(1, len(whole.pieces), 1 + limit // 12):
            prefix = tuple(whole.pieces[:length])
            for decoded in ours.decode(Job(source, prefix, length + 1, Search(4, 4))):
                pieces = ["<unk>" if piece == UNKNOWN else piece for piece in decoded.pieces]
                truth, theirs = (each.score_batch([source], [pieces])[0].log_probs[length] for each in scorers)
                score_errors.append((decoded.log_probability - truth, theirs - truth))
        # The attention of tokens that it chose one at a time, against that of the same tokens forced.
        forced = Job(source, tuple(whole.pieces), len(whole.pieces) + 1)
        truth, theirs = (each.decode([forced])[0][0].attention[: len(whole.attention)] for each in (exact, rounded))
        attention_errors += zip((whole.attention - truth).ravel(), (theirs - truth).ravel(), strict=True)
    for errors, floor in ((score_errors, 0.005), (attention_errors, 0.0003)):
        our_error, their_error = np.abs(np.array(errors, float)).mean(axis=0)
        print(f"{len(errors)} values: ours are {our_error:.5f} off, CTranslate2's {their_error:.5f}")
        assert len(errors) > 30 and our_error < 2 * their_error + floor


def random_sources(weights, lengths=(1, 5, 17, 64, 130), end=()):
    tokens = [token for token in read_vocabularies(weights)[0].tokens if "<" not in token]
    return [(*random.Random(length).choices(tokens, k=length), "unheard of", *end) for length in lengths]


@pytest.mark.parametrize("family", ["marian", "nllb", "m2m", "mbart", "t5", "madlad"])
def test_tiny_checkpoints(family, tmp_path):
    from nmtserve.models.add import import_model
    from nmtserve.models.choices import Choices
    from tests.models import tiny

    getattr(tiny, family)(tmp_path / "tiny")
    import_model(tmp_path / "tiny", tmp_path / "weights", Choices())
    check_agreement(tmp_path / "weights", random_sources(tmp_path / "weights", end=["</s>"]))


SHAPES = {
    "opennmt-py": ({"positions": 200}, {}),
    "opennmt-tf": ({"alignment_heads": 0}, {"add_source_bos": True, "add_source_eos": True}),
    "post-norm": ({"pre_norm": False, "activation": Activation.GELU, "layernorm_embedding": True}, {}),
    "gated": ({"ffn_glu": True, "rms_norm": True, "activation": Activation.GELUTanh}, {"layer_norm_epsilon": 0.5}),
    "wide heads": ({"width": 260, "heads": 2, "alignment_layer": 1, "alignment_heads": 2}, {}),
    "stored in float16": ({"width": 64, "heads": 1, "inner": 64}, {"quantization": "float16"}),
    "stored in float32": ({"targets": 2049}, {"quantization": "float32", "decoder_start_token": "</s>"}),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_awkward_shapes(shape, tmp_path):
    options, conventions = SHAPES[shape]
    check_agreement(save(random_spec(**options, end_bias=0), tmp_path, **conventions), random_sources(tmp_path))


def test_marians_own_format(tmp_path):
    spec = random_spec(pre_norm=False, activation=Activation.SWISH, positions=200, end_bias=0)
    spec.decoder.start_from_zero_embedding, spec.decoder.scale_embeddings = True, 3.0
    check_agreement(save(spec, tmp_path, add_source_eos=True), random_sources(tmp_path))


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


def english(weights):
    tokenizer = SentencePieceTokenizer(weights / "shared.spm")
    return [(*TASK, *tokenizer.encode(sentence).pieces, "</s>") for sentence in SENTENCES]


def test_real_t5(starter_weights):
    check_agreement(starter_weights, english(starter_weights), limit=40)


def test_real_flan_t5(tmp_path):
    from nmtserve.models.add import import_model
    from nmtserve.models.choices import Choices
    from nmtserve.models.hub import download

    import_model(download("google/flan-t5-small", None), tmp_path / "weights", Choices())
    check_agreement(tmp_path / "weights", english(tmp_path / "weights"), limit=40)


@pytest.mark.parametrize("penalty", [{"repetition_penalty": 1.7}, *({"no_repeat_ngram_size": n} for n in (1, 2, 3))])
def test_penalties(penalty, tmp_path):
    """With so few tokens, a beam shows the log-probability of each."""
    save(random_spec(targets=16), tmp_path)
    ours, theirs = Alone(load(tmp_path)), Decoder(tmp_path, Device("cpu", 0, "float32", 1))
    plain = Job(("s1", "s2"), tuple(f"t{n}" for n in (1, 2, 3, 4, 2, 5, 1, 2, 6, 3, 1, 2)), 13, Search(16, 16))
    penalized = plain._replace(search=Search(16, 16, **penalty))

    def scores(hypotheses):
        return {
            each.pieces[-1]: each.log_probability
            for each in hypotheses
            if not each.finished and each.log_probability > -50
        }

    expected = pytest.approx(scores(theirs.decode([penalized])[0]), abs=0.25)
    assert scores(ours.decode(penalized)) == expected != scores(ours.decode(plain))
