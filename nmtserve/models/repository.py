"""The layout of a model repository, NAME/VERSION/, and changes to it that either happen whole or not at all."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from nmtserve.config.model import CONFIG_FILE, ModelConfig
from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.locks import locked_folder
from nmtserve.contract.tensors import MODEL_PY, config_pbtxt

SCRATCH_PREFIX = ".nmtserve-"  # starts the names of things on their way in or out
# Names go into URLs, and Triton's Python stub can only open ASCII paths.
MODEL_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")
FILE_MODE = 0o644  # Triton may run as another user
FOLDER_MODE = 0o755


def check_name(name: str) -> None:
    if not MODEL_NAME.fullmatch(name):
        raise InvalidInput(f"{name!r} cannot name a model: give --name with ASCII letters, digits, '.', '_' and '-'.")


def model_names(repository: Path) -> list[str]:
    return sorted(folder.name for folder in repository.glob("[!.]*") if versions(folder))


def versions(model: Path) -> list[int]:
    """Return the versions in a model's folder, in rising order. Triton serves the last."""
    return sorted(int(path.name) for path in model.glob("[1-9]*") if path.name.isdecimal() and path.is_dir())


@contextmanager
def locked(repository: Path) -> Iterator[None]:
    """Be the only process that changes the repository. Create it if it is missing."""
    if not repository.is_dir():
        repository.mkdir(parents=True, exist_ok=True)
        repository.chmod(FOLDER_MODE)
    if not os.access(repository, os.W_OK):
        raise InvalidInput(f"The model repository {repository} is not writable.")
    with locked_folder(repository):
        remove_scratch(repository)  # of a process that was killed
        try:
            yield
        finally:
            remove_scratch(repository)


def remove_scratch(repository: Path) -> None:
    for leftover in repository.glob(f"{SCRATCH_PREFIX}*"):
        if leftover.is_dir() and not leftover.is_symlink():
            shutil.rmtree(leftover)
        else:
            leftover.unlink()


def write_version(folder: Path, config: ModelConfig) -> None:
    """Write all of a version's folder but the weights."""
    (folder / "model.py").write_text(MODEL_PY)
    (folder / CONFIG_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(config)) + b"\n")


def publish(repository: Path, name: str, version_folder: Path) -> int:
    """Move `version_folder` in as the next version of a model, and return its number. The caller holds the lock."""
    model = repository / name
    version = max(versions(model), default=0) + 1
    if model.is_dir():
        if not (model / "config.pbtxt").exists():
            raise InvalidInput(f"{model} exists and is not a model. Give another --name.")
        move_in(repository, version_folder, model / str(version))
    else:
        new_model = version_folder.with_name(f"{version_folder.name}-model")
        new_model.mkdir()
        (new_model / "config.pbtxt").write_text(config_pbtxt())
        version_folder.rename(new_model / str(version))
        move_in(repository, new_model, model)
    return version


def move_in(repository: Path, folder: Path, destination: Path) -> None:
    """Move a folder from any file system, and make it readable by all. The caller holds the lock.

    Triton takes every folder in the repository for a model, hidden ones too. So the slow part, copying, is done on
    loose files, and a folder exists only for the few renames that gather them.
    """
    contents = sorted(folder.rglob("*"))
    loose_copies = {}
    for index, path in enumerate(contents):
        if path.is_file():
            loose_copies[path] = repository / f"{SCRATCH_PREFIX}{index}"
            move_file(path, loose_copies[path])

    gathered = repository / f"{SCRATCH_PREFIX}folder"
    for path in (folder, *contents):
        new_path = gathered / path.relative_to(folder)
        if path in loose_copies:
            loose_copies[path].rename(new_path)
        else:
            new_path.mkdir()
            new_path.chmod(FOLDER_MODE)
    gathered.rename(destination)


def move_file(path: Path, destination: Path) -> None:
    """Move a file, make it readable by all, and wait until it is on the disk."""
    shutil.move(path, destination)
    destination.chmod(FILE_MODE)
    with destination.open("rb") as file:
        os.fsync(file.fileno())


def remove_model(repository: Path, name: str, version: int | None = None) -> list[int]:
    """Remove one version of a model, or all, and return the versions that remain."""
    names = model_names(repository)
    if name not in names:
        raise InvalidInput(f"{repository} has no model {name!r}. It has: {', '.join(names) or 'none'}.")

    with locked(repository):
        model = repository / name
        present = versions(model)
        if version is not None and version not in present:
            raise InvalidInput(f"{name} has no version {version}. It has: {', '.join(map(str, present))}.")
        remaining = [] if version is None else [number for number in present if number != version]
        removed = model / str(version) if remaining else model
        removed.rename(repository / f"{SCRATCH_PREFIX}removed")  # `locked` deletes it
    return remaining
