"""Nothing that was accepted is lost."""

import signal

import pytest

from tests.servers import children_running, is_alive, metric, sentences, wait_for
from tests.store.users import User

ADMIN = {"Authorization": "Bearer boss"}
SENTENCE_COUNT = 300


def requests_to(triton):
    return metric(triton.metrics_url, "nmtserve_model_requests_total")


def begin_job(user, triton):
    """Upload a long file with a glossary. Once the model has begun, return the glossary's id and the job's handle."""
    stored = user.glossary("town\tStädtle")
    before = requests_to(triton)
    handle = user.upload("\n".join(sentences(SENTENCE_COUNT)), source_lang="EN", glossary_id=stored).json()
    wait_for(lambda: requests_to(triton) > before)
    return stored, handle


def check_whole(user, stored, handle):
    """Assert that the job ends with every sentence translated, and that the glossary still works."""
    assert user.fetch(handle).content.decode().count("Städtle") == SENTENCE_COUNT
    assert "Städtle" in user.translate("The town", glossary_id=stored)


def parsers(server):
    return children_running(server.process, "jobs.parser")


def test_another_frontend_finishes_the_job_of_a_killed_one(start, triton):
    first = start().wait_until_ready()
    stored, handle = begin_job(User(first), triton)
    [parser] = parsers(first)
    first.process.kill()
    check_whole(User(start("--workers=2").wait_until_ready()), stored, handle)
    assert not is_alive(parser)


def test_a_job_outlasts_its_triton_a_restart_its_parser_and_a_reload(start, triton, store):
    server = start().wait_until_ready()
    user = User(server)
    stored, handle = begin_job(user, triton)
    triton.named("tritonserver")[0].kill()
    wait_for(lambda: not server.get("/status").ok)
    server.process.send_signal(signal.SIGTERM)
    assert server.process.wait(30) == 0
    assert store.query("SELECT state, runner FROM nmtserve_jobs") == [("waiting", None)]

    server = start().wait_until_ready()
    wait_for(lambda: parsers(server))[0].kill()
    wait_for(lambda: store.query("SELECT attempts FROM nmtserve_jobs") == [(2,)])
    assert server.post("/reload_model", headers=ADMIN).ok
    check_whole(User(server), stored, handle)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_a_job_that_ends_its_process_eight_times_is_given_up(start, triton, store):
    server = start().wait_until_ready()
    user = User(server)
    _, handle = begin_job(user, triton)
    for attempt in range(1, 9):
        wait_for(lambda attempt=attempt: store.query("SELECT attempts FROM nmtserve_jobs") == [(attempt,)])
        [parser] = wait_for(lambda: parsers(server))
        parser.kill()
    assert "ended 8 times" in user.wait(handle, "done", "error")["error_message"]
    assert user.fetch(user.upload("The door").json()).content.decode() == user.translate("The door")


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_a_model_that_dies_is_sent_the_glossary_again(start, triton):
    user = User(start().wait_until_ready())
    stored, handle = begin_job(user, triton)
    triton.model_processes()[0].kill()
    check_whole(user, stored, handle)


def test_without_the_store_only_its_routes_fail(start, triton, store):
    user = User(start().wait_until_ready())
    stored, handle = begin_job(user, triton)
    with store.away():
        for client in (user, User(start().wait_until_ready())):
            failing = client.store("a\tb"), client.send("a", glossary_id=stored), client.upload("a"), client.ask(handle)
            assert [response.status_code for response in failing] == [503] * 4
            assert client.translate("The door") != "The door" and client.server.get("/status").ok
            assert "The store is unavailable: " in client.server.log
    check_whole(user, stored, handle)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_a_file_that_cannot_be_opened(start, store):
    store.file.parent.write_text("not a folder")
    user = User(start().wait_until_ready())
    assert user.store("a\tb").status_code == 503 and user.translate("The door") != "The door"
    store.file.parent.unlink()
    assert user.store("a\tb").ok
