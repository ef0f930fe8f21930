"""Finding a model's SentencePiece files."""

import shutil
from pathlib import Path

from nmtserve.config.model import SentencePiece
from nmtserve.errors import InvalidInput


def copy_sentencepiece(folder: Path, weights: Path) -> SentencePiece:
    found = sorted(path for path in folder.iterdir() if path.suffix.lower() in (".spm", ".model") and path.is_file())
    if not found:
        raise InvalidInput(
            "The model has no SentencePiece file (*.spm or *.model). Copy in the one it was trained with, "
            "or give its nmt-wizard-docker configuration with --config."
        )
    if len(found) == 1:
        shutil.copyfile(found[0], weights / "shared.spm")
        return SentencePiece(source="shared.spm", target="shared.spm")
    for side, hints in (("source", ("source", "src")), ("target", ("target", "tgt", "trg"))):
        matching = [path for path in found if any(hint in path.stem.lower() for hint in hints)]
        if len(matching) != 1:
            names = ", ".join(path.name for path in found)
            raise InvalidInput(f"Cannot tell which of {names} is for the {side}: name them source.spm and target.spm.")
        shutil.copyfile(matching[0], weights / f"{side}.spm")
    return SentencePiece(source="source.spm", target="target.spm")
