"""`nmtserve translate`: streams a file through a server."""

import io
import queue
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeVar

import click

from nmtserve.cli.lines import chunks_of_lines, passages
from nmtserve.cli.options import api_key, server_url
from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput, TooLarge

T = TypeVar("T")
U = TypeVar("U")

CHUNKS_AHEAD = 2  # the server never waits for us, and memory stays constant
FORMATS = {".html": "html", ".htm": "html", ".xhtml": "html", ".xml": "xml"}


@click.command()
@click.argument("file", type=click.File("rb"), default="-")
@click.option("--to", "target", required=True, metavar="LANGUAGE", help="The target language, such as de.")
@click.option("--from", "source", metavar="LANGUAGE", help="The source language, or auto. Default: the model's.")
@click.option("--model", help="The model to use. Default: chosen by the languages.")
@click.option("--format", "text_format", type=click.Choice(["text", "html", "xml"]), help="Default: by FILE's suffix.")
@click.option("--split-lines/--no-split-lines", default=None,
              help="Whether line breaks end sentences. Default: all but those in wrapped prose.")  # fmt: skip
@click.option("-o", "--output", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path), default="-",
              help="Written only once all is translated. Default: standard output.")  # fmt: skip
@server_url
@api_key
def translate(
    file: io.BufferedReader,
    target: str,
    source: str | None,
    model: str | None,
    text_format: str | None,
    split_lines: bool | None,
    output: Path,
    url: str,
    api_key: str | None,
) -> None:
    """Translate FILE, or standard input, with a running server.

    Text is UTF-8, and keeps its number of lines. HTML and XML are translated as a whole.
    """
    from tqdm import tqdm

    from nmtserve.client import Client

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the unfinished output is removed
    client, path = Client(url, api_key), Path(str(file.name))
    text_format = text_format or FORMATS.get(path.suffix.lower(), "text")
    config = {"model": model, "source": source, "target": target, "format": text_format, "align": False}
    config["split_lines"] = split_lines

    def translate_chunk(chunk: tuple[int, list[bytes]]) -> tuple[str, int, list[str]]:
        first_line, lines = chunk
        texts = [decode(line, number) for number, line in enumerate(lines, first_line)]
        numbered = list(passages(texts, first_line, split_lines)) if text_format == "text" else [(1, texts[0])]
        results = client.translate([{"text": text} for _, text in numbered], config)
        warnings = [
            f"line {number + text.count(chr(10), 0, warning.range[0])}: {warning.kind.replace('_', ' ')}"
            for (number, text), result in zip(numbered, results, strict=True)
            for warning in result.warnings
        ]
        return "".join(result.text for result in results), sum(map(len, lines)), warnings

    chunks = chunks_of_lines(file, split_lines) if text_format == "text" else [(1, [read_whole(file)])]
    size = path.stat().st_size if path.is_file() else None
    quiet = file.isatty() or not sys.stderr.isatty()
    with (
        whole_or_nothing(output) as out,
        tqdm(total=size, unit="B", unit_scale=True, leave=False, disable=quiet) as bar,
    ):
        for text, done, warnings in map_ahead(translate_chunk, chunks):
            with tqdm.external_write_mode():
                out.write(text.encode())
                out.flush()
                for warning in warnings:
                    click.echo(f"Warning: {warning}", err=True)
            bar.update(done)


def decode(text: bytes, first_line: int) -> str:
    try:
        return text.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = first_line + text.count(b"\n", 0, error.start)
        raise InvalidInput(f"Line {line} is not UTF-8. Save the file as UTF-8.") from None


def read_whole(file: io.BufferedReader) -> bytes:
    if len(content := file.read(limits.BODY_BYTES + 1)) > limits.BODY_BYTES:
        raise TooLarge(f"The document is larger than the limit of {limits.CHARACTERS:,} characters.")
    return content


def map_ahead(function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """Results in order, with a few items in work at once. Its threads never hold up an exit, as an executor's would."""
    pending: queue.Queue[Future[U] | None] = queue.Queue(CHUNKS_AHEAD - 1)

    def work(future: Future[U], item: T) -> None:
        try:
            future.set_result(function(item))
        except Exception as error:
            future.set_exception(error)

    def feed() -> None:
        try:
            for item in items:
                future: Future[U] = Future()
                pending.put(future)
                threading.Thread(target=work, args=(future, item), daemon=True).start()
        except Exception as error:
            pending.put(future := Future())
            future.set_exception(error)
        pending.put(None)

    threading.Thread(target=feed, daemon=True).start()
    return (future.result() for future in iter(pending.get, None))


@contextmanager
def whole_or_nothing(path: Path) -> Iterator[IO[bytes]]:
    if path == Path("-"):
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():  # such as /dev/null
        with path.open("wb") as device:
            yield device
    elif not (path := path.resolve()).parent.is_dir():
        raise InvalidInput(f"There is no folder {path.parent}.")
    else:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".nmtserve-") as folder:
            draft = Path(folder, path.name)
            with draft.open("wb") as out:
                yield out
            if path.exists():
                draft.chmod(path.stat().st_mode)
            draft.replace(path)
