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


class ArchiveMember(NamedTuple):
    name: str
    size: int
    is_plain: bool
    open: Callable[[], IO[bytes] | None]


def unpack(archive: Path, folder: Path) -> None:
    # Tar first: one that holds a .npz or a .pt near its end also passes for a zip.
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            files = [entry for entry in tar if not entry.isdir()]
            write([ArchiveMember(e.name, e.size, e.isfile(), partial(tar.extractfile, e)) for e in files], folder)
    elif zipfile.is_zipfile(archive) and archive.suffix.lower() not in (".pt", ".bin", ".npz"):
        with zipfile.ZipFile(archive) as zipped:
            members = [
                ArchiveMember(e.filename, e.file_size, not stat.S_ISLNK(e.external_attr >> 16), partial(zipped.open, e))
                for e in zipped.infolist()
                if not e.filename.endswith(("/", "\\"))
            ]
            write(members, folder)
    else:
        raise InvalidInput(f"{archive.name} is not a whole zip or tar archive. For a model's file, give its folder.")


def write(members: list[ArchiveMember], folder: Path) -> None:
    folder.mkdir()
    needed = sum(member.size for member in members)
    if needed > shutil.disk_usage(folder).free:
        raise InvalidInput(f"The archive unpacks to {needed / 1e9:,.1f} GB, more than is free in TMPDIR.")
    for member in members:
        name = PureWindowsPath(member.name)  # splits at both kinds of slash
        if name.anchor or ".." in name.parts:
            raise InvalidInput(f"The archive is unsafe: {member.name!r} would be written outside its folder.")
        if not member.is_plain or (content := member.open()) is None:
            raise InvalidInput(f"The archive is unsafe: {member.name!r} is a link or a device.")
        if "__MACOSX" in name.parts or name.name.startswith("._"):  # what macOS adds to archives
            continue
        path = folder.joinpath(*name.parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        with content, path.open("wb") as file:
            shutil.copyfileobj(content, file)
