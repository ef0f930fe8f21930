"""Bodies and connections as real clients handle them."""

import gzip
import http.client
import json
import socket
import time
import zlib

import pytest

from nmtserve.contract import limits
from nmtserve.contract.settings import Settings

BODY = json.dumps({"src": [{"text": "12 34"}]}).encode()


def connect(server):
    return http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=60)


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("Deflate", zlib.compress)])
def test_a_compressed_body(server, encoding, compress):
    def post(data, encoding=encoding):
        return server.post("/translate", data=data, headers={"Content-Encoding": encoding})

    assert post(compress(BODY)).json() == server.post("/translate", data=BODY).json()
    assert post(compress(b" " * (limits.BODY_BYTES + 1))).status_code == 413
    for refused in (post(compress(BODY)[:-9]), post(BODY), post(BODY, "br")):
        assert refused.status_code == 400 and "Content-Encoding" in refused.json()["message"]


@pytest.mark.parametrize("chunked", [False, True])
def test_a_client_that_sends_all_before_it_reads_gets_its_413(server, chunked):
    body = b" " * (5 * limits.BODY_BYTES)
    connection = connect(server)
    connection.request("POST", "/translate", iter([body]) if chunked else body)
    response = connection.getresponse()
    assert response.status == 413 and "limit" in json.load(response)["message"]


def test_a_slow_reader_gets_its_whole_reply(server):
    connection = connect(server)
    connection.connect()
    connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
    connection.request("POST", "/translate", json.dumps({"src": [{"text": "1 " * 200_000}]}), {"Connection": "close"})
    response = connection.getresponse()
    time.sleep(7)  # Sanic's own patience with a closing connection is 5 seconds
    assert len(json.load(response)["tgt"][0][0]["align"]) == 200_000


@pytest.mark.parametrize(
    ("charset", "content", "status"),
    [("utf-7", b"+2AA-", 400), ("punycode", b"a-b", 400), ("UTF-8", b"\xff", 400), ("ISO-8859-1", b"\xa35", 200)],
)
def test_the_charset_of_a_multipart_field(server, charset, content, status):
    fields = {"q": (None, content, f"text/plain; charset={charset}"), "source": (None, "en"), "target": (None, "de")}
    response = server.post("/translate", files=fields)
    assert response.status_code == status
    if status == 200:
        assert response.json() == {"translatedText": "£5"}


def test_any_setting_may_be_null(server):
    nulls = dict.fromkeys(Settings.__struct_fields__)
    assert server.hypotheses({"text": "The door", "config": nulls}, **nulls) == server.hypotheses("The door")
    assert "align" not in server.hypotheses({"text": "The door", "config": nulls}, align=False)[0]
    assert server.send(["a"], unknown=None).status_code == 400


def test_clients_that_leave_at_any_point_cause_no_warning(server):
    body = json.dumps({"src": [{"text": "1 " * 100_000}]}).encode()
    request = b"POST /translate HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
    for sent, reads in ((20, False), (1000, False), (len(request), False), (len(request), True)):
        with socket.create_connection(("127.0.0.1", server.port)) as client:
            client.sendall(request[:sent])
            time.sleep(0.1)
            if reads:
                assert client.recv(12).endswith(b"200")
    assert server.translates() and "Warning" not in server.log and "Traceback" not in server.log
