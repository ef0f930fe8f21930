"""The V2 protocol: Triton directly, and the frontend's gateway."""

import json

import numpy as np
import pytest
import requests
import tritonclient.grpc
import tritonclient.http
from tritonclient.utils import InferenceServerException

from nmtserve.contract import limits

TEXTS = ["The door is open.", "Hello {name}!\nGood night.", ""]
INFER = "/v2/models/t5-small/infer"


class DirectClient:
    """Triton's own HTTP or gRPC client, which bypasses the frontend."""

    def __init__(self, module, address):
        self.module = module
        self.client = module.InferenceServerClient(address)

    def infer(self, outputs=("translation",), parameters=None, **inputs):
        tensors = [
            self.module.InferInput(name, [len(values)], "BYTES").set_data_from_numpy(np.array(values, dtype=object))
            for name, values in inputs.items()
        ]
        wanted = [self.module.InferRequestedOutput(name) for name in outputs]
        result = self.client.infer("t5-small", tensors, outputs=wanted, parameters=parameters)
        return [result.as_numpy(name).tolist() for name in outputs]


@pytest.fixture(params=["http", "grpc"])
def direct(request, server):
    direct = DirectClient(getattr(tritonclient, request.param), getattr(server, f"triton_{request.param}"))
    yield direct
    direct.client.close()


def text_input(data, shape=None, **more):
    return {"inputs": [{"name": "text", "datatype": "BYTES", "shape": shape or [len(data)], "data": data, **more}]}


def test_triton_gives_what_the_frontend_gives(server, direct):
    translations, scores, hypotheses = direct.infer(("translation", "score", "hypotheses"), text=TEXTS)
    expected = server.send(TEXTS).json()["tgt"]
    assert [json.loads(n_best) for n_best in hypotheses] == expected
    assert [translation.decode() for translation in translations] == [best["text"] for best, *_ in expected]
    assert scores == pytest.approx([best["score"] for best, *_ in expected])


def test_config_as_parameters_and_as_a_tensor(server, direct):
    [translations] = direct.infer(parameters={"target": "fr"}, text=["The door"] * 2, config=["{}", '{"target": "de"}'])
    assert translations == [server.translate("The door", target=target).encode() for target in ("fr", "de")]
    assert len(set(translations)) == 2


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"text": [b"\xff"]}, "not UTF-8"),
        ({"text": ["a"] * 3, "config": ["{}"] * 2}, "one per text"),
        ({"text": ["a"], "config": ['{"beam_size": 1000}']}, "beam_size"),
        ({"text": ["a"], "mode": ["other"]}, "mode"),
        ({"text": ["a"] * (limits.TEXTS + 1)}, "limit"),
    ],
)
def test_triton_refuses_bad_input(direct, inputs, cause):
    with pytest.raises(InferenceServerException, match=cause) as error:
        direct.infer(**inputs)
    assert error.value.status() in ("400", "StatusCode.INVALID_ARGUMENT")


def test_tritons_own_apis_are_closed(direct):
    client = direct.client
    for call in (client.get_model_repository_index, client.get_system_shared_memory_status, client.get_log_settings):
        with pytest.raises(InferenceServerException, match="restricted"):
            call()
    with pytest.raises(InferenceServerException, match="restricted"):
        client.load_model("t5-small")


def test_the_gateway_takes_what_mlservers_codecs_send(server):
    body = text_input([["The door"], ["The window"]], [2, 1], parameters={"content_type": "str"})
    body |= {"id": "7", "parameters": {"headers": {"a": "b"}, "describe": True}, "outputs": [{"name": "translation"}]}
    output = {"name": "translation", "datatype": "BYTES", "shape": [2, 1], "parameters": {"content_type": "str"}}
    assert server.post("/v2/models/t5-small/versions/1/infer", body).json() == {
        "model_name": "t5-small",
        "model_version": "1",
        "id": "7",
        "outputs": [output | {"data": [server.translate("The door"), server.translate("The window")]}],
    }


def test_the_gateway_serves_tritonclient(server):
    with tritonclient.http.InferenceServerClient(server.url.removeprefix("http://")) as client:
        assert client.is_server_live() and client.is_server_ready() and client.is_model_ready("t5-small", "1")
        assert not client.is_model_ready("other")
        assert client.get_server_metadata()["name"] == "nmtserve"
        metadata = client.get_model_metadata("t5-small")
    triton = requests.get(f"http://{server.triton_http}/v2/models/t5-small").json()
    assert (metadata["inputs"], metadata["outputs"]) == (triton["inputs"], triton["outputs"])


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"inputs": []},
        text_input(["a"]) | {"id": 1},
        text_input(["a"]) | {"parameters": None},
        text_input(["a"]) | {"parameters": {"n_best": "many"}},
        text_input(["a"]) | {"parameters": {"max_batch_size": 2**64 - 1}},
        text_input(["a"]) | {"outputs": [{"name": "other"}]},
        text_input("a"),
        text_input([1]),
        text_input(["a"], [-1]),
        text_input(["a", "b"], [1, 2]),
    ],
)
def test_the_gateway_answers_malformed_requests_with_400(server, body):
    response = server.post(INFER, body)
    assert (response.status_code, list(response.json())) == (400, ["error"])


@pytest.mark.parametrize(
    "path", ["/v2/models/other/infer", "/v2/models/t5-small/versions/v1/infer", "/v2/repository/index"]
)
def test_the_gateway_forwards_nothing_else(server, path):
    response = server.post(path, text_input(["a"]))
    assert (response.status_code, list(response.json())) == (404, ["error"])
