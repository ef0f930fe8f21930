"""Starts each server, and speaks its protocol."""

import asyncio
import json
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import aiohttp
import click
import numpy as np
import tritonclient.grpc.aio as grpc
from tritonclient.utils import InferenceServerException

from benchmarks.arena import ROOT, Arena
from benchmarks.ports import free_ports
from nmtserve.launch.model_python import model_python
from nmtserve.models.starter import NAME

PEER_PACKAGES = {"mlserver": "mlserver==1.7.1", "libretranslate": "libretranslate==1.11.0"}
START_SECONDS = 120
POLL_SECONDS = 0.05
LOG_CHARACTERS_SHOWN = 2000

Translate = Callable[[list[str]], Awaitable[list[str]]]


class RunningServer(NamedTuple):
    """A contestant's process, and the function that sends it texts."""

    process: asyncio.subprocess.Process
    translate: Translate
    url: str = ""  # of nmtserve's frontend


async def wait_until_ready(server: RunningServer, arena: Arena) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not await answers(server):
        if server.process.returncode is not None or time.monotonic() > deadline:
            raise click.ClickException(f"The server did not start:\n{arena.log.read_text()[-LOG_CHARACTERS_SHOWN:]}")
        await asyncio.sleep(POLL_SECONDS)


async def answers(server: RunningServer) -> bool:
    with suppress(aiohttp.ClientError, InferenceServerException, ValueError):
        return bool(await server.translate(["Are you there?"]))
    return False


def translate_body(texts: list[str], config: dict[str, Any]) -> dict[str, Any]:
    """Return the body of a request to nmtserve's /translate."""
    return {"src": [{"text": text} for text in texts], "options": {"config": config}}


@asynccontextmanager
async def ready_nmtserve(arena: Arena, align: bool = True) -> AsyncIterator[RunningServer]:
    """Run a fresh nmtserve, with an empty cache, and wait until it answers over REST."""
    async with nmtserve(arena, "rest", align=align) as server:
        await wait_until_ready(server, arena)
        yield server


@asynccontextmanager
async def nmtserve(
    arena: Arena, interface: str, align: bool = True, engine: str = "auto"
) -> AsyncIterator[RunningServer]:
    """Run nmtserve, and speak to it by `interface`: rest for the frontend, and http or grpc for Triton."""
    arena.configure_serving(engine=engine)
    port, http_port, grpc_port, metrics_port = free_ports(4)
    config = {"target": arena.target, "align": align}

    async def over_rest(texts: list[str]) -> list[str]:
        reply = await arena.post(port, "/translate", translate_body(texts, config))
        return [hypotheses[0]["text"] for hypotheses in reply["tgt"]]

    async def over_http(texts: list[str]) -> list[str]:
        return await arena.infer(http_port, NAME, texts, parameters=config, outputs=[{"name": "translation"}])

    async def over_grpc(texts: list[str]) -> list[str]:
        tensor = grpc.InferInput("text", [len(texts)], "BYTES").set_data_from_numpy(np.array(texts, dtype=object))
        outputs = [grpc.InferRequestedOutput("translation")]
        result = await grpc_client.infer(NAME, [tensor], outputs=outputs, parameters=config)
        return [text.decode() for text in result.as_numpy("translation")]

    interfaces = {"rest": over_rest, "http": over_http, "grpc": over_grpc}
    database_url = arena.database_url or f"sqlite:///{arena.scratch}/store.db"
    flags = [
        f"--model-repository={arena.repository}",
        f"--port={port}",
        f"--triton-http-port={http_port}",
        f"--triton-grpc-port={grpc_port}",
        f"--triton-metrics-port={metrics_port}",
        f"--database-url={database_url}",
    ]
    async with (
        arena.process(sys.executable, "-m", "nmtserve", "serve", *flags) as process,
        grpc.InferenceServerClient(f"127.0.0.1:{grpc_port}") as grpc_client,
    ):
        yield RunningServer(process, interfaces[interface], url=f"http://127.0.0.1:{port}")


@asynccontextmanager
async def mlserver(arena: Arena) -> AsyncIterator[RunningServer]:
    http_port, grpc_port, metrics_port = free_ports(3)
    server_settings = {
        "host": "127.0.0.1",
        "parallel_workers": 0,  # they would each load the model, and split the batches between them
        "debug": False,
        "http_port": http_port,
        "grpc_port": grpc_port,
        "metrics_port": metrics_port,
    }
    model_settings = {
        "name": "peer",
        "implementation": "benchmarks.peers.mlserver_model.TranslationModel",
        "max_batch_size": arena.peer_settings["batch_size"],
        "max_batch_time": 0.01,
    }
    (arena.scratch / "settings.json").write_text(json.dumps(server_settings))
    (arena.scratch / "model-settings.json").write_text(json.dumps(model_settings))
    async with arena.process(install_peer("mlserver") / "mlserver", "start", arena.scratch) as process:
        yield RunningServer(process, lambda texts: arena.infer(http_port, "peer", texts))


@asynccontextmanager
async def libretranslate(arena: Arena) -> AsyncIterator[RunningServer]:
    [port] = free_ports(1)
    packages = arena.scratch / "argos"
    if not packages.exists():
        # With only one, it goes to download more.
        write_argos_package(arena, packages / "first")
        write_argos_package(arena, packages / "second")

    async def translate(texts: list[str]) -> list[str]:
        reply = await arena.post(port, "/translate", {"q": texts, "source": "en", "target": arena.target})
        return list(reply["translatedText"])

    variables = {
        "ARGOS_PACKAGES_DIR": str(packages),
        "ARGOS_DEVICE_TYPE": arena.device.kind,
        "ARGOS_COMPUTE_TYPE": str(arena.peer_settings["compute_type"]),
        "ARGOS_INTER_THREADS": str(arena.device.replicas),
        "ARGOS_INTRA_THREADS": "1",
        "ARGOS_BEAM_SIZE": "2",
    }
    flags = [
        "--host=127.0.0.1",
        f"--port={port}",
        "--disable-web-ui",
        "--disable-files-translation",
        f"--threads={max(4, 2 * arena.device.replicas)}",
    ]
    python = install_peer("libretranslate") / "python"
    module = "benchmarks.peers.libretranslate_server"
    async with arena.process(python, "-m", module, *flags, variables=variables) as process:
        yield RunningServer(process, translate)


def write_argos_package(arena: Arena, folder: Path) -> None:
    """Make the arena's model look like an installed Argos package."""
    folder.mkdir(parents=True)
    (folder / "model").symlink_to(arena.weights)
    (folder / "sentencepiece.model").symlink_to(arena.weights / str(arena.peer_settings["tokenizer"]))
    metadata = {
        "package_version": "1",
        "argos_version": "1",
        "from_code": "en",
        "from_name": "English",
        "to_code": arena.target,
        "to_name": arena.target,
    }
    (folder / "metadata.json").write_text(json.dumps(metadata))


@asynccontextmanager
async def direct(arena: Arena, threaded: bool = False) -> AsyncIterator[RunningServer]:
    """Run CTranslate2 behind a pipe. With `threaded`, one replica has all threads, which suits a single sentence."""

    async def translate(texts: list[str]) -> list[str]:
        assert process.stdin and process.stdout
        process.stdin.write(json.dumps(texts).encode() + b"\n")
        return list(json.loads(await process.stdout.readline()))

    threads = arena.device.replicas if threaded else 1
    command = [sys.executable, "-m", "benchmarks.peers.direct", str(threads)]
    async with arena.process(*command, pipes_output=True) as process:
        yield RunningServer(process, translate)


def install_peer(name: str) -> Path:
    """Install a peer on first use, with the CTranslate2 that nmtserve has. Return the folder of its programs."""
    folder = ROOT / f".venv-{name}"
    programs = folder / "bin"
    packages = [PEER_PACKAGES[name], f"ctranslate2=={version('ctranslate2')}", "sentencepiece"]
    record = folder / "installed.json"
    if record.exists() and json.loads(record.read_text()) == packages:
        return programs

    print(f"Installing {name} into {folder.name}.", file=sys.stderr)
    # MLServer has no release for a later Python than that of our model processes.
    subprocess.run([model_python().executable, "-m", "venv", "--clear", "--without-pip", folder], check=True)
    # pip cannot resolve MLServer's dependencies.
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", f"--python={programs / 'python'}"]
    subprocess.run([*install, *packages], check=True)
    record.write_text(json.dumps(packages))
    return programs
