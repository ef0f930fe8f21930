"""V2 bodies with Triton's binary extension: a JSON header, and then each tensor's bytes. No reply is copied."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct

HEADER_LENGTH = "Inference-Header-Content-Length"
LENGTH = struct.Struct("<I")  # before each string

Outputs = dict[str, list[Any]]  # floats, or strings as memory views


class TensorSize(Struct):
    binary_data_size: int = 0


class OutputHeader(Struct):
    name: str
    datatype: str
    parameters: TensorSize


class ReplyHeader(Struct):
    outputs: list[OutputHeader]


read_header = msgspec.json.Decoder(ReplyHeader).decode


def write_request(
    inputs: Mapping[str, Sequence[bytes]], outputs: Sequence[str], parameters: Mapping[str, Any]
) -> tuple[bytes, int]:
    """Return a request's body, and the length of its header."""
    input_headers = []
    input_data = []
    for name, strings in inputs.items():
        data = b"".join([part for string in strings for part in (LENGTH.pack(len(string)), string)])
        input_data.append(data)
        input_headers.append(
            {"name": name, "datatype": "BYTES", "shape": [len(strings)], "parameters": TensorSize(len(data))}
        )

    output_headers = [{"name": name, "parameters": {"binary_data": True}} for name in outputs]
    header = msgspec.json.encode({"inputs": input_headers, "outputs": output_headers, "parameters": parameters})
    return b"".join([header, *input_data]), len(header)


def read_reply(body: memoryview, header_length: int) -> Outputs:
    outputs: Outputs = {}
    start = header_length
    for output in read_header(body[:header_length]).outputs:
        data = body[start : start + output.parameters.binary_data_size]
        outputs[output.name] = list(split_strings(data) if output.datatype == "BYTES" else data.cast("f"))
        start += len(data)
    return outputs


def split_strings(data: memoryview) -> Iterator[memoryview]:
    """Yield the strings of a BYTES tensor."""
    end = 0
    while end < len(data):
        (length,) = LENGTH.unpack_from(data, end)
        start = end + LENGTH.size
        end = start + length
        yield data[start:end]
