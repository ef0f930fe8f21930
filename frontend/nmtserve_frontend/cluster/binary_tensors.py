"""V2 bodies with Triton's binary extension: a JSON header, and then each tensor's bytes. No reply is copied."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct

HEADER_LENGTH = "Inference-Header-Content-Length"
LENGTH = struct.Struct("<I")  # before each string

Outputs = dict[str, list[Any]]  # floats, or strings as memory views


class Size(Struct):
    binary_data_size: int = 0


class Output(Struct):
    name: str
    datatype: str
    parameters: Size


class Header(Struct):
    outputs: list[Output]


read_header = msgspec.json.Decoder(Header).decode


def write_request(
    inputs: Mapping[str, Sequence[bytes]], outputs: Sequence[str], parameters: Mapping[str, Any]
) -> tuple[bytes, int]:
    """The body, and the length of its header."""
    data = [
        b"".join([part for value in values for part in (LENGTH.pack(len(value)), value)]) for values in inputs.values()
    ]
    header = {
        "inputs": [
            {"name": name, "datatype": "BYTES", "shape": [len(values)], "parameters": Size(len(own))}
            for (name, values), own in zip(inputs.items(), data, strict=True)
        ],
        "outputs": [{"name": name, "parameters": {"binary_data": True}} for name in outputs],
        "parameters": parameters,
    }
    return b"".join([encoded := msgspec.json.encode(header), *data]), len(encoded)


def read_reply(body: memoryview, header_length: int) -> Outputs:
    outputs: Outputs = {}
    start = header_length
    for output in read_header(body[:start]).outputs:
        data = body[start : start + output.parameters.binary_data_size]
        outputs[output.name] = list(strings(data) if output.datatype == "BYTES" else data.cast("f"))
        start += len(data)
    return outputs


def strings(data: memoryview) -> Iterator[memoryview]:
    end = 0
    while end < len(data):
        start = end + LENGTH.size
        end = start + LENGTH.unpack_from(data, end)[0]
        yield data[start:end]
