"""The class that Triton's Python backend loads, and the only module that imports `pb_utils`.

`execute` hands each request to an event loop and returns. The answer goes out later, through the response sender.
"""

import asyncio
import gc
import json
import sys
import threading
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import triton_python_backend_utils as pb_utils

from nmtserve.contract import tensors
from nmtserve.contract.errors import InvalidInput, NmtserveError, TooLarge, Unavailable, describe_crash
from nmtserve.contract.replies import Hypothesis
from nmtserve.translation.translator import CHARACTERS_PER_TEXT, Translator, without_blocking
from nmtserve.triton.dead_man_switch import DeadManSwitch
from nmtserve.triton.inputs import read_max_batch_size, read_sources
from nmtserve.triton.metrics import Metrics

HEARTBEAT_SECONDS = 0.25
HUNG_SECONDS = 8  # without a heartbeat
STUCK_BATCH_SECONDS = 600
GIL_SWITCH_SECONDS = 0.001  # a replica that has finished should not wait long for a busy event loop


class Call(NamedTuple):
    inputs: dict[str, list[bytes]]
    parameters: dict[str, Any]
    outputs: Collection[str]
    timeout: float  # seconds; 0 for none
    sender: Any


class TritonPythonModel:
    def initialize(self, args: dict[str, str]) -> None:
        folder = Path(args["model_repository"], args["model_version"])
        instance = args["model_instance_kind"], int(args["model_instance_device_id"])
        self._translator = Translator(args["model_name"], folder, *instance)
        self._metrics = Metrics(pb_utils.MetricFamily, args["model_name"])
        self._calls: dict[asyncio.Task[list[Any]], Call] = {}
        self._switch = DeadManSwitch()
        sys.setswitchinterval(GIL_SWITCH_SECONDS)
        gc.freeze()  # no collection needs to walk the vocabulary again
        self._loop = asyncio.new_event_loop()
        self._loop.call_soon(self._heartbeat)
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def execute(self, requests: list[Any]) -> None:
        for request in requests:
            call = Call(
                {tensor.name(): tensor.as_numpy().tolist() for tensor in request.inputs()},
                json.loads(request.parameters()),
                request.requested_output_names(),
                request.timeout() / 1e6,
                request.get_response_sender(),
            )
            self._loop.call_soon_threadsafe(self._start, call)

    def finalize(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._switch.kill_in(0)
        self._translator.engine.close()

    def _start(self, call: Call) -> None:
        task = self._loop.create_task(self._outputs(call))
        self._calls[task] = call
        timeout = min(call.timeout or float("inf"), self._translator.config.serving.timeout)
        deadline = self._loop.call_later(timeout, task.cancel)
        task.add_done_callback(lambda _: deadline.cancel())
        task.add_done_callback(self._answer)

    async def _outputs(self, call: Call) -> list[Any]:
        if call.parameters.get(tensors.DESCRIBE):
            return [strings(tensors.HYPOTHESES, [msgspec.json.encode(self._translator.description)])]
        if token := call.parameters.get(tensors.CANCEL):
            for task, other in self._calls.items():
                if other.parameters.get(tensors.CANCEL_TOKEN) == token:
                    task.cancel()
            return [output(tensors.HYPOTHESES, [])]
        size = sum(CHARACTERS_PER_TEXT + len(element) for elements in call.inputs.values() for element in elements)
        results = await self._translator.translate(
            await without_blocking(size, lambda: read_sources(call.inputs, call.parameters, self._translator)),
            align=tensors.HYPOTHESES.name in call.outputs,
            max_batch_size=read_max_batch_size(call.parameters),
        )
        return [output(tensor, results) for tensor in tensors.OUTPUTS if tensor.name in call.outputs]

    def _answer(self, task: asyncio.Task[list[Any]]) -> None:
        """Every call gets exactly one final response; without it, its client and Triton's shutdown would hang."""
        error = Unavailable(tensors.TIMED_OUT) if task.cancelled() else task.exception()
        if error is None:
            response = pb_utils.InferenceResponse(task.result())
        else:
            response = pb_utils.InferenceResponse(error=triton_error(error))
        self._calls.pop(task).sender.send(response, flags=pb_utils.TRITONSERVER_RESPONSE_COMPLETE_FINAL)

    def _heartbeat(self) -> None:
        self._loop.call_later(HEARTBEAT_SECONDS, self._heartbeat)
        if self._translator.engine.longest_running() < STUCK_BATCH_SECONDS:
            self._switch.kill_in(HUNG_SECONDS)
        self._metrics.publish(self._translator.statistics)
        for task, call in self._calls.items():
            # Triton notices a gRPC client leaving. The frontend says so itself, and is spared the round trip.
            if tensors.CANCEL_TOKEN not in call.parameters and call.sender.is_cancelled():
                task.cancel()


def output(tensor: tensors.Tensor, results: list[list[Hypothesis]]) -> Any:
    if tensor is tensors.SCORE:
        return pb_utils.Tensor(tensor.name, np.array([best.score for best, *_ in results], dtype=np.float32))
    if tensor is tensors.TRANSLATION:
        return strings(tensor, [best.text.encode() for best, *_ in results])
    return strings(tensor, [msgspec.json.encode(hypotheses) for hypotheses in results])


def strings(tensor: tensors.Tensor, values: list[bytes]) -> Any:
    return pb_utils.Tensor(tensor.name, np.array(values, dtype=object))


def triton_error(error: BaseException) -> Any:
    if isinstance(error, InvalidInput | TooLarge):
        return pb_utils.TritonError(str(error), pb_utils.TritonError.INVALID_ARG)
    if isinstance(error, NmtserveError):
        return pb_utils.TritonError(str(error), pb_utils.TritonError.UNAVAILABLE)
    pb_utils.Logger.log_error(describe_crash(error))
    return pb_utils.TritonError("The model failed on this request.", pb_utils.TritonError.INTERNAL)
