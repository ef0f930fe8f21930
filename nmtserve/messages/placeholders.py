"""What a program fills into a message, and the order in which it does so."""

import re
from collections.abc import Callable
from itertools import count

# An element of an XML catalogue stands in its message as one of these noncharacters, and a character for its number.
WHOLE, WHOLE_END, OPENS, CLOSES = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"
CONVERSION = r"[-+#0']{0,4}(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?(?:<PRI\w{1,12}>|(?:hh?|ll?|[Ljzt])?[@A-Za-z])"
PRINTF = rf"%(?:\d{{1,2}}\$|\(\w{{1,60}}\)|<(?!PRI)\w{{1,60}}>)?{CONVERSION}"
BRACES = r"[$%]?\{(?:[^{}]|\{[^{}]{0,200}\}){0,300}\}"
REFERENCE = r"\$t\((?:[^()]|\([^()]{0,100}\)){1,300}\)|@(?:\.\w{1,20})?:(?:[\w-]+(?:\.[\w-]+)*|\([\w.-]+\))"
PLACEHOLDER = re.compile(
    rf"{WHOLE}[^{WHOLE_END}]*{WHOLE_END}|%%|%#@\w{{1,60}}@|%[A-Z][A-Z_]{{2,60}}%|{BRACES}|{REFERENCE}"
    rf"|%L\d\d?|(?<!\d){PRINTF}|(?<=\d)%[sd]\b|%\d\d?|\$\w{{1,60}}\$|\$\d(?![.,]?\d)"
)
UNNUMBERED = re.compile(rf"(?:{WHOLE}.)?(?:%(?![mn]){CONVERSION}|\{{(?::[^{{}}]*)?\}}){WHOLE_END}?")
INTEGER = re.compile(rf"(?:{WHOLE}.)?%[^A-Za-z<]*(?:\(\w+\))?(?:'?[hljz]*[diu]|L?n|<PRI[diu]\w+>){WHOLE_END}?")
COUNT_NAME = re.compile(r"(?i)[{(]\s*(?:n|num\w*|\w*count)\s*[,:)}]")


def replaced(text: str, wanted: re.Pattern[str], new: Callable[[str], str]) -> str:
    return PLACEHOLDER.sub(lambda found: new(found[0]) if wanted.fullmatch(found[0]) else found[0], text)


def unnumbered_in(text: str) -> list[str]:
    """Those that a program fills from left to right."""
    return [each for each in PLACEHOLDER.findall(text) if UNNUMBERED.fullmatch(each)]


def numbered(text: str) -> str:
    """Each of those gets its position, as printf has it: %1$s."""
    numbers = count(1)
    return replaced(text, UNNUMBERED, lambda each: each.replace("%", f"%{next(numbers)}$", 1))


def count_in(text: str) -> str | None:
    """The placeholder that most likely shows a plural's number."""
    found = [each for each in PLACEHOLDER.findall(text) if each != "%%"]
    named = [each for each in found if COUNT_NAME.search(each)]
    likeliest = named or [each for each in found if INTEGER.fullmatch(each)] or found
    return likeliest[0] if len(likeliest) == 1 else None
