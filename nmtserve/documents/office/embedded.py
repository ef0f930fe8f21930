"""The charts of a docx or pptx file, and the workbooks that hold their data."""

from collections.abc import Sequence

from nmtserve.contract.errors import InvalidInput, TooLarge
from nmtserve.documents.document import Document
from nmtserve.documents.office.calculation.texts import guarded
from nmtserve.documents.office.calculation.xlsx import relationships_of
from nmtserve.documents.office.charts import add_chart_labels
from nmtserve.documents.office.excel import ExcelReader
from nmtserve.documents.package import Package
from nmtserve.documents.part import Part

MOST_EMBEDDED_BYTES = 32 * 1024 * 1024  # of all those workbooks, unpacked


def document_with_charts(package: Package, parts: Sequence[Part]) -> Document:
    """Return the document of the parts, with the labels of their charts.

    A chart's workbook is translated with it, since Office takes the labels from there when the chart is edited.
    """
    readers: dict[str, ExcelReader | None] = {}
    spare_bytes = MOST_EMBEDDED_BYTES
    for part in parts:
        if not part.root.name.endswith(":chartSpace"):
            continue
        targets = relationships_of(package, part.name).values()
        name = next((name for name in targets if name.endswith((".xlsx", ".xlsm")) and name in package.names), None)
        if name and name not in readers:
            readers[name], size = read_embedded(package, name, spare_bytes)
            spare_bytes -= size
        reader = readers.get(name or "")
        if reader:
            add_chart_labels(part, reader.texts.allow)
        else:
            add_chart_labels(part)

    workbooks = {name: reader.document() for name, reader in readers.items() if reader}
    return guarded(package.document(parts, workbooks), [reader.texts for reader in readers.values() if reader])


def read_embedded(package: Package, name: str, most_bytes: int) -> tuple[ExcelReader | None, int]:
    """Return a workbook's reader and its unpacked size. One that is too large or damaged is left as it is."""
    if package.names[name].file_size > most_bytes:
        return None, 0
    size = package.names[name].file_size
    try:
        workbook = Package(package.read(name))
        unpacked = sum(member.file_size for member in workbook.names.values())
        if unpacked > most_bytes:
            return None, size
        size = max(size, unpacked)
        return ExcelReader(workbook), size
    except (InvalidInput, TooLarge):
        return None, size
