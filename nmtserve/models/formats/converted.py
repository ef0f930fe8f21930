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
from nmtserve.models.description import describe_model
from nmtserve.models.families import MARIAN, OPENNMT, recognise_family
from nmtserve.models.json_file import read_json
from nmtserve.models.tokenizer_files import copy_tokenizer
from nmtserve.models.torch_extra import import_torch

WEIGHTS_PATTERNS = (MODEL_FILE, f"*/{MODEL_FILE}", "*.pt")  # the first that matches is taken
VOCABULARY_FILES = (
    "shared_vocabulary.json",
    "shared_vocabulary.txt",
    "source_vocabulary.json",
    "source_vocabulary.txt",
    "target_vocabulary.json",
    "target_vocabulary.txt",
)


def import_converted(folder: Path, weights: Path, choices: Choices) -> ModelConfig:
    copy_weights(folder, weights, choices)
    vocabulary = frozenset(read_vocabulary(weights, "source").tokens)
    ctranslate2_config = read_json(weights / "config.json")
    start_token = ctranslate2_config.get("decoder_start_token", "")
    family = recognise_family(vocabulary, otherwise=MARIAN if start_token == "</s>" else OPENNMT)

    if family.template.target_prefix and start_token is None:
        # The official converter takes some mBART-50 checkpoints for mBART-25, which starts from the language token.
        ctranslate2_config["decoder_start_token"] = "</s>"
        (weights / "config.json").write_bytes(msgspec.json.encode(ctranslate2_config))

    return describe_model(
        folder,
        family,
        tokenizer=copy_tokenizer(folder, weights),
        choices=choices,
        vocabulary=vocabulary,
        adds_end_token=ctranslate2_config.get("add_source_eos", False),
    )


def copy_weights(folder: Path, weights: Path, choices: Choices) -> None:
    """Put the folder's one model into `weights`, converting it if it is an OpenNMT-py checkpoint."""
    model = find_model_file(folder)
    if model.suffix == ".pt":
        convert_opennmt_py(model, weights, choices)
    else:
        copy_ctranslate2(model.parent, weights)


def find_model_file(folder: Path) -> Path:
    for pattern in WEIGHTS_PATTERNS:
        files = list(folder.glob(pattern))
        if len(files) > 1:
            names = ", ".join(sorted(str(path.relative_to(folder)) for path in files))
            raise InvalidInput(f"There are several models ({names}): keep one in the folder.")
        if files:
            return files[0]

    if any(folder.glob("*.index")) or any(folder.glob("**/saved_model.pb")):
        raise InvalidInput("This is a TensorFlow model: convert it with ct2-opennmt-tf-converter into a subfolder.")
    raise InvalidInput(
        "Found no model: no Transformers checkpoint, OPUS-MT decoder.yml, CTranslate2 model.bin or OpenNMT-py .pt."
    )


def copy_ctranslate2(folder: Path, weights: Path) -> None:
    vocabularies = [name for name in VOCABULARY_FILES if (folder / name).exists()]
    if not vocabularies:
        raise InvalidInput(f"{MODEL_FILE} has no source or shared vocabulary beside it, as a translation model has.")
    for name in (MODEL_FILE, *vocabularies):
        shutil.copyfile(folder / name, weights / name)

    # Older models have no config.json of their own, so the one that is there may be another tool's.
    config = read_json(folder / "config.json")
    if "add_source_eos" in config:
        (weights / "config.json").write_bytes(msgspec.json.encode(config))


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
