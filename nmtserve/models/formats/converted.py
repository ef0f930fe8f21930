"""Models that are CTranslate2 already, and OpenNMT-py checkpoints, which its own converter turns into such."""

import argparse
import pickle
import shutil
from pathlib import Path

import msgspec

from nmtserve.config.model import ModelConfig
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.model_file import MODEL_FILE
from nmtserve.engine.vocabulary import read_vocabulary
from nmtserve.models.choices import Choices
from nmtserve.models.families import MARIAN, PLAIN, describe, recognise
from nmtserve.models.json_file import read_json
from nmtserve.models.tokenizer_files import copy_tokenizer
from nmtserve.models.torch_extra import import_torch


def import_converted(folder: Path, weights: Path, choices: Choices) -> ModelConfig:
    copy_weights(folder, weights, choices)
    vocabulary = frozenset(read_vocabulary(weights, "source").tokens)
    special = read_json(weights / "config.json")
    family = recognise(vocabulary, otherwise=MARIAN if special.get("decoder_start_token") == "</s>" else PLAIN)
    if family.template.target_prefix and special.get("decoder_start_token", "") is None:
        # The official converter takes some mBART-50 checkpoints for mBART-25, which starts from the language token.
        (weights / "config.json").write_bytes(msgspec.json.encode(special | {"decoder_start_token": "</s>"}))
    tokenizer = copy_tokenizer(folder, weights)
    return describe(folder, tokenizer, vocabulary, choices, family, special.get("add_source_eos", False))


def copy_weights(folder: Path, weights: Path, choices: Choices) -> None:
    found = [*folder.glob(MODEL_FILE)] or [*folder.glob(f"*/{MODEL_FILE}")] or [*folder.glob("*.pt")]
    if len(found) > 1:
        names = ", ".join(sorted(str(path.relative_to(folder)) for path in found))
        raise InvalidInput(f"There are several models ({names}): keep one in the folder.")
    if found and found[0].suffix == ".pt":
        convert_opennmt_py(found[0], weights, choices)
    elif found:
        copy_ctranslate2(found[0].parent, weights)
    elif any(folder.glob("*.index")) or any(folder.glob("**/saved_model.pb")):
        raise InvalidInput("This is a TensorFlow model: convert it with ct2-opennmt-tf-converter into a subfolder.")
    else:
        raise InvalidInput(
            "Found no model: no Transformers checkpoint, OPUS-MT decoder.yml, CTranslate2 model.bin or OpenNMT-py .pt."
        )


def copy_ctranslate2(folder: Path, weights: Path) -> None:
    names = [f"{side}_vocabulary.{kind}" for side in ("shared", "source", "target") for kind in ("json", "txt")]
    vocabularies = [name for name in names if (folder / name).exists()]
    if not vocabularies:
        raise InvalidInput(f"{MODEL_FILE} has no source or shared vocabulary beside it, as a translation model has.")
    for name in (MODEL_FILE, *vocabularies):
        shutil.copyfile(folder / name, weights / name)
    # Older models have no config.json of their own, so the one that is there may be another tool's.
    if "add_source_eos" in (special := read_json(folder / "config.json")):
        (weights / "config.json").write_bytes(msgspec.json.encode(special))


def convert_opennmt_py(checkpoint: Path, weights: Path, choices: Choices) -> None:
    torch = import_torch(checkpoint)
    from ctranslate2.converters import OpenNMTPyConverter

    try:
        with torch.serialization.safe_globals([argparse.Namespace]):  # holds the training options
            OpenNMTPyConverter(str(checkpoint)).convert(str(weights), quantization=choices.quantization, force=True)
    except pickle.UnpicklingError:
        raise InvalidInput(
            f"{checkpoint.name} is damaged, or holds code besides tensors, which is never run. "
            "If you trust it, convert it with ct2-opennmt-py-converter."
        ) from None
