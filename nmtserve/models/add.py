"""Adds a model: import it, probe it, prove it, and only then move it into the repository."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from nmtserve.config.model import WEIGHTS_FOLDER, ModelConfig, read_config
from nmtserve.contract.errors import InvalidInput, NmtserveError
from nmtserve.models.attention import read_attention
from nmtserve.models.choices import Choices
from nmtserve.models.probe.alignment import choose_alignment
from nmtserve.models.probe.marker import choose_marker
from nmtserve.models.probe.trial import Trial
from nmtserve.models.repository import check_name, locked, publish, write_version
from nmtserve.models.sources import default_name, importer_of, obtain, origin_of


class Added(NamedTuple):
    name: str
    version: int
    config: ModelConfig
    sentence: str
    translation: str


def add_model(
    source: str, repository: Path, name: str | None, choices: Choices, report: Callable[[str], None]
) -> Added:
    name = default_name(source) if name is None else name
    check_name(name)
    with tempfile.TemporaryDirectory(prefix="nmtserve-") as scratch:
        built = Path(scratch) / "version"
        try:
            folder = obtain(source, Path(scratch))
            confined = not (Path(source).is_dir() or choices.wizard_config)
            config = import_model(folder, built / WEIGHTS_FOLDER, choices._replace(confined=confined))
            write_version(built, replace(config, origin=origin_of(source)))
            # From here on the model runs as the server will run it: from its files.
            trial = Trial(read_config(built), built / WEIGHTS_FOLDER)
            [(sentence, translation)] = trial.translate([trial.templates[0].format("Maria", "Peter")])
            report("Converted. Trying which layer aligns best, and which marker is copied.")
            config = replace(trial.config, marker=choose_marker(trial), alignment=choose_alignment(trial))
        except (NmtserveError, OSError):
            raise
        except Exception as error:  # converters and loaders have no common error for a damaged file
            cause = " ".join(str(error).split())[:300]
            raise InvalidInput(f"{source} is damaged or unsupported ({type(error).__name__}: {cause})") from None
        write_version(built, config)
        with locked(repository):
            return Added(name, publish(repository, name, built), config, sentence.text, translation.text)


def import_model(folder: Path, weights: Path, choices: Choices) -> ModelConfig:
    weights.mkdir(parents=True)
    config = importer_of(folder, choices)(folder, weights, choices)
    return replace(config, alignment=read_attention(weights).current)
