"""What sets the model families apart once their weights are converted, as data."""

import re
from typing import NamedTuple

from nmtserve.config.model import Template
from nmtserve.contract.errors import InvalidInput


class Family(NamedTuple):
    """Models that mark a sentence's languages in the same way."""

    name: str
    template: Template
    signature: str = ""  # a pattern for a token that only this family has
    source_token: str | None = None  # patterns for the tokens that name languages; the group is the code
    target_token: str | None = None
    usual_sources: tuple[str, ...] = ()  # for a family that names languages in English words
    usual_targets: tuple[str, ...] = ()
    float16_safe: bool = True
    licence: str | None = None


END = ("</s>",)
TOKEN_ON_EACH_SIDE = Template(source_prefix=("{source}",), source_suffix=END, target_prefix=("{target}",))

NLLB_TOKEN = r"([a-z]{3}_[A-Z][a-z]{3})"  # deu_Latn
M2M_TOKEN = r"__([a-z]{2,3})__"  # __de__
MBART_TOKEN = r"\[?([a-z]{2})_[A-Z]{2}\]?"  # de_DE. The second half is often no country; fairseq adds the brackets.
MADLAD_TOKEN = r"<2([a-z]{2,3}(?:[_-][A-Za-z]{2,4})?)>"  # <2de>, <2zh_Hant>
MARIAN_TOKEN = r">>(\w+)<<"  # >>deu<<
MBART_25_TOKENS = frozenset(("en_XX", "[en_XX]"))  # mBART-50 has them too, but is recognised first

T5 = Family(
    name="t5",
    template=Template(text_prefix="translate {source} to {target}:", source_suffix=END),
    signature="<extra_id_0>",
    usual_sources=("en",),
    usual_targets=("de", "fr", "ro"),
    float16_safe=False,
)
FAMILIES = (
    Family(
        name="nllb",
        template=TOKEN_ON_EACH_SIDE,
        signature="eng_Latn",
        source_token=NLLB_TOKEN,
        target_token=NLLB_TOKEN,
        licence="cc-by-nc-4.0",
    ),
    Family(
        name="m2m-100",
        template=TOKEN_ON_EACH_SIDE,
        signature="__en__",
        source_token=M2M_TOKEN,
        target_token=M2M_TOKEN,
        licence="mit",
    ),
    Family(
        name="mbart-50",
        template=TOKEN_ON_EACH_SIDE,
        signature=r"\[?sl_SI\]?",
        source_token=MBART_TOKEN,
        target_token=MBART_TOKEN,
    ),
    Family(
        name="madlad-400",
        template=Template(text_prefix="{target}", source_suffix=END),
        signature="<2en>",
        source_token=MADLAD_TOKEN,
        target_token=MADLAD_TOKEN,
        float16_safe=False,
        licence="apache-2.0",
    ),
    Family(
        name="marian",
        template=Template(source_prefix=("{target}",), source_suffix=END),
        signature=MARIAN_TOKEN,
        target_token=MARIAN_TOKEN,
    ),
    T5,
)

# These have one target, so no token gives them away.
MARIAN = Family(name="marian", template=Template(source_suffix=END))
OPENNMT = Family(name="opennmt", template=Template())


def recognise_family(vocabulary: frozenset[str], otherwise: Family | None) -> Family:
    """Return the first family whose signature is in the vocabulary. Without one, return `otherwise` or refuse."""
    for family in FAMILIES:
        signature = re.compile(family.signature)
        if any(signature.fullmatch(token) for token in vocabulary):
            return family
    if vocabulary & MBART_25_TOKENS:
        raise InvalidInput("mBART-25 is not supported; mBART-50 is.")
    if otherwise is None:
        raise InvalidInput("The tokenizer's files list no language tokens: is special_tokens_map.json missing?")
    return otherwise
