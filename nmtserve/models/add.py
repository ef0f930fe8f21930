"""Adds a model: import it, probe it, prove it, and only then move it into the repository."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from nmtserve.config.layers import Defaults
from nmtserve.config.model import WEIGHTS_FOLDER, ModelConfig, read_config
from nmtserve.contract.errors import InvalidInput, NmtserveError
from nmtserve.engine.device import runs_on_cpu
from nmtserve.models.attention import read_attention
from nmtserve.models.choices import Choices
from nmtserve.models.language_codes import primary_subtag
from nmtserve.models.opus import parse_pair
from nmtserve.models.probe.alignment import choose_alignment
from nmtserve.models.probe.coverage import check_coverage
from nmtserve.models.probe.marker import choose_marker
from nmtserve.models.probe.proof import prove
from nmtserve.models.probe.screen import add_screen
from nmtserve.models.probe.sense import check_sense
from nmtserve.models.probe.thresholds import with_thresholds
from nmtserve.models.probe.trial import Trial
from nmtserve.models.repository import check_name, locked, publish, write_version
from nmtserve.models.sources import default_name, download_opus_mt, importer_of, obtain_folder, origin_of

LONGEST_CAUSE = 300  # characters of a converter's error that are shown


class AddedModel(NamedTuple):
    """A model that has just been published, with a sample of its work to show the user."""

    name: str
    version: int
    config: ModelConfig
    sentence: str
    translation: str
    engine: str  # that runs it on a CPU


def add_model(
    source: str, repository: Path, name: str | None, choices: Choices, report: Callable[[str], None]
) -> AddedModel:
    """Add the model that `source` names: a pair of languages, a name on the Hub, a folder or an archive.

    `report` is called with each line of progress.
    """
    if name is not None:
        check_name(name)  # before any download
    if pair := parse_pair(source):
        if primary_subtag(pair.source) == primary_subtag(pair.target):
            raise InvalidInput("The source and the target language must differ.")
        source = download_opus_mt(pair)
        choices = choices._replace(pair=pair)
    name = name or default_name(source)
    check_name(name)

    with tempfile.TemporaryDirectory(prefix="nmtserve-") as scratch:
        version_folder = Path(scratch) / "version"
        with failures_blamed_on(source):
            import_version(source, version_folder, Path(scratch), choices)

            # From here on the model runs from its files.
            config = read_config(version_folder)
            Defaults(name, config).resolve([], {})  # refuses settings that the server would refuse
            config, sentence = probe(config, version_folder / WEIGHTS_FOLDER, choices, report)

            write_version(version_folder, runnable_on_cpu(config))
            translation, engine = prove(name, version_folder, sentence)

        write_version(version_folder, config)
        with locked(repository):
            version = publish(repository, name, version_folder)
    return AddedModel(
        name=name, version=version, config=config, sentence=sentence, translation=translation, engine=engine
    )


@contextmanager
def failures_blamed_on(source: str) -> Iterator[None]:
    """Turn any unforeseen error into a refusal: converters and loaders have no common error for a damaged file."""
    try:
        yield
    except (NmtserveError, OSError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:LONGEST_CAUSE]
        raise InvalidInput(f"{source} is damaged or unsupported ({type(error).__name__}: {cause})") from None


def import_version(source: str, version_folder: Path, scratch: Path, choices: Choices) -> None:
    """Fetch and convert a model, and write it to `version_folder` with the config that its files give."""
    folder = obtain_folder(source, scratch)
    has_users_config = Path(source).is_dir() or choices.wizard_config is not None
    config = import_model(folder, version_folder / WEIGHTS_FOLDER, choices._replace(confined=not has_users_config))
    write_version(version_folder, replace(config, origin=origin_of(source)))


def import_model(folder: Path, weights: Path, choices: Choices) -> ModelConfig:
    """Convert the model in `folder` into the new folder `weights`, and return its config."""
    weights.mkdir(parents=True)
    importer = importer_of(folder, choices)
    config = importer(folder, weights, choices)
    return replace(config, alignment=read_attention(weights).current)


def probe(
    config: ModelConfig, weights: Path, choices: Choices, report: Callable[[str], None]
) -> tuple[ModelConfig, str]:
    """Return the config with all that depends on how the model behaves, and a sentence to try the model on."""
    with closing(Trial(config, weights)) as trial:
        check_coverage(trial)
        samples = trial.translate_samples()
        if not choices.allows_nonsense:
            check_sense(trial, samples)

        report("Converted. Trying which layer aligns best, and which marker is copied.")
        config = replace(config, marker=choose_marker(trial), alignment=choose_alignment(trial, samples))
        if screened_targets := add_screen(trial):
            report(f"A screen for its output layer is proved for {', '.join(screened_targets)}.")

    if trial.has_native_sentences:
        config = with_thresholds(config, samples)
    else:
        # How it treats a foreign language says nothing of how it usually does.
        config = replace(config, alignment=replace(config.alignment, floor=0.0))
    return config, samples[0].source.text


def runnable_on_cpu(config: ModelConfig) -> ModelConfig:
    """Return the config without its compute type, if a CPU cannot run that."""
    if runs_on_cpu(config.serving.compute_type or ""):
        return config
    return replace(config, serving=replace(config.serving, compute_type=None))
