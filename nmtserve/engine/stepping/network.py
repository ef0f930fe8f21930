"""A model, loaded once for all threads: its packed weights, and the numbers of its tokens."""

from pathlib import Path

from msgspec.structs import replace

from nmtserve.engine.model_file import ModelFile
from nmtserve.engine.stepping.architecture import Architecture
from nmtserve.engine.stepping.compiled.kernel import AVAILABLE
from nmtserve.engine.stepping.compiled.records import CROSS_ATTENTION
from nmtserve.engine.stepping.variables import Unsupported, Variables
from nmtserve.engine.tokenizers.base import UNKNOWN
from nmtserve.engine.vocabulary import Conventions, Vocabulary, read_conventions

LONGEST = 2048  # the buffers grow with its square


class Network:
    def __init__(self, weights: Path, source: Vocabulary, target: Vocabulary, max_length: int) -> None:
        if not AVAILABLE:
            raise Unsupported("the processor lacks AVX2")
        if max_length > LONGEST:
            raise Unsupported(f"`max_length` is over {LONGEST}")
        variables = Variables(ModelFile(weights))
        special = read_conventions(weights) if variables.file.version >= 6 else stored_conventions(variables)
        self._source, self._target = source, target
        self.before, self.after = (
            (special.bos_token,) * special.add_source_bos,
            (special.eos_token,) * special.add_source_eos,
        )
        # Where the file lacks the unknown token, CTranslate2 numbers it last.
        self._unknown = [each.ids.get(special.unk_token, len(each.tokens)) for each in (source, target)]
        sizes = [max(len(each.tokens), last + 1) for each, last in zip((source, target), self._unknown, strict=True)]
        if special.decoder_start_token is None or special.eos_token not in target.ids:
            raise Unsupported("the model has no start token or no end token")
        self._start = special.decoder_start_token
        longest = max_length + (special.add_source_bos and special.add_source_eos)  # it allows for one of them
        architecture = Architecture(variables, longest, special.layer_norm_epsilon)
        self.model = architecture.build(sizes[0], sizes[1], target.ids[special.eos_token])

    def attend_with(self, layer: int, heads: int) -> None:
        """Return that layer's attention from now on, as if model.bin said so. 0 heads are all."""
        blocks = self.model.blocks
        blocks["aligning_heads"] = (heads or self.model.heads) * (
            (blocks["kind"] == CROSS_ATTENTION) & (blocks["layer"] == layer)
        )

    def source_ids(self, pieces: tuple[str, ...]) -> list[int]:
        return [self._source.ids.get(piece, self._unknown[0]) for piece in (*self.before, *pieces, *self.after)]

    def target_ids(self, prefix: tuple[str, ...]) -> list[int]:
        return [self._target.ids.get(piece, self._unknown[1]) for piece in (self._start, *prefix)]

    def pieces(self, ids: list[int]) -> list[str]:
        return [UNKNOWN if token == self._unknown[1] else self._target.tokens[token] for token in ids]


def stored_conventions(variables: Variables) -> Conventions:
    """Before its version 3, CTranslate2 kept them in model.bin."""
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
