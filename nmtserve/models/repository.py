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

SCRATCH = ".nmtserve-"  # starts the names of things on their way in or out


def check_name(name: str) -> None:
    # Names go into URLs, and Triton's Python stub can only open ASCII paths.
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}", name):
        raise InvalidInput(f"{name!r} cannot name a model: give --name with ASCII letters, digits, '.', '_' and '-'.")


def model_names(repository: Path) -> list[str]:
    return sorted(folder.name for folder in repository.glob("[!.]*") if versions(folder))


def versions(model: Path) -> list[int]:
    """In rising order. Triton serves the last."""
    return sorted(int(path.name) for path in model.glob("[1-9]*") if path.name.isdecimal() and path.is_dir())


@contextmanager
def locked(repository: Path) -> Iterator[None]:
    """Be the only process that changes the repository."""
    if not repository.is_dir():
        repository.mkdir(parents=True, exist_ok=True)
        repository.chmod(0o755)
    if not os.access(repository, os.W_OK):
        raise InvalidInput(f"The model repository {repository} is not writable.")
    with locked_folder(repository):
        sweep(repository)
        try:
            yield
        finally:
            sweep(repository)


def sweep(repository: Path) -> None:
    for leftover in repository.glob(f"{SCRATCH}*"):
        if leftover.is_dir() and not leftover.is_symlink():
            shutil.rmtree(leftover)
        else:
            leftover.unlink()


def write_version(folder: Path, config: ModelConfig) -> None:
    """Write all of a version's folder but the weights."""
    (folder / "model.py").write_text(MODEL_PY)
    (folder / CONFIG_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(config)) + b"\n")


def publish(repository: Path, name: str, built: Path) -> int:
    """Make the folder `built` the next version of a model. The caller holds the lock."""
    model = repository / name
    version = max(versions(model), default=0) + 1
    if model.is_dir():
        if not (model / "config.pbtxt").exists():
            raise InvalidInput(f"{model} exists and is not a model. Give another --name.")
        move_in(repository, built, model / str(version))
    else:
        whole = built.with_name(f"{built.name}-model")
        whole.mkdir()
        (whole / "config.pbtxt").write_text(config_pbtxt())
        built.rename(whole / str(version))
        move_in(repository, whole, model)
    return version


def move_in(repository: Path, folder: Path, destination: Path) -> None:
    """Move a folder from any file system, readable by all. The caller holds the lock.

    Triton takes every folder in the repository for a model, hidden ones too. So the slow part, copying, is done on
    loose files, and a folder exists only for the few renames that gather them.
    """
    contents = sorted(folder.rglob("*"))
    loose = {path: repository / f"{SCRATCH}{index}" for index, path in enumerate(contents) if path.is_file()}
    for path, copy in loose.items():
        shutil.move(path, copy)
        copy.chmod(0o644)
        with copy.open("rb") as file:
            os.fsync(file.fileno())
    gathered = repository / f"{SCRATCH}folder"
    for path in (folder, *contents):
        place = gathered / path.relative_to(folder)
        if path in loose:
            loose[path].rename(place)
        else:
            place.mkdir()
            place.chmod(0o755)
    gathered.rename(destination)


def remove_model(repository: Path, name: str, version: int | None = None) -> list[int]:
    """Remove one version of a model, or all. Returns the versions that remain."""
    names = model_names(repository)
    if name not in names:
        raise InvalidInput(f"{repository} has no model {name!r}. It has: {', '.join(names) or 'none'}.")
    with locked(repository):
        model = repository / name
        present = versions(model)
        if version is not None and version not in present:
            raise InvalidInput(f"{name} has no version {version}. It has: {', '.join(map(str, present))}.")
        remaining = [number for number in present if version not in (None, number)]
        (model / str(version) if remaining else model).rename(repository / f"{SCRATCH}removed")
    return remaining
