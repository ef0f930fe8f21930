import pytest
import requests
from deep_translator import LibreTranslator
from libretranslatepy import LibreTranslateAPI


def test_libretranslatepy(server):
    client = LibreTranslateAPI(server.url)
    door, window = server.translate("The door"), server.translate("The window")
    assert client.translate("The door\r\nThe window\n", "en", "de") == f"{door}\r\n{window}\n"
    assert client.detect("Das Wetter ist heute schön.")[0]["language"] == "de"
    assert client.languages()[0] == {"code": "en", "name": "English", "targets": ["de", "fr", "ro"]}


def test_deep_translator(server):
    client = LibreTranslator(source="en", target="fr", api_key="any", custom_url=f"{server.url}/")
    assert client.translate("The door") == server.translate("The door", target="fr")


def test_a_request_as_mastodon_sends_it(server):
    body = {
        "q": ["<p>The <a href='/x'>door</a></p>", ""],
        "source": "auto",
        "target": "de",
        "format": "html",
        "api_key": None,
    }
    assert server.post("/translate", body).json() == {
        "translatedText": [server.translate(body["q"][0], format="html"), ""],
        "detectedLanguage": [
            {"confidence": pytest.approx(55, abs=45), "language": "en"},
            {"confidence": 0, "language": "en"},
        ],
    }


def test_a_request_as_weblate_sends_it(server):
    body = {"api_key": "", "q": ["The door", "Hello %s"], "source": "en", "target": "de"}
    assert server.post("/translate", body).json() == {"translatedText": [server.translate(text) for text in body["q"]]}


def test_alternatives_in_a_multipart_form(server):
    fields = {"q": "The door is open.", "source": "EN", "target": "de", "alternatives": "2"}
    reply = server.post("/translate", files={key: (None, value) for key, value in fields.items()}).json()
    translations = [reply["translatedText"], *reply["alternatives"]]
    assert len(set(translations)) == len(translations)
    assert 1 < len(translations) <= 3


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"q": "a", "source": "en"}, "target"),
        ({"source": "en", "target": "de"}, "q"),
        ({"q": "", "source": "en", "target": "de"}, "q"),
        ({"q": "a", "source": "en", "target": "ja"}, "en-de"),
        ({"q": "a", "source": "en", "target": "de", "format": "pdf"}, "format"),
    ],
)
def test_errors(server, fields, cause):
    response = server.post("/translate", data=fields)
    assert response.status_code == 400 and cause in response.json()["error"]


def test_settings_and_cors(server):
    settings = server.get("/frontend/settings").json()
    assert (settings["filesTranslation"], settings["language"]["target"]["code"]) == (True, "de")
    assert requests.options(f"{server.url}/translate").headers["Access-Control-Allow-Origin"] == "*"
    assert "Access-Control-Allow-Origin" not in requests.options(f"{server.url}/unload_model").headers
