import pytest

from tests.servers import Server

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


def test_no_process_shows_the_admin_key(keyed):
    assert not any("boss" in " ".join(process.cmdline()) for process in keyed.family())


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
