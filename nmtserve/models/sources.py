"""From what the user typed to a folder, and from the folder to its importer."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from nmtserve.config.model import WEIGHTS_FOLDER, ModelConfig
from nmtserve.contract.errors import InvalidInput
from nmtserve.models.archive import unpack
from nmtserve.models.choices import Choices
from nmtserve.models.formats.argos import import_argos, is_argos
from nmtserve.models.formats.converted import import_converted
from nmtserve.models.formats.opus_mt import DECODER_FILE, import_opus_mt
from nmtserve.models.formats.wizard import import_wizard_model, is_wizard_model
from nmtserve.models.hub import NoSuchModel, download
from nmtserve.models.huggingface.importer import import_checkpoint, is_checkpoint
from nmtserve.models.opus import hub_names

HUB_NAME = re.compile(r"(?:https://huggingface\.co/)?(?P<name>\w[\w.-]*/\w[\w.-]*)/?(?:@(?P<revision>\S+))?")
ARCHIVE_SUFFIX = re.compile(r"\.(zip|argosmodel|tgz|tar(\.\w+)?)$", re.IGNORECASE)


def hub_match(source: str) -> re.Match[str] | None:
    """A path that exists wins over a model of the same name on the Hub."""
    return None if Path(source).exists() or ARCHIVE_SUFFIX.search(source) else HUB_NAME.fullmatch(source)


def download_for(pair: tuple[str, str]) -> str:
    """The name of the pair's OPUS-MT model, which is in the Hub's cache after this."""
    for name in (names := hub_names(pair)):
        with suppress(NoSuchModel):
            download(name)
            return name
    pivot = "" if "en" in pair else f"nmtserve add {pair[0]}-en en-{pair[1]}, to go through English, or "
    raise InvalidInput(f"Found no OPUS-MT model such as {names[0]}. Try {pivot}nmtserve add facebook/m2m100_418M")


def origin_of(source: str) -> str:
    return source if hub_match(source) else Path(source).resolve().name


def default_name(source: str) -> str:
    match = hub_match(source)
    name = match["name"].partition("/")[2] if match else ARCHIVE_SUFFIX.sub("", origin_of(source))
    return re.sub(r"[\s+()]+", "-", name).strip("-")


def obtain(source: str, scratch: Path) -> Path:
    """The folder that holds the model's files."""
    if match := hub_match(source):
        return download(match["name"], match["revision"])
    folder = Path(source).resolve()
    if not source or not folder.exists():
        raise InvalidInput(
            f"{source!r} is not a file, a folder, a pair such as de-en or a name such as google-t5/t5-base."
        )
    if not folder.is_dir():
        folder = scratch / "unpacked"
        unpack(Path(source), folder)
    while len(inside := [*folder.glob("[!.]*")]) == 1 and inside[0].is_dir() and not inside[0].is_symlink():
        folder = inside[0]
    return folder


def importer_of(folder: Path, choices: Choices) -> Callable[[Path, Path, Choices], ModelConfig]:
    if (folder / "config.pbtxt").exists() or ((folder / "model.py").exists() and (folder / WEIGHTS_FOLDER).exists()):
        raise InvalidInput("This is a Triton model already: copy its folder into the repository.")
    if choices.wizard_config and is_checkpoint(folder):
        raise InvalidInput("--config is for OpenNMT models, and this is a Transformers checkpoint.")
    if choices.wizard_config or is_wizard_model(folder):
        return import_wizard_model
    if is_checkpoint(folder):
        return import_checkpoint
    if (folder / DECODER_FILE).exists():
        return import_opus_mt
    return import_argos if is_argos(folder) else import_converted
