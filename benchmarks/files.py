"""Reading the text files that the benchmarks are given, which have a sentence on each line."""

from pathlib import Path
from typing import NamedTuple

import click

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class ParallelLine(NamedTuple):
    """A sentence, and a person's translation of it."""

    source: str
    reference: str


def read_lines(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise click.ClickException(f"{path} is not UTF-8.") from None
    return [line.strip() for line in text.rstrip().split("\n")]


def read_with_references(source_file: Path, reference_file: Path | None = None) -> list[ParallelLine]:
    """Return the source's lines that are not blank. Without a `reference_file`, their references are empty."""
    sources = read_lines(source_file)
    references = read_lines(reference_file) if reference_file else [""] * len(sources)
    if len(sources) != len(references):
        counts = f"{source_file} has {len(sources)}, {reference_file} has {len(references)}"
        raise click.ClickException(f"The files must have as many lines as each other: {counts}.")

    lines = [ParallelLine(source, reference) for source, reference in zip(sources, references, strict=True) if source]
    if not lines:
        raise click.ClickException(f"{source_file} is empty.")
    return lines
