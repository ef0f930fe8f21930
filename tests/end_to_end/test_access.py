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
def keyed(starter_repository, tmp_path_factory):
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
def test_every_format_needs_a_key(keyed, path, body, missing, wrong):
    statuses = [keyed.post(path, body, headers=headers).status_code for headers in ({}, bearer("thrée"), bearer("two"))]
    assert statuses == [missing, wrong, 200]


def test_keys_in_each_formats_own_place(keyed):
    assert keyed.post("/translate", {"q": "door", "source": "en", "target": "de", "api_key": "one"}).ok
    assert keyed.get("/v2/usage", headers={"Authorization": "DeepL-Auth-Key one"}).ok
    assert keyed.get("/models").status_code == 401


@pytest.mark.parametrize("path", ["/unload_model", "/reload_model"])
def test_a_user_key_is_not_the_admin_key(keyed, path):
    statuses = [
        keyed.post(path, NO_MODEL, headers=headers).status_code for headers in ({}, bearer("one"), bearer("boss"))
    ]
    assert statuses == [401, 403, 404]


def test_no_command_line_shows_a_key_and_tritons_key_is_in_force(keyed):
    shown = " ".join(word for process in [keyed.process, *keyed.family()] for word in process.cmdline())
    assert "tritonserver" in shown and "boss" not in shown and triton_key("boss") not in shown + keyed.log
    index = f"http://{keyed.triton_http}/v2/repository/index"
    assert [requests.post(index, headers={KEY_NAME: key}).status_code for key in ("", triton_key("boss"))] == [403, 200]


@pytest.mark.parametrize("route", range(4))
def test_one_key_gets_no_cached_answer_of_another(keyed, route):
    text = f"The train leaves from platform {route}."
    tensor = {"name": "text", "datatype": "BYTES", "shape": [1], "data": [text]}
    path, body = [
        ("/translate", {"src": [{"text": text}]}),
        ("/translate", {"q": text, "source": "en", "target": "de"}),
        ("/v2/translate", {"text": [text], "target_lang": "DE"}),
        ("/v2/models/t5-small/infer", {"inputs": [tensor], "parameters": {"owner": "chosen"}}),
    ][route]
    before = keyed.settled_metric("nmtserve_model_cache_hits_total")
    assert keyed.post(path, body, headers=bearer("one")).ok and keyed.post(path, body, headers=bearer("two")).ok
    assert keyed.settled_metric("nmtserve_model_cache_hits_total") == before
    assert keyed.post(path, body, headers=bearer("two")).ok
    wait_for(lambda: keyed.metric("nmtserve_model_cache_hits_total") > before)


@pytest.mark.parametrize("path", ["/detect", "/translate", "/v2/translate"])
@pytest.mark.parametrize("body", [b"q=" + b"%41" * 2_700_000, b'{"q": [' + b"[]," * 2_700_000 + b"[]]}"], ids=len)
def test_a_large_body_without_a_key_is_refused_in_little_memory(keyed, path, body):
    def peak():
        return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{keyed.process.pid}/status").read_text())[1]) << 10

    Path(f"/proc/{keyed.process.pid}/clear_refs").write_text("5")  # resets the peak
    before = peak()
    assert "key" in keyed.post(path, data=body).text and peak() - before < 8 * len(body)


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
        addresses = [each.laddr.ip for each in triton.net_connections() if each.status == "LISTEN"]
        assert len(addresses) == 3 and all(address.endswith("127.0.0.1") for address in addresses)
