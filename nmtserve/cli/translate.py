"""`nmtserve translate`: a file, a folder or standard input."""

import signal
import sys
from pathlib import Path
from typing import Any

import click

from nmtserve.cli.options import api_key, server_url


@click.command()
@click.argument(
    "origin", metavar="[SOURCE]", type=click.Path(exists=True, allow_dash=True, path_type=Path), default="-"
)
@click.option("--to", "targets", required=True, metavar="LANGUAGES",
              help="The target language, such as de. Several, such as de,fr, need {lang} in -o.")  # fmt: skip
@click.option("--from", "source", metavar="LANGUAGE", help="The source language, or auto. Default: the model's.")
@click.option("--model", help="The model to use. Default: chosen by the languages.")
@click.option("--format", "file_format", metavar="FORMAT", help="Such as text, markdown or docx. Default: by suffix.")
@click.option("--encoding", metavar="NAME", help="Of the sources, such as latin1. Default: UTF-8 or UTF-16.")
@click.option("--glossary", type=click.Path(dir_okay=False, path_type=Path),
              help="Terms and their translations, as TSV, CSV or JSON. Its name may have {lang}.")  # fmt: skip
@click.option("--split-lines/--no-split-lines", default=None,
              help="Whether line breaks end sentences. Default: all but those in wrapped prose.")  # fmt: skip
@click.option("-o", "--output", type=click.Path(allow_dash=True, path_type=Path), default="-",
              help="A file or a folder. Each file is written only when whole. Default: standard output.")  # fmt: skip
@click.option("--check", is_flag=True, help="Write nothing. List what is missing or stale, and exit with 1 if any is.")
@click.option("--refresh", is_flag=True, help="Translate again all that no person wrote, as for a new glossary.")
@click.option("--adopt", is_flag=True, help="Take documents that would be left alone as they are, and as up to date.")
@click.option("--overwrite", is_flag=True, help="Translate afresh, and drop what people wrote in the outputs.")
@server_url
@api_key
def translate(
    origin: Path,
    targets: str,
    file_format: str | None,
    encoding: str | None,
    glossary: Path | None,
    output: Path,
    check: bool,
    refresh: bool,
    adopt: bool,
    overwrite: bool,
    url: str,
    api_key: str | None,
    **config: Any,
) -> None:
    """Translate SOURCE, a file or a folder, or else standard input, with a running server.

    A folder or a catalogue keeps a record in .nmtserve/. Commit it: with it, a second run translates only what has
    changed, and keeps what people have written.

    \b
    nmtserve translate report.docx --to de -o bericht.docx
    nmtserve translate site --to fr -o site-fr --glossary terms.csv
    nmtserve translate locales/en.json --to de,fr -o 'locales/{lang}.json'
    """
    # Imported here, so that the other commands start quickly.
    import webencodings
    from tqdm import tqdm

    from nmtserve.cli.glossary import read_glossaries
    from nmtserve.cli.languages import outputs_by_language
    from nmtserve.cli.run.planning import Planner
    from nmtserve.cli.run.server_translator import ServerTranslator, say
    from nmtserve.cli.run.summary import Summary
    from nmtserve.cli.run.task import STANDARD, RunOptions
    from nmtserve.cli.run.updates import Updates
    from nmtserve.client import Client

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the unfinished output is removed
    if check and (output == STANDARD or refresh or adopt or overwrite):
        raise click.UsageError("--check needs -o, and does not go with --refresh, --adopt or --overwrite.")
    if encoding and not webencodings.lookup(encoding):
        raise click.UsageError(f"--encoding {encoding} is not known. Try one such as latin1 or shift_jis.")
    outputs = outputs_by_language(origin, output, targets)
    glossaries = read_glossaries(glossary, [*outputs]) if glossary else {}
    configs = {
        language: config | {"target": language, "align": False, "glossary": glossaries.get(language)}
        for language in outputs
    }
    options = RunOptions(
        source_language=config["source"],
        split_lines=config["split_lines"],
        overwrites=overwrite,
        refreshes=refresh,
        adopts=adopt,
        only_checks=check,
        encoding=encoding,
    )
    planner = Planner(origin, outputs, file_format, adopt)
    tasks = planner.tasks()
    summary = Summary(say, has_many_outputs=origin.is_dir() or len(outputs) > 1, only_checks=check)

    is_typed = origin == STANDARD and sys.stdin.isatty()
    is_quiet = is_typed or not sys.stderr.isatty()
    total = sum(task.size for task in tasks) or None
    with tqdm(total=total, unit="B", unit_scale=True, leave=False, disable=is_quiet) as bar:
        translator = ServerTranslator(Client(url, api_key, on_trouble=say), configs, bar)
        try:
            for task, outcome in Updates(options, translator).carry_out(tasks):
                summary.add(task, outcome)
                translator.advance(task, max(task.size - task.bytes_done, 0))
        finally:
            if not check:
                planner.records.save()
            summary.tell(planner.remarks)
    sys.exit(0 if summary.is_success else 1)
