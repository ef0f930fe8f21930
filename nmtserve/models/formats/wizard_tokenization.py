"""nmt-wizard-docker's `tokenization` operator, with the files that it names."""

import shutil
from pathlib import Path, PureWindowsPath
from typing import Any
from unicodedata import normalize

from nmtserve.config.model import Tokenization, expand_variables
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.vocabulary import read_vocabulary
from nmtserve.models.choices import Choices, Side

TRAINING_OPTIONS = {
    "bpe_dropout",
    "build_subword",
    "build_vocabulary",
    "previous_vocabulary",
    "replace_vocab",
    "sp_alpha",
    "sp_nbest_size",
    "vocabulary",
}
# The options that name a file, each with the name of its copy in the weights folder.
FILE_OPTIONS = {
    "bpe_model_path": "{side}.bpe",
    "sp_model_path": "{side}.spm",
    "bpe_vocab_path": "{side}.subwords",
    "vocabulary_path": "{side}.subwords",
}


def import_tokenization(block: dict[str, Any], folder: Path, weights: Path, choices: Choices) -> Tokenization:
    return Tokenization(
        name=block.get("name"),
        source=import_side(block, "source", folder=folder, weights=weights, choices=choices),
        target=import_side(block, "target", folder=folder, weights=weights, choices=choices),
    )


def import_side(block: dict[str, Any], side: Side, folder: Path, weights: Path, choices: Choices) -> dict[str, Any]:
    """Return one side's options for pyonmttok, and copy the files that they name into `weights`."""
    from pyonmttok import is_valid_language

    stated_options = block.get(side)
    if not isinstance(stated_options, dict) or "mode" not in stated_options:
        raise InvalidInput(f"The tokenization operator needs a `{side}` with a `mode`.")

    options = {}
    for key, value in stated_options.items():
        if key in FILE_OPTIONS:
            if value:
                options[key] = FILE_OPTIONS[key].format(side=side)
                shutil.copyfile(find_file(str(value), folder, choices), weights / options[key])
        elif key not in TRAINING_OPTIONS:
            options[key] = expand_variables(value)

    if options.pop("restrict_subword_vocabulary", False):
        options["vocabulary_path"] = write_subwords(weights, side)

    # Case markup is undone by the language's own rules.
    languages = choices.languages(side)
    if options.get("case_markup") and languages and is_valid_language(languages[0]):
        options.setdefault("lang", languages[0])
    return options


def write_subwords(weights: Path, side: Side) -> str:
    """Write the model's vocabulary as a list of the subwords that are allowed, and return the file's name."""
    name = FILE_OPTIONS["vocabulary_path"].format(side=side)
    tokens = sorted(token for token in read_vocabulary(weights, side).ids if token)
    (weights / name).write_text("".join(f"{token}\n" for token in tokens), encoding="utf-8")
    return name


def find_file(stated_path: str, folder: Path, choices: Choices) -> Path:
    """Return the file at a path from the configuration, or else the one file of its name in the model's folder.

    Paths are often those of the machine that trained the model, which bundled the files in the model's folder.
    """
    name = PureWindowsPath(stated_path).name  # splits at both kinds of slash
    problem = "is not there"
    try:
        path: Path = folder / expand_variables(stated_path.replace("${MODEL_DIR}", str(folder)))
        name = PureWindowsPath(path).name
        if path.is_file():
            if not choices.confined or path.resolve().is_relative_to(folder.resolve()):
                return path
            problem = "is outside the model's folder"
    except ValueError as error:
        problem = f"cannot be found: {error}"

    bundled = files_named(name, folder)
    if len(bundled) != 1:
        raise InvalidInput(f"The configuration names the file {stated_path}, which {problem}.")
    return bundled[0]


def files_named(name: str, folder: Path) -> list[Path]:
    name = normalize("NFC", name)  # macOS spells accents its own way
    return [path for path in folder.rglob("*") if normalize("NFC", path.name) == name and path.is_file()]
