"""The ids of a model's tokens, and the special tokens that it wants around a sentence."""

import numpy as np
from msgspec.structs import replace

from nmtserve.engine.numbering import UNKNOWN_ID, as_ids
from nmtserve.engine.stepping.arrays import Indices
from nmtserve.engine.stepping.model.variables import UnsupportedModel, Variables
from nmtserve.engine.vocabulary import Conventions, Vocabulary


class TokenIds:
    """Converts between jobs' ids and the network's, many jobs at once, as they differ only in the special tokens."""

    def __init__(self, source: Vocabulary, target: Vocabulary, conventions: Conventions) -> None:
        if conventions.decoder_start_token is None or conventions.eos_token not in target.ids:
            raise UnsupportedModel("the model has no start token or no end token")
        self.end = target.ids[conventions.eos_token]
        self._start = as_ids([conventions.decoder_start_token], target.ids)

        # The special tokens that the model puts around a source.
        leading = [conventions.bos_token] if conventions.add_source_bos else []
        trailing = [conventions.eos_token] if conventions.add_source_eos else []
        self.leading_special_count = len(leading)
        self.special_count = len(leading) + len(trailing)
        self._leading = as_ids(leading, source.ids)
        self._trailing = as_ids(trailing, source.ids)

        # Where the file lacks the unknown token, CTranslate2 numbers it last.
        self._source_unknown = source.ids.get(conventions.unk_token, len(source.tokens))
        self._target_unknown = target.ids.get(conventions.unk_token, len(target.tokens))
        self.source_count = max(len(source.tokens), self._source_unknown + 1)
        self.target_count = max(len(target.tokens), self._target_unknown + 1)

    def join_sources(self, sources: list[bytes]) -> Indices:
        """Return the sources one after the other, each with the model's special tokens around it."""
        separator = self._trailing + self._leading
        ids = np.frombuffer(self._leading + separator.join(sources) + self._trailing, np.int32)
        return replace_id(ids, UNKNOWN_ID, self._source_unknown)

    def join_prefixes(self, prefixes: list[bytes]) -> Indices:
        """Return the targets' prefixes one after the other, each after the start token."""
        ids = np.frombuffer(self._start + self._start.join(prefixes), np.int32)
        return replace_id(ids, UNKNOWN_ID, self._target_unknown)

    def as_result_ids(self, ids: Indices) -> bytes:
        """Return the network's target ids in the form that results have."""
        return replace_id(ids, self._target_unknown, UNKNOWN_ID).tobytes()


def replace_id(ids: Indices, old: int, new: int) -> Indices:
    return np.where(ids == old, np.int32(new), ids)


def stored_conventions(variables: Variables) -> Conventions:
    """Read the special tokens from model.bin, where CTranslate2 kept them before its version 3."""
    variables.require("user_decoder_start_tokens", False)
    stored_tokens = {}
    for name in ("unk_token", "bos_token", "eos_token"):
        if name in variables:
            stored_tokens[name] = variables.read(name, *variables.shape(name)).tobytes().decode()
    conventions = replace(Conventions(), **stored_tokens)

    starts_with_bos = variables.setting("with_target_bos", True)
    return replace(
        conventions,
        decoder_start_token=conventions.bos_token if starts_with_bos else conventions.eos_token,
        add_source_bos=bool(variables.setting("with_source_bos", False)),
        add_source_eos=bool(variables.setting("with_source_eos", False)),
    )
