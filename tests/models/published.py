"""OPUS-MT models with the settings, codes and card lines that Helsinki-NLP publishes, and tiny random weights."""

import json
from typing import NamedTuple

import torch

from tests.models import tiny

# From the config.json of opus-mt-en-de, which has none of the keys that Transformers has added since.
CONFIG = {
    "model_type": "marian",
    "architectures": ["MarianMTModel"],
    "activation_function": "swish",
    "add_bias_logits": False,
    "add_final_layer_norm": False,
    "normalize_before": False,
    "normalize_embedding": False,
    "static_position_embeddings": True,
    "scale_embedding": True,
    "bos_token_id": 0,
    "eos_token_id": 0,
    "forced_eos_token_id": 0,
    "max_length": 512,
    "max_position_embeddings": 512,
    "num_beams": 4,
}
CHINESE = "cjy_Hans cjy_Hant cmn cmn_Hans cmn_Hant gan lzh lzh_Hans nan wuu yue yue_Hans yue_Hant"
SOUTH_SLAVIC = "bos_Latn bul bul_Latn hrv mkd slv srp_Cyrl srp_Latn"
OLD_CARD = "---\ntags:\n- translation\n\nlicense: apache-2.0\n---\n* source language(s): {}\n* target language(s): {}\n"
NEW_CARD = "- **Language(s):**  \n  - Source Language(s): {}\n  - Target Language(s): {}\n"


class PublishedModel(NamedTuple):
    source_lang: str  # as in tokenizer_config.json
    target_lang: str
    target_codes: str  # that it has tokens for
    card: str


MODELS = {
    "opus-mt-de-en": PublishedModel("de", "en", "", "* source languages: de\n* target languages: en\n"),
    "opus-mt-fr-en": PublishedModel("fr", "en", "", "* source languages: fr\n* target languages: en\n"),
    "opus-mt-en-zh": PublishedModel("eng", "zho", CHINESE, OLD_CARD.format("eng", CHINESE)),
    "opus-mt-zh-en": PublishedModel(
        "zho",
        "eng",
        "",
        "- **Language(s):**  \n  - Source Language:  Chinese\n  - Target Language: English\n",
    ),
    "opus-mt-en-zls": PublishedModel("eng", "zls", SOUTH_SLAVIC, OLD_CARD.format("eng", SOUTH_SLAVIC)),
    "opus-mt-tc-base-en-sh": PublishedModel(
        "en",
        "sh",
        "bos_Cyrl bos_Latn cnr cnr_Latn hbs hbs_Cyrl hrv srp_Cyrl srp_Latn",
        NEW_CARD.format("eng", "bos_Latn hbs hrv srp_Cyrl srp_Latn"),
    ),
    "opus-mt-tc-big-fi-zls": PublishedModel(
        "fi",
        "zls",
        "bos bos_Cyrl bos_Latn bul chu hbs hbs_Cyrl hrv kjv mkd slv srp srp_Cyrl srp_Latn svm",
        NEW_CARD.format("fin", "bul hrv slv srp_Cyrl"),
    ),
}


def opus(parent, name):
    """Write one of MODELS, and return its folder. Its pytorch_model.bin has the format from before PyTorch 1.6."""
    published = MODELS[name]
    folder = parent / name
    model = tiny.marian(folder, targets=published.target_codes.split())

    written = json.loads((folder / "config.json").read_bytes())
    sizes = {key: written[key] for key in (*tiny.BART_SHAPE, "vocab_size", "pad_token_id", "decoder_start_token_id")}
    tiny.write_json(folder / "config.json", sizes | CONFIG | {"bad_words_ids": [[written["pad_token_id"]]]})
    languages = {"target_lang": published.target_lang, "source_lang": published.source_lang}
    tiny.write_json(folder / "tokenizer_config.json", languages)
    (folder / "README.md").write_text(published.card)

    (folder / "model.safetensors").unlink()
    torch.save(model.state_dict(), folder / "pytorch_model.bin", _use_new_zipfile_serialization=False)
    return folder
