"""Finds the record that an output belongs to. That does not depend on the folder that the command is run in."""

import os
from pathlib import Path

from nmtserve.record.record import FILE_NAME, FOLDER_NAME, Record

BUILD_INPUT_FOLDERS = "res", "content"  # Android's tools and site generators read all that is in these


class Records:
    """The records of one run, each read once."""

    def __init__(self) -> None:
        self._by_root: dict[Path, Record] = {}
        self._by_folder: dict[Path, list[Record]] = {}

    def covering(self, output: Path) -> Record | None:
        """Return the nearest record that knows the file."""
        for record in self.above(output.parent):
            if record.name_of(output) in record.pasts:
                return record
        return None

    def above(self, folder: Path) -> list[Record]:
        """Return the records in the folder and its parents, nearest first, up to the top of its git repository."""
        if folder in self._by_folder:
            return self._by_folder[folder]

        records = []
        if (folder / FOLDER_NAME / FILE_NAME).exists():
            records.append(self._open(folder))
        is_top = folder == folder.parent or is_git_root(folder)
        if not is_top:
            records += self.above(folder.parent)
        self._by_folder[folder] = records
        return records

    def for_new_outputs(self, source_folder: Path, output_folder: Path) -> Record:
        """Return the record for outputs that none covers yet. Its file is made when there is something to save."""
        return self._open(project_root(source_folder, output_folder))

    def save(self) -> None:
        for record in self._by_root.values():
            record.save()

    def _open(self, root: Path) -> Record:
        if root not in self._by_root:
            self._by_root[root] = Record(root)
        return self._by_root[root]


def project_root(source_folder: Path, output_folder: Path) -> Path:
    """Return the top of the output's git repository, or else the folder that holds both sources and outputs."""
    for folder in (output_folder, *output_folder.parents):
        if is_git_root(folder):
            return folder

    common = Path(os.path.commonpath([source_folder, output_folder]))
    if common.parent.name in BUILD_INPUT_FOLDERS:
        common = common.parent.parent
    elif common.name in BUILD_INPUT_FOLDERS:
        common = common.parent

    is_filesystem_root = common == common.parent
    if is_filesystem_root or not os.access(common, os.W_OK):
        return output_folder
    return common


def is_git_root(folder: Path) -> bool:
    return (folder / ".git").exists()
