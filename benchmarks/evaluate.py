"""Quality and alignment error of a running server."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import click
from sacrebleu.metrics import BLEU, CHRF

from benchmarks.files import EXISTING, read_lines, read_parallel
from nmtserve.cli.options import api_key, server_url
from nmtserve.client import Client
from nmtserve.contract.errors import NmtserveError
from nmtserve.contract.replies import Hypothesis, WordRange

LINES_PER_REQUEST = 1000
Links = set[tuple[int, int, int]]  # line, source word, target word


@click.command()
@click.argument("source_file", type=EXISTING)
@click.argument("reference_file", type=EXISTING)
@click.option("--to", "target", required=True, metavar="LANGUAGE", help="The reference's language.")
@click.option("--from", "source", metavar="LANGUAGE", help="Default: the model's.")
@click.option("--model", help="Default: chosen by the languages.")
@click.option("--beam-size", type=int, help="Default: greedy search, with a beam where it is in doubt.")
@click.option("--links", type=EXISTING, help="Gold word links, a line per sentence: 1-2 is sure, 1p2 or 1?2 possible.")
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

    def translate(items: list[dict[str, str]], **more: Any) -> list[Hypothesis]:
        starts = range(0, len(items), LINES_PER_REQUEST)
        try:
            return [each for n in starts for each in client.translate(items[n : n + LINES_PER_REQUEST], config | more)]
        except NmtserveError as error:
            raise click.ClickException(str(error)) from None

    rows = read_parallel(source_file, reference_file)
    sure, possible = read_links(links, read_lines(source_file), first_index) if links else (set(), set())
    hypotheses = translate([{"text": text} for text, _ in rows], align=False)
    texts, references = [hypothesis.text for hypothesis in hypotheses], [[reference for _, reference in rows]]
    warnings = Counter(warning.kind for hypothesis in hypotheses for warning in hypothesis.warnings)
    click.echo(f"Lines     {len(rows)}")
    click.echo(f"chrF      {CHRF().corpus_score(texts, references).score:.2f}")
    click.echo(f"BLEU      {BLEU(force=True).corpus_score(texts, references).score:.2f}")
    click.echo(f"Warnings  {', '.join(f'{count} {kind}' for kind, count in warnings.most_common()) or 'none'}")
    if links:
        items = [{"text": text, "target_prefix": reference} for text, reference in rows]
        found = {
            (line, i, j)
            for line, hypothesis in enumerate(translate(items, split_sentences=False, split_lines=False))
            for link in hypothesis.align or ()
            for i in spaced_words(rows[line][0], link.src)
            for j in spaced_words(rows[line][1], link.tgt)
        }
        click.echo(
            f"AER       {100 * (1 - (len(found & sure) + len(found & possible)) / (len(found) + len(sure))):.1f}"
        )


def read_links(path: Path, sources: list[str], first_index: int) -> tuple[Links, Links]:
    lines = read_lines(path)
    if len(lines) > len(sources):
        raise click.ClickException(f"{path} has {len(lines)} lines, and the source {len(sources)}.")
    sure: Links = set()
    possible: Links = set()
    for row, line in enumerate(line for line, source in zip(lines, sources, strict=False) if source):
        for word in line.split():
            if not (link := re.fullmatch(r"(\d+)([-pP?])(\d+)", word)) or min(int(link[1]), int(link[3])) < first_index:
                raise click.ClickException(
                    f"{word!r} in {path} is not a link between words counted from {first_index}."
                )
            (sure if link[2] == "-" else possible).add((row, int(link[1]) - first_index, int(link[3]) - first_index))
    if not sure:
        raise click.ClickException(f"{path} has no sure link.")
    return sure, possible | sure


def spaced_words(text: str, words: list[WordRange]) -> set[int]:
    """Gold links count words by spaces alone. Words past the end are the model's own additions."""
    return {len(text[: word.range[0] + 1].split()) - 1 for word in words if word.range[0] < len(text)}


if __name__ == "__main__":
    main(prog_name="scripts/evaluate")
