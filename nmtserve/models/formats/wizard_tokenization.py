"""One side of nmt-wizard-docker's `tokenization` operator, with the files that it names."""

import shutil
from pathlib import Path, PureWindowsPath
from typing import Any
from unicodedata import normalize

from nmtserve.config.model import expand_variables
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.vocabulary import read_vocabulary
from nmtserve.models.choices import Choices

TRAINING_OPTIONS = {"build_subword", "build_vocabulary", "vocabulary", "previous_vocabulary", "replace_vocab"}
TRAINING_OPTIONS |= {"bpe_dropout", "sp_nbest_size", "sp_alpha"}
FILE_NAMES = {
    "bpe_model_path": "{}.bpe",
    "sp_model_path": "{}.spm",
    "bpe_vocab_path": "{}.subwords",
    "vocabulary_path": "{}.subwords",
}


def import_options(block: dict[str, Any], side: str, folder: Path, weights: Path, choices: Choices) -> dict[str, Any]:
    from pyonmttok import is_valid_language

    if not isinstance(block.get(side), dict) or "mode" not in block[side]:
        raise InvalidInput(f"The tokenization operator needs a `{side}` with a `mode`.")
    options = {}
    for key, value in block[side].items():
        if key in FILE_NAMES and value:
            options[key] = FILE_NAMES[key].format(side)
            shutil.copyfile(find_file(str(value), folder, choices), weights / options[key])
        elif key not in TRAINING_OPTIONS and key not in FILE_NAMES:
            options[key] = expand_variables(value)
    if options.pop("restrict_subword_vocabulary", False):
        options["vocabulary_path"] = FILE_NAMES["vocabulary_path"].format(side)
        tokens = sorted(filter(None, read_vocabulary(weights, side).ids))
        (weights / options["vocabulary_path"]).write_text("".join(f"{token}\n" for token in tokens), encoding="utf-8")
    # Case markup is undone by the language's own rules.
    languages = choices.sources if side == "source" else choices.targets
    if options.get("case_markup") and languages and is_valid_language(languages[0]):
        options.setdefault("lang", languages[0])
    return options


def find_file(stated: str, folder: Path, choices: Choices) -> Path:
    """Paths are often those of the machine that trained the model, which bundled the files in the model's folder."""
    name = PureWindowsPath(stated).name  # splits at both kinds of slash
    problem = "is not there"
    try:
        path: Path = folder / expand_variables(stated.replace("${MODEL_DIR}", str(folder)))
        name = PureWindowsPath(path).name
        if path.is_file():
            if not choices.confined or path.resolve().is_relative_to(folder.resolve()):
                return path
            problem = "is outside the model's folder"
    except ValueError as error:
        problem = f"cannot be found: {error}"
    name = normalize("NFC", name)  # macOS spells accents its own way
    bundled = [path for path in folder.rglob("*") if normalize("NFC", path.name) == name and path.is_file()]
    if len(bundled) != 1:
        raise InvalidInput(f"The configuration names the file {stated}, which {problem}.")
    return bundled[0]
