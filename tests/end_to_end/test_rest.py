from concurrent.futures import ThreadPoolExecutor

import pytest

from nmtserve.contract import limits
from tests.end_to_end.traffic import traffic
from tests.samples import check_alignment, linked_words
from tests.servers import Server, edit_config, sentences

DOOR = {"text": "The door is open."}


def test_translation_with_score_and_alignment(server):
    [hypothesis] = server.hypotheses(DOOR)
    assert hypothesis["text"] not in ("", DOOR["text"]) and -1 < hypothesis["score"] < 0
    check_alignment(DOOR["text"], hypothesis)

    [hypothesis] = server.hypotheses(DOOR | {"target_prefix": "Die Tür ist offen."})
    assert hypothesis["align"][1] == {"tgt": [{"range": [4, 6], "id": 1}], "src": [{"range": [4, 7], "id": 1}]}
    assert linked_words(DOOR["text"], hypothesis)["offen."] == ["open."]


def test_the_body_is_json_whatever_its_content_type(server):
    for content_type in ("application/x-www-form-urlencoded", "text/plain", "multipart/form-data"):
        response = server.post("/translate", data=b'\xef\xbb\xbf{"src": []}', headers={"Content-Type": content_type})
        assert response.json() == {"tgt": []}


def test_a_sentences_config_wins_over_the_requests(server):
    reply = server.send([DOOR, DOOR | {"config": {"target": "RO"}}], target="fr-CA", align=False).json()
    assert [[sorted(hypothesis) for hypothesis in n_best] for n_best in reply["tgt"]] == [[["score", "text"]]] * 2
    german, french, romanian = (server.translate(DOOR, target=target) for target in ("de", "fr", "ro"))
    assert [best["text"] for best, *_ in reply["tgt"]] == [french, romanian]
    assert len({german, french, romanian}) == 3


@pytest.mark.parametrize(
    ("item", "config"), [({}, {"n_best": 4}), ({"mode": "alternatives", "target_prefix": "Die"}, {"n_best": 4})]
)
def test_hypotheses_are_distinct_and_sorted(server, item, config):
    text = "The door is open. We can go in."
    hypotheses = server.hypotheses({"text": text} | item, **config)
    scores = [hypothesis["score"] for hypothesis in hypotheses]
    assert 1 < len({hypothesis["text"] for hypothesis in hypotheses}) == len(scores) <= 4
    assert scores == sorted(scores, reverse=True)
    for hypothesis in hypotheses:
        assert hypothesis["text"].startswith(item.get("target_prefix", ""))
        check_alignment(text, hypothesis)


def test_the_score_is_a_mean_whatever_the_length_penalty(server):
    scores = [server.hypotheses(DOOR, beam_size=1, length_penalty=penalty)[0]["score"] for penalty in (0, 1, 2)]
    assert scores == pytest.approx([scores[1]] * 3, abs=0.01)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "missing"),
        (b"{", "not valid JSON"),
        (b"hello", "not valid JSON"),
        (b"[]", "not a JSON object"),
        (b"{}", "`src`"),
        (b'{"src": "a"}', "not a list"),
        (b'{"src": [{"text": 1}]}', "src[0].text"),
        (b'{"src": [{"text": "\\ud800"}]}', "not valid JSON"),
        (b'{"src": [{"text": "\xff"}]}', "UTF-8"),
        (b'{"src": [{"text": "a", "options": {"tone": 1}}]}', "tone"),
        (b'{"src": [], "options": {"max_batch_size": 0}}', "max_batch_size"),
        (b'{"src": ' + b"[" * 100_000, "nested"),
        (b'{"src": [{"text": "a", "options": {"a": ' + b"[" * 40 + b"]" * 40 + b"}}]}", "nested"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_bodies(server, body, cause):
    response = server.post("/translate", data=body)
    assert response.status_code == 400 and cause in response.json()["message"]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"beam_size": 1, "coverage_penalty": 1}, "coverage_penalty"),  # it would crash CTranslate2
        ({"serving": {"replicas": 9}}, "serving"),
        ({"beam_size": limits.BEAM_SIZE + 1}, "beam_size"),
        ({"beam_size": 2, "n_best": 3}, "n_best"),
        ({"target": "ja"}, "en-de, en-fr, en-ro"),
        ({"target": "not a code"}, "en-de"),
        ({"source": "en", "target": "en"}, "en-de"),
        ({"model": "other"}, "t5-small"),
        ({"format": "xml"}, "line 1, column"),
        ({"glossary": {" ": "a"}}, "glossary"),
    ],
)
def test_bad_configs(server, config, cause):
    response = server.send(["a < b"], **config)
    assert response.status_code == 400 and cause in response.json()["message"]


@pytest.mark.parametrize(
    "texts", [["a"] * (limits.TEXTS + 1), ["a" * (limits.CHARACTERS + 1)], ["é" * limits.CHARACTERS]], ids=len
)
def test_requests_past_a_limit(server, texts):
    response = server.send(texts)
    assert response.status_code == 413 and "limit" in response.json()["message"]


def test_a_bad_request_harms_no_other(server):
    bad = {"text": "word " * 600, "target_prefix": "Wort"}
    with ThreadPoolExecutor(8) as pool:
        responses = list(pool.map(lambda text: server.send([text]), [*sentences(3), bad, *sentences(4, 3)]))
    assert [response.status_code for response in responses] == [200, 200, 200, 400, 200, 200, 200, 200]


def test_a_reply_is_the_same_alone_in_bulk_and_under_load(own_repository, tmp_path):
    edit_config(own_repository / "t5-small" / "1", serving={"cache_mb": 0})
    searches = [{}, {"n_best": 3}, {"beam_size": 16}, {"target": "fr", "repetition_penalty": 1.5}]
    texts = [{"text": text, "config": searches[n % 4]} for n, text in enumerate(sentences(24))]
    texts += [DOOR | {"mode": "alternatives"}, DOOR | {"target_prefix": "Das Tor"}, {"text": "la " * 40}]
    with Server.embedded(own_repository, tmp_path / "log") as server, ThreadPoolExecutor(16) as pool:
        alone = [server.wait_until_ready().hypotheses(text) for text in texts]
        assert server.send(texts).json()["tgt"] == alone
        with traffic(server):
            assert list(pool.map(server.hypotheses, texts)) == alone


def test_a_small_requests_timeout_is_its_own(server):
    def send(timeout):
        slow = [{"text": text, "config": {"beam_size": 16}} for text in sentences(8, int(1e6 * timeout))]
        return server.post("/translate", {"src": slow, "options": {"timeout": timeout}}).status_code

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(send, [0.001, 100, 0.002, 101, 0.003, 102])) == [504, 200] * 3


def test_a_timeout_stops_the_work(server):
    before = server.settled_metric("nmtserve_model_batch_size_sum")
    body = {"src": [{"text": text} for text in sentences(9000, 10_000)], "options": {"timeout": 0.5}}
    assert server.post("/translate", body).status_code == 504
    assert server.settled_metric("nmtserve_model_batch_size_sum") - before < 6000


def test_max_batch_size_caps_the_batches(server):
    before = server.settled_metric("nmtserve_model_batch_size_count")
    body = {"src": [{"text": text} for text in sentences(12, 4000)], "options": {"max_batch_size": 2}}
    assert server.post("/translate", body).status_code == 200
    assert server.settled_metric("nmtserve_model_batch_size_count") - before >= 6


def test_the_log_has_the_request_id_and_no_text(server):
    response = server.post("/translate?q=Secret+recipe&source=en&target=de", headers={"X-Request-ID": "order-7"})
    assert response.headers["X-Request-ID"] == "order-7"
    assert server.get("/Secret").status_code == 404
    assert "POST /translate 200" in next(line for line in server.log.splitlines() if "id=order-7" in line)
    assert "Secret" not in server.log + server.get("/metrics").text
    assert server.metric("nmtserve_requests_total") > 0


def test_a_reply_past_its_limit(server):
    response = server.send(["a " * 150_000], n_best=limits.N_BEST)
    assert response.status_code == 400 and "limit" in response.json()["message"]
