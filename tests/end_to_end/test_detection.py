import pytest
import requests

FRENCH = "Nous partons demain matin avec le premier train."
ENGLISH = "We leave tomorrow on the first train."


def send_with_detection(server, *texts):
    body = {"src": [{"text": text} for text in texts], "options": {"config": {"source": "auto"}}}
    return requests.post(f"{server.url}/translate", json=body)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/translate", {"src": [{"text": FRENCH}, {"text": ""}], "options": {"config": {"source": "auto"}}}),
        ("/translate", {"q": FRENCH, "source": "auto", "target": "de"}),
        ("/v2/translate", {"text": [FRENCH], "target_lang": "DE"}),
    ],
)
def test_a_language_that_no_model_reads_is_named(server, path, body):
    answer = requests.post(server.url + path, json=body)
    assert answer.status_code == 400 and "French" in answer.text


def test_beside_another_text_it_comes_back_with_a_warning(server):
    german = "Wir fahren morgen mit dem ersten Zug."
    reply = send_with_detection(server, ENGLISH, FRENCH, german).json()
    english, french, copied = (best for best, *_ in reply["tgt"])
    assert reply["detected"] == ["en", "fr", "de"] and english["text"] not in ("", ENGLISH)
    assert (french["text"], french["warnings"]) == (FRENCH, [{"kind": "other_language", "range": [0, len(FRENCH) - 1]}])
    assert copied == {"text": german, "score": 0}


def test_a_long_text_is_not_judged_by_its_start(server):
    assert send_with_detection(server, f"{FRENCH} " * 4 + f"{ENGLISH} " * 40).json()["detected"] == ["en"]


def test_detect_knows_languages_that_are_not_served(server):
    [best, *_] = requests.post(f"{server.url}/detect", json={"q": "明日の朝、最初の電車で出発します。"}).json()
    assert best["language"] == "ja" and best["confidence"] > 90
