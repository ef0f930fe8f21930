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
# Many repositories hold the same weights several times over. The first kind that is there is taken.
WEIGHT_FILES = ["model*.safetensors", "model.bin", "pytorch_model*.bin", "*/model.bin", "*.npz", "*.pt"]
NAMED_FILE = re.compile(r'_path":\s*"(?:[^"]*[/\\])?([^"/\\]+)"')  # by an OpenNMT configuration
LONGEST_TIMEOUT = 86_400  # seconds; the Hub's HTTP client fails on one of many weeks, which people set for none


class NoSuchModel(InvalidInput):
    pass


def download(name: str, revision: str | None = None) -> Path:
    """The model's folder in the Hub's cache, which also serves when there is no network."""
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it warns of every retry
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_TIMEOUT)
    with disable_progress_bars():
        folder = fetch(name, revision, SMALL_FILES)
        if is_wizard_model(folder):
            named = NAMED_FILE.findall((folder / "config.json").read_text(encoding="utf-8-sig"))
            fetch(name, revision, [f"*{glob.escape(file)}" for file in named] or SMALL_FILES)
    if is_checkpoint(folder):
        architecture_of(folder)  # refuses before gigabytes are fetched
    for pattern in WEIGHT_FILES:
        if pattern == "*.pt" and not has_torch():
            with refusals(name, revision):
                files = [each.rfilename for each in huggingface_hub.model_info(name, revision=revision).siblings or ()]
            for file in fnmatch.filter(files, pattern):
                import_torch(Path(file))
        if any(fetch(name, revision, [pattern]).glob(pattern)):
            return folder
    raise InvalidInput(f"Found no weights for {name}: looked for {', '.join(WEIGHT_FILES)}.")


def fetch(name: str, revision: str | None, patterns: list[str]) -> Path:
    with refusals(name, revision):
        return Path(huggingface_hub.snapshot_download(name, revision=revision, allow_patterns=patterns))


@contextmanager
def refusals(name: str, revision: str | None) -> Iterator[None]:
    try:
        yield
    except errors.GatedRepoError:
        raise InvalidInput(f"{name} is gated: accept its terms on huggingface.co and set HF_TOKEN.") from None
    except errors.RevisionNotFoundError:
        raise InvalidInput(f"{name} has no revision {revision!r}.") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise NoSuchModel(f"{name} is not a file, a folder or a public model on huggingface.co.") from None
    except Exception as error:  # the Hub's client lets its HTTP libraries' own errors through
        cause = str(error.__cause__ or error).strip().partition("\n")[0] or type(error).__name__
        raise Unavailable(f"Could not download {name} from huggingface.co: {cause}") from None
