"""OpenNMT models with the nmt-wizard-docker configuration they came with."""

import argparse
import codecs
import json
import shutil

import msgspec
import pyonmttok
import pytest
import torch
from ctranslate2.converters import OpenNMTPyConverter

from nmtserve.config.layers import Defaults
from nmtserve.engine.tokenizers.opennmt import OpenNmtTokenizer
from tests.models import tiny

OPTIONS = {"mode": "aggressive", "joiner_annotate": True, "case_markup": True, "preserve_placeholders": True}
PROJECTIONS = ("linear_query", "linear_keys", "linear_values", "final_linear")
TAGS = {"formal": "｟formal｠", "informal": "｟informal｠"}


def save_opennmt_py(path, vocabulary):
    """Write a checkpoint with the names that OpenNMT-py 3 gives its tensors."""
    torch.manual_seed(0)
    shapes = {}
    for side, layers, norms, attentions in (
        ("encoder", "transformer", ["layer_norm"], ["self_attn"]),
        ("decoder", "transformer_layers", ["layer_norm_1", "layer_norm_2"], ["self_attn", "context_attn"]),
    ):
        shapes[f"{side}.embeddings.make_embedding.emb_luts.0.weight"] = (len(vocabulary), 16)
        shapes[f"{side}.embeddings.make_embedding.pe.pe"] = (600, 1, 16)
        layer = f"{side}.{layers}.0"
        layer_norms = [f"{layer}.{name}" for name in [*norms, "feed_forward.layer_norm"]]
        for norm in [f"{side}.layer_norm", *layer_norms]:
            shapes |= {f"{norm}.weight": (16,), f"{norm}.bias": (16,)}
        linears = ["feed_forward.w_1", "feed_forward.w_2"]
        for attention in attentions:
            linears += [f"{attention}.{projection}" for projection in PROJECTIONS]
        for linear in linears:
            shapes[f"{layer}.{linear}.weight"] = (16, 16)
    kinds = {"encoder_type": "transformer", "decoder_type": "transformer", "position_encoding": True}
    checkpoint = {
        "model": {name: torch.randn(shape) for name, shape in shapes.items()},
        "generator": {"weight": torch.randn(len(vocabulary), 16)},
        "vocab": {"src": vocabulary, "tgt": vocabulary},
        "opt": argparse.Namespace(enc_layers=1, dec_layers=1, heads=2, **kinds),
    }
    torch.save(checkpoint, path)


@pytest.fixture
def trained(tmp_path):
    """A folder with a checkpoint and BPE codes."""
    folder = tmp_path / "en_de_release"
    folder.mkdir()
    learner = pyonmttok.BPELearner(tokenizer=pyonmttok.Tokenizer(**OPTIONS), symbols=40)
    learner.ingest(" ".join(tiny.ENGLISH + tiny.GERMAN))
    tokenizer = learner.learn(str(folder / "códes.en_de"))
    tokens = tokenizer(" ".join(tiny.ENGLISH + tiny.GERMAN))
    vocabulary = list(dict.fromkeys(["<unk>", "<blank>", "<s>", "</s>", *TAGS.values(), *tokens]))
    save_opennmt_py(folder / "model.pt", vocabulary)
    return folder


@pytest.fixture
def config():
    side = OPTIONS | {
        "bpe_model_path": "${MODEL_DIR}/códes.en_de",
        "bpe_dropout": 0.5,
        "build_subword": {"type": "bpe"},
    }
    return {
        "source": "en",
        "target": "DE",
        "model": "a-training-run",
        "data": {"sample_dist": [{"path": "${UNSET_CORPUS}/train"}]},
        "vocabulary": {"source": {"path": "${UNSET_CORPUS}/vocabulary"}},
        "options": {"config": {"params": {"beam_width": 3}, "train": {"batch_size": 4096}}},
        "preprocess": [
            {"op": "length_filter", "name": "lengths", "source": {"max_words": 80}},
            {"op": "tokenization", "source": {"mode": "space"}, "target": {"mode": "space"}},
            {"op": "ner", "disabled": True},
            {"op": "source_tag", "tags": TAGS},
            {"op": "tokenization", "source": dict(side), "target": dict(side), "overrides": {}},
        ],
        "serving": {"max_batch_size": "${BATCH}"},
        "inference_options": {
            "json_schema": {"type": "object", "properties": {"politeness": {"enum": list(TAGS)}, "beam": {}}},
            "options": [
                {"option_path": "politeness", "config_path": ["preprocess/3/value", "preprocess/lengths/x"]},
                {"option_path": "beam", "config_path": "options/config/params/beam_width"},
            ],
        },
    }


@pytest.fixture(autouse=True)
def batch_variable(monkeypatch):
    monkeypatch.setenv("BATCH", "8")


def test_what_serving_needs_is_imported(models, trained, config):
    as_on_windows = codecs.BOM_UTF8 + json.dumps(config, indent=2).replace("\n", "\r\n").encode()
    (trained / "config.json").write_bytes(as_on_windows)

    model = models.add(shutil.make_archive(trained, "gztar", trained.parent, trained.name))

    reference = pyonmttok.Tokenizer(**OPTIONS, bpe_model_path=str(trained / "códes.en_de"))
    assert model.input_tokens(tiny.ENGLISH[0]) == reference(tiny.ENGLISH[0])
    assert (model.config.target, model.config.beam_size, model.config.serving.max_batch_size) == ("de", 3, 8)
    assert all(path.name.isascii() for path in model.weights.iterdir())
    requested = Defaults("model", model.config).resolve([], {"politeness": "informal", "beam": 5}).config
    assert (model.codec.frame(requested).before, requested.beam_size) == (("｟informal｠",), 5)


def test_a_first_version_config_and_a_converted_model(models, trained, tmp_path, monkeypatch):
    OpenNMTPyConverter(str(trained / "model.pt"), unsafe_deserialization=True).convert(str(trained / "ct2_model"))
    monkeypatch.setenv("CODES", str(shutil.move(trained / "códes.en_de", tmp_path)))
    side = OPTIONS | {"bpe_model_path": "${CODES}", "vocabulary": "vocab.txt"}
    tiny.write_json(tmp_path / "old.json", {"tokenization": {"source": side, "target": side}})

    model = models.add(trained, "--config", tmp_path / "old.json", "--source", "en", "--target", "fr")

    assert not model.codec.source_vocabulary.missing_tokens(model.input_tokens(tiny.ENGLISH[1]))


def test_restricted_subwords_are_split_until_the_model_knows_them(models, trained, config):
    save_opennmt_py(trained / "model.pt", ["<unk>", "<blank>", "<s>", "</s>", *TAGS.values(), "t￭", "h￭", "e"])
    tiny.write_json(trained / "config.json", config)
    assert models.add(trained).input_tokens("the") == ["the"]

    config["preprocess"][-1]["source"]["restrict_subword_vocabulary"] = True
    tiny.write_json(trained / "config.json", config)
    assert models.add(trained).input_tokens("the") == ["t￭", "h￭", "e"]


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (("preprocess", 2, "disabled"), False, "preprocess operator 'ner' is not supported"),
        (("postprocess",), [{"op": "truecase"}], "postprocess operator 'truecase' is not supported"),
        (("preprocess",), [], "no `tokenization` operator"),
        (("preprocess", 3, "tags"), {"rude": "｟rude｠"}, "lacks the tag '｟rude｠'"),
        (("preprocess", 4, "source", "joiner_anotate"), True, "`joiner_anotate` is unknown"),
        (("preprocess", 4, "source", "mode"), "gentle", "gentle"),
        (("preprocess", 4, "source", "bpe_model_path"), "${UNSET}/gone", "UNSET is not set"),
        (("serving", "max_batch_size"), "${UNSET}", "UNSET is not set"),
        (("serving", "max_batch_size"), 0, "serving.max_batch_size"),
        (("inference_options", "options", 1, "config_path"), "data/sample", "'data/sample'"),
        (("inference_options", "json_schema", "type"), "thing", "json_schema"),
    ],
)
def test_what_cannot_be_served_is_refused_by_name(path, value, cause, models, trained, config):
    section = config
    for key in path[:-1]:
        section = section[key]
    section[path[-1]] = value
    tiny.write_json(trained / "config.json", config)
    assert cause in models.refusal("add", trained)


def test_an_archive_cannot_name_files_outside_itself(models, trained, config, tmp_path):
    (tmp_path / "private.txt").write_text("private\n")
    config["preprocess"][-1]["source"]["vocabulary_path"] = str(tmp_path / "private.txt")
    tiny.write_json(trained / "config.json", config)
    assert "outside the model's folder" in models.refusal("add", shutil.make_archive(trained, "zip", trained))


def test_a_checkpoint_with_sentencepiece_needs_only_its_languages(models, trained):
    pieces = tiny.write_sentencepiece(trained / "sentencepiece.model")
    save_opennmt_py(trained / "model.pt", ["<blank>", *pieces])
    config = models.add(trained, "--source", "en", "--target", "it").config
    assert (config.family, msgspec.to_builtins(config.template)) == ("opennmt", {})


@pytest.mark.parametrize(
    "options",
    [OPTIONS, {"mode": "conservative", "spacer_annotate": True}, {"mode": "none", "sp_model_path": "shared.spm"}],
)
def test_offsets_point_into_the_text_as_it_was_given(options, tmp_path):
    tiny.write_sentencepiece(tmp_path / "shared.spm")
    tokenizer = OpenNmtTokenizer(options, tmp_path)
    text = "  Why,\t😀 the ﬁne ￭ OLD   house?"

    tokens = tokenizer.encode(text)

    assert len(tokens.offsets) == len(tokens.pieces)
    assert tokens.offsets == sorted(tokens.offsets)
    covered = {place for start, end in tokens.offsets for place in range(start, end)}
    assert covered >= {place for place, character in enumerate(text) if not character.isspace()}
    assert text[slice(*tokens.offsets[-1])] == "?"
    restored = tokenizer.decode(tokenizer.encode("The OLD house, 1998.").pieces)
    assert "".join(restored.text[start:end] for start, end in restored.offsets) == "TheOLDhouse,1998."


def test_what_the_server_would_refuse_is_not_added(models, trained, config):
    config["options"]["config"]["params"] = {"beam_width": 2, "num_hypotheses": 4}
    tiny.write_json(trained / "config.json", config)
    assert "cannot exceed `beam_size`" in models.refusal("add", trained)


def test_a_glossary_keeps_its_placeholders(models, trained, config):
    tiny.write_json(trained / "config.json", config | {"glossary": {"the user": "${user}"}})
    assert models.add(trained).config.glossary == {"the user": "${user}"}
