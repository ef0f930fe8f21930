"""The text that a spreadsheet's formulas depend on. A cell with such a text stays, or their results would change."""

import re

LITERAL = re.compile(r'"((?:[^"]|"")*)"')
COLUMN = re.compile(r"\[@?([^\[\]#][^\[\]]*)\]")  # of a table: Sales[Unit price]
CRITERION = "<>=*?"


def texts_in(formula: str, is_list: bool = False) -> set[str]:
    """Without their case, which comparisons ignore. A list of choices has commas within one literal."""
    literals = [literal.replace('""', '"').strip(CRITERION) for literal in LITERAL.findall(formula)]
    choices = [choice for literal in literals for choice in literal.split(",")] if is_list else []
    return {text.strip().casefold() for text in (*literals, *choices, *COLUMN.findall(formula))}
