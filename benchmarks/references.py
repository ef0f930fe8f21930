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

from benchmarks.files import EXISTING, read_lines
from nmtserve.contract.detection import is_foreign
from nmtserve.text.amounts import NUMBER, digits
from nmtserve.text.protect import hidden_spans, merge_spans, unreadable_spans
from nmtserve.text.words import SPACED_WORD
from nmtserve.translation.judge.altered import altered_spans
from nmtserve.translation.judge.checks import text_faults

Damage = Callable[[str, str, random.Random], str | None]


def change_a_number(source: str, target: str, chance: random.Random) -> str | None:
    """One digit of a number that both sides have."""
    own = {digits(number) for number in NUMBER.findall(source)}
    if not (shared := [number for number in NUMBER.finditer(target) if digits(number[0]) in own]):
        return None
    number = chance.choice(shared)
    place = chance.choice([number.start() + digit.start() for digit in re.finditer(r"\d", number[0])])
    return target[:place] + str((int(target[place]) + chance.randint(1, 9)) % 10) + target[place + 1 :]


def drop_half(source: str, target: str, chance: random.Random) -> str:
    middle = len(target) // 2
    return chance.choice((target[:middle], target[middle:]))


def drop_half_neatly(source: str, target: str, chance: random.Random) -> str:
    """The first half with the sentence's own last punctuation, so that only its length gives it away."""
    return target[: len(target) // 2 - 1] + "".join(re.findall(r"\W{0,3}$", target))


def loop(source: str, target: str, chance: random.Random) -> str:
    """One to four words come five times."""
    words = [word.start() for word in SPACED_WORD.finditer(target)] + [len(target)]
    first = chance.randrange(max(len(words) - 2, 1))
    start, end = words[first], words[min(first + chance.randint(1, 4), len(words) - 1)]
    return target[:start] + 4 * target[start:end] + target[start:]


DAMAGES: dict[str, Damage] = {"Number": change_a_number, "Half": drop_half, "Neat half": drop_half_neatly, "Loop": loop}


def faults(source: str, target: str, languages: tuple[str, str]) -> list[str]:
    found: list[str] = [*text_faults(source, target, languages)]
    found += ["altered"] if altered_spans(source, target, languages) else []
    return found + (["other_language"] if is_foreign(source, languages[0]) else [])


def hidden_share(lines: list[str]) -> float:
    """For a model that can read the language."""
    hidden = ""
    for line in lines:
        spans = hidden_spans(line)
        spans = merge_spans(len(line), spans, unreadable_spans(line, spans, lambda _: True))
        hidden += "".join(line[start:end] for start, end, _ in spans)
    return 100 * sum(map(str.isalpha, hidden)) / sum(map(str.isalpha, "".join(lines)))


def measure(rows: list[tuple[str, str]], languages: tuple[str, str]) -> list[float]:
    """Percentages."""
    passing = [row for row in rows if not faults(*row, languages)]
    figures = [100 - 100 * len(passing) / len(rows), hidden_share([source for source, _ in rows])]
    chance = random.Random(0)
    for damage in DAMAGES.values():
        damaged = [(source, wrong) for source, target in passing if (wrong := damage(source, target, chance))]
        figures.append(100 * sum(bool(faults(*row, languages)) for row in damaged) / max(len(damaged), 1))
    return figures


@click.command(help=__doc__)
@click.argument("english", type=EXISTING)
@click.argument("others", type=EXISTING, nargs=-1, required=True)
def main(english: Path, others: tuple[Path, ...]) -> None:
    table = []
    for other in others:
        rows = [(one, two) for one, two in zip(read_lines(english), read_lines(other), strict=False) if one and two]
        into = measure(rows, ("en", other.stem))
        back = measure([(two, one) for one, two in rows], (other.stem, "en"))
        table.append([other.stem, len(rows), *(f"{a:.1f} / {b:.1f}" for a, b in zip(into, back, strict=True))])
    headers = ["From / into English, %", "Lines", "Flagged", "Letters hidden", *(f"{name} caught" for name in DAMAGES)]
    click.echo(tabulate(table, headers, "github", intfmt=","))


if __name__ == "__main__":
    main()
