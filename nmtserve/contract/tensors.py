"""The model's V2 interface, declared once for the model, its config.pbtxt and the frontend."""

from typing import NamedTuple


class Tensor(NamedTuple):
    """An input or output of the model."""

    name: str
    datatype: str = "BYTES"
    optional: bool = False


TEXT = Tensor("text")
# Each of these has one element for all texts, or one per text.
CONFIG = Tensor("config", optional=True)
TEXT_CONFIG = Tensor("text_config", optional=True)  # merged over `config`, which can then be sent just once
OPTIONS = Tensor("options", optional=True)
TARGET_PREFIX = Tensor("target_prefix", optional=True)
MODE = Tensor("mode", optional=True)
INPUTS = (TEXT, CONFIG, TEXT_CONFIG, OPTIONS, TARGET_PREFIX, MODE)

TRANSLATION = Tensor("translation")
SCORE = Tensor("score", "FP32")
HYPOTHESES = Tensor("hypotheses")
OUTPUTS = (TRANSLATION, SCORE, HYPOTHESES)

# Request parameters, besides the scalar settings.
MAX_BATCH_SIZE = "max_batch_size"
DESCRIBE = "describe"  # true: `hypotheses` holds the model's Description, and nothing is translated
OWNER = "owner"  # stands for the client's API key; requests of different owners share no cached result
CANCEL_TOKEN = "cancel_token"  # names this request
CANCEL = "cancel"  # stops the request of that name; Triton does not notice an HTTP client leaving
ERROR_CODES = "error_codes"  # true: an error's message may start with a code; see errors.py
MAILBOX = "mailbox"  # the call carries several requests; see mail.py
GLOSSARIES = "glossaries"  # the names of glossaries that the model keeps, separated by commas; the later wins
WITH_TERMS = "with_terms"  # true: `config` starts with an element for each, with its `source` and its `glossary`

TIMED_OUT = "The translation timed out."
NO_SHARED_MEMORY = "The request or its reply is too large for Triton's /dev/shm. Enlarge that, or send less at once."

MODEL_PY = "from nmtserve.triton.model import TritonPythonModel  # noqa: F401\n"


def config_pbtxt() -> str:
    """Return Triton's config for a model. It is the same for all, as Triton takes the name from the folder."""
    inputs = ",\n".join(map(declare_tensor, INPUTS))
    outputs = ",\n".join(map(declare_tensor, OUTPUTS))
    return (
        'backend: "python"\n'
        "max_batch_size: 0  # the model pools sentences itself\n"
        f"input [\n{inputs}\n]\n"
        f"output [\n{outputs}\n]\n"
        "# KIND_MODEL takes the first GPU if there is one. Or name KIND_CPU, or KIND_GPU with `gpus: [0, 1]`.\n"
        "instance_group [{ kind: KIND_MODEL count: 1 }]\n"
    )


def declare_tensor(tensor: Tensor) -> str:
    """Return the tensor's line in config.pbtxt, where V2's BYTES is called STRING."""
    datatype = tensor.datatype.replace("BYTES", "STRING")
    optional = " optional: true" if tensor.optional else ""
    return f'  {{ name: "{tensor.name}" data_type: TYPE_{datatype} dims: [-1]{optional} }}'
