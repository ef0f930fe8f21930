"""The models on which each network is compared with CTranslate2, and sources for them."""

import random

from ctranslate2.specs import Activation

from benchmarks.random_models import random_spec, save
from nmtserve.engine.jobs import Job, Search
from nmtserve.engine.tokenizers.sentencepiece import SentencePieceTokenizer
from nmtserve.engine.vocabulary import read_vocabularies
from nmtserve.models.add import import_model
from nmtserve.models.choices import Choices
from nmtserve.models.hub import download
from tests.engine.jobs import TASK

FAMILIES = "marian", "nllb", "m2m", "mbart", "t5", "madlad"
# The options of the model, and its conventions.
SHAPES = {
    "opennmt-py": ({"positions": 200}, {}),
    "opennmt-tf": ({"alignment_heads": 0}, {"add_source_bos": True, "add_source_eos": True}),
    "post-norm": ({"pre_norm": False, "activation": Activation.GELU, "layernorm_embedding": True}, {}),
    "gated": ({"ffn_glu": True, "rms_norm": True, "activation": Activation.GELUTanh}, {"layer_norm_epsilon": 0.5}),
    "wide heads": ({"width": 260, "heads": 2, "alignment_layer": 1, "alignment_heads": 2}, {}),
    "no final norm": ({"no_final_norm": True}, {}),
    "stored in float16": ({"width": 64, "heads": 1, "inner": 64}, {"quantization": "float16"}),
    "stored in float32": ({"targets": 2049}, {"quantization": "float32", "decoder_start_token": "</s>"}),
}
SENTENCES = (
    "The committee met on Monday and agreed on a new budget for the schools of the town.",
    "Why did nobody tell us that the bridge was closed?",
    "Prices rose by 4.5 percent in March, far more than the central bank had expected, and wages did not follow.",
    "She left.",
)


def tiny_checkpoint(family, folder):
    """Import a tiny random checkpoint of the family, and return the folder of its weights."""
    from tests.models import tiny  # PyTorch takes seconds to import

    getattr(tiny, family)(folder / "tiny")
    import_model(folder / "tiny", folder / "weights", Choices())
    return folder / "weights"


def awkward_shape(name, folder, **more):
    """Save a random model of one of the SHAPES."""
    options, conventions = SHAPES[name]
    return save(random_spec(**options, **more, end_bias=0), folder, **conventions)


def marians_own_format(folder, **more):
    spec = random_spec(pre_norm=False, activation=Activation.SWISH, positions=200, end_bias=0, **more)
    spec.decoder.start_from_zero_embedding = True
    spec.decoder.scale_embeddings = 3.0
    return save(spec, folder, add_source_eos=True)


def real_flan_t5(folder):
    import_model(download("google/flan-t5-small", None), folder / "weights", Choices())
    return folder / "weights"


def random_sources(weights, lengths=(1, 5, 17, 64, 130), end=()):
    """Return a source of each length, followed by an unknown token and `end`."""
    tokens = [token for token in read_vocabularies(weights)[0].tokens if "<" not in token]
    return [(*random.Random(length).choices(tokens, k=length), "unheard of", *end) for length in lengths]


def english(weights):
    """Return the SENTENCES as sources for a T5 model."""
    tokenizer = SentencePieceTokenizer(weights / "shared.spm")
    return [(*TASK, *tokenizer.encode(sentence).pieces, "</s>") for sentence in SENTENCES]


def random_job(rng, max_length):
    """Return a job with any search, for a model from `random_spec`."""

    def tokens(letter, count):
        return tuple(f"{letter}{rng.randrange(80)}" for _ in range(count))

    limit = rng.choice([1, 2, 9, 20, max_length])
    beam = rng.choice([None, None, 1, 2, 5, 16])
    penalties = {
        "length_penalty": rng.choice([0, 0.6, 1, 3]),
        "repetition_penalty": rng.choice([1, 1, 2]),
        "no_repeat_ngram_size": rng.choice([0, 0, 1, 3, 16]),
    }
    return Job(
        source=tokens("s", rng.choice([0, 1, 7, 30, max_length - 1, max_length])),
        prefix=tokens("t", rng.choice([0, 0, limit // 2, limit - 1])),
        limit=limit,
        search=Search(beam_size=beam, hypotheses=rng.randint(1, beam or 1), **penalties),
        wants_attention=rng.random() < 0.7,
    )
