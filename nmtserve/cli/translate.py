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
@server_url
@api_key
def translate(
    origin: Path,
    file_format: str | None,
    glossary: Path | None,
    output: Path,
    url: str,
    api_key: str | None,
    **config: Any,
) -> None:
    """Translate SOURCE, a file or a folder, or else standard input, with a running server.

    \b
    nmtserve translate report.docx --to de -o bericht.docx
    nmtserve translate site --to fr -o site-fr --glossary terms.csv
    """
    from nmtserve.cli.folders import files_in
    from nmtserve.cli.glossary import read_glossary
    from nmtserve.cli.job import Job
    from nmtserve.client import Client
    from nmtserve.documents.formats import FORMATS, SUFFIXES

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
    with job.bar:
        if origin.is_dir():
            translate_folder(job, origin, files, output, file_format)
        else:
            into = output / origin.name if output.is_dir() and origin != STANDARD else output
            try:
                translate_file(job, origin, into, file_format or format_by_name(origin))
            except (InvalidInput, TooLarge) as error:
                raise type(error)(str(error) if origin == STANDARD else f"{origin.name}: {error}") from None


def format_by_name(path: Path) -> str:
    from nmtserve.documents.formats import format_of, unsupported

    if not (found := format_of(path.name) if path.suffix else "text"):
        raise InvalidInput(f"{unsupported(path.name)} To treat it as plain text, give --format text.")
    return found


def translate_file(job: "Job", path: Path, output: Path, file_format: str, label: str = "") -> None:
    from nmtserve.documents.formats import PACKAGE_READERS

    if output == STANDARD and file_format in PACKAGE_READERS and sys.stdout.isatty():
        raise InvalidInput(f"A file of type {file_format} needs a file to go to: give -o.")
    with click.open_file(str(path), "rb") as file, whole_or_nothing(output) as out:
        if file_format == "text":
            job.stream(cast(io.BufferedReader, file), out, label)
        else:
            out.write(job.document(file.read(limits.DOCUMENT_BYTES + 1), file_format, label))


def translate_folder(job: "Job", folder: Path, files: list[Path], output: Path, wanted: str | None) -> None:
    from nmtserve.cli.folders import FOR_PEOPLE, format_in_folder

    translated = copied = failed = 0
    for path in files:
        name = path.relative_to(folder)
        try:
            (into := output / name).parent.mkdir(parents=True, exist_ok=True)
            if file_format := format_in_folder(path, wanted):
                translate_file(job, path, into, file_format, f"{name}, ")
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
    if failed:
        sys.exit(1)
