"""Running the commands, and the models that they leave, as the tests need to."""

import json
from pathlib import Path

from click.testing import CliRunner, Result
from msgspec.structs import replace

from nmtserve.cli.main import main
from nmtserve.config.model import read_config
from nmtserve.engine.codec import Codec
from nmtserve.engine.ctranslate2.decoder import Decoder
from nmtserve.engine.device import Device
from nmtserve.engine.jobs import Decoded, Job


class Repository:
    """A model repository that `nmtserve` commands run on, in this process."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def run(self, *arguments) -> Result:
        words = [str(word) for word in (*arguments, "--model-repository", self.path)]
        return CliRunner().invoke(main, words, catch_exceptions=False)

    def output(self, *arguments) -> str:
        """Return the standard output of a command that must succeed."""
        result = self.run(*arguments)
        assert result.exit_code == 0, result.output
        return result.stdout

    def add(self, source, /, *options, **settings) -> "Model":
        """Add the source under the name `model`, and return the new version with `settings` in its config."""
        self.output("add", source, "--name", "model", *options)
        newest_version = max((self.path / "model").glob("[0-9]*"))
        return Model(newest_version, **settings)

    def refusal(self, *arguments) -> str:
        """Return the one line of a command that must fail and change nothing."""
        before = sorted(self.path.rglob("*"))
        result = self.run(*arguments)
        assert result.exit_code == 1, result.output
        assert sorted(self.path.rglob("*")) == before
        [line] = result.output[result.output.index("Error: ") :].splitlines()
        return line


class Model:
    """One version of a model, which CTranslate2 runs in float32."""

    def __init__(self, folder: Path, **settings) -> None:
        self.weights = folder / "weights"
        self.config = replace(read_config(folder), **settings)
        self.codec = Codec(self.config, self.weights)
        self.frame = self.codec.frame(self.config)

    def input_tokens(self, text: str) -> list[str]:
        return [*self.frame.before, *self.codec.source.encode(text).pieces, *self.frame.after]

    def decode(self, text: str, limit: int = 12) -> Decoded:
        job = Job(tuple(self.input_tokens(text)), self.frame.target_start, limit)
        decoder = Decoder(self.weights, Device("cpu", 0, "float32", 1))
        [hypotheses] = decoder.decode([job])
        return hypotheses[0]

    def ids(self, tokens: list[str], side: str) -> list[int]:
        [file] = [*self.weights.glob(f"{side}_vocabulary.json"), *self.weights.glob("shared_vocabulary.json")]
        vocabulary = json.loads(file.read_bytes())
        return [vocabulary.index(token if token in vocabulary else "<unk>") for token in tokens]
