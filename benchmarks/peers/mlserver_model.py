import asyncio
from typing import Any

from mlserver import MLModel, types

from benchmarks.peers.engine import Engine


class Translation(MLModel):  # type: ignore[misc]
    async def load(self) -> bool:
        self._engine = Engine()
        return True

    async def predict(self, payload: Any) -> Any:
        data = await asyncio.to_thread(self._engine.translate, [*payload.inputs[0].data])
        outputs = [types.ResponseOutput(name="translation", shape=[len(data)], datatype="BYTES", data=data)]
        return types.InferenceResponse(model_name=self.name, outputs=outputs)
