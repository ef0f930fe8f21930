"""Which record an output belongs to. It does not depend on the folder that the command is run in."""

import os
from pathlib import Path

from nmtserve.record.record import FILE, FOLDER, Record

BUILT_FROM = "res", "content"  # Android's tools and site generators read all that is in these


class Records:
    """The records of one run, each read once."""

    def __init__(self) -> None:
        self._by_root: dict[Path, Record] = {}
        self._by_folder: dict[Path, list[Record]] = {}

    def covering(self, output: Path) -> Record | None:
        """Return the nearest record that knows the file."""
        return next((record for record in self.above(output.parent) if record.name_of(output) in record.pasts), None)

    def above(self, folder: Path) -> list[Record]:
        """Return the records in the folder and those around it, up to the top of its git repository."""
        if folder not in self._by_folder:
            is_top = folder == folder.parent or (folder / ".git").exists()
            own_record = [self._open(folder)] if (folder / FOLDER / FILE).exists() else []
            self._by_folder[folder] = own_record + ([] if is_top else self.above(folder.parent))
        return self._by_folder[folder]

    def for_new_outputs(self, source_folder: Path, output_folder: Path) -> Record:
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
        if (folder / ".git").exists():
            return folder
    common = Path(os.path.commonpath([source_folder, output_folder]))
    for folder in (common.parent, common):
        if folder.name in BUILT_FROM:
            common = folder.parent
            break
    is_usable = common != common.parent and os.access(common, os.W_OK)
    return common if is_usable else output_folder
