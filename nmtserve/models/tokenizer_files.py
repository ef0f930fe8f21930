"""Finding a model's tokenizer among its files."""

import shutil
from pathlib import Path

from nmtserve.config.model import MosesBpe, SentencePiece
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.model_file import MODEL_FILE

SUFFIXES = ".spm", ".model", ".bpe"
# Argos and OPUS-MT put Moses before BPE. Other codes go with options that only a configuration can tell.
MOSES_BPE_NAMES = frozenset(("bpe.model", "source.bpe", "target.bpe"))
SIDE_HINTS = {"source": ("source", "src"), "target": ("target", "tgt", "trg")}  # in a file's name


def copy_tokenizer(folder: Path, weights: Path) -> SentencePiece | MosesBpe:
    """Copy the tokenizer's files into `weights`, and return the operator that reads them there."""
    files = find_tokenizer_files(folder)
    bpe_files = [path for path in files if is_bpe_codes(path)]
    sentencepiece_files = [path for path in files if path not in bpe_files]

    if sentencepiece_files:
        source, target = copy_sides(sentencepiece_files, weights, ".spm")
        return SentencePiece(source=source, target=target)
    if bpe_files and all(path.name in MOSES_BPE_NAMES for path in bpe_files):
        source, target = copy_sides(bpe_files, weights, ".bpe")
        return MosesBpe(source=source, target=target)
    raise InvalidInput(
        "The model has no SentencePiece file (*.spm or *.model). Copy in the one it was trained with, "
        "or give its nmt-wizard-docker configuration with --config."
    )


def find_tokenizer_files(folder: Path) -> list[Path]:
    """Return the tokenizer's files in the folder, or else in the subfolder that has the weights."""
    weights_subfolders = [path.parent for path in folder.glob(f"*/{MODEL_FILE}")]
    for place in (folder, *weights_subfolders):
        if files := sorted(path for path in place.iterdir() if path.suffix.lower() in SUFFIXES):
            return files
    return []


def is_bpe_codes(path: Path) -> bool:
    """Tell BPE codes from a SentencePiece model: a protocol buffer, whose first byte happens to be a newline."""
    with path.open("rb") as file:
        return file.read(1) != b"\n"


def copy_sides(files: list[Path], weights: Path, suffix: str) -> tuple[str, str]:
    """Copy one shared file, or one for each side. Return the names of the source's and the target's copy."""
    if len(files) == 1:
        shared = f"shared{suffix}"
        shutil.copyfile(files[0], weights / shared)
        return shared, shared

    for side, hints in SIDE_HINTS.items():
        matching = [path for path in files if any(hint in path.stem.lower() for hint in hints)]
        if len(matching) != 1:
            names = ", ".join(path.name for path in files)
            raise InvalidInput(f"Cannot tell which of {names} is for the {side}: name it {side}{suffix}.")
        shutil.copyfile(matching[0], weights / f"{side}{suffix}")
    return f"source{suffix}", f"target{suffix}"
