"""From what the user typed to a folder, and from the folder to its importer."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from nmtserve.config.model import WEIGHTS_FOLDER, ModelConfig
from nmtserve.contract.errors import InvalidInput
from nmtserve.models.archive import unpack
from nmtserve.models.choices import Choices, RequestedPair
from nmtserve.models.formats.argos import import_argos, is_argos
from nmtserve.models.formats.converted import import_converted
from nmtserve.models.formats.opus_mt import import_opus_mt, is_opus_mt
from nmtserve.models.formats.wizard import import_wizard_model, is_wizard_model
from nmtserve.models.hub import NoSuchModel, download
from nmtserve.models.huggingface.importer import import_checkpoint, is_checkpoint
from nmtserve.models.opus import hub_names

HUB_NAME = re.compile(
    r"""
    (?: https://huggingface\.co/ )?
    (?P<name> \w[\w.-]* / (?P<model>\w[\w.-]*) ) /?  # google-t5/t5-base
    (?: @(?P<revision>\S+) )?                        # @main
    """,
    re.VERBOSE,
)
ARCHIVE_SUFFIX = re.compile(r"\.(zip|argosmodel|tgz|tar(\.\w+)?)$", re.IGNORECASE)

# Takes a model's own folder and an empty weights folder. Fills the second, and returns the model's config.
type Importer = Callable[[Path, Path, Choices], ModelConfig]


def match_hub_name(source: str) -> re.Match[str] | None:
    """Match a source that names a model on the Hub. A path that exists wins over a model of the same name."""
    if Path(source).exists() or ARCHIVE_SUFFIX.search(source):
        return None
    return HUB_NAME.fullmatch(source)


def download_opus_mt(pair: RequestedPair) -> str:
    """Download the pair's OPUS-MT model into the Hub's cache, and return its name."""
    names = hub_names(pair)
    for name in names:
        with suppress(NoSuchModel):
            download(name)
            return name

    advice = "nmtserve add facebook/m2m100_418M"
    if "en" not in pair:
        advice = f"nmtserve add {pair.source}-en en-{pair.target}, to go through English, or {advice}"
    raise InvalidInput(f"Found no OPUS-MT model such as {names[0]}. Try {advice}")


def origin_of(source: str) -> str:
    """Return what a config records of its model's source: a name on the Hub, or a path's last part."""
    return source if match_hub_name(source) else Path(source).resolve().name


def default_name(source: str) -> str:
    """Return the name to serve a model under if the user gives none."""
    hub_name = match_hub_name(source)
    name = hub_name["model"] if hub_name else ARCHIVE_SUFFIX.sub("", origin_of(source))
    return re.sub(r"[\s+()]+", "-", name).strip("-")


def obtain_folder(source: str, scratch: Path) -> Path:
    """Return the folder that holds the model's files, after any download or unpacking."""
    if hub_name := match_hub_name(source):
        return download(hub_name["name"], hub_name["revision"])

    folder = Path(source).resolve()
    if not source or not folder.exists():
        raise InvalidInput(
            f"{source!r} is not a file, a folder, a pair such as de-en or a name such as google-t5/t5-base."
        )
    if not folder.is_dir():
        folder = scratch / "unpacked"
        unpack(Path(source), folder)
    return innermost_folder(folder)


def innermost_folder(folder: Path) -> Path:
    """Descend through folders that hold nothing visible but one other folder."""
    while True:
        entries = list(folder.glob("[!.]*"))
        if len(entries) != 1 or not entries[0].is_dir() or entries[0].is_symlink():
            return folder
        folder = entries[0]


def importer_of(folder: Path, choices: Choices) -> Importer:
    """Return the importer for the format that the folder's files are in."""
    is_triton_model = (folder / "config.pbtxt").exists()
    is_triton_version = (folder / "model.py").exists() and (folder / WEIGHTS_FOLDER).exists()
    if is_triton_model or is_triton_version:
        raise InvalidInput("This is a Triton model already: copy its folder into the repository.")
    if choices.wizard_config and is_checkpoint(folder):
        raise InvalidInput("--config is for OpenNMT models, and this is a Transformers checkpoint.")

    if choices.wizard_config or is_wizard_model(folder):
        return import_wizard_model
    if is_checkpoint(folder):
        return import_checkpoint
    if is_opus_mt(folder):
        return import_opus_mt
    if is_argos(folder):
        return import_argos
    return import_converted
