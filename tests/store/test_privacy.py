import pytest
import requests

from tests.servers import wait_for
from tests.store.users import User

ONLY_SQLITE = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


def test_a_key_sees_only_its_own(frontend):
    user = User(frontend)
    other = User(frontend, "second-key")
    stored = user.glossary("door\tPforte")
    handle = user.upload("The door").json()
    user.wait(handle, "done")
    path = f"/v3/glossaries/{stored}"
    pair = "?source_lang=en&target_lang=de"
    dictionary = {"source_lang": "en", "target_lang": "de", "entries": "a\tb"}
    attempts = [
        *(other.call(method, path, {"name": "mine"}) for method in ("GET", "PATCH", "DELETE")),
        other.call("GET", f"{path}/entries{pair}"),
        other.call("PUT", f"{path}/dictionaries", dictionary),
        other.call("DELETE", f"{path}/dictionaries{pair}"),
        other.send("The door", glossary_id=stored),
        other.upload("The door", source_lang="EN", glossary_id=stored),
        other.ask(handle),
        other.ask(handle, "/result"),
        user.ask(handle | {"document_key": "0" * 64}, "/result"),
        frontend.get(f"/download_file/{handle['document_id']}.{handle['document_key']}.txt"),
    ]
    assert [response.status_code for response in attempts] == [404] * len(attempts)
    assert other.call("GET", "/v3/glossaries").json() == {"glossaries": []}
    assert frontend.get("/v3/glossaries").status_code == User(frontend, "wrong").upload("a").status_code == 403
    rows = str([frontend.store.query(f"SELECT * FROM nmtserve_{table}") for table in ("glossaries", "jobs")])
    assert stored in rows and not any(secret in rows + frontend.log for secret in (user.key, handle["document_key"]))
    assert user.ask(handle, "/result").ok and "Pforte" in user.translate("The door", glossary_id=stored)


@ONLY_SQLITE
def test_pages_of_other_origins_get_nothing(start):
    user = User(start("--public-host=MT.example.org", keys={}).wait_until_ready())
    stored = user.glossary("door\tPforte")
    handle = user.upload("The door").json()
    foreign = {"Origin": "https://example.com"}
    body = {"q": "door", "source": "en", "target": "de", "glossary_id": stored}
    for headers in (foreign, {"Host": "rebound.example.com"}):
        assert user.call("GET", "/v3/glossaries", headers=headers).status_code == 403
        assert user.call("DELETE", f"/v2/glossaries/{stored}", headers=headers).status_code == 403
        assert user.call("POST", "/translate", body, headers).status_code == 403
    assert user.ask(handle, "/result", headers=foreign).status_code == 403
    assert "Access-Control-Allow-Origin" not in requests.options(f"{user.server.url}/v3/glossaries").headers
    for host in ("mt.example.org", "frontend:5000", "[::1]:5000", "box.local"):
        assert user.call("GET", "/v3/glossaries", headers={"Host": host}).json()["glossaries"]


@ONLY_SQLITE
def test_nothing_deleted_lingers_in_the_files(start, store):
    user = User(start().wait_until_ready())
    stored = user.glossary("Quokka\tWombat")
    handle = user.upload("Ask Zebedee.\n" * 9000, "Layoffs.txt").json()
    user.wait(handle, "done")
    words = b"Quokka", b"Zebedee", b"Layoffs"
    assert all(word in store.contents() for word in words)
    assert {file.stat().st_mode & 0o777 for file in store.file.parent.iterdir()} == {0o600}
    assert user.fetch(handle).ok and user.call("DELETE", f"/v2/glossaries/{stored}").ok
    assert not any(word in store.contents() or word.decode() in user.server.log for word in words)


def test_documents_expire_and_room_is_limited_for_each_key(start, store):
    server = start("--document-hours=0.0005", "--store-mb=1").wait_until_ready()
    user = User(server)
    other = User(server, "second-key")
    large = "".join(f"term{n}\t{'b' * 200}\n" for n in range(3000))
    assert [client.store(large).status_code for client in (user, user, other)] == [201, 456, 201]
    assert user.upload("1\n" * 300_000).status_code == 456
    handle = user.upload("The door").json()
    wait_for(lambda: not store.query("SELECT 1 FROM nmtserve_parts"))
    assert user.ask(handle).status_code == 404
