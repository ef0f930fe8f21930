"""The numbers of a model's tokens, and the special tokens that it wants around a sentence."""

import numpy as np
from msgspec.structs import replace

from nmtserve.engine.numbering import UNKNOWN_ID, as_ids
from nmtserve.engine.stepping.arrays import Indices
from nmtserve.engine.stepping.model.variables import Unsupported, Variables
from nmtserve.engine.vocabulary import Conventions, Vocabulary


class TokenIds:
    """Converts the ids of many jobs at once, as they differ from the network's only in the special tokens."""

    def __init__(self, source: Vocabulary, target: Vocabulary, special: Conventions) -> None:
        if special.decoder_start_token is None or special.eos_token not in target.ids:
            raise Unsupported("the model has no start token or no end token")
        self.before = int(special.add_source_bos)  # how many tokens the model puts before a source
        self.added = self.before + special.add_source_eos  # and how many on both sides
        self.end = target.ids[special.eos_token]
        self._before = as_ids([special.bos_token] * special.add_source_bos, source.ids)
        self._after = as_ids([special.eos_token] * special.add_source_eos, source.ids)
        self._start = as_ids([special.decoder_start_token], target.ids)
        # Where the file lacks the unknown token, CTranslate2 numbers it last.
        self._source_unknown = source.ids.get(special.unk_token, len(source.tokens))
        self._target_unknown = target.ids.get(special.unk_token, len(target.tokens))
        self.source_count = max(len(source.tokens), self._source_unknown + 1)
        self.target_count = max(len(target.tokens), self._target_unknown + 1)

    def sources(self, sources: list[bytes]) -> Indices:
        """Return them one after the other, each with the model's own tokens around it."""
        ids = np.frombuffer(self._before + (self._after + self._before).join(sources) + self._after, np.int32)
        return replaced(ids, UNKNOWN_ID, self._source_unknown)

    def prefixes(self, prefixes: list[bytes]) -> Indices:
        """Return them one after the other, each after the start token."""
        ids = np.frombuffer(self._start + self._start.join(prefixes), np.int32)
        return replaced(ids, UNKNOWN_ID, self._target_unknown)

    def written(self, ids: Indices) -> bytes:
        return replaced(ids, self._target_unknown, UNKNOWN_ID).tobytes()


def replaced(ids: Indices, old: int, new: int) -> Indices:
    return np.where(ids == old, np.int32(new), ids)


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
