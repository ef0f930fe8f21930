"""The people who store things."""

import deepl
import requests

from tests.servers import wait_for

ADMIN_KEY = {"NMTSERVE_ADMIN_KEY": "boss"}
KEYS = {"NMTSERVE_API_KEYS": "first-key,second-key"}


class User:
    """A client with one API key."""

    def __init__(self, server, key="first-key"):
        self.server = server
        self.key = key
        self.deepl = deepl.DeepLClient(key, server_url=server.url)

    def call(self, method, path, body=None, headers=None, **options):
        headers = {"Authorization": f"DeepL-Auth-Key {self.key}"} | (headers or {})
        return requests.request(method, self.server.url + path, json=body, headers=headers, timeout=120, **options)

    def store(self, entries, entries_format="tsv", **fields):
        body = {"name": "terms", "source_lang": "en", "target_lang": "de", "entries_format": entries_format}
        return self.call("POST", "/v2/glossaries", body | {"entries": entries} | fields)

    def glossary(self, entries):
        """Store a glossary, and return its id."""
        return self.store(entries).json()["glossary_id"]

    def send(self, text, **config):
        return self.call("POST", "/translate", {"src": [{"text": text}], "options": {"config": config}})

    def translate(self, text, **config):
        response = self.send(text, **config)
        assert response.ok, response.text
        return response.json()["tgt"][0][0]["text"]

    def upload(self, content, name="notes.txt", **fields):
        return self.call("POST", "/v2/document", files={"file": (name, content)}, data={"target_lang": "DE"} | fields)

    def ask(self, handle, path="", **options):
        """Ask for a document's status, or with the path /result for its translation."""
        return self.call("POST", f"/v2/document/{handle['document_id']}{path}", handle, **options)

    def wait(self, handle, *states):
        """Return a document's status once it is in one of the states."""
        return self._wait_for_status(handle, lambda status: status.get("status") in states, seconds=120)

    def estimate(self, handle):
        """Return the first estimate of the seconds remaining, or None if the job ends without one."""
        status = self._wait_for_status(
            handle, lambda status: status.keys() & {"seconds_remaining", "billed_characters"}
        )
        return status.get("seconds_remaining")

    def fetch(self, handle):
        """Wait for a document, and download it."""
        status = self.wait(handle, "done", "error")
        assert status["status"] == "done", status
        return self.ask(handle, "/result")

    def _wait_for_status(self, handle, condition, seconds=60):
        def matching_status():
            status = self.ask(handle).json()
            return status if condition(status) else None

        return wait_for(matching_status, seconds)
