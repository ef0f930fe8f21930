"""Downloads from the Hugging Face Hub, of only the files that an import reads."""

import fnmatch
import glob
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub
from huggingface_hub import constants, errors
from huggingface_hub.utils.tqdm import disable_progress_bars

from nmtserve.contract.errors import InvalidInput, Unavailable
from nmtserve.models.formats.wizard import is_wizard_model
from nmtserve.models.huggingface.importer import architecture_of, is_checkpoint
from nmtserve.models.torch_extra import has_torch, import_torch

SMALL_FILES = ["*.json", "*.yml", "*.model", "*.spm", "*.bpe", "*.vocab", "*vocabulary.txt", "README.md"]
OPENNMT_PY_FILES = "*.pt"
# Many repositories hold the same weights several times over. The first kind that is there is taken.
WEIGHT_FILES = ["model*.safetensors", "model.bin", "pytorch_model*.bin", "*/model.bin", "*.npz", OPENNMT_PY_FILES]
LONGEST_TIMEOUT = 86_400  # seconds; the Hub's HTTP client fails on one of many weeks, which people set for none

# A file that an OpenNMT configuration names: codes.en in "bpe_model_path": "/training/codes.en".
CONFIGURED_FILE = re.compile(
    r"""
    _path":\s*"
    (?: [^"]*[/\\] )?  # its folder
    ( [^"/\\]+ )"      # its name
    """,
    re.VERBOSE,
)


class NoSuchModel(InvalidInput):
    """The Hub has no public model of that name."""


def download(name: str, revision: str | None = None) -> Path:
    """Download a model, and return its folder in the Hub's cache. That also serves when there is no network."""
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it warns of every retry
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_TIMEOUT)

    with disable_progress_bars():
        folder = download_small_files(name, revision)
    if is_checkpoint(folder):
        architecture_of(folder)  # refuses before gigabytes are fetched
    download_weights(name, revision)
    return folder


def download_small_files(name: str, revision: str | None) -> Path:
    """Download the configs, the tokenizer and the model card, and return their folder."""
    folder = download_files(name, revision, SMALL_FILES)
    if is_wizard_model(folder):
        config = (folder / "config.json").read_text(encoding="utf-8-sig")
        patterns = [f"*{glob.escape(file)}" for file in CONFIGURED_FILE.findall(config)]
        download_files(name, revision, patterns or SMALL_FILES)
    return folder


def download_weights(name: str, revision: str | None) -> None:
    for pattern in WEIGHT_FILES:
        if pattern == OPENNMT_PY_FILES and not has_torch():
            for file in fnmatch.filter(list_files(name, revision), pattern):
                import_torch(Path(file))  # refuses before the download
        folder = download_files(name, revision, [pattern])
        if any(folder.glob(pattern)):
            return
    raise InvalidInput(f"Found no weights for {name}: looked for {', '.join(WEIGHT_FILES)}.")


def list_files(name: str, revision: str | None) -> list[str]:
    with explained_hub_errors(name, revision):
        files = huggingface_hub.model_info(name, revision=revision).siblings or ()
        return [file.rfilename for file in files]


def download_files(name: str, revision: str | None, patterns: list[str]) -> Path:
    with explained_hub_errors(name, revision):
        return Path(huggingface_hub.snapshot_download(name, revision=revision, allow_patterns=patterns))


@contextmanager
def explained_hub_errors(name: str, revision: str | None) -> Iterator[None]:
    """Turn each error of the Hub's client into one line that a user can act on."""
    try:
        yield
    except errors.GatedRepoError:
        raise InvalidInput(f"{name} is gated: accept its terms on huggingface.co and set HF_TOKEN.") from None
    except errors.RevisionNotFoundError:
        raise InvalidInput(f"{name} has no revision {revision!r}.") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise NoSuchModel(f"{name} is not a file, a folder or a public model on huggingface.co.") from None
    except Exception as error:  # the Hub's client lets its HTTP libraries' own errors through
        message = str(error.__cause__ or error).strip()
        cause = message.partition("\n")[0] or type(error).__name__
        raise Unavailable(f"Could not download {name} from huggingface.co: {cause}") from None
