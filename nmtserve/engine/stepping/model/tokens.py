"""The numbers of a model's tokens, and the special tokens that it wants around a sentence."""

from itertools import repeat

from msgspec.structs import replace

from nmtserve.engine.stepping.model.variables import Unsupported, Variables
from nmtserve.engine.tokenizers.base import UNKNOWN
from nmtserve.engine.vocabulary import Conventions, Vocabulary


class Tokens:
    def __init__(self, source: Vocabulary, target: Vocabulary, special: Conventions) -> None:
        if special.decoder_start_token is None or special.eos_token not in target.ids:
            raise Unsupported("the model has no start token or no end token")
        self.before = (special.bos_token,) * special.add_source_bos
        self.after = (special.eos_token,) * special.add_source_eos
        self.end = target.ids[special.eos_token]
        self._start = special.decoder_start_token
        self._source_ids, self._target_ids = source.ids, target.ids
        # Where the file lacks the unknown token, CTranslate2 numbers it last.
        self._source_unknown = source.ids.get(special.unk_token, len(source.tokens))
        self._target_unknown = target.ids.get(special.unk_token, len(target.tokens))
        self._pieces = [*target.tokens[: self._target_unknown], UNKNOWN, *target.tokens[self._target_unknown + 1 :]]
        self.source_count = max(len(source.tokens), self._source_unknown + 1)
        self.target_count = len(self._pieces)

    def source_ids(self, pieces: tuple[str, ...]) -> list[int]:
        return [*map(self._source_ids.get, self.before + pieces + self.after, repeat(self._source_unknown))]

    def target_ids(self, prefix: tuple[str, ...]) -> list[int]:
        return [*map(self._target_ids.get, (self._start, *prefix), repeat(self._target_unknown))]

    def pieces(self, ids: list[int]) -> list[str]:
        return [*map(self._pieces.__getitem__, ids)]


def stored_conventions(variables: Variables) -> Conventions:
    """Read the special tokens from model.bin, where CTranslate2 kept them before its version 3."""
    variables.require("user_decoder_start_tokens", False)
    names = [name for name in ("unk_token", "bos_token", "eos_token") if name in variables]
    stored = {name: variables.read(name, *variables.shape(name)).tobytes().decode() for name in names}
    tokens = replace(Conventions(), **stored)
    return replace(
        tokens,
        decoder_start_token=tokens.bos_token if variables.setting("with_target_bos", True) else tokens.eos_token,
        add_source_bos=bool(variables.setting("with_source_bos", False)),
        add_source_eos=bool(variables.setting("with_source_eos", False)),
    )
