"""Finding a model's tokenizer among its files."""

import shutil
from pathlib import Path

from nmtserve.config.model import MosesBpe, SentencePiece
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.model_file import MODEL_FILE

SUFFIXES = ".spm", ".model", ".bpe"


def copy_tokenizer(folder: Path, weights: Path) -> SentencePiece | MosesBpe:
    """From the folder, or else from the subfolder that has the weights."""
    places = [folder, *(path.parent for path in folder.glob(f"*/{MODEL_FILE}"))]
    found = (sorted(path for path in place.iterdir() if path.suffix.lower() in SUFFIXES) for place in places)
    files = next(filter(None, found), list[Path]())
    codes = [path for path in files if is_bpe_codes(path)]
    if models := [path for path in files if path not in codes]:
        source, target = copy_sides(models, weights, ".spm")
        return SentencePiece(source=source, target=target)
    # Argos and OPUS-MT put Moses before BPE. Other codes go with options that only a configuration can tell.
    if codes and {path.name for path in codes} <= {"bpe.model", "source.bpe", "target.bpe"}:
        source, target = copy_sides(codes, weights, ".bpe")
        return MosesBpe(source=source, target=target)
    raise InvalidInput(
        "The model has no SentencePiece file (*.spm or *.model). Copy in the one it was trained with, "
        "or give its nmt-wizard-docker configuration with --config."
    )


def is_bpe_codes(path: Path) -> bool:
    """A SentencePiece model is a protocol buffer, whose first byte happens to be a newline."""
    with path.open("rb") as file:
        return file.read(1) != b"\n"


def copy_sides(files: list[Path], weights: Path, suffix: str) -> tuple[str, str]:
    """Returns the names of the source's and the target's copy."""
    if len(files) == 1:
        shutil.copyfile(files[0], weights / f"shared{suffix}")
        return f"shared{suffix}", f"shared{suffix}"
    for side, hints in (("source", ("source", "src")), ("target", ("target", "tgt", "trg"))):
        matching = [path for path in files if any(hint in path.stem.lower() for hint in hints)]
        if len(matching) != 1:
            names = ", ".join(path.name for path in files)
            raise InvalidInput(f"Cannot tell which of {names} is for the {side}: name it {side}{suffix}.")
        shutil.copyfile(matching[0], weights / f"{side}{suffix}")
    return f"source{suffix}", f"target{suffix}"
