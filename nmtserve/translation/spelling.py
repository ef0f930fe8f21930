"""Fills in the letters that a model wants to write and its vocabulary lacks.

T5 has no Ä, Ö, À, œ, Ș or Ț, and writes its unknown token for them. The rest of the word shows which one it means.
"""

import regex

from nmtserve.engine.tokenizers.base import UNKNOWN

# For each language: a letter, and the context in which a gap (_) is that letter. The first that fits wins.
CONTEXTS = {
    "de": {
        "Ö": r"(?<!\w)_(?=d|f(?!f[ci])|hr(?!e)|k|l(?!te[rs]|pl)|rt|s(?!t(?:en?\b|h|c))|PNV|VP|BB)",
        "Ä": r"(?<!\w)_(?=\p{Ll}{2})",
        "ë": r"(?<=Citro|Zo|No)_",
        "ï": r"(?<=\p{Ll}[ao])_(?=\p{Ll})",
    },
    "fr": {
        "Œ": r"(?<=^\W*)_(?=u|il)",
        "œ": r"_(?=u|il|so|no|d[èi])|(?<=\bf)_(?=t)",
        "Ç": r"(?<!\w)_(?=a\b|à\b)",
        "Ê": r"(?<!\w)_(?=t(?:re|es))",
        "Â": r"(?<!\w)_(?=g[eé]|me|ne)",
        "À": r"(?<!\w)_(?!\w)",
        "Ô": r"(?<!\w)_(?=te)",
        "ë": r"(?<=\w[ao])_(?=l|n\b)|(?<=gu|cano)_(?=s?\b)",
        "ï": r"(?<=[aou])_",
    },
    "ro": {
        "Ă": r"(?<!\w)_(?=st|l[ae]\b|ia\b)",
        "Ț": r"(?<!\w)_(?=[aă]r(?![lmp])|in(?!e?le\b)|i[gpțţ]|es[aăeu]|el(?:u|\b)|uic|ep[eu])",
        "Ș": r"(?<!\w)_(?=\p{Ll})",
    },
}
RULES = {
    language: [(letter, regex.compile(context.replace("_", UNKNOWN))) for letter, context in contexts.items()]
    for language, contexts in CONTEXTS.items()
}
# Models learnt Romanian from texts typed before Unicode had its comma below.
COMMA_FOR_CEDILLA = str.maketrans("şţŞŢ", "șțȘȚ")


def respell(text: str, language: str, source: str) -> str:
    """A text of the same length. A gap that no rule explains stays."""
    if language == "ro" and source.translate(COMMA_FOR_CEDILLA) == source:  # else it may be a Turkish name
        text = text.translate(COMMA_FOR_CEDILLA)
    if UNKNOWN in text:
        for letter, context in RULES.get(language.partition("-")[0], ()):
            text = context.sub(letter, text)
    return text
