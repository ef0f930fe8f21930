"""The class that Triton's Python backend loads, and the only module that imports `pb_utils`.

`execute` hands each request to an event loop and returns. The answer goes out later, through the response sender.
"""

import itertools
import json
import signal
import sys
import threading
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import triton_python_backend_utils as pb_utils
import uvloop

from nmtserve.contract import tensors
from nmtserve.translation.interpreter import tune_interpreter
from nmtserve.translation.translator import Translator
from nmtserve.triton.calls import Call, Calls, Failure, Outputs
from nmtserve.triton.dead_man_switch import DeadManSwitch
from nmtserve.triton.metrics import Metrics

HEARTBEAT_SECONDS = 0.25
HUNG_SECONDS = 8  # without a heartbeat
STUCK_BATCH_SECONDS = 600
ERROR_CODES = {400: "INVALID_ARG", 500: "INTERNAL", 503: "UNAVAILABLE"}  # `pb_utils` gets them only after the import


class TritonPythonModel:
    def initialize(self, args: dict[str, str]) -> None:
        folder = Path(args["model_repository"], args["model_version"])
        instance = args["model_instance_kind"], int(args["model_instance_device_id"])
        self._translator = Translator(args["model_name"], folder, *instance)
        if advice := self._translator.description.advice:
            pb_utils.Logger.log_warn(f"{args['model_name']} runs on the CPU, as {advice}")
        self._metrics = Metrics(pb_utils.MetricFamily, args["model_name"])
        self._calls = Calls(self._translator, pb_utils.Logger.log_error)
        self._switch = DeadManSwitch()
        tune_interpreter()
        self._loop = uvloop.new_event_loop()
        self._loop.call_soon(self._heartbeat)
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def execute(self, requests: list[Any]) -> None:
        for request in requests:
            parameters, sender = json.loads(request.parameters()), request.get_response_sender()
            # Triton notices a gRPC client leaving. The frontend says so itself, and is spared the round trip.
            is_frontend = tensors.CANCEL_TOKEN in parameters
            call = Call(
                inputs={tensor.name(): tensor.as_numpy().tolist() for tensor in request.inputs()},
                parameters=parameters,
                outputs=request.requested_output_names(),
                timeout=request.timeout() / 1e6,
                answer=partial(respond, sender),
                is_abandoned=None if is_frontend else sender.is_cancelled,
            )
            self._loop.call_soon_threadsafe(self._calls.start, call)

    def finalize(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._switch.kill_in(0)
        self._translator.close()

    def _heartbeat(self) -> None:
        self._loop.call_later(HEARTBEAT_SECONDS, self._heartbeat)
        if failure := self._translator.engine.failure:
            end_process(str(failure))
        if self._translator.engine.longest_running() < STUCK_BATCH_SECONDS:
            self._switch.kill_in(HUNG_SECONDS)
        self._translator.workers.retire()
        self._metrics.publish(self._translator.statistics)
        self._calls.cancel_abandoned()


def respond(sender: Any, outcome: Outputs | Failure) -> None:
    if isinstance(outcome, Failure):
        code = getattr(pb_utils.TritonError, ERROR_CODES[outcome.status])
        response = pb_utils.InferenceResponse(error=pb_utils.TritonError(outcome.message, code))
    else:
        response = pb_utils.InferenceResponse([*itertools.starmap(as_tensor, outcome.items())])
    try:
        sender.send(response, flags=pb_utils.TRITONSERVER_RESPONSE_COMPLETE_FINAL)
    except pb_utils.TritonModelException:
        # Triton takes no second response. Only a new process lets the client, and any unload, go on.
        end_process("A reply could not be sent.")


def as_tensor(name: str, values: list[Any]) -> Any:
    return pb_utils.Tensor(name, np.array(values, np.float32 if name == tensors.SCORE.name else object))


def end_process(reason: str) -> None:
    """The frontend notices, and has the model loaded anew."""
    print(f"{reason} The model's process ends.", file=sys.stderr, flush=True)
    signal.raise_signal(signal.SIGKILL)
