"""The model that MLServer loads."""

import asyncio
from typing import Any

from mlserver import MLModel, types

from benchmarks.peers.engine import PeerEngine


class TranslationModel(MLModel):  # type: ignore[misc]
    """Translates each of MLServer's batches in a thread."""

    async def load(self) -> bool:
        self._engine = PeerEngine()
        return True

    async def predict(self, payload: Any) -> Any:
        texts = list(payload.inputs[0].data)
        translations = await asyncio.to_thread(self._engine.translate, texts)
        output = types.ResponseOutput(name="translation", shape=[len(texts)], datatype="BYTES", data=translations)
        return types.InferenceResponse(model_name=self.name, outputs=[output])
