"""The class that Triton's Python backend loads, and the only module that imports `pb_utils`.

`execute` hands each request to an event loop and returns. The answer goes out later, through the response sender.
"""

import asyncio
import gc
import itertools
import json
import signal
import sys
import threading
from collections.abc import Collection
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import triton_python_backend_utils as pb_utils
import uvloop

from nmtserve.contract import tensors
from nmtserve.contract.errors import InvalidInput, NmtserveError, TooLarge, Unavailable, describe_crash
from nmtserve.translation.translator import Translator
from nmtserve.translation.workers.process import WorkerFailed
from nmtserve.triton.dead_man_switch import DeadManSwitch
from nmtserve.triton.inputs import read_max_batch_size, read_sources, take_glossaries
from nmtserve.triton.metrics import Metrics
from nmtserve.triton.shared_memory import SharedMemory

HEARTBEAT_SECONDS = 0.25
HUNG_SECONDS = 8  # without a heartbeat
STUCK_BATCH_SECONDS = 600
GIL_SWITCH_SECONDS = 0.001  # a replica that has finished should not wait long for a busy event loop
FIELDS = {
    tensors.TRANSLATION: attrgetter("text"),
    tensors.SCORE: attrgetter("score"),
    tensors.HYPOTHESES: attrgetter("hypotheses"),
}

Outputs = dict[tensors.Tensor, list[Any]]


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
        if advice := self._translator.description.advice:
            pb_utils.Logger.log_warn(f"{args['model_name']} runs on the CPU, as {advice}")
        self._metrics = Metrics(pb_utils.MetricFamily, args["model_name"])
        self._calls: dict[asyncio.Task[Outputs], Call] = {}
        self._shared_memory = SharedMemory()
        self._switch = DeadManSwitch()
        sys.setswitchinterval(GIL_SWITCH_SECONDS)
        gc.freeze()  # no collection needs to walk the vocabulary again
        self._loop = uvloop.new_event_loop()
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
        self._translator.close()

    def _start(self, call: Call) -> None:
        task = self._loop.create_task(self._outputs(call))
        self._calls[task] = call
        timeout = min(call.timeout or float("inf"), self._translator.config.serving.timeout)
        deadline = self._loop.call_later(timeout, task.cancel)
        task.add_done_callback(lambda _: deadline.cancel())
        task.add_done_callback(self._answer)

    async def _outputs(self, call: Call) -> Outputs:
        if call.parameters.get(tensors.DESCRIBE):
            return {tensors.HYPOTHESES: [msgspec.json.encode(self._translator.description)]}
        if token := call.parameters.get(tensors.CANCEL):
            for task, other in self._calls.items():
                if other.parameters.get(tensors.CANCEL_TOKEN) == token:
                    task.cancel()
            return {tensors.HYPOTHESES: []}
        for glossary in (kept := take_glossaries(call.inputs, call.parameters)):
            await glossary.indexed()
        results = await self._translator.translate(
            read_sources(call.inputs, call.parameters, kept),
            align=tensors.HYPOTHESES.name in call.outputs,
            max_batch_size=read_max_batch_size(call.parameters),
        )
        wanted = [tensor for tensor in tensors.OUTPUTS if tensor.name in call.outputs]
        outputs = {tensor: list(map(FIELDS[tensor], results)) for tensor in wanted}
        self._shared_memory.check_room(
            sum([sum(map(len, outputs[each])) for each in wanted if each is not tensors.SCORE])
        )
        return outputs

    def _answer(self, task: asyncio.Task[Outputs]) -> None:
        """Every call gets exactly one final response; without it, its client and Triton's shutdown would hang."""
        error = Unavailable(tensors.TIMED_OUT) if task.cancelled() else task.exception()
        if error is None:
            response = pb_utils.InferenceResponse([*itertools.starmap(as_tensor, task.result().items())])
        else:
            response = pb_utils.InferenceResponse(error=triton_error(error))
        sender = self._calls.pop(task).sender
        try:
            sender.send(response, flags=pb_utils.TRITONSERVER_RESPONSE_COMPLETE_FINAL)
        except pb_utils.TritonModelException:
            # Triton takes no second response. Only a new process lets the client, and any unload, go on.
            end_process("A reply could not be sent.")

    def _heartbeat(self) -> None:
        self._loop.call_later(HEARTBEAT_SECONDS, self._heartbeat)
        if failure := self._translator.engine.failure:
            end_process(str(failure))
        if self._translator.engine.longest_running() < STUCK_BATCH_SECONDS:
            self._switch.kill_in(HUNG_SECONDS)
        self._translator.workers.retire()
        self._metrics.publish(self._translator.statistics)
        for task, call in self._calls.items():
            # Triton notices a gRPC client leaving. The frontend says so itself, and is spared the round trip.
            if tensors.CANCEL_TOKEN not in call.parameters and call.sender.is_cancelled():
                task.cancel()


def end_process(reason: str) -> None:
    """The frontend notices, and has the model loaded anew."""
    print(f"{reason} The model's process ends.", file=sys.stderr, flush=True)
    signal.raise_signal(signal.SIGKILL)


def as_tensor(tensor: tensors.Tensor, values: list[Any]) -> Any:
    return pb_utils.Tensor(tensor.name, np.array(values, np.float32 if tensor is tensors.SCORE else object))


def triton_error(error: BaseException) -> Any:
    if isinstance(error, InvalidInput | TooLarge):
        return pb_utils.TritonError(str(error), pb_utils.TritonError.INVALID_ARG)
    if isinstance(error, NmtserveError):
        return pb_utils.TritonError(str(error), pb_utils.TritonError.UNAVAILABLE)
    pb_utils.Logger.log_error(str(error) if isinstance(error, WorkerFailed) else describe_crash(error))
    return pb_utils.TritonError("The model failed on this request.", pb_utils.TritonError.INTERNAL)
