"""Every family gives the tokens and the translations that Transformers gives."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import pytest
import torch
import transformers
from ctranslate2.converters import TransformersConverter

from nmtserve.engine.model_file import ModelFile
from tests.models import tiny


class FamilyCase(NamedTuple):
    build: Callable
    source: str
    target: str
    # How Transformers is told that pair.
    text_prefix: str = ""
    src_lang: str | None = None
    first_token: str | None = None


CASES = {
    "marian": FamilyCase(tiny.marian, "en", "de"),
    "marian-separate-vocabularies": FamilyCase(partial(tiny.marian, separate=True), "en", "de"),
    "marian-many-targets": FamilyCase(
        partial(tiny.marian, targets=["deu", "nld", "swe"]), "en", "nl", text_prefix=">>nld<< "
    ),
    "nllb": FamilyCase(tiny.nllb, "fr", "zh-Hant", src_lang="fra_Latn", first_token="zho_Hant"),
    "m2m-100": FamilyCase(tiny.m2m, "fr", "nso", src_lang="fr", first_token="__ns__"),
    "mbart-50": FamilyCase(tiny.mbart, "fr", "sl", src_lang="fr_XX", first_token="sl_SI"),
    "t5": FamilyCase(tiny.t5, "en", "fr", text_prefix="translate English to French: "),
    "madlad-400": FamilyCase(tiny.madlad, "en", "zh-Hant", text_prefix="<2zh_Hant> "),
}


@pytest.mark.parametrize("name", CASES)
def test_family_matches_transformers(name, models, tmp_path):
    case = CASES[name]
    reference = case.build(tmp_path / "tiny")
    tokenizer_options = {"src_lang": case.src_lang} if case.src_lang else {}
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "tiny", **tokenizer_options)
    first_id = tokenizer.convert_tokens_to_ids(case.first_token) if case.first_token else None

    model = models.add(tmp_path / "tiny", "--quantization", "float32", source=case.source, target=case.target)

    assert name.startswith(model.config.family)
    for text in tiny.ENGLISH[:3]:
        ids = tokenizer(case.text_prefix + text).input_ids
        assert model.ids(model.input_tokens(text), "source") == ids
        expected, score = tiny.generate(reference, ids, first=first_id)
        decoded = model.decode(text)
        assert model.ids(decoded.pieces, "target") == expected
        assert decoded.log_probability == pytest.approx(score, abs=0.01)


def test_flan_t5_from_the_hub_matches_transformers(models):
    name, text = "google/flan-t5-small", "The weather is nice today."
    model = models.add(name, "--quantization", "float32")

    ids = transformers.AutoTokenizer.from_pretrained(name)(f"translate English to German: {text}").input_ids
    expected, _ = tiny.generate(transformers.AutoModelForSeq2SeqLM.from_pretrained(name), ids, limit=30)
    assert model.ids(model.input_tokens(text), "source") == ids
    assert model.ids(model.decode(text, limit=30).pieces, "target") == expected
    assert (model.config.licence, model.config.origin) == ("apache-2.0", name)
    # The best of its 8 layers and 2 shifts against gold links, by 4 points.
    assert (model.config.alignment.layer, model.config.alignment.shift) == (2, 1)


@pytest.mark.parametrize("name", ["marian-many-targets", "nllb", "m2m-100", "mbart-50", "t5", "madlad-400"])
def test_a_model_converted_elsewhere_is_recognised(name, models, tmp_path):
    case = CASES[name]
    reference = case.build(tmp_path / "tiny")
    if name.startswith("marian"):  # the official converter expects the start row that training leaves: zeros
        reference.get_decoder().embed_tokens.weight.data[-1] = 0
    reference.config.normalize_before = True  # in the published mBART configs; the official converter reads it
    reference.save_pretrained(tmp_path / "tiny")
    tokenizer_files = [path.name for pattern in ("*.spm", "*.model") for path in (tmp_path / "tiny").glob(pattern)]
    TransformersConverter(str(tmp_path / "tiny"), copy_files=tokenizer_files).convert(str(tmp_path / "converted"))

    ours = models.add(tmp_path / "tiny", "--quantization", "float32", source=case.source, target=case.target)
    theirs = models.add(tmp_path / "converted", "--source", case.source, source=case.source, target=case.target)

    assert (theirs.config.family, theirs.frame) == (ours.config.family, ours.frame)
    expected = ours.decode(tiny.ENGLISH[0]).log_probability
    assert theirs.decode(tiny.ENGLISH[0]).log_probability == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("layout", ["sharded", "bfloat16", "pickle", "sharded pickle"])
def test_every_layout_of_a_checkpoint_gives_the_same_weights(layout, models, tmp_path):
    folder = tmp_path / "tiny"
    reference = tiny.mbart(folder).to(torch.bfloat16).to(torch.float32)  # values that bfloat16 holds exactly
    reference.save_pretrained(folder)
    expected = (models.add(folder).weights / "model.bin").read_bytes()
    (folder / "model.safetensors").unlink()
    tensors = reference.state_dict()
    if layout == "sharded":
        reference.save_pretrained(folder, max_shard_size="50KB")
        assert len(list(folder.glob("*.safetensors"))) > 2
    elif layout == "bfloat16":
        reference.to(torch.bfloat16).save_pretrained(folder)
    elif layout == "pickle":
        torch.save(tensors, folder / "pytorch_model.bin")
    else:
        shard_of = {name: f"pytorch_model-{index % 2}.bin" for index, name in enumerate(tensors)}
        for shard in set(shard_of.values()):
            torch.save({name: tensors[name] for name in tensors if shard_of[name] == shard}, folder / shard)
        tiny.write_json(folder / "pytorch_model.bin.index.json", {"weight_map": shard_of})

    assert (models.add(folder).weights / "model.bin").read_bytes() == expected


def test_float16_storage_halves_the_weights_and_keeps_the_scores(models, checkpoint):
    full, half = (models.add(checkpoint, "--quantization", kind) for kind in ("float32", "float16"))
    name = "decoder/layer_0/ffn/linear_0/weight"
    assert [ModelFile(model.weights).variables[name].dtype for model in (full, half)] == ["float32", "float16"]
    full_score = full.decode(tiny.ENGLISH[0], limit=1).log_probability
    half_score = half.decode(tiny.ENGLISH[0], limit=1).log_probability
    assert full_score == pytest.approx(half_score, abs=0.02)


def test_nllb_keeps_every_language_and_warns_of_its_licence(models, tmp_path):
    tiny.nllb(tmp_path / "nllb")
    model = models.add(tmp_path / "nllb")

    targets = model.config.languages.targets
    assert set(tiny.NLLB_CODES) - set(targets.values()) == {"twi_Latn"}  # which CLDR counts as Akan
    expected = {"de": "deu_Latn", "ar": "arb_Arab", "sw": "swh_Latn", "ko": "kor_Hang", "zh-Hans": "zho_Hans"}
    assert expected.items() <= targets.items()
    assert (model.config.source, model.config.target) == ("en", "de")
    assert "NON-COMMERCIAL" in models.output("add", tmp_path / "nllb")


def test_source_and_target_keep_only_those_languages(models, tmp_path):
    tiny.m2m(tmp_path / "m2m")
    config = models.add(tmp_path / "m2m", "--source", "FR,en-GB", "--target", "ja", "--target", "de").config

    assert config.languages.sources == {"fr": "__fr__", "en": "__en__"}
    assert (config.source, config.target, list(config.languages.targets)) == ("fr", "ja", ["ja", "de"])
    assert "no target language 'tlh'" in models.refusal("add", tmp_path / "m2m", "--target", "tlh")
    assert "not a language code" in models.refusal("add", tmp_path / "m2m", "--target", "German!")


def test_a_model_card_lists_the_sources_of_a_language_group(models, checkpoint):
    (checkpoint / "README.md").write_text("---\nlicense: cc-by-4.0\n---\n* source language(s): fra ita cmn_Hant\n")
    config = models.add(checkpoint).config
    assert (list(config.languages.sources), config.licence) == (["fr", "it", "zh-Hant"], "cc-by-4.0")


def test_mbart_25_is_not_taken_for_mbart_50(models, tmp_path):
    tiny.mbart(tmp_path / "mbart", tiny.MBART_CODES[:25])
    assert "mBART-25 is not supported" in models.refusal("add", tmp_path / "mbart")


def test_the_weights_of_a_deep_model_return_the_attention_that_its_config_records(models, tmp_path):
    tiny.t5(tmp_path / "deep", num_decoder_layers=14)
    reference = transformers.AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "deep", attn_implementation="eager")
    model = models.add(tmp_path / "deep", "--quantization", "float32")
    alignment = model.config.alignment

    ids = torch.tensor([model.ids(model.input_tokens("The old house"), "source")])
    layers = reference(ids, decoder_input_ids=torch.tensor([[0]]), output_attentions=True, use_cache=False)
    heads = layers.cross_attentions[alignment.layer][0, : alignment.heads or None, 0]
    assert model.decode("The old house").attention[0] == pytest.approx(heads.mean(0).detach().numpy(), abs=1e-3)
