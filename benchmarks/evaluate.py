"""Quality and alignment error of a running server."""

import re
from collections import Counter
from itertools import batched, product
from pathlib import Path
from typing import Any, NamedTuple

import click
from sacrebleu.metrics import BLEU, CHRF

from benchmarks.files import EXISTING_FILE, ParallelLine, read_lines, read_with_references
from nmtserve.cli.options import api_key, server_url
from nmtserve.client import Client
from nmtserve.contract.errors import NmtserveError
from nmtserve.contract.replies import Hypothesis, WordRange

LINES_PER_REQUEST = 1000
LINK = re.compile(r"(?P<source>\d+)(?P<kind>[-pP?])(?P<target>\d+)")  # 1-2 is sure, 1p2 and 1?2 are possible


class WordLink(NamedTuple):
    """A link between two words of one line, all counted from 0."""

    line: int
    source: int
    target: int


class GoldLinks(NamedTuple):
    """The links that people have drawn."""

    sure: set[WordLink]
    possible: set[WordLink]  # includes the sure ones


@click.command()
@click.argument("source_file", type=EXISTING_FILE)
@click.argument("reference_file", type=EXISTING_FILE)
@click.option("--to", "target", required=True, metavar="LANGUAGE", help="The reference's language.")
@click.option("--from", "source", metavar="LANGUAGE", help="Default: the model's.")
@click.option("--model", help="Default: chosen by the languages.")
@click.option("--beam-size", type=int, help="Default: greedy search, with a beam where it is in doubt.")
@click.option(
    "--links", type=EXISTING_FILE, help="Gold word links, a line per sentence: 1-2 is sure, 1p2 or 1?2 possible."
)
@click.option("--first-index", type=click.IntRange(0, 1), default=1, show_default=True, help="Of a word in --links.")
@server_url
@api_key
def main(
    source_file: Path,
    reference_file: Path,
    links: Path | None,
    first_index: int,
    url: str,
    api_key: str | None,
    **config: Any,
) -> None:
    """Translate SOURCE_FILE and score it against REFERENCE_FILE, line by line.

    With --links, each reference is also forced on the model, and its alignment is scored against the gold links.
    """
    client = Client(url, api_key)
    lines = read_with_references(source_file, reference_file)
    gold = read_links(links, read_lines(source_file), first_index) if links else None

    items = [{"text": line.source} for line in lines]
    print_quality(lines, translate(client, items, config | {"align": False}))

    if gold:
        items = [{"text": line.source, "target_prefix": line.reference} for line in lines]
        forced = translate(client, items, config | {"split_sentences": False, "split_lines": False})
        click.echo(f"AER       {alignment_error_rate(found_links(lines, forced), gold):.1f}")


def translate(client: Client, items: list[dict[str, str]], config: dict[str, Any]) -> list[Hypothesis]:
    hypotheses: list[Hypothesis] = []
    try:
        for batch in batched(items, LINES_PER_REQUEST):
            hypotheses += client.translate(list(batch), config)
    except NmtserveError as error:
        raise click.ClickException(str(error)) from None
    return hypotheses


def print_quality(lines: list[ParallelLine], hypotheses: list[Hypothesis]) -> None:
    texts = [hypothesis.text for hypothesis in hypotheses]
    references = [line.reference for line in lines]
    warning_counts = Counter(warning.kind for hypothesis in hypotheses for warning in hypothesis.warnings)
    warnings = ", ".join(f"{count} {kind}" for kind, count in warning_counts.most_common())

    click.echo(f"Lines     {len(lines)}")
    click.echo(f"chrF      {CHRF().corpus_score(texts, [references]).score:.2f}")
    click.echo(f"BLEU      {BLEU(force=True).corpus_score(texts, [references]).score:.2f}")
    click.echo(f"Warnings  {warnings or 'none'}")


def read_links(path: Path, sources: list[str], first_index: int) -> GoldLinks:
    """Read a line of links for each of `sources`. Those of blank sources are skipped, as the sources are."""
    lines = read_lines(path)
    if len(lines) > len(sources):
        raise click.ClickException(f"{path} has {len(lines)} lines, and the source {len(sources)}.")
    lines = [line for line, source in zip(lines, sources, strict=False) if source]

    gold = GoldLinks(sure=set(), possible=set())
    for number, line in enumerate(lines):
        for word in line.split():
            match = LINK.fullmatch(word)
            if not match or min(int(match["source"]), int(match["target"])) < first_index:
                raise click.ClickException(
                    f"{word!r} in {path} is not a link between words counted from {first_index}."
                )
            link = WordLink(number, int(match["source"]) - first_index, int(match["target"]) - first_index)
            gold.possible.add(link)
            if match["kind"] == "-":
                gold.sure.add(link)
    if not gold.sure:
        raise click.ClickException(f"{path} has no sure link.")
    return gold


def found_links(lines: list[ParallelLine], hypotheses: list[Hypothesis]) -> set[WordLink]:
    """Return the server's links between each source and its forced reference."""
    links: set[WordLink] = set()
    for number, (line, hypothesis) in enumerate(zip(lines, hypotheses, strict=True)):
        for link in hypothesis.align or ():
            sources = word_indexes(line.source, link.src)
            targets = word_indexes(line.reference, link.tgt)
            links.update(WordLink(number, source, target) for source, target in product(sources, targets))
    return links


def word_indexes(text: str, words: list[WordRange]) -> set[int]:
    """Return the words' indexes as gold links count them, by spaces alone."""
    indexes = set()
    for word in words:
        start, _ = word.range
        if start < len(text):  # words past the end are the model's own additions
            words_so_far = text[: start + 1].split()
            indexes.add(len(words_so_far) - 1)
    return indexes


def alignment_error_rate(found: set[WordLink], gold: GoldLinks) -> float:
    """Return Och and Ney's AER, as a percentage."""
    right = len(found & gold.sure) + len(found & gold.possible)
    return 100 * (1 - right / (len(found) + len(gold.sure)))


if __name__ == "__main__":
    main(prog_name="scripts/evaluate")
