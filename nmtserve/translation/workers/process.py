"""A worker: it runs the functions that are sent to it, one at a time. Its standard input is a socket."""

import gc
import pickle
import socket
import struct
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from nmtserve.config.model import ModelConfig
from nmtserve.contract.errors import NmtserveError, describe_crash
from nmtserve.engine.codec import Codec
from nmtserve.engine.model_file import MODEL_FILE
from nmtserve.launch.lifetime import die_with_parent
from nmtserve.translation.tools import Tools
from nmtserve.translation.workers.parcel import Parcel

LENGTH = struct.Struct("<Q")  # before each message, which is a pickle


class Setup(NamedTuple):
    """The first message. It has the tokenizer's files, as the model's folder may have changed since it was loaded."""

    name: str
    config: ModelConfig
    files: Mapping[Path, bytes]
    doubt_thresholds: Mapping[str, float]


class WorkerFailed(Exception):
    """Its message is fit for the log."""


def tokenizer_files(weights: Path) -> dict[Path, bytes]:
    files = (file for file in weights.rglob("*") if file.is_file() and file.name != MODEL_FILE)
    return {file.relative_to(weights): file.read_bytes() for file in files}


def load_tools(setup: Setup) -> Tools:
    with tempfile.TemporaryDirectory(prefix="nmtserve-") as folder:
        for name, content in setup.files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        return Tools(setup.name, setup.config, Codec(setup.config, Path(folder)), setup.doubt_thresholds)


def receive(stream: BinaryIO) -> Any:
    if len(header := stream.read(LENGTH.size)) < LENGTH.size:
        sys.exit()
    return pickle.loads(stream.read(*LENGTH.unpack(header)))


def answer(tools: Tools, function: Any, *arguments: Any) -> bytes:
    try:
        outcome = function(tools, *arguments)
    except Exception as error:
        outcome = error if isinstance(error, NmtserveError) else WorkerFailed(describe_crash(error))
    return pickle.dumps(outcome, pickle.HIGHEST_PROTOCOL)


def main() -> None:
    die_with_parent()
    Parcel.in_worker = True
    parent = socket.socket(fileno=sys.stdin.fileno())
    messages = parent.makefile("rb")
    tools = load_tools(receive(messages))
    gc.freeze()
    gc.disable()  # a large text makes millions of objects, and few cycles
    while True:
        message = answer(tools, *receive(messages))
        parent.sendall(LENGTH.pack(len(message)))
        parent.sendall(message)
        gc.collect()
        gc.freeze()
