"""The class that Triton's Python backend loads, and the only module that imports `pb_utils`.

`execute` hands each request to an event loop and returns. The answer goes out later, through the response sender.
"""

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
MICROSECONDS_PER_SECOND = 1e6
# By name, as `pb_utils` gets these attributes only after the import.
ERROR_CODE_NAMES = {400: "INVALID_ARG", 500: "INTERNAL", 503: "UNAVAILABLE"}


class TritonPythonModel:
    """One instance of a model. Triton calls `initialize`, `execute` and `finalize`."""

    def initialize(self, args: dict[str, str]) -> None:
        """Load the model, and start its event loop in a thread."""
        name = args["model_name"]
        version_folder = Path(args["model_repository"], args["model_version"])
        self._translator = Translator(
            name, version_folder, instance_kind=args["model_instance_kind"], gpu=int(args["model_instance_device_id"])
        )
        if advice := self._translator.description.advice:
            pb_utils.Logger.log_warn(f"{name} runs on the CPU, as {advice}")

        self._metrics = Metrics(pb_utils.MetricFamily, name)
        self._calls = Calls(self._translator, pb_utils.Logger.log_error)
        self._dead_man_switch = DeadManSwitch()
        tune_interpreter()

        self._loop = uvloop.new_event_loop()
        self._loop.call_soon(self._heartbeat)
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def execute(self, requests: list[Any]) -> None:
        """Hand the requests to the event loop, without waiting for their answers."""
        for request in requests:
            self._loop.call_soon_threadsafe(self._calls.start, as_call(request))

    def finalize(self) -> None:
        """Stop the event loop, and then the engine and the workers."""
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._dead_man_switch.disarm()
        self._translator.close()

    def _heartbeat(self) -> None:
        """Show that the loop and the engine are alive, and do the periodic chores."""
        self._loop.call_later(HEARTBEAT_SECONDS, self._heartbeat)
        engine = self._translator.engine
        if engine.failure:
            end_process(str(engine.failure))
        if engine.longest_running() < STUCK_BATCH_SECONDS:
            self._dead_man_switch.kill_in(HUNG_SECONDS)

        self._translator.workers.retire()
        self._metrics.publish(self._translator.statistics)
        self._calls.cancel_abandoned()


def as_call(request: Any) -> Call:
    """Copy what is needed out of Triton's InferenceRequest."""
    parameters = json.loads(request.parameters())
    sender = request.get_response_sender()
    # Triton notices a gRPC client leaving. The frontend says so itself, and is spared the round trip.
    is_frontend = tensors.CANCEL_TOKEN in parameters
    return Call(
        inputs={tensor.name(): tensor.as_numpy().tolist() for tensor in request.inputs()},
        parameters=parameters,
        outputs=request.requested_output_names(),
        timeout=request.timeout() / MICROSECONDS_PER_SECOND,
        answer=partial(respond, sender),
        is_abandoned=None if is_frontend else sender.is_cancelled,
    )


def respond(sender: Any, outcome: Outputs | Failure) -> None:
    """Send a request's one and only response."""
    if isinstance(outcome, Failure):
        code = getattr(pb_utils.TritonError, ERROR_CODE_NAMES[outcome.status])
        response = pb_utils.InferenceResponse(error=pb_utils.TritonError(outcome.message, code))
    else:
        response = pb_utils.InferenceResponse([as_tensor(name, elements) for name, elements in outcome.items()])
    try:
        sender.send(response, flags=pb_utils.TRITONSERVER_RESPONSE_COMPLETE_FINAL)
    except pb_utils.TritonModelException:
        # Triton takes no second response. Only a new process lets the client, and any unload, go on.
        end_process("A reply could not be sent.")


def as_tensor(name: str, elements: list[Any]) -> Any:
    dtype = np.float32 if name == tensors.SCORE.name else object
    return pb_utils.Tensor(name, np.array(elements, dtype))


def end_process(reason: str) -> None:
    """Kill this process. The frontend notices, and has the model loaded anew."""
    print(f"{reason} The model's process ends.", file=sys.stderr, flush=True)
    signal.raise_signal(signal.SIGKILL)
