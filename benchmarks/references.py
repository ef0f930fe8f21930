"""How the checks and the protection treat people's translations: python -m benchmarks.references ENGLISH OTHER...

Each file is named after its language, as zh-Hant.txt is, and has the first lines of ENGLISH. No model runs.
A right translation should not be flagged, and one that is damaged on purpose should.
"""

import random
import re
from collections.abc import Callable
from pathlib import Path

import click
from tabulate import tabulate

from benchmarks.files import EXISTING_FILE, ParallelLine, read_lines
from nmtserve.contract.detection import is_foreign
from nmtserve.text.amounts import NUMBER, digits
from nmtserve.text.protect import hidden_spans, merge_spans, unreadable_spans
from nmtserve.text.words import SPACED_WORD
from nmtserve.translation.judge.altered import altered_spans
from nmtserve.translation.judge.checks import text_faults

FINAL_PUNCTUATION = re.compile(r"\W{0,3}$")

# Takes a source and its translation. Returns the translation with a fault, or None if it cannot have that one.
Damage = Callable[[str, str, random.Random], str | None]


def change_a_number(source: str, target: str, rng: random.Random) -> str | None:
    """Change one digit of a number that both sides have."""
    source_numbers = {digits(number) for number in NUMBER.findall(source)}
    shared = [number for number in NUMBER.finditer(target) if digits(number.group()) in source_numbers]
    if not shared:
        return None

    number = rng.choice(shared)
    index = rng.choice([number.start() + digit.start() for digit in re.finditer(r"\d", number.group())])
    other_digit = (int(target[index]) + rng.randint(1, 9)) % 10
    return f"{target[:index]}{other_digit}{target[index + 1 :]}"


def drop_half(source: str, target: str, rng: random.Random) -> str:
    middle = len(target) // 2
    return rng.choice((target[:middle], target[middle:]))


def drop_half_neatly(source: str, target: str, rng: random.Random) -> str:
    """Keep the first half and the sentence's own last punctuation, so that only the length gives it away."""
    return target[: len(target) // 2 - 1] + "".join(FINAL_PUNCTUATION.findall(target))


def repeat_words(source: str, target: str, rng: random.Random) -> str:
    """Make one to four words come five times."""
    boundaries = [word.start() for word in SPACED_WORD.finditer(target)] + [len(target)]
    word_count = len(boundaries) - 1
    first = rng.randrange(max(word_count - 1, 1))
    after_last = min(first + rng.randint(1, 4), word_count)
    start = boundaries[first]
    end = boundaries[after_last]
    return target[:start] + 4 * target[start:end] + target[start:]


DAMAGES: dict[str, Damage] = {
    "Number": change_a_number,
    "Half": drop_half,
    "Neat half": drop_half_neatly,
    "Loop": repeat_words,
}


def is_flagged(line: ParallelLine, languages: tuple[str, str]) -> bool:
    """Tell whether any check that needs no model would warn of the translation."""
    source_language, _ = languages
    return (
        any(text_faults(line.source, line.reference, languages))
        or bool(altered_spans(line.source, line.reference, languages))
        or is_foreign(line.source, source_language)
    )


def hidden_percentage(lines: list[str]) -> float:
    """Return the percentage of the letters that would be hidden from a model that can read the language."""
    hidden_letters = 0
    for line in lines:
        spans = hidden_spans(line)
        unreadable = unreadable_spans(line, spans, lambda _: True)
        for span in merge_spans(len(line), spans, unreadable):
            hidden_letters += count_letters(line[span.start : span.end])
    return 100 * hidden_letters / count_letters("".join(lines))


def count_letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def caught_percentage(
    lines: list[ParallelLine], languages: tuple[str, str], damage: Damage, rng: random.Random
) -> float:
    """Damage each translation, and return the percentage that is then flagged."""
    damaged = []
    for line in lines:
        if wrong := damage(line.source, line.reference, rng):
            damaged.append(ParallelLine(line.source, wrong))
    caught = [line for line in damaged if is_flagged(line, languages)]
    return 100 * len(caught) / max(len(damaged), 1)


def measure(lines: list[ParallelLine], languages: tuple[str, str]) -> list[float]:
    """Return the percentages of lines that are flagged, of letters that are hidden, and of each damage caught."""
    passing = [line for line in lines if not is_flagged(line, languages)]
    flagged = 100 - 100 * len(passing) / len(lines)
    hidden = hidden_percentage([line.source for line in lines])
    rng = random.Random(0)
    caught = [caught_percentage(passing, languages, damage, rng) for damage in DAMAGES.values()]
    return [flagged, hidden, *caught]


@click.command(help=__doc__)
@click.argument("english", type=EXISTING_FILE)
@click.argument("others", type=EXISTING_FILE, nargs=-1, required=True)
def main(english: Path, others: tuple[Path, ...]) -> None:
    table = []
    for other in others:
        language = other.stem
        pairs = zip(read_lines(english), read_lines(other), strict=False)
        lines = [ParallelLine(source, reference) for source, reference in pairs if source and reference]
        reversed_lines = [ParallelLine(line.reference, line.source) for line in lines]

        from_english = measure(lines, ("en", language))
        into_english = measure(reversed_lines, (language, "en"))
        cells = [f"{out:.1f} / {back:.1f}" for out, back in zip(from_english, into_english, strict=True)]
        table.append([language, len(lines), *cells])

    headers = ["From / into English, %", "Lines", "Flagged", "Letters hidden", *(f"{name} caught" for name in DAMAGES)]
    click.echo(tabulate(table, headers, "github", intfmt=","))


if __name__ == "__main__":
    main()
