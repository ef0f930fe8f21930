"""The model that an empty repository starts with."""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

import msgspec

from nmtserve.config.model import CONFIG_FILE, WEIGHTS_FOLDER, Alignment, ModelConfig
from nmtserve.contract.settings import STARTER
from nmtserve.models.repository import locked, model_names, move_in, publish, write_version

NAME = STARTER
HUB_NAME = "google-t5/t5-small"
REVISION = "df1b051c49625cf57a3d0d8d3863ed4d13564fe4"
ALIGNMENT = Alignment(layer=1, shift=1)
# For CTranslate2's greedy search: as little beam search as keeps each language within 0.3 chrF of beam 2.
DOUBT_THRESHOLDS = {"de": 0.7, "fr": 0.3, "ro": 0.35}


def ensure_starter(repository: Path) -> None:
    """Give an empty repository the starter, and a checked-out starter its weights."""
    if not is_needed(repository):
        return
    with locked(repository), tempfile.TemporaryDirectory(prefix="nmtserve-") as scratch:
        if not is_needed(repository):  # another process did it while this one waited
            return
        print(f"Fetching the starter model, {HUB_NAME} (240 MB, once).", file=sys.stderr)
        version_folder = Path(scratch) / "version"
        config = build_weights(version_folder / WEIGHTS_FOLDER)
        if lacks_weights(repository):
            move_in(repository, version_folder / WEIGHTS_FOLDER, starter_folder(repository) / WEIGHTS_FOLDER)
        else:
            write_version(version_folder, config)
            publish(repository, NAME, version_folder)


def starter_folder(repository: Path) -> Path:
    """Return the folder of the starter's first version."""
    return repository / NAME / "1"


def is_needed(repository: Path) -> bool:
    return lacks_weights(repository) or not model_names(repository)


def lacks_weights(repository: Path) -> bool:
    """Tell whether the repository has the starter's config but not its weights, as a fresh checkout does."""
    folder = starter_folder(repository)
    return (folder / CONFIG_FILE).exists() and not (folder / WEIGHTS_FOLDER).exists()


def build_weights(weights: Path) -> ModelConfig:
    """Download the starter, convert it into the new folder `weights`, and return its config."""
    # Imported here, because nearly every start needs none of it.
    from nmtserve.models.attention import set_attention
    from nmtserve.models.choices import Choices
    from nmtserve.models.hub import download
    from nmtserve.models.huggingface.importer import import_checkpoint
    from nmtserve.models.probe.screen import add_screen
    from nmtserve.models.probe.trial import Trial

    weights.mkdir(parents=True)
    config = import_checkpoint(download(HUB_NAME, REVISION), weights, Choices())
    set_attention(weights, ALIGNMENT)
    with closing(Trial(config, weights)) as trial:
        add_screen(trial)
    return msgspec.structs.replace(config, alignment=ALIGNMENT, origin=HUB_NAME, doubt_thresholds=DOUBT_THRESHOLDS)
