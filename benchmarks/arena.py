"""Where the servers of a benchmark run: the starter model, a scratch folder and an HTTP client."""

import asyncio
import json
import os
import subprocess
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp

from nmtserve.config.model import CONFIG_FILE, WEIGHTS_FOLDER, SentencePiece, read_config
from nmtserve.engine.device import choose_device
from nmtserve.models.starter import ensure_starter, starter_folder

ROOT = Path(__file__).parent.parent
PEER_BATCH_SIZE = {"cpu": 32, "cuda": 256}
PEER_COMPUTE_TYPE = {"cpu": "int8", "cuda": "float16"}  # the starter does not overflow it
LONGEST_LINE = 2**30  # bytes, on a process's standard output


@dataclass
class Arena:
    """One model and one language pair, for everyone."""

    repository: Path
    target: str
    scratch: Path
    session: aiohttp.ClientSession
    database_url: str | None = None

    def __post_init__(self) -> None:
        self.version_folder = starter_folder(self.repository)
        self.weights = self.version_folder / WEIGHTS_FOLDER
        self.log = self.scratch / "log"  # of the process that was started last

        config = read_config(self.version_folder)
        self.device = choose_device(config)
        tokenizer = next(operator for operator in config.preprocess if isinstance(operator, SentencePiece))
        self.peer_settings = {
            "weights": str(self.weights),
            "tokenizer": tokenizer.source,
            "task": config.template.text_prefix.format(source="English", target=config.languages.targets[self.target]),
            "device": self.device.kind,
            "compute_type": PEER_COMPUTE_TYPE[self.device.kind],
            "replicas": self.device.replicas,
            "batch_size": PEER_BATCH_SIZE[self.device.kind],
        }

    def configure_serving(self, **settings: Any) -> None:
        """Change these settings in the `serving` section of the model's config, and keep the others."""
        file = self.version_folder / CONFIG_FILE
        config = json.loads(file.read_bytes())
        config.setdefault("serving", {}).update(settings)
        file.write_text(json.dumps(config))

    @asynccontextmanager
    async def process(
        self, *command: str | Path, variables: dict[str, str] | None = None, pipes_output: bool = False
    ) -> AsyncIterator[asyncio.subprocess.Process]:
        """Run a command for as long as the block does, with none of the user's own settings for nmtserve."""
        environment = {key: value for key, value in os.environ.items() if not key.startswith("NMTSERVE_")}
        environment["PEER_SETTINGS"] = json.dumps(self.peer_settings)
        environment["PYTHONPATH"] = str(ROOT)
        environment |= variables or {}

        with self.log.open("wb") as log:
            process = await asyncio.create_subprocess_exec(
                *command,
                env=environment,
                cwd=self.scratch,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE if pipes_output else log,
                stderr=log,
                limit=LONGEST_LINE,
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

    async def infer(self, port: int, model: str, texts: list[str], **fields: Any) -> list[str]:
        """Send a V2 request over HTTP, with any further `fields`, and return its first output."""
        inputs = [{"name": "text", "datatype": "BYTES", "shape": [len(texts)], "data": texts}]
        reply = await self.post(port, f"/v2/models/{model}/infer", {"inputs": inputs, **fields})
        return list(reply["outputs"][0]["data"])


@asynccontextmanager
async def starter_arena(target: str = "de") -> AsyncIterator[Arena]:
    """Set up the starter in a folder that is removed afterwards. The client limits neither connections nor time."""
    with tempfile.TemporaryDirectory() as scratch:
        repository = Path(scratch, "models")
        ensure_starter(repository)
        connector = aiohttp.TCPConnector(limit=0)
        async with aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout()) as session:
            yield Arena(repository=repository, target=target, scratch=Path(scratch), session=session)
