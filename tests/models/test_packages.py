"""OPUS-MT's zips and Argos Translate's packages."""

import io
import json
import shutil

import numpy as np
import pytest
import transformers
import yaml
from sacremoses import MosesPunctNormalizer, MosesTokenizer
from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe

from tests.models import tiny

MARIAN_OPTIONS = {
    "type": "transformer",
    "enc-depth": 2,
    "dec-depth": 3,
    "transformer-heads": 4,
    "transformer-ffn-activation": "swish",
    "transformer-preprocess": "",
    "transformer-postprocess": "dan",
    "transformer-postprocess-emb": "d",
    "transformer-decoder-autoreg": "self-attention",
    "transformer-no-projection": False,
    "transformer-guided-alignment-layer": "last",
}


def write_marian(reference, checkpoint, folder, **options):
    """Write the Transformers model `reference` in Marian's own format, which has no padding token."""
    reference.get_decoder().embed_tokens.weight.data[-1] = 0
    tensors = {name.removeprefix("model."): tensor.numpy() for name, tensor in reference.state_dict().items()}
    arrays = {"Wemb": tensors["shared.weight"][:-1], "decoder_ff_logit_out_b": tensors["final_logits_bias"][:, :-1]}

    def linear(marian_name, letter, module):
        arrays[f"{marian_name}_W{letter}"] = tensors[f"{module}.weight"].T
        arrays[f"{marian_name}_b{letter}"] = tensors[f"{module}.bias"]

    def norm(marian_name, module):
        arrays[f"{marian_name}_ln_scale"] = tensors[f"{module}.weight"]
        arrays[f"{marian_name}_ln_bias"] = tensors[f"{module}.bias"]

    def attention(marian_name, module):
        for projection in ("q", "k", "v", "out"):
            linear(marian_name, projection[0], f"{module}.{projection}_proj")
        norm(f"{marian_name}_Wo", f"{module}_layer_norm")

    for side, depth in (("encoder", 2), ("decoder", 3)):
        for index in range(depth):
            marian_layer = f"{side}_l{index + 1}"
            layer = f"{side}.layers.{index}"
            attention(f"{marian_layer}_self", f"{layer}.self_attn")
            if side == "decoder":
                attention(f"{marian_layer}_context", f"{layer}.encoder_attn")
            linear(f"{marian_layer}_ffn", "1", f"{layer}.fc1")
            linear(f"{marian_layer}_ffn", "2", f"{layer}.fc2")
            norm(f"{marian_layer}_ffn_ffn", f"{layer}.final_layer_norm")
    arrays["special:model.yml"] = np.frombuffer(yaml.dump(MARIAN_OPTIONS | options).encode() + b"\0", np.int8)

    folder.mkdir()
    np.savez(folder / "opus.npz", **arrays)
    tokens = list(json.loads((checkpoint / "vocab.json").read_bytes()))[:-1]
    vocabulary = "".join(f'"{token}": {index}\n' for index, token in enumerate(tokens))
    (folder / "opus.vocab.yml").write_text(vocabulary, "utf-8")
    (folder / "decoder.yml").write_text(yaml.dump({"models": ["opus.npz"], "vocabs": ["opus.vocab.yml"] * 2}))
    for name in ("source.spm", "target.spm"):
        shutil.copy(checkpoint / name, folder)


def test_an_opus_mt_zip_matches_transformers(models, tmp_path):
    reference = tiny.marian(tmp_path / "hf", targets=["deu", "nld"])
    write_marian(reference, tmp_path / "hf", tmp_path / "opus")
    (tmp_path / "opus/README.md").write_text(
        "* download: [opus.zip](https://example.org/OPUS-MT-models/en-de+nl/opus.zip)"
    )
    archive = shutil.make_archive(tmp_path / "opus-2020-02-26", "zip", tmp_path / "opus")

    model = models.add(archive, "--quantization", "float32", target="nl")

    assert (model.config.source, model.config.licence) == ("en", "cc-by-4.0")
    ids = transformers.AutoTokenizer.from_pretrained(tmp_path / "hf")(f">>nld<< {tiny.ENGLISH[0]}").input_ids
    assert model.ids(model.input_tokens(tiny.ENGLISH[0]), "source") == ids[:-1]  # CTranslate2 adds the end token
    expected, score = tiny.generate(reference, ids)
    decoded = model.decode(tiny.ENGLISH[0])
    assert model.ids(decoded.pieces, "target") == expected
    assert decoded.log_probability == pytest.approx(score, abs=0.01)


def test_a_vocabulary_of_one_token_a_line(models, tmp_path):
    write_marian(tiny.marian(tmp_path / "hf"), tmp_path / "hf", tmp_path / "opus")
    tokens = [*list(json.loads((tmp_path / "hf/vocab.json").read_bytes()))[:-5], "'", "l'", '"', "a: b"]
    (tmp_path / "opus/opus.vocab").write_text("\n".join(tokens) + "\n", "utf-8")
    (tmp_path / "opus/decoder.yml").write_text(yaml.dump({"models": ["opus.npz"], "vocabs": ["opus.vocab"] * 2}))

    model = models.add(tmp_path / "opus", "--source", "en", "--target", "de")

    assert model.ids(tokens, "target") == list(range(len(tokens)))


def test_an_opus_mt_model_that_cannot_be_added_says_why(models, tmp_path):
    reference = tiny.marian(tmp_path / "hf")
    write_marian(reference, tmp_path / "hf", tmp_path / "opus")
    write_marian(reference, tmp_path / "hf", tmp_path / "student", **{"transformer-decoder-autoreg": "rnn"})

    assert "give --source" in models.refusal("add", tmp_path / "opus")
    assert "give one --target" in models.refusal("add", tmp_path / "opus", "--source", "en", "--target", "de,nl")
    assert "transformer-decoder-autoreg" in models.refusal("add", tmp_path / "student")


@pytest.fixture
def argos(models, checkpoint, tmp_path):
    """A package's folder, without its tokenizer and its metadata."""
    folder = tmp_path / "package/translate-en_zt"
    shutil.copytree(models.add(checkpoint).weights, folder / "model")
    (folder / "stanza").mkdir()
    return folder


def pack(folder):
    """Zip a package's folder, and return the .argosmodel file."""
    archive = shutil.make_archive(folder.parent, "zip", folder.parent)
    return shutil.move(archive, folder.parent / "en_zt-1_9.argosmodel")


def test_an_argos_package_is_added_as_its_metadata_says(models, argos, checkpoint):
    shutil.copy(checkpoint / "source.spm", argos / "sentencepiece.model")
    tiny.write_json(argos / "metadata.json", {"from_code": "en", "to_code": "zt", "target_prefix": "s"})

    archive = pack(argos)
    assert "Added en_zt-1_9, version 1" in models.output("add", archive)
    model = models.add(archive)
    assert (model.config.family, model.config.source, model.config.target) == ("argos", "en", "zh-Hant")
    assert model.decode("The old house").pieces[0] == "s"


def test_an_argos_package_with_bpe_is_split_as_by_moses_and_subword_nmt(models, argos):
    codes = io.StringIO()
    learn_bpe(io.StringIO("\n".join(tiny.ENGLISH)), codes, 30)
    (argos / "bpe.model").write_text(codes.getvalue())
    tiny.write_json(argos / "metadata.json", {"from_code": "en", "to_code": "de"})
    text = "“The children” didn't tell Mr. Peter  the truth & nothing (else)."

    codec = models.add(pack(argos)).codec

    tokens = codec.source.encode(text)
    words = MosesTokenizer("en").tokenize(MosesPunctNormalizer("en").normalize(text))
    assert tokens.pieces == BPE(codes).segment_tokens(words)
    assert text[slice(*tokens.offsets[0])] == "“"
    assert text[slice(*tokens.offsets[tokens.pieces.index("the")])] == "the"
    decoded = codec.target.decode(["H@@", "aus", "&amp;", "(", "Hof", ")", "."])
    assert decoded.text == "Haus & (Hof)."
    assert decoded.offsets == [(0, 1), (1, 4), (5, 6), (7, 8), (8, 11), (11, 12), (12, 13)]
