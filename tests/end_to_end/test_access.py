import re
from pathlib import Path

import pytest
import requests

from nmtserve.contract.access import KEY_NAME, triton_key
from tests.servers import Server, wait_for

BODY = {"src": [{"text": "door"}]}
NO_MODEL = {"model": "none"}  # a 404 shows that the request was let in


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@pytest.fixture(scope="module")
def keyed_server(starter_repository, tmp_path_factory):
    keys = {"NMTSERVE_API_KEYS": "one, two", "NMTSERVE_ADMIN_KEY": "boss"}
    with Server.embedded(starter_repository, tmp_path_factory.mktemp("keyed") / "log", environment=keys) as server:
        yield server.wait_until_ready()


@pytest.mark.parametrize(
    ("path", "body", "missing", "wrong"),
    [
        ("/translate", BODY, 401, 401),
        ("/translate", {"q": "door", "source": "en", "target": "de"}, 400, 403),
        ("/detect", {"q": "door"}, 400, 403),
        ("/v2/translate", {"text": ["door"], "target_lang": "DE"}, 403, 403),
        (
            "/v2/models/t5-small/infer",
            {"inputs": [{"name": "text", "datatype": "BYTES", "shape": [1], "data": ["a"]}]},
            401,
            401,
        ),
    ],
)
def test_every_format_needs_a_key(keyed_server, path, body, missing, wrong):
    attempts = {}, bearer("thrée"), bearer("two")
    statuses = [keyed_server.post(path, body, headers=headers).status_code for headers in attempts]
    assert statuses == [missing, wrong, 200]


def test_keys_in_each_formats_own_place(keyed_server):
    assert keyed_server.post("/translate", {"q": "door", "source": "en", "target": "de", "api_key": "one"}).ok
    assert keyed_server.get("/v2/usage", headers={"Authorization": "DeepL-Auth-Key one"}).ok
    assert keyed_server.get("/models").status_code == 401


@pytest.mark.parametrize("path", ["/unload_model", "/reload_model"])
def test_a_user_key_is_not_the_admin_key(keyed_server, path):
    statuses = [
        keyed_server.post(path, NO_MODEL, headers=headers).status_code
        for headers in ({}, bearer("one"), bearer("boss"))
    ]
    assert statuses == [401, 403, 404]


def test_no_command_line_shows_a_key_and_tritons_key_is_in_force(keyed_server):
    processes = [keyed_server.process, *keyed_server.family()]
    shown = " ".join(word for process in processes for word in process.cmdline())
    assert "tritonserver" in shown and "boss" not in shown and triton_key("boss") not in shown + keyed_server.log
    index = f"http://{keyed_server.triton_http}/v2/repository/index"
    assert [requests.post(index, headers={KEY_NAME: key}).status_code for key in ("", triton_key("boss"))] == [403, 200]


@pytest.mark.parametrize("route", range(4))
def test_one_key_gets_no_cached_answer_of_another(keyed_server, route):
    text = f"The train leaves from platform {route}."
    tensor = {"name": "text", "datatype": "BYTES", "shape": [1], "data": [text]}
    path, body = [
        ("/translate", {"src": [{"text": text}]}),
        ("/translate", {"q": text, "source": "en", "target": "de"}),
        ("/v2/translate", {"text": [text], "target_lang": "DE"}),
        ("/v2/models/t5-small/infer", {"inputs": [tensor], "parameters": {"owner": "chosen"}}),
    ][route]
    before = keyed_server.settled_metric("nmtserve_model_cache_hits_total")
    assert keyed_server.post(path, body, headers=bearer("one")).ok
    assert keyed_server.post(path, body, headers=bearer("two")).ok
    assert keyed_server.settled_metric("nmtserve_model_cache_hits_total") == before
    assert keyed_server.post(path, body, headers=bearer("two")).ok
    wait_for(lambda: keyed_server.metric("nmtserve_model_cache_hits_total") > before)


@pytest.mark.parametrize("path", ["/detect", "/translate", "/v2/translate"])
@pytest.mark.parametrize("body", [b"q=" + b"%41" * 2_700_000, b'{"q": [' + b"[]," * 2_700_000 + b"[]]}"], ids=len)
def test_a_large_body_without_a_key_is_refused_in_little_memory(keyed_server, path, body):
    def peak_bytes():
        status = Path(f"/proc/{keyed_server.process.pid}/status").read_text()
        kilobytes = re.search(r"VmHWM:\s+(\d+)", status)[1]
        return 1024 * int(kilobytes)

    Path(f"/proc/{keyed_server.process.pid}/clear_refs").write_text("5")  # resets the peak
    before = peak_bytes()
    assert "key" in keyed_server.post(path, data=body).text and peak_bytes() - before < 8 * len(body)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://a.example"},
        {"Origin": "null"},
        {"Origin": "http://a.example:5000", "Host": "a.example:5000"},
    ],
)
def test_no_web_page_may_unload(server, headers):
    assert server.post("/unload_model", NO_MODEL, headers={"Origin": server.url}).status_code == 404
    assert server.post("/unload_model", NO_MODEL, headers=headers).status_code == 403


def test_on_other_addresses_unloading_is_closed_and_triton_stays_on_loopback(starter_repository, tmp_path):
    with Server.embedded(starter_repository, tmp_path / "log", "--host=0.0.0.0") as server:
        response = server.wait_until_ready().post("/unload_model")
        assert response.status_code == 403 and "NMTSERVE_ADMIN_KEY" in response.json()["message"]
        [triton] = server.named("tritonserver")
        addresses = [connection.laddr.ip for connection in triton.net_connections() if connection.status == "LISTEN"]
        assert len(addresses) == 3 and all(address.endswith("127.0.0.1") for address in addresses)
