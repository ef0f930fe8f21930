"""Small requests that wait at the same time share a call to Triton, which costs more than each of them.

Such a call has the parameter `mailbox`, and its one `text` is a list of letters. Its one `hypotheses` is a list of
answers, to any letters of that mailbox: each answer leaves with the first call that can be spared, so that a short
request does not wait for the long one that it came with. The model keeps one call back while it owes answers.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct


class Letter(Struct, array_like=True, gc=False):
    """One request inside a shared call, with all that a call of its own would say."""

    token: str  # as the parameter `cancel_token`
    inputs: Mapping[str, Sequence[bytes]]
    outputs: Sequence[str]
    parameters: bytes  # in JSON, which takes any number
    timeout: float  # seconds; 0 for none


class Answer(Struct, array_like=True, gc=False):
    """The outputs or the error for the letter with the same token."""

    token: str
    outputs: dict[str, list[Any]]  # bytes or floats
    status: int = 200  # as Triton would have it over HTTP
    message: str = ""  # of an error


write = msgspec.msgpack.Encoder().encode
read_letters = msgspec.msgpack.Decoder(list[Letter]).decode
read_answers = msgspec.msgpack.Decoder(list[Answer]).decode
