"""What the model's process and a worker say to each other. A message has a kind, a call's number and content."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from nmtserve.config.model import ModelConfig
from nmtserve.engine.model_file import MODEL_FILE, SCREEN_FILE
from nmtserve.translation.context import EngineTraits

# To the worker, after its Setup.
CALL = "call"  # a function and its arguments
CANCEL = "cancel"
DECODED = "decoded"  # the answers to the call's jobs, or an error
# From the worker.
READY = "ready"
DECODE = "decode"  # the call's arguments for the queue
OUTCOME = "outcome"  # what the call returned or raised


class Setup(NamedTuple):
    """What a worker needs to start. It has the tokenizer's files, as the model's folder may have changed since."""

    name: str
    config: ModelConfig
    files: Mapping[Path, bytes]
    engine: EngineTraits


class WorkerFailed(Exception):
    """An unexpected error in a worker. Its message is fit for the log."""


def tokenizer_files(weights: Path) -> dict[Path, bytes]:
    """Return the content of all files in the weights folder but the network's own, by their relative path."""
    files = (file for file in weights.rglob("*") if file.is_file() and file.name not in (MODEL_FILE, SCREEN_FILE))
    return {file.relative_to(weights): file.read_bytes() for file in files}
