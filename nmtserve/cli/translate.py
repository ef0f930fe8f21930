"""`nmtserve translate`: a file, a folder or standard input."""

import io
import shutil
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from nmtserve.cli.options import api_key, server_url
from nmtserve.cli.output import whole_or_nothing
from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput, NmtserveError, TooLarge, Unavailable

if TYPE_CHECKING:
    from nmtserve.cli.job import Job

STANDARD = Path("-")


@click.command()
@click.argument(
    "origin", metavar="[SOURCE]", type=click.Path(exists=True, allow_dash=True, path_type=Path), default="-"
)
@click.option("--to", "target", required=True, metavar="LANGUAGE", help="The target language, such as de.")
@click.option("--from", "source", metavar="LANGUAGE", help="The source language, or auto. Default: the model's.")
@click.option("--model", help="The model to use. Default: chosen by the languages.")
@click.option("--format", "file_format", metavar="FORMAT", help="Such as text, markdown or docx. Default: by suffix.")
@click.option("--glossary", type=click.Path(exists=True, dir_okay=False, path_type=Path),
              help="Terms and their translations, as TSV, CSV or JSON.")  # fmt: skip
@click.option("--split-lines/--no-split-lines", default=None,
              help="Whether line breaks end sentences. Default: all but those in wrapped prose.")  # fmt: skip
@click.option("-o", "--output", type=click.Path(allow_dash=True, path_type=Path), default="-",
              help="A file or a folder. Each file is written only when whole. Default: standard output.")  # fmt: skip
@click.option("--overwrite", is_flag=True, help="Translate a catalogue afresh, and drop the translations it has.")
@server_url
@api_key
def translate(
    origin: Path,
    file_format: str | None,
    glossary: Path | None,
    output: Path,
    overwrite: bool,
    url: str,
    api_key: str | None,
    **config: Any,
) -> None:
    """Translate SOURCE, a file or a folder, or else standard input, with a running server.

    \b
    nmtserve translate report.docx --to de -o bericht.docx
    nmtserve translate site --to fr -o site-fr --glossary terms.csv
    nmtserve translate locales/en.json --to de -o locales/de.json
    """
    from nmtserve.cli.folders import files_in
    from nmtserve.cli.glossary import read_glossary
    from nmtserve.cli.job import Job
    from nmtserve.client import Client
    from nmtserve.documents.formats import FORMATS, SUFFIXES, output_name

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the unfinished output is removed
    if file_format and not (file_format := SUFFIXES.get(file_format.lower())):
        raise InvalidInput(f"--format may be {', '.join(FORMATS)}.")
    config |= {"align": False, "glossary": read_glossary(glossary, config["target"]) if glossary else None}
    if origin.is_dir() and (output == STANDARD or output.is_file()):
        raise InvalidInput("A folder needs a folder to go to: give -o.")
    files = list(files_in(origin, output)) if origin.is_dir() else [origin]
    size = sum(path.stat().st_size for path in files if path.is_file()) or None
    job = Job(
        Client(url, api_key), config, size, not sys.stderr.isatty() or (origin == STANDARD and sys.stdin.isatty())
    )
    failed = 0
    with job.bar:
        if origin.is_dir():
            failed = translate_folder(job, origin, files, output, file_format, overwrite)
        else:
            into = output / output_name(Path(origin.name)) if output.is_dir() and origin != STANDARD else output
            try:
                translate_file(job, origin, into, file_format or format_by_name(origin), overwrite)
            except (InvalidInput, TooLarge) as error:
                raise type(error)(str(error) if origin == STANDARD else f"{origin.name}: {error}") from None
    if job.tally:
        job.say(str(job.tally))
    if failed:
        sys.exit(1)


def format_by_name(path: Path) -> str:
    from nmtserve.cli.folders import format_of_file
    from nmtserve.documents.formats import unsupported

    if not (found := format_of_file(path) if path.suffix else "text"):
        raise InvalidInput(f"{unsupported(path.name)} To treat it as plain text, give --format text.")
    return found


def translate_file(job: "Job", path: Path, output: Path, file_format: str, overwrite: bool, label: str = "") -> None:
    from nmtserve.documents.catalogues.formats import CATALOGUE_READERS
    from nmtserve.documents.formats import PACKAGE_READERS

    if file_format in CATALOGUE_READERS:
        translate_catalogue(job, path, output, file_format, overwrite, label)
        return
    if output == STANDARD and file_format in PACKAGE_READERS and sys.stdout.isatty():
        raise InvalidInput(f"A file of type {file_format} needs a file to go to: give -o.")
    with click.open_file(str(path), "rb") as file, whole_or_nothing(output) as out:
        if file_format == "text":
            job.stream(cast(io.BufferedReader, file), out, label)
        else:
            out.write(job.document(file.read(limits.DOCUMENT_BYTES + 1), file_format, label))


def translate_catalogue(job: "Job", path: Path, output: Path, file_format: str, overwrite: bool, label: str) -> None:
    def read(own: Path) -> bytes:
        with click.open_file(str(own), "rb") as file:
            return bytes(file.read(limits.CATALOGUE_BYTES + 1))

    existing = read(output) if output != STANDARD and output.is_file() else None
    renews = overwrite and existing is not None and path != STANDARD and output.samefile(path)
    if (merged := job.catalogue(read(path), None if overwrite else existing, file_format, renews, label)) != existing:
        output.parent.mkdir(parents=True, exist_ok=True)  # such as a new language's
        with whole_or_nothing(output) as out:
            out.write(merged)


def translate_folder(
    job: "Job", folder: Path, files: list[Path], output: Path, wanted: str | None, overwrite: bool
) -> int:
    """Returns how many files failed."""
    from nmtserve.cli.folders import FOR_PEOPLE, formats_in_folder
    from nmtserve.documents.formats import output_name

    translated = copied = failed = 0
    for path, file_format in formats_in_folder(folder, files, wanted):
        name = path.relative_to(folder)
        try:
            (into := output / name).parent.mkdir(parents=True, exist_ok=True)
            if file_format:
                translate_file(job, path, output_name(into), file_format, overwrite, f"{name}, ")
                translated += 1
            elif path.is_file():
                if not (into.exists() and into.samefile(path)):
                    shutil.copyfile(path, into)
                if path.suffix.lower() in FOR_PEOPLE:
                    job.say(f"Warning: {name}: copied, as files of its type cannot be translated")
                job.bar.update(path.stat().st_size)
                copied += 1
        except Unavailable:  # so would every other file be
            raise
        except (NmtserveError, OSError) as error:
            job.say(f"Error: {name}: {error}")
            failed += 1
    job.say(f"{translated} translated, {copied} copied, {failed} failed.")
    return failed
