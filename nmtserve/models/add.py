"""Adds a model: import it, probe it, prove it, and only then move it into the repository."""

import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from nmtserve.config.layers import Defaults
from nmtserve.config.model import WEIGHTS_FOLDER, ModelConfig, read_config
from nmtserve.contract.errors import InvalidInput, NmtserveError
from nmtserve.engine.device import runs_on_cpu
from nmtserve.models.attention import read_attention
from nmtserve.models.choices import Choices
from nmtserve.models.opus import pair_in
from nmtserve.models.probe.alignment import choose_alignment
from nmtserve.models.probe.coverage import check_coverage
from nmtserve.models.probe.marker import choose_marker
from nmtserve.models.probe.proof import prove
from nmtserve.models.probe.screen import add_screen
from nmtserve.models.probe.sense import check_sense
from nmtserve.models.probe.thresholds import choose_thresholds
from nmtserve.models.probe.trial import Trial
from nmtserve.models.repository import check_name, locked, publish, write_version
from nmtserve.models.sources import default_name, download_for, importer_of, obtain, origin_of


class Added(NamedTuple):
    name: str
    version: int
    config: ModelConfig
    sentence: str
    translation: str
    engine: str


def add_model(
    source: str, repository: Path, name: str | None, choices: Choices, report: Callable[[str], None]
) -> Added:
    if name is not None:
        check_name(name)
    if pair := pair_in(source):
        if pair[0].partition("-")[0] == pair[1].partition("-")[0]:
            raise InvalidInput("The source and the target language must differ.")
        source, choices = download_for(pair), choices._replace(pair=pair)
    check_name(name := name or default_name(source))
    with tempfile.TemporaryDirectory(prefix="nmtserve-") as scratch:
        built = Path(scratch) / "version"
        try:
            folder = obtain(source, Path(scratch))
            confined = not (Path(source).is_dir() or choices.wizard_config)
            config = import_model(folder, built / WEIGHTS_FOLDER, choices._replace(confined=confined))
            write_version(built, replace(config, origin=origin_of(source)))
            # From here on the model runs from its files.
            Defaults(name, config := read_config(built)).resolve([], {})
            config, sentence = probe(config, built / WEIGHTS_FOLDER, choices, report)
            compute_type = config.serving.compute_type
            on_cpu = replace(config.serving, compute_type=compute_type if runs_on_cpu(compute_type or "") else None)
            write_version(built, replace(config, serving=on_cpu))
            translation, engine = prove(name, built, sentence)
        except (NmtserveError, OSError):
            raise
        except Exception as error:  # converters and loaders have no common error for a damaged file
            cause = " ".join(str(error).split())[:300]
            raise InvalidInput(f"{source} is damaged or unsupported ({type(error).__name__}: {cause})") from None
        write_version(built, config)
        with locked(repository):
            return Added(name, publish(repository, name, built), config, sentence, translation, engine)


def probe(
    config: ModelConfig, weights: Path, choices: Choices, report: Callable[[str], None]
) -> tuple[ModelConfig, str]:
    """The config with all that depends on how the model behaves, and a sentence to try it on."""
    with closing(Trial(config, weights)) as trial:
        check_coverage(trial)
        samples = trial.samples()
        if not choices.allows_nonsense:
            check_sense(trial, samples)
        report("Converted. Trying which layer aligns best, and which marker is copied.")
        config = replace(config, marker=choose_marker(trial), alignment=choose_alignment(trial, samples))
        if screened := add_screen(trial):
            report(f"A screen for its output layer is proved for {', '.join(screened)}.")
    if trial.is_native:
        return replace(config, **choose_thresholds(samples)), samples[0].source.text
    # How it treats a foreign language says nothing of how it usually does.
    return replace(config, alignment=replace(config.alignment, floor=0.0)), samples[0].source.text


def import_model(folder: Path, weights: Path, choices: Choices) -> ModelConfig:
    weights.mkdir(parents=True)
    config = importer_of(folder, choices)(folder, weights, choices)
    return replace(config, alignment=read_attention(weights).current)
