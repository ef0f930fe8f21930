"""OPUS-MT models as they are published: their languages, licences, names and quirks."""

import json

import pytest
from safetensors.numpy import load_file, save_file

from nmtserve.config.layers import Defaults, read_layer
from nmtserve.models.model_card import stated_licence
from nmtserve.models.opus import hub_names, parse_pair
from tests.models import published, tiny


@pytest.mark.parametrize(
    ("name", "has_card", "default", "tokens"),
    [
        (
            "opus-mt-en-zh",
            True,
            "zh-Hans",
            {"zh": "cmn_Hans", "zh-CN": "cmn_Hans", "zh-TW": "cmn_Hant", "yue": "yue_Hant"},
        ),
        ("opus-mt-en-zh", False, "zh-Hans", {"zh": "cmn_Hans"}),
        ("opus-mt-en-zls", True, None, {"sr": "srp_Cyrl", "sr-Latn": "srp_Latn", "bg": "bul", "bs": "bos_Latn"}),
        ("opus-mt-tc-base-en-sh", True, "sr-Latn", {"sr": "srp_Cyrl", "sr-Latn": "srp_Latn", "hr": "hrv"}),
        ("opus-mt-tc-big-fi-zls", False, None, {"sr": "srp_Cyrl", "sr-Latn": "srp_Latn", "bs": "bos_Latn"}),
    ],
)
def test_each_language_gets_the_token_that_it_was_trained_with(models, tmp_path, name, has_card, default, tokens):
    folder = published.opus(tmp_path, name)
    if not has_card:
        (folder / "README.md").unlink()
    config = models.add(folder).config
    defaults = Defaults("model", config)
    tags = {code: defaults.resolve([read_layer({"target": code})], {}).config.target for code in tokens}
    assert {code: config.languages.targets[tag].strip("<>") for code, tag in tags.items()} == tokens
    if default:
        assert config.target == default
    else:
        assert config.target in ("sr", "bg")


def test_a_token_that_was_never_trained_is_not_offered(models, tmp_path):
    config = models.add(published.opus(tmp_path, "opus-mt-tc-big-fi-zls")).config
    assert list(config.languages.targets) == ["bg", "hr", "sl", "sr"]


def test_a_languages_name_on_the_card_does_not_hide_its_code(models, tmp_path):
    config = models.add(published.opus(tmp_path, "opus-mt-zh-en")).config
    assert (config.source, config.target) == ("zh", "en")


@pytest.mark.parametrize(
    ("card", "licence"),
    [
        ("---\nlicense:\ntags:\n- translation\n---\n", None),
        ("\ufeff---\r\nlicense: 'mit'\r\n---\r\n", "mit"),
        ("---\nlicense:\n- cc-by-4.0\n---\n", "cc-by-4.0"),
        ("---\nlicense: other\nlicense_name: own-terms\n---\n", "own-terms"),
        ("---\n[\n---\n", None),
    ],
)
def test_licences(tmp_path, card, licence):
    (tmp_path / "README.md").write_bytes(card.encode())
    assert stated_licence(tmp_path) == licence


@pytest.mark.parametrize(
    ("source", "pair"),
    [
        ("DE-en", ("de", "en")),
        ("deu-eng", ("de", "en")),
        ("en-pt-BR", ("en", "pt-BR")),
        ("zh-Hant-en", ("zh-Hant", "en")),
        *((source, None) for source in ("de", "my-model", "de-en.zip", "a/de-en", "xx-en", "")),
    ],
)
def test_pairs(source, pair):
    assert parse_pair(source) == pair


def test_a_pairs_own_model_comes_before_its_groups():
    names = hub_names(("en", "sr-Latn"))
    assert (names[0], names[-1]) == ("Helsinki-NLP/opus-mt-en-sr", "Helsinki-NLP/opus-mt-en-zls")


@pytest.mark.parametrize("tied", [None, True, False])
def test_a_stored_output_layer_counts_only_if_marian_is_not_tied(models, checkpoint, tied):
    before = models.add(checkpoint).decode("The old house").log_probability
    tensors = load_file(checkpoint / "model.safetensors")
    stale = tensors["model.shared.weight"][::-1].copy()
    save_file(tensors | {"lm_head.weight": stale}, checkpoint / "model.safetensors")
    config = json.loads((checkpoint / "config.json").read_text())
    del config["tie_word_embeddings"]
    if tied is not None:
        config["tie_word_embeddings"] = tied
    tiny.write_json(checkpoint / "config.json", config)

    after = models.add(checkpoint).decode("The old house").log_probability

    if tied is False:
        assert after != before
    else:
        assert after == before
