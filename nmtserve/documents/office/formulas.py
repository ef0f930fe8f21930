"""The text that a spreadsheet's formulas depend on. A cell with such a text stays, or their results would change."""

import re

STRING_LITERAL = re.compile(r'"((?:[^"]|"")*)"')  # "paid", or "a ""big"" box"
TABLE_COLUMN = re.compile(r"\[@?([^\[\]#][^\[\]]*)\]")  # Sales[Unit price]
OPERATORS_AND_WILDCARDS = "<>=*?"  # around a criterion: COUNTIF(A:A, "<>paid*")


def comparison_key(text: str) -> str:
    """Return the text without its case, which comparisons ignore, and without whitespace around it."""
    return text.strip().casefold()


def texts_in(formula: str, is_list: bool = False) -> set[str]:
    """Return the comparison keys of a formula's strings and table columns.

    A list of choices has commas within one string, and each choice counts too.
    """
    texts = TABLE_COLUMN.findall(formula)
    for literal in STRING_LITERAL.findall(formula):
        text = literal.replace('""', '"').strip(OPERATORS_AND_WILDCARDS)
        texts.append(text)
        if is_list:
            texts += text.split(",")
    return {comparison_key(text) for text in texts}
