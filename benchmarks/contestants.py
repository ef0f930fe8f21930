"""Starts each server, and speaks its protocol."""

import asyncio
import json
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import aiohttp
import numpy as np
import tritonclient.grpc.aio as grpc

from benchmarks.ports import free_ports
from nmtserve.config.model import CONFIG_FILE, WEIGHTS_FOLDER, SentencePiece, read_config
from nmtserve.engine.device import choose_device
from nmtserve.launch.model_python import model_python
from nmtserve.models.starter import NAME

ROOT = Path(__file__).parent.parent
PEER_PACKAGES = {"mlserver": "mlserver==1.7.1", "libretranslate": "libretranslate==1.11.0"}
PEER_BATCH_SIZE = {"cpu": 32, "cuda": 256}
PEER_COMPUTE_TYPE = {"cpu": "int8", "cuda": "float16"}  # the starter does not overflow it

Translate = Callable[[list[str]], Awaitable[list[str]]]


class Running(NamedTuple):
    process: asyncio.subprocess.Process
    translate: Translate
    url: str = ""  # of nmtserve's frontend


@dataclass
class Arena:
    """One model and one language pair, for everyone."""

    repository: Path
    target: str
    scratch: Path
    session: aiohttp.ClientSession
    database_url: str | None = None

    def __post_init__(self) -> None:
        self.weights = self.repository / NAME / "1" / WEIGHTS_FOLDER
        config = read_config(self.weights.parent)
        self.device = choose_device(config)
        self.peer_settings = {
            "weights": str(self.weights),
            "tokenizer": next(each.source for each in config.preprocess if isinstance(each, SentencePiece)),
            "task": config.template.text_prefix.format(source="English", target=config.languages.targets[self.target]),
            "device": self.device.kind,
            "compute_type": PEER_COMPUTE_TYPE[self.device.kind],
            "replicas": self.device.replicas,
            "batch_size": PEER_BATCH_SIZE[self.device.kind],
        }

    def choose_engine(self, engine: str) -> None:
        file = self.weights.with_name(CONFIG_FILE)
        file.write_text(json.dumps(json.loads(file.read_text()) | {"serving": {"engine": engine}}))

    @asynccontextmanager
    async def process(self, *command: str | Path, **variables: str) -> AsyncIterator[asyncio.subprocess.Process]:
        environment = {key: value for key, value in os.environ.items() if not key.startswith("NMTSERVE_")}
        environment |= {"PEER_SETTINGS": json.dumps(self.peer_settings), "PYTHONPATH": str(ROOT), **variables}
        with (self.scratch / "log").open("wb") as log:
            process = await asyncio.create_subprocess_exec(
                *command,
                env=environment,
                cwd=self.scratch,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE if "benchmarks.peers.direct" in command else log,
                stderr=log,
                limit=2**30,
            )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                process.terminate()
            await process.wait()

    async def post(self, port: int, path: str, body: Any) -> Any:
        async with self.session.post(f"http://127.0.0.1:{port}{path}", json=body, raise_for_status=True) as response:
            return await response.json()

    async def infer(self, port: int, model: str, texts: list[str], **more: Any) -> list[str]:
        inputs = [{"name": "text", "datatype": "BYTES", "shape": [len(texts)], "data": texts}]
        reply = await self.post(port, f"/v2/models/{model}/infer", {"inputs": inputs, **more})
        return list(reply["outputs"][0]["data"])


@asynccontextmanager
async def nmtserve(arena: Arena, interface: str, align: bool = True, engine: str = "auto") -> AsyncIterator[Running]:
    arena.choose_engine(engine)
    port, http_port, grpc_port, metrics_port = free_ports(4)
    config = {"target": arena.target, "align": align}

    async def over_rest(texts: list[str]) -> list[str]:
        body = {"src": [{"text": text} for text in texts], "options": {"config": config}}
        return [hypotheses[0]["text"] for hypotheses in (await arena.post(port, "/translate", body))["tgt"]]

    async def over_http(texts: list[str]) -> list[str]:
        return await arena.infer(http_port, NAME, texts, parameters=config, outputs=[{"name": "translation"}])

    async def over_grpc(texts: list[str]) -> list[str]:
        tensor = grpc.InferInput("text", [len(texts)], "BYTES").set_data_from_numpy(np.array(texts, dtype=object))
        wanted = [grpc.InferRequestedOutput("translation")]
        result = await client.infer(NAME, [tensor], outputs=wanted, parameters=config)
        return [text.decode() for text in result.as_numpy("translation")]

    ports = {
        "port": port,
        "triton-http-port": http_port,
        "triton-grpc-port": grpc_port,
        "triton-metrics-port": metrics_port,
    }
    flags = [f"--{name}={value}" for name, value in {"model-repository": arena.repository, **ports}.items()]
    store = arena.database_url or f"sqlite:///{arena.scratch}/store.db"
    command = sys.executable, "-m", "nmtserve", "serve", *flags, f"--database-url={store}"
    async with arena.process(*command) as process, grpc.InferenceServerClient(f"127.0.0.1:{grpc_port}") as client:
        yield Running(
            process, {"rest": over_rest, "http": over_http, "grpc": over_grpc}[interface], f"http://127.0.0.1:{port}"
        )


@asynccontextmanager
async def mlserver(arena: Arena) -> AsyncIterator[Running]:
    http_port, grpc_port, metrics_port = free_ports(3)
    ports = {"http_port": http_port, "grpc_port": grpc_port, "metrics_port": metrics_port}
    # Its workers would each load the model, and split the batches between them.
    server = {"host": "127.0.0.1", "parallel_workers": 0, "debug": False, **ports}
    batching = {"max_batch_size": arena.peer_settings["batch_size"], "max_batch_time": 0.01}
    model = {"name": "peer", "implementation": "benchmarks.peers.mlserver_model.Translation", **batching}
    (arena.scratch / "settings.json").write_text(json.dumps(server))
    (arena.scratch / "model-settings.json").write_text(json.dumps(model))
    async with arena.process(peer_programs("mlserver") / "mlserver", "start", arena.scratch) as process:
        yield Running(process, lambda texts: arena.infer(http_port, "peer", texts))


@asynccontextmanager
async def libretranslate(arena: Arena) -> AsyncIterator[Running]:
    [port] = free_ports(1)
    packages = arena.scratch / "argos"
    for name in () if packages.exists() else ("first", "second"):  # with only one, it goes to download more
        (packages / name).mkdir(parents=True)
        (packages / name / "model").symlink_to(arena.weights)
        (packages / name / "sentencepiece.model").symlink_to(arena.weights / str(arena.peer_settings["tokenizer"]))
        pair = {"from_code": "en", "from_name": "English", "to_code": arena.target, "to_name": arena.target}
        (packages / name / "metadata.json").write_text(
            json.dumps({"package_version": "1", "argos_version": "1", **pair})
        )
    argos = {
        "PACKAGES_DIR": packages,
        "DEVICE_TYPE": arena.device.kind,
        "COMPUTE_TYPE": arena.peer_settings["compute_type"],
        "INTER_THREADS": arena.device.replicas,
        "INTRA_THREADS": 1,
        "BEAM_SIZE": 2,
    }

    async def translate(texts: list[str]) -> list[str]:
        reply = await arena.post(port, "/translate", {"q": texts, "source": "en", "target": arena.target})
        return list(reply["translatedText"])

    async with arena.process(
        *(peer_programs("libretranslate") / "python", "-m", "benchmarks.peers.libretranslate_server"),
        *("--host=127.0.0.1", f"--port={port}", "--disable-web-ui", "--disable-files-translation"),
        f"--threads={max(4, 2 * arena.device.replicas)}",
        **{f"ARGOS_{name}": str(value) for name, value in argos.items()},
    ) as process:
        yield Running(process, translate)


@asynccontextmanager
async def direct(arena: Arena, threaded: bool = False) -> AsyncIterator[Running]:
    """With `threaded`, one replica has all the threads, which suits a single sentence."""

    async def translate(texts: list[str]) -> list[str]:
        assert process.stdin and process.stdout
        process.stdin.write(json.dumps(texts).encode() + b"\n")
        return list(json.loads(await process.stdout.readline()))

    threads = arena.device.replicas if threaded else 1
    async with arena.process(sys.executable, "-m", "benchmarks.peers.direct", str(threads)) as process:
        yield Running(process, translate)


def peer_programs(name: str) -> Path:
    """Installs the peer on first use, with the CTranslate2 that nmtserve has."""
    folder = ROOT / f".venv-{name}"
    packages = [PEER_PACKAGES[name], f"ctranslate2=={version('ctranslate2')}", "sentencepiece"]
    record = folder / "installed.json"
    if not record.exists() or json.loads(record.read_text()) != packages:
        print(f"Installing {name} into {folder.name}.", file=sys.stderr)
        # MLServer has no release for a later Python than that of our model processes.
        subprocess.run([model_python().executable, "-m", "venv", "--clear", "--without-pip", folder], check=True)
        # pip cannot resolve MLServer's dependencies.
        install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", f"--python={folder / 'bin' / 'python'}"]
        subprocess.run([*install, *packages], check=True)
        record.write_text(json.dumps(packages))
    return folder / "bin"
