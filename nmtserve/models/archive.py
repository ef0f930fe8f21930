"""Unpacking archives from strangers: plain files only, and only inside the folder given."""

import shutil
import stat
import tarfile
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, NamedTuple

from nmtserve.contract.errors import InvalidInput

WEIGHTS_SUFFIXES = (".pt", ".bin", ".npz")  # such a file may be a zip, but it is not a whole model


class ArchiveMember(NamedTuple):
    """An entry of a tar or zip archive that is not a folder."""

    name: str
    size: int
    is_plain: bool  # neither a link nor a device
    open: Callable[[], IO[bytes] | None]


def unpack(archive: Path, folder: Path) -> None:
    """Unpack a tar or zip archive into a new folder."""
    # Tar first: one that holds a .npz or a .pt near its end also passes for a zip.
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            write_members(tar_members(tar), folder)
    elif zipfile.is_zipfile(archive) and archive.suffix.lower() not in WEIGHTS_SUFFIXES:
        with zipfile.ZipFile(archive) as zipped:
            write_members(zip_members(zipped), folder)
    else:
        raise InvalidInput(f"{archive.name} is not a whole zip or tar archive. For a model's file, give its folder.")


def tar_members(tar: tarfile.TarFile) -> list[ArchiveMember]:
    return [
        ArchiveMember(name=entry.name, size=entry.size, is_plain=entry.isfile(), open=partial(tar.extractfile, entry))
        for entry in tar
        if not entry.isdir()
    ]


def zip_members(zipped: zipfile.ZipFile) -> list[ArchiveMember]:
    members = []
    for entry in zipped.infolist():
        is_folder = entry.filename.endswith(("/", "\\"))
        if is_folder:
            continue
        unix_mode = entry.external_attr >> 16
        members.append(
            ArchiveMember(
                name=entry.filename,
                size=entry.file_size,
                is_plain=not stat.S_ISLNK(unix_mode),
                open=partial(zipped.open, entry),
            )
        )
    return members


def write_members(members: list[ArchiveMember], folder: Path) -> None:
    folder.mkdir()
    needed_bytes = sum(member.size for member in members)
    if needed_bytes > shutil.disk_usage(folder).free:
        raise InvalidInput(f"The archive unpacks to {needed_bytes / 1e9:,.1f} GB, more than is free in TMPDIR.")
    for member in members:
        write_member(member, folder)


def write_member(member: ArchiveMember, folder: Path) -> None:
    name = PureWindowsPath(member.name)  # splits at both kinds of slash
    if name.anchor or ".." in name.parts:
        raise InvalidInput(f"The archive is unsafe: {member.name!r} would be written outside its folder.")

    content = member.open() if member.is_plain else None
    if content is None:
        raise InvalidInput(f"The archive is unsafe: {member.name!r} is a link or a device.")

    was_added_by_macos = "__MACOSX" in name.parts or name.name.startswith("._")
    if was_added_by_macos:
        return

    path = folder.joinpath(*name.parts)
    path.parent.mkdir(parents=True, exist_ok=True)
    with content, path.open("wb") as file:
        shutil.copyfileobj(content, file)
